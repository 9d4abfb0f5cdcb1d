//! The inner loop of the CPU's filters: a few outputs at a time, so that each value is loaded once for all of them.

use fearless_simd::prelude::*;

pub const GROUP: usize = 4;

/// A source, and its weight in each output of a group.
#[derive(Clone, Copy)]
pub struct Tap {
    /// Which row, or which pixel along one.
    pub source: usize,
    weights: [f32; GROUP],
    /// A bit for each weight that is not zero.
    used: u8,
}

impl Tap {
    pub fn new(source: usize, weights: [f32; GROUP]) -> Self {
        Self { source, weights, used: (0..GROUP).map(|index| u8::from(weights[index] != 0.0) << index).sum() }
    }

    /// The taps of one filter, for outputs that lie `step` sources apart.
    pub fn sliding(weights: &[f32], step: usize) -> Vec<Self> {
        let weight = |tap: Option<usize>| tap.and_then(|tap| weights.get(tap)).copied().unwrap_or(0.0);
        let tap = |source: usize| Self::new(source, std::array::from_fn(|own| weight(source.checked_sub(own * step))));
        (0..weights.len() + (GROUP - 1) * step).map(tap).collect()
    }

    pub fn weights(self) -> [f32; GROUP] {
        self.weights
    }
}

/// Evaluates an expression with the named constant as the most vectors an output whose sums stay in registers.
macro_rules! with_vectors {
    ($S:ident, $N:ident => $body:expr) => {
        if $S::f32s::LEN == 16 {
            const $N: usize = 6;
            $body
        } else {
            const $N: usize = 2;
            $body
        }
    };
}
pub(crate) use with_vectors;

/// Each output's sums, added up in the taps' order. `load` gives a source's values.
#[inline(always)]
pub fn weighted_sums<S: Simd, const N: usize>(
    simd: S,
    taps: &[Tap],
    load: impl Fn(usize, &mut [S::f32s; N]),
) -> [[S::f32s; N]; GROUP] {
    let mut sums = [[S::f32s::splat(simd, 0.0); N]; GROUP];
    for tap in taps {
        let mut values = sums[0];
        load(tap.source, &mut values);
        // Most taps feed every output, and then one branch does for four.
        if tap.used == (1 << GROUP) - 1 {
            for (sums, weight) in sums.iter_mut().zip(&tap.weights) {
                add_weighted(simd, sums, &values, *weight);
            }
        } else {
            for (own, sums) in sums.iter_mut().enumerate() {
                if tap.used >> own & 1 == 1 {
                    add_weighted(simd, sums, &values, tap.weights[own]);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn add_weighted<S: Simd, const N: usize>(simd: S, sums: &mut [S::f32s; N], values: &[S::f32s; N], weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = value.mul_add_precise(S::f32s::splat(simd, weight), *sum);
    }
}

/// The first lane of each, then the second of each, and so on.
#[inline(always)]
pub fn woven<S: Simd>([a, b, c, d]: [S::f32s; GROUP]) -> [S::f32s; GROUP] {
    let ((low_ac, high_ac), (low_bd, high_bd)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (low_ac.interleave(low_bd), high_ac.interleave(high_bd));
    [first, second, third, fourth]
}

/// Parts woven values into a row for each output, in whole vectors: both slices have some to spare.
#[inline(always)]
pub fn unweave<S: Simd>(simd: S, woven: &[f32], count: usize, rows: &mut [f32]) {
    let (lanes, mut rows) = (S::f32s::LEN, rows.chunks_exact_mut(rows.len() / GROUP));
    let mut row = || rows.next().unwrap_or_default().chunks_exact_mut(lanes);
    let woven = woven[..GROUP * count.next_multiple_of(lanes)].chunks_exact(GROUP * lanes);
    for ((((woven, a), b), c), d) in woven.zip(row()).zip(row()).zip(row()).zip(row()) {
        let (low_ac, low_bd) = vector(simd, woven, 0).deinterleave(vector(simd, woven, 1));
        let (high_ac, high_bd) = vector(simd, woven, 2).deinterleave(vector(simd, woven, 3));
        let ((first, third), (second, fourth)) = (low_ac.deinterleave(high_ac), low_bd.deinterleave(high_bd));
        first.store_slice(a);
        second.store_slice(b);
        third.store_slice(c);
        fourth.store_slice(d);
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, values: &[f32], index: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[index * S::f32s::LEN..][..S::f32s::LEN])
}
