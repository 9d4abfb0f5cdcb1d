//! The inner loop of the CPU's filters: a few outputs at a time, so that each value is loaded once for all of them.

use std::ops::Range;

use super::floats::Floats;

pub const GROUP: usize = 4;

/// A source, and its weight in each output of a group.
#[derive(Clone, Copy)]
pub struct Tap {
    /// Which row, or which pixel along one.
    pub source: usize,
    weights: [f32; GROUP],
}

impl Tap {
    pub fn new(source: usize, weights: [f32; GROUP]) -> Self {
        Self { source, weights }
    }

    pub fn weights(self) -> [f32; GROUP] {
        self.weights
    }
}

/// The outputs join in one by one and then drop out in the same order. A loop for each of these stages
/// spares the inner loop both the zero weights and the branches that would skip them.
const STAGES: usize = 2 * GROUP - 1;

/// A group's taps, in the order in which they are added up.
#[derive(Default)]
pub struct Taps {
    taps: Vec<Tap>,
    stage_ends: [usize; STAGES],
}

impl Taps {
    /// The taps of one filter, for outputs that lie `step` sources apart.
    pub fn sliding(weights: &[f32], step: usize) -> Self {
        let weight = |tap: Option<usize>| tap.and_then(|tap| weights.get(tap)).copied().unwrap_or(0.0);
        let tap = |source: usize| Tap::new(source, std::array::from_fn(|own| weight(source.checked_sub(own * step))));
        let mut taps = Self::default();
        taps.replace((0..weights.len() + (GROUP - 1) * step).map(tap));
        taps
    }

    pub fn replace(&mut self, taps: impl Iterator<Item = Tap>) {
        self.taps.clear();
        self.taps.extend(taps);
        let (taps, mut end) = (&self.taps, 0);
        let any = |weights: &[f32]| weights.iter().any(|weight| *weight != 0.0);
        for (stage, stage_end) in self.stage_ends.iter_mut().enumerate() {
            end = end.max(match stage.checked_sub(GROUP - 1) {
                None => taps.iter().position(|tap| any(&tap.weights[stage + 1..])).unwrap_or(taps.len()),
                Some(leaving) => taps.iter().rposition(|tap| any(&tap.weights[..=leaving])).map_or(0, |last| last + 1),
            });
            *stage_end = end;
        }
    }

    pub fn all(&self) -> &[Tap] {
        &self.taps
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.taps.iter_mut().map(|tap| &mut tap.source)
    }

    #[inline(always)]
    pub fn stages(&self) -> [&[Tap]; STAGES] {
        let mut start = 0;
        self.stage_ends.map(|end| &self.taps[std::mem::replace(&mut start, end)..end])
    }
}

/// Each output's sums, added up in the taps' order. `load` gives a source's values. `skips_zeros` must be a
/// constant, so that the check is compiled only for floats.
#[inline(always)]
pub fn weighted_sums<F: Floats, const N: usize>(
    floats: F,
    stages: &[&[Tap]; STAGES],
    skips_zeros: bool,
    load: impl Fn(usize, &mut [F::Vector; N]),
) -> [[F::Vector; N]; GROUP] {
    let mut sums = [[floats.splat(0.0); N]; GROUP];
    add_stage(floats, stages[0], 0..1, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[1], 0..2, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[2], 0..3, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[3], 0..4, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[4], 1..4, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[5], 2..4, skips_zeros, &load, &mut sums);
    add_stage(floats, stages[6], 3..4, skips_zeros, &load, &mut sums);
    sums
}

#[inline(always)]
fn add_stage<F: Floats, const N: usize>(
    floats: F,
    taps: &[Tap],
    outputs: Range<usize>,
    skips_zeros: bool,
    load: &impl Fn(usize, &mut [F::Vector; N]),
    sums: &mut [[F::Vector; N]; GROUP],
) {
    for tap in taps {
        let mut values = sums[0];
        load(tap.source, &mut values);
        for own in outputs.clone() {
            if skips_zeros && tap.weights[own] == 0.0 {
                continue;
            }
            for (sum, value) in sums[own].iter_mut().zip(&values) {
                *sum = floats.mul_add(*value, floats.splat(tap.weights[own]), *sum);
            }
        }
    }
}
