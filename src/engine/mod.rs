//! Runs a chain of steps on a processor. The window, the command line and the benchmark all use it.

mod runner;

pub use runner::{Outcome, Runner, Timings};
