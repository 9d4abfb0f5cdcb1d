//! Which bytes of which buffers a launch reads and writes, whatever its faults.

use std::collections::BTreeMap;

use super::memory::{Place, address};
use super::program::Slot;
use super::run::{Fault, LaunchConfig, Observer, Step};
use crate::error::Result;

/// By the buffer's address.
pub type Survey = BTreeMap<u64, Touches>;

/// For each byte up to the last that was touched, a number for the first thread that did so, or 0. Threads that
/// differ only in `z` have the same number.
#[derive(Clone, Default)]
pub struct Touches {
    /// Not of bytes that the launch itself had written.
    pub readers: Vec<u32>,
    pub writers: Vec<u32>,
}

pub struct Surveyor {
    config: LaunchConfig,
    block: u64,
    pub survey: Survey,
}

impl Surveyor {
    pub fn new(config: LaunchConfig) -> Self {
        Self { config, block: 0, survey: Survey::new() }
    }

    fn touch(&mut self, thread: usize, place: Place, bytes: usize, writes: bool) {
        let Place::Global(buffer, offset) = place else { return };
        let [across, down, _] = self.config.blocks;
        let [width, height, _] = self.config.threads;
        let number = (self.block as usize % (across * down) * width * height + thread % (width * height) + 1) as u32;
        let Touches { readers, writers } = self.survey.entry(address::of_buffer(buffer as usize)).or_default();
        let start = offset as usize;
        let end = offset as usize + bytes;
        if writes || writers.get(start).is_none_or(|writer| *writer == 0) {
            let firsts = if writes { writers } else { readers };
            firsts.resize(firsts.len().max(end), 0);
            firsts[start..end].iter_mut().filter(|first| **first == 0).for_each(|first| *first = number);
        }
    }
}

impl Observer for Surveyor {
    fn start_block(&mut self, number: u64) {
        self.block = number;
    }

    fn read(&mut self, step: &Step, lane: usize, places: &[Place], bytes: usize, _: Slot) {
        places.iter().for_each(|place| self.touch(step.thread(lane), *place, bytes, false));
    }

    fn wrote(&mut self, step: &Step, lane: usize, place: Place, bytes: usize, _: Slot, _: bool) {
        self.touch(step.thread(lane), place, bytes, true);
    }

    fn fault(&mut self, _: &Step, _: usize, _: Fault, _: &dyn Fn() -> String) -> Result<()> {
        Ok(())
    }
}
