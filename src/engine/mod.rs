//! Runs a chain of steps on a processor. The window, the command line and the benchmark all use it.

pub mod batch;
pub mod bench;
mod guide;
#[cfg(feature = "gui")]
pub mod live;
mod processors;
mod runner;

pub use guide::{Guide, Guided, MODEL_MEGABYTES, ModelTimes};
pub use processors::{Backend, Processors, Report};
pub use runner::{Outcome, Runner, Timings};
