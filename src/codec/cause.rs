//! Why a file could not be read or written, in words for the user.

use std::io;

/// A codec's result. Its error becomes the cause in a sentence that names the file.
pub type Coded<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const CUT_SHORT: &str = "the file is cut short";
pub const DAMAGED: &str = "the file is damaged";
pub const CAMERA_RAW: &str = "camera raw";

pub fn refusal(kind: &str) -> String {
    format!("Diptych does not read {kind} files; export it as PNG, JPEG or TIFF first")
}

/// A library's error without its codes, and with the many ways to say "cut short" made one.
pub fn plain_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let text = error.to_string();
    let lower = text.to_lowercase();
    if ["unexpected end", "unexpected eof", "fill whole buffer", "not enough data", "missing bytes"]
        .iter()
        .any(|words| lower.contains(words))
    {
        return CUT_SHORT.into();
    }
    match error.downcast_ref::<io::Error>() {
        // Windows has two longer sentences for it.
        Some(error) if error.kind() == io::ErrorKind::NotFound => "no such file or directory".into(),
        Some(_) => lower.split(" (os error").next().unwrap_or_default().trim_end_matches('.').into(),
        None => text.lines().next().unwrap_or_default().trim_end_matches('.').into(),
    }
}
