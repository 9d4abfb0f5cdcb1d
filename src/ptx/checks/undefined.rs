//! Which bits of a warp's registers come from memory that nothing wrote.

use crate::ptx::memory::{Origin, UNWRITTEN};
use crate::ptx::program::{Formula, Lanes, Mask, Program, Slot, WARP, lanes};
use crate::ptx::run::{Registers, Step};

/// Fillings for undefined bits: the extremes, two of no pattern, and numbers near 1 as floats of every size.
const PROBES: [u64; 5] = [0, u64::MAX, 0x9e37_79b9_7f4a_7c15, 0x6a09_e667_13bc_c9a8, 0x3ff8_3e00_3fc0_3e01];

pub struct Shadows {
    /// For each slot, the lanes with any undefined bit. Only for those do `bits` and `origins` count.
    lanes: Vec<Mask>,
    bits: Vec<Lanes>,
    origins: Vec<[Origin; WARP]>,
}

impl Shadows {
    pub fn new(slots: usize) -> Self {
        Self { lanes: vec![0; slots], bits: vec![[0; WARP]; slots], origins: vec![[0; WARP]; slots] }
    }

    /// A variable that was never assigned has no line that read it.
    pub fn start(&mut self, program: &Program) {
        let lasting = program.presets.len()..program.first_temporary;
        self.lanes[lasting.clone()].fill(Mask::MAX);
        self.bits[lasting.clone()].fill([u64::MAX; WARP]);
        self.origins[lasting].fill([UNWRITTEN; WARP]);
    }

    #[inline(always)]
    pub fn lanes(&self, slot: Slot) -> Mask {
        self.lanes[slot]
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot, lane: usize) -> (u64, Origin) {
        if self.lanes[slot] >> lane & 1 == 1 { (self.bits[slot][lane], self.origins[slot][lane]) } else { (0, 0) }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, lane: usize, (bits, origin): (u64, Origin)) {
        self.lanes[slot] &= !(1 << lane);
        if bits != 0 {
            self.lanes[slot] |= 1 << lane;
            (self.bits[slot][lane], self.origins[slot][lane]) = (bits, origin);
        }
    }

    #[inline(always)]
    pub fn define(&mut self, slot: Slot, lanes: Mask) {
        self.lanes[slot] &= !lanes;
    }

    #[inline(always)]
    pub fn compute(&mut self, step: &Step, formula: &Formula, registers: &Registers) {
        let doubtful = step.active
            & match step.instruction.from[..] {
                [a] => self.lanes[a],
                [a, b] => self.lanes[a] | self.lanes[b],
                ref more => more.iter().fold(0, |all, &slot| all | self.lanes[slot]),
            };
        if doubtful != 0 {
            self.probe(step, formula, registers, doubtful);
        }
        self.define(step.instruction.to[0], step.active & !doubtful);
    }

    /// A bit of the result is undefined if it changes with the undefined bits of an operand. Trying that, instead of
    /// keeping a rule for each instruction, never blames what is masked off, shifted out or not selected.
    fn probe(&mut self, step: &Step, formula: &Formula, registers: &Registers, doubtful: Mask) {
        let (from, operands) = (&step.instruction.from, registers.operands(&step.instruction.from));
        let (mut actual, mut tried, mut results) = ([0; WARP], [0; WARP], [(0, 0); WARP]);
        formula(operands, &mut actual);
        let suspects = (0..from.len().min(operands.len())).filter(|&at| self.lanes[from[at]] & doubtful != 0);
        // Each alone, and then all together, since `a & b` and `min(a, b)` stay 0 while either does.
        let together = suspects.clone().nth(1).map(|_| None);
        for alone in suspects.clone().map(|at| Some(from[at])).chain(together) {
            let probed = suspects.clone().filter(|&at| alone.is_none_or(|slot| slot == from[at]));
            // Equality with the other operand is one chance in billions for any other filling.
            for filling in PROBES.map(Some).into_iter().chain([None]) {
                let (mut filled, mut origins) = (operands.map(|_| None), [0; WARP]);
                for at in probed.clone() {
                    let values = filled[at].insert(*operands[at]);
                    for lane in lanes(self.lanes[from[at]] & doubtful) {
                        let bits = self.bits[from[at]][lane];
                        values[lane] = values[lane] & !bits | filling.unwrap_or(operands[at ^ 1][lane]) & bits;
                        origins[lane] = self.origins[from[at]][lane];
                    }
                }
                formula(std::array::from_fn(|at| filled[at].as_ref().unwrap_or(operands[at])), &mut tried);
                for lane in lanes(doubtful).filter(|&lane| tried[lane] != actual[lane]) {
                    let (bits, origin) = results[lane];
                    results[lane] = (bits | tried[lane] ^ actual[lane], if bits == 0 { origins[lane] } else { origin });
                }
            }
        }
        lanes(doubtful).for_each(|lane| self.set(step.instruction.to[0], lane, results[lane]));
    }
}
