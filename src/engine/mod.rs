//! Runs a chain of steps on a processor. The window, the command line and the benchmark all use it.

pub mod batch;
pub mod bench;
mod forecast;
mod naming;
mod processors;
mod resolver;
mod runner;

pub use forecast::metadata_after;
pub use naming::{Existing, files_read_by, refuse_to_overwrite};
pub use processors::{Backend, Processors, Report};
pub use resolver::{ModelTimes, Resolved, Resolver};
pub use runner::{Outcome, Runner, Timings};

pub use crate::segment::MODEL_MEGABYTES;
