//! Runs a chain of steps on a processor. The window, the command line and the benchmark all use it.

pub mod batch;
pub mod bench;
#[cfg(feature = "gui")]
pub mod live;
mod processors;
mod recogniser;
mod runner;

pub use processors::{Backend, Processors, Report};
pub use recogniser::{Guided, MODEL_MEGABYTES, ModelTimes, Recogniser};
pub use runner::{Outcome, Runner, Timings};
