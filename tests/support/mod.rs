//! Running the built program in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// It starts with `in.pgm`, a grey ramp of this size.
    pub fn with_picture(width: usize, height: usize) -> Self {
        let folder = Self(tempfile::tempdir().expect("a temporary folder"));
        let pixels = (0..width * height).map(|at| (at % width + 3 * (at / width)) as u8);
        folder.write("in.pgm", &format!("P5\n{width} {height}\n255\n").bytes().chain(pixels).collect::<Vec<_>>());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.path(name), bytes).expect("a writable folder");
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_default()
    }

    pub fn diptych(&self, words: &str) -> Command {
        // A program for another processor needs its emulator, such as `qemu-aarch64`.
        let emulator = std::env::var_os("DIPTYCH_TEST_EMULATOR");
        let mut line = emulator.into_iter().chain([env!("CARGO_BIN_EXE_diptych").into()]);
        let mut command = Command::new(line.next().expect("a program"));
        command.args(line).args(words.split_whitespace()).current_dir(self.0.path());
        command
    }
}

/// Standard output and standard error, having checked the exit status.
pub fn ends_with(status: i32, command: &mut Command) -> (String, String) {
    let Output { status: found, stdout, stderr } = command.output().expect("the program starts");
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(found.code(), Some(status), "{command:?}: {stderr}");
    (stdout, stderr)
}
