//! The console on Windows. Diptych is a console program, since a shell neither waits for any other kind nor gets its
//! exit status. Before Windows 11 24H2, Explorer therefore makes a console for it, which the window must shed.

use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

use crate::error::Error;

/// Zero if there is no console.
fn processes_in_it() -> u32 {
    let mut first = 0;
    // SAFETY: there is room for the one id that is asked for.
    unsafe { GetConsoleProcessList(&mut first, 1) }
}

/// Closes the console unless a shell shares it.
pub fn leave_if_alone() {
    if processes_in_it() == 1 {
        // SAFETY: no memory is involved, and the standard library takes a null handle for a stream that is absent.
        unsafe {
            FreeConsole();
            // A child process could not be started with the dead handles.
            for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
                SetStdHandle(stream, std::ptr::null_mut());
            }
        }
    }
}

/// With no console, a window that cannot open would end without a word.
pub fn alert_if_absent(error: &Error) {
    if processes_in_it() == 0 {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("Diptych");
        dialog.set_description(error.to_string()).show();
    }
}
