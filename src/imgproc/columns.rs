//! The CPU's first pass: filtering down the columns, straight from a raster's samples.

use std::ops::Range;

use super::floats::{Floats, floats};
use super::group::{GROUP, Taps, weighted_sums};
use super::interleave::interleave;
use super::linear_light::LinearLight;
use super::premultiply::{unpack, unpack_vector, with_alpha_stride};
use crate::cpu::{Level, Windows, prefetch_ahead};
use crate::raster::{Raster, Sample, with_sample};

const PREFETCH_BYTES: usize = 256;

/// Makes a group of rows, interleaved. `span` is a run of whole pixels.
pub fn filter_columns(
    level: Level,
    source: &Raster,
    linear: Option<&LinearLight>,
    taps: &Taps,
    span: Range<usize>,
    output: &mut [f32],
) {
    let shape = source.shape();
    with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
        let columns = Columns { samples: &source.samples::<T>()[span.start..], row_length: shape.row_samples(), taps, count: span.len() };
        match linear {
            None => floats!(level, floats => columns.filter::<_, A>(floats, None, output)),
            Some(_) => floats!(level, floats => columns.filter::<_, A>(floats, linear, output)),
        }
    }));
}

struct Columns<'a, T> {
    samples: &'a [T],
    row_length: usize,
    taps: &'a Taps,
    count: usize,
}

impl<T: Sample> Columns<'_, T> {
    #[inline(always)]
    fn filter<F: Floats, const A: usize>(&self, floats: F, linear: Option<&LinearLight>, output: &mut [f32]) {
        // As many vectors an output as keep their sums in registers. Weighting by alpha needs registers too.
        match (F::LANES, A) {
            (16, _) => self.filter_in_blocks::<F, A, 6>(floats, linear, output),
            (8, 0) => self.filter_in_blocks::<F, A, 3>(floats, linear, output),
            _ => self.filter_in_blocks::<F, A, 2>(floats, linear, output),
        }
    }

    #[inline(always)]
    fn filter_in_blocks<F: Floats, const A: usize, const N: usize>(
        &self,
        floats: F,
        linear: Option<&LinearLight>,
        output: &mut [f32],
    ) {
        let (lanes, block) = (F::LANES, N * F::LANES);
        if self.count < block {
            return self.filter_plainly::<A>(linear, output);
        }
        let (stages, row_length) = (self.taps.stages(), self.row_length);
        // The last block steps back to end with the span.
        for start in (0..self.count).step_by(block).map(|start| start.min(self.count - block)) {
            let column = Windows::new(&self.samples[start..], block);
            let sums = weighted_sums::<F, N>(
                floats,
                &stages,
                T::IS_FLOAT,
                #[inline(always)]
                |row, values| {
                    let samples = column.at(row * row_length);
                    for line in (0..size_of_val(samples)).step_by(64) {
                        prefetch_ahead(samples, PREFETCH_BYTES + line);
                    }
                    for (value, samples) in values.iter_mut().zip(samples.chunks_exact(lanes)) {
                        *value = unpack_vector::<F, T, A>(floats, samples, linear);
                    }
                },
            );
            let output = &mut output[GROUP * start..][..GROUP * block];
            for (index, output) in output.chunks_exact_mut(GROUP * lanes).enumerate() {
                interleave(floats, [sums[0][index], sums[1][index], sums[2][index], sums[3][index]], output);
            }
        }
    }

    /// The definition.
    #[inline(always)]
    fn filter_plainly<const A: usize>(&self, linear: Option<&LinearLight>, output: &mut [f32]) {
        for (column, sums) in output.as_chunks_mut::<GROUP>().0[..self.count].iter_mut().enumerate() {
            *sums = [0.0; GROUP];
            for tap in self.taps.all() {
                let value = unpack::<T, A>(&self.samples[tap.source * self.row_length..], column, linear);
                for (sum, weight) in sums.iter_mut().zip(tap.weights()).filter(|(_, weight)| *weight != 0.0) {
                    *sum = value.mul_add(weight, *sum);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cpu::simd_levels;
    use crate::imgproc::group::Tap;
    use crate::ops::testing::{rasters, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn every_simd_level_equals_the_definition(
            source in rasters(150, 9),
            weights: [[i8; GROUP]; 9],
            reaches in prop::array::uniform4((0..6usize, 3..10usize)),
        ) {
            let (shape, count) = (source.shape(), source.shape().row_samples());
            let weight = |row: usize, own: usize| match (reaches[own].0..reaches[own].1).contains(&row) {
                true => f32::from(weights[row][own] / 16) / 7.0,
                false => 0.0,
            };
            let mut taps = Taps::default();
            taps.replace((0..shape.height).map(|row| Tap::new(row, std::array::from_fn(|own| weight(row, own)))));
            let [mut expected, mut found] = [(); 2].map(|()| vec![0.0; GROUP * count]);
            with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
                Columns { samples: source.samples::<T>(), row_length: count, taps: &taps, count }.filter_plainly::<A>(None, &mut expected);
            }));
            for (name, level) in simd_levels() {
                filter_columns(level, &source, None, &taps, 0..count, &mut found);
                let is_same = |(a, b): (&f32, &f32)| a == b || (a.is_nan() && b.is_nan());
                prop_assert!(found.iter().zip(&expected).all(is_same), "{}", name);
            }
        }
    }
}
