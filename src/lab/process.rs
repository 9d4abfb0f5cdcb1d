//! Starting other programs.

use std::ffi::OsStr;
use std::process::Command;

#[cfg(not(windows))]
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

/// Where Diptych has no console, Windows would open one for the program. Where it has, Ctrl+C must reach both.
#[cfg(windows)]
pub fn command(program: impl AsRef<OsStr>) -> Command {
    use std::os::windows::process::CommandExt;
    use windows_sys::Win32::System::{Console::GetConsoleCP, Threading::CREATE_NO_WINDOW};

    let mut command = Command::new(program);
    // SAFETY: it takes no argument, and only reads.
    if unsafe { GetConsoleCP() } == 0 {
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command
}
