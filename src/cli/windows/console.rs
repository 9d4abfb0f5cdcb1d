//! The console on Windows. Diptych is a console program, since a shell neither waits for any other kind nor gets its
//! exit status. Before Windows 11 24H2, Explorer therefore makes a console for it, which the window must shed.

use std::io::{IsTerminal, stderr};
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, SetStdHandle};

use crate::error::Error;

/// Closes the console unless a shell shares it.
pub fn leave_if_alone() {
    let mut first = 0;
    // SAFETY: there is room for the one id that is asked for, and the standard library allows for a null handle.
    unsafe {
        if GetConsoleProcessList(&mut first, 1) == 1 {
            // The lab's child inherits this stream, and could not start with a dead handle.
            if stderr().is_terminal() {
                SetStdHandle(STD_ERROR_HANDLE, std::ptr::null_mut());
            }
            FreeConsole();
        }
    }
}

/// With nowhere to print, a window that cannot open would end without a word.
pub fn alert_if_absent(error: &Error) {
    if stderr().as_raw_handle().is_null() {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("Diptych");
        dialog.set_description(error.to_string()).show();
    }
}
