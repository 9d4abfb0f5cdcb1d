//! Patterns that are right but slow on a card.

use std::collections::BTreeMap;

use super::report::Kind;
use crate::ptx::memory::{Origin, Place};
use crate::ptx::program::{Lanes, Mask, WARP, lanes};

/// In bytes.
const CACHE_LINE: u64 = 128;
const BANKS: u64 = 32;

/// Summed over the times that a warp ran an instruction.
#[derive(Clone, Copy, Default)]
struct Tally {
    times: u64,
    cost: u64,
    /// What it would have cost at best.
    least: u64,
}

/// By kind, line and instruction.
#[derive(Default)]
pub struct Costs(BTreeMap<(Kind, Origin, usize), Tally>);

fn distinct(values: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

impl Costs {
    fn add(&mut self, key: (Kind, Origin, usize), more: Tally) {
        let Tally { times, cost, least } = self.0.entry(key).or_default();
        *times += more.times;
        *cost += more.cost;
        *least += more.least;
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, tally)| self.add(key, tally));
    }

    pub fn access(&mut self, site: Origin, at: usize, bytes: usize, addresses: &Lanes, places: &[Place; WARP]) {
        let touched =
            |of: fn(&Place) -> bool| distinct((0..WARP).filter(|&lane| of(&places[lane])).map(|lane| addresses[lane]));
        let global = touched(|place| matches!(place, Place::Global(..)));
        if !global.is_empty() {
            let cost = distinct(global.iter().map(|address| address / CACHE_LINE)).len() as u64;
            let least = ((global.len() * bytes) as u64).div_ceil(CACHE_LINE);
            self.add((Kind::Uncoalesced, site, at), Tally { times: 1, cost, least });
        }
        let shared = touched(|place| matches!(place, Place::Shared(_)));
        let words = distinct(shared.iter().flat_map(|address| address / 4..(address + bytes as u64).div_ceil(4)));
        let turns = (0..BANKS).map(|bank| words.iter().filter(|word| *word % BANKS == bank).count() as u64).max();
        if let Some(cost @ 1..) = turns {
            self.add(
                (Kind::BankConflict, site, at),
                Tally { times: 1, cost, least: (words.len() as u64).div_ceil(BANKS) },
            );
        }
    }

    /// Only warps that split into two fair parts count, since a bounds check or a lone writer costs nothing.
    pub fn branch(&mut self, site: Origin, at: usize, taken: Mask, arrived: Mask) {
        let splits = lanes(taken).count().min(lanes(arrived & !taken).count()) >= WARP / 4;
        self.add((Kind::Divergence, site, at), Tally { times: 1, cost: splits.into(), least: 0 });
    }

    pub fn advice(&self) -> impl Iterator<Item = (Kind, Origin, String)> {
        self.0.iter().filter_map(|(&(kind, site, _), &Tally { times, cost, least })| {
            let text = match kind {
                Kind::Uncoalesced if cost > 8 * least => format!(
                    "Neighbouring threads touch addresses far apart, so a warp needs {} times as many cache lines as \
                     it could do with. Let threadIdx.x run along a row.",
                    cost / least
                ),
                Kind::BankConflict if cost >= 3 * least => format!(
                    "A warp's threads meet in the same bank of shared memory, and take {} turns instead of one. \
                     Let threadIdx.x run along the array's rows, or make each row one element longer.",
                    cost / least
                ),
                Kind::Divergence if times >= 8 && 2 * cost > times => format!(
                    "{}% of warps split here, and run one side after the other. \
                     If both sides are long, let neighbouring threads take the same one.",
                    100 * cost / times
                ),
                _ => return None,
            };
            Some((kind, site, text))
        })
    }
}
