//! The crate's one error type. Each error displays as a sentence that names its cause.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("nothing to cut out: no object stands out, so try a keep stroke on it")]
    NothingToCut,
    /// A value, or a combination of values, that the user has to change.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot open {}: {cause}", path.display())]
    Open { path: PathBuf, cause: String },
    #[error("cannot save {}: {cause}", path.display())]
    Save { path: PathBuf, cause: String },
    /// The GPU is missing or has failed. The CPU can still do the job.
    #[error("{0}")]
    Gpu(String),
    /// The model that recognises objects is missing or damaged. The plain cutout still works.
    #[error("{0}")]
    Model(String),
    #[error("there is not enough memory: another {} MB are needed", bytes.div_ceil(1_000_000))]
    OutOfMemory { bytes: usize },
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    /// Ends the job from code that cannot return an error. `catch_panic` gives this one back.
    pub fn unwind(self) -> ! {
        resume_unwind(Box::new(self))
    }

    pub fn open(path: &Path, cause: impl Display) -> Self {
        Self::Open { path: path.into(), cause: cause.to_string() }
    }

    pub fn save(path: &Path, cause: impl Display) -> Self {
        Self::Save { path: path.into(), cause: cause.to_string() }
    }
}

/// Turns a panic in `work` into an error, so that it costs one job and not the program.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        if let Some(error) = panic.downcast_ref::<Error>() {
            return Err(error.clone());
        }
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("a job stopped unexpectedly").into()))
    })
}
