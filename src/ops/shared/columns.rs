//! The CPU's first pass: filtering down the columns, straight from a raster's samples.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::light::{LinearLight, unpack, with_alpha_stride};
use crate::cpu::{Level, prefetch_ahead, simd};
use crate::raster::{Raster, Sample, with_sample};

/// Output rows are made this many at a time, so that each source row is read once for all of them.
pub const GROUP: usize = 4;
/// With `GROUP`, as many sums as AVX2's registers hold.
const VECTORS: usize = 3;
const PREFETCH_BYTES: usize = 192;

/// A source row, and its weight in each output row of a group.
#[derive(Clone, Copy)]
pub struct RowTap {
    pub row: usize,
    weights: [f32; GROUP],
    /// A bit for each weight that is not zero.
    used: u8,
}

impl RowTap {
    pub fn new(row: usize, weights: [f32; GROUP]) -> Self {
        Self { row, weights, used: (0..GROUP).map(|index| u8::from(weights[index] != 0.0) << index).sum() }
    }

    pub fn weights(self) -> [f32; GROUP] {
        self.weights
    }
}

/// Writes output row `i` of the group at `output[i * stride..]`. `span` is a run of whole pixels.
pub fn filter_columns(
    level: Level,
    source: &Raster,
    linear: Option<&LinearLight>,
    taps: &[RowTap],
    span: Range<usize>,
    output: &mut [f32],
    stride: usize,
) {
    let shape = source.shape();
    with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
        let columns = Columns { samples: &source.samples::<T>()[span.start..], row_length: shape.row_samples(), taps, count: span.len() };
        match linear {
            None => simd!(level, simd => columns.filter::<_, A>(simd, None, output, stride)),
            Some(_) => simd!(level, simd => columns.filter::<_, A>(simd, linear, output, stride)),
        }
    }));
}

struct Columns<'a, T> {
    samples: &'a [T],
    row_length: usize,
    taps: &'a [RowTap],
    count: usize,
}

impl<T: Sample> Columns<'_, T> {
    #[inline(always)]
    fn filter<S: Simd, const A: usize>(
        &self,
        simd: S,
        linear: Option<&LinearLight>,
        output: &mut [f32],
        stride: usize,
    ) {
        let (lanes, block) = (S::f32s::LEN, VECTORS * S::f32s::LEN);
        if self.count < block {
            return self.filter_plainly::<A>(linear, output, stride);
        }
        // The last block steps back to end with the span.
        for start in (0..self.count).step_by(block).map(|start| start.min(self.count - block)) {
            let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; GROUP];
            for tap in self.taps {
                let samples = &self.samples[tap.row * self.row_length + start..][..block];
                prefetch_ahead(samples, PREFETCH_BYTES);
                let mut values = sums[0];
                for (value, samples) in values.iter_mut().zip(samples.chunks_exact(lanes)) {
                    *value = S::f32s::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| unpack::<T, A>(samples, lane, linear),
                    );
                }
                // Most taps feed every row, and then one branch does for four.
                if tap.used == (1 << GROUP) - 1 {
                    for (sums, weight) in sums.iter_mut().zip(&tap.weights) {
                        add_weighted(simd, sums, &values, *weight);
                    }
                } else {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        if tap.used >> row & 1 == 1 {
                            add_weighted(simd, sums, &values, tap.weights[row]);
                        }
                    }
                }
            }
            for (row, sums) in sums.iter().enumerate() {
                for (sum, target) in sums.iter().zip(output[row * stride + start..][..block].chunks_exact_mut(lanes)) {
                    sum.store_slice(target);
                }
            }
        }
    }

    /// The definition.
    #[inline(always)]
    fn filter_plainly<const A: usize>(&self, linear: Option<&LinearLight>, output: &mut [f32], stride: usize) {
        for column in 0..self.count {
            let mut sums = [0.0; GROUP];
            for tap in self.taps {
                let value = unpack::<T, A>(&self.samples[tap.row * self.row_length..], column, linear);
                for (sum, weight) in sums.iter_mut().zip(tap.weights) {
                    *sum = value.mul_add(weight, *sum);
                }
            }
            for (row, sum) in sums.into_iter().enumerate() {
                output[row * stride + column] = sum;
            }
        }
    }
}

#[inline(always)]
fn add_weighted<S: Simd>(simd: S, sums: &mut [S::f32s; VECTORS], values: &[S::f32s; VECTORS], weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = value.mul_add_precise(S::f32s::splat(simd, weight), *sum);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cpu::simd_levels;
    use crate::ops::testing::{rasters, seeded};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn every_simd_level_equals_the_definition(source in rasters(90, 9), weights: [[i8; GROUP]; 9]) {
            let (shape, count) = (source.shape(), source.shape().row_samples());
            let tap = |row: usize| RowTap::new(row, weights[row].map(|weight| f32::from(weight / 16) / 7.0));
            let taps: Vec<_> = (0..shape.height).map(tap).collect();
            let [mut expected, mut found] = [(); 2].map(|()| vec![0.0; GROUP * count]);
            with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
                Columns { samples: source.samples::<T>(), row_length: count, taps: &taps, count }.filter_plainly::<A>(None, &mut expected, count);
            }));
            for (name, level) in simd_levels() {
                filter_columns(level, &source, None, &taps, 0..count, &mut found, count);
                prop_assert_eq!(&found, &expected, "{}", name);
            }
        }
    }
}
