//! What the checks and the tracer are told while a kernel runs.

use super::Registers;
use crate::error::{Error, Result};
use crate::ptx::memory::Place;
use crate::ptx::program::{Access, Formula, Instruction, Lanes, Mask, Slot, WARP};

/// One instruction of one warp.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub at: usize,
    pub instruction: &'a Instruction,
    /// Its number in the block.
    pub warp: usize,
    /// Which set of registers it has. A warp that ends hands its set on.
    pub file: usize,
    pub active: Mask,
}

impl Step<'_> {
    pub fn thread(&self, lane: usize) -> usize {
        self.warp * WARP + lane
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    OutOfBounds,
    Misaligned,
}

#[allow(unused_variables)]
pub trait Observer {
    fn start_block(&mut self, number: u64) {}

    fn start_warp(&mut self, file: usize) {}

    /// Before an instruction with a guard. `arrived` has the lanes that it turns away too.
    fn guard(&mut self, step: &Step, predicate: Slot, arrived: Mask) {}

    /// Before the result is written.
    fn compute(&mut self, step: &Step, formula: &Formula, registers: &Registers) {}

    /// The instruction's results come from nothing that is followed.
    fn define(&mut self, step: &Step) {}

    /// For each lane, the lanes whose `value` its result comes from.
    fn exchange(&mut self, step: &Step, value: Slot, sources: &[Mask; WARP]) {}

    /// The lane takes part in a shuffle, a vote or a `__syncwarp()` whose mask does not name it.
    fn outside_mask(&mut self, step: &Step, lane: usize) {}

    /// Before any lane's access.
    fn address(&mut self, step: &Step, access: &Access, addresses: &Lanes, places: &[Place; WARP]) {}

    /// One lane loads a value from these places: one, or a texture's taps.
    fn read(&mut self, step: &Step, lane: usize, places: &[Place], bytes: usize, to: Slot) {}

    fn wrote(&mut self, step: &Step, lane: usize, place: Place, bytes: usize, from: Slot, changed: bool) {}

    /// These lanes have met at a `__syncwarp()`.
    fn warp_barrier(&mut self, warp: usize, lanes: Mask) {}

    /// All threads that have not ended are waiting, and are about to go on.
    fn barrier(&mut self, waiting: &[Step]) {}

    /// Unless this fails, the lane goes on without its access. `story` follows the words "this line".
    fn fault(&mut self, step: &Step, lane: usize, fault: Fault, story: &dyn Fn() -> String) -> Result<()> {
        Err(Error::invalid(format!("the simulator stopped a kernel, as {} {}", step.instruction.position, story())))
    }
}

impl Observer for () {}
