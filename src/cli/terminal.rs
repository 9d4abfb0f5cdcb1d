//! Standard output and standard error. Unlike `println!`, nothing here panics on a closed pipe.

use std::fmt::Display;
use std::io::{ErrorKind, Write, stderr, stdout};
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};

/// A reader that has left, as `head` does, is no error.
pub fn write(bytes: &[u8]) -> Result<()> {
    match stdout().write_all(bytes).and_then(|()| stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::save(Path::new("to standard output"), cause)),
        _ => Ok(()),
    }
}

pub fn line(text: impl Display) -> Result<()> {
    write(format!("{text}\n").as_bytes())
}

pub fn notice(text: impl Display) {
    report(format_args!("diptych: {text}"));
}

/// For what accompanies a result, which may itself be on standard output.
pub fn report(text: impl Display) {
    // With standard error gone there is nowhere left to say so.
    let _ = writeln!(stderr(), "{text}");
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// For JSON, in which a whole number has no point and an infinite one is null.
pub fn number(value: f64) -> serde_json::Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
