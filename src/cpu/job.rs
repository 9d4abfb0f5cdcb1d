//! What a step has to hand while it runs.

use std::any::Any;

use super::Level;
use crate::cancel::Cancel;

pub struct Job {
    pub cancel: Cancel,
    pub simd: Level,
    /// Whatever this step left here when it last ran on the same input, with any settings. It may
    /// make the step quicker, and must never change its result.
    pub memo: Option<Box<dyn Any + Send>>,
    /// Left by a step that had to guess: why a person should look at its result.
    pub doubt: Option<&'static str>,
    /// Keeps every filter's sums in floats, as they were when format version 1 was first written. Only
    /// `engine::Resolver` asks for it, to recognise the picture that a stored prior is for.
    pub sums_in_floats: bool,
}

impl Job {
    pub fn new(cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), simd: Level::best(), memo: None, doubt: None, sums_in_floats: false }
    }
}
