//! A few rows of a narrow strip, on their way through both passes.

use std::ops::Range;

use fearless_simd::{f32x4, f32x8, prelude::*};

use crate::cpu::{Level, simd};
use crate::ops::resize::weights::Weights;
use crate::ops::shared::columns::{GROUP, RowTap, filter_columns};
use crate::ops::shared::light::LinearLight;
use crate::raster::Raster;

/// Rows are filtered along their length this many at a time, one in each lane of a vector. Taps
/// that differ from pixel to pixel are then no obstacle, whatever the number of channels.
pub const LANES: usize = 8;

/// One sample of each of a band's rows.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Column([f32; LANES]);

impl Column {
    #[inline(always)]
    fn half(&self, half: usize) -> &[f32; 4] {
        &self.0.as_chunks().0[half]
    }

    #[inline(always)]
    fn half_mut(&mut self, half: usize) -> &mut [f32; 4] {
        &mut self.0.as_chunks_mut().0[half]
    }
}

pub struct Band {
    level: Level,
    taps: [Vec<RowTap>; LANES / GROUP],
    rows: Vec<f32>,
    stride: usize,
    sources: Vec<Column>,
    results: Vec<Column>,
}

impl Band {
    pub fn new(samples: usize, level: Level) -> Self {
        // An odd number of cache lines, so that the rows do not compete for one cache set.
        let stride = samples.next_multiple_of(32) + 16;
        let columns = || vec![Column::default(); stride];
        Self {
            level,
            taps: Default::default(),
            rows: vec![0.0; LANES * stride],
            stride,
            sources: columns(),
            results: columns(),
        }
    }

    /// Moves to the output rows from `top`.
    pub fn seek(&mut self, down: &Weights, top: usize) {
        for (taps, top) in self.taps.iter_mut().zip((top..down.outputs()).step_by(GROUP)) {
            taps.clear();
            taps.extend(down.row_taps(top));
        }
    }

    /// Moves to these source rows, which then pass down the columns as they are.
    pub fn seek_unfiltered(&mut self, mut rows: impl Iterator<Item = usize>) {
        for taps in &mut self.taps {
            taps.clear();
            taps.extend(
                (0..GROUP)
                    .zip(&mut rows)
                    .map(|(own, row)| RowTap::new(row, std::array::from_fn(|index| f32::from(index == own)))),
            );
        }
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.rows[index * self.stride..][..self.stride]
    }

    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.rows[index * self.stride..][..self.stride]
    }

    pub fn filter_down(&mut self, input: &Raster, linear: Option<&LinearLight>, pixels: Range<usize>) {
        let channels = input.shape().channels.count();
        for (taps, rows) in self.taps.iter().zip(self.rows.chunks_exact_mut(GROUP * self.stride)) {
            filter_columns(
                self.level,
                input,
                linear,
                taps,
                pixels.start * channels..pixels.end * channels,
                rows,
                self.stride,
            );
        }
    }

    pub fn filter_across<const C: usize>(&mut self, across: &Weights, strip: Range<usize>) {
        let Self { level, rows, stride, sources, results, .. } = self;
        let (source_samples, result_samples) = (across.sources(strip.clone()).len() * C, strip.len() * C);
        simd!(*level, simd => {
            rows_to_columns(simd, rows, *stride, &mut sources[..source_samples.next_multiple_of(LANES)]);
            // A constant count lets the short loops of an enlargement unroll.
            match across.taps {
                2 => filter_pixels::<_, C>(simd, across, 2, strip, sources, results),
                taps => filter_pixels::<_, C>(simd, across, taps, strip, sources, results),
            }
            columns_to_rows(simd, &results[..result_samples.next_multiple_of(LANES)], rows, *stride);
        });
    }
}

#[inline(always)]
fn filter_pixels<S: Simd, const C: usize>(
    simd: S,
    across: &Weights,
    taps: usize,
    strip: Range<usize>,
    sources: &[Column],
    results: &mut [Column],
) {
    let (sources, origin) = (sources.as_chunks::<C>().0, across.firsts[strip.start]);
    let weights = across.weights[strip.start * taps..].chunks_exact(taps);
    for ((result, first), weights) in results.as_chunks_mut::<C>().0.iter_mut().zip(&across.firsts[strip]).zip(weights)
    {
        let mut sums = [f32x8::splat(simd, 0.0); C];
        for (pixel, weight) in sources[(first - origin) as usize..][..taps].iter().zip(weights) {
            for (sum, column) in sums.iter_mut().zip(pixel) {
                *sum = f32x8::load_array_ref(simd, &column.0).mul_add_precise(f32x8::splat(simd, *weight), *sum);
            }
        }
        for (column, sum) in result.iter_mut().zip(&sums) {
            sum.store_array(&mut column.0);
        }
    }
}

#[inline(always)]
fn rows_to_columns<S: Simd>(simd: S, rows: &[f32], stride: usize, columns: &mut [Column]) {
    for (half, rows) in rows.chunks_exact(4 * stride).enumerate().take(2) {
        let row = |index: usize| rows[index * stride..].as_chunks::<4>().0;
        for ((((columns, a), b), c), d) in
            columns.as_chunks_mut::<4>().0.iter_mut().zip(row(0)).zip(row(1)).zip(row(2)).zip(row(3))
        {
            let [first, second, third, fourth] = columns;
            transpose(
                simd,
                [a, b, c, d],
                [first.half_mut(half), second.half_mut(half), third.half_mut(half), fourth.half_mut(half)],
            );
        }
    }
}

#[inline(always)]
fn columns_to_rows<S: Simd>(simd: S, columns: &[Column], rows: &mut [f32], stride: usize) {
    for (half, rows) in rows.chunks_exact_mut(4 * stride).enumerate().take(2) {
        let mut rows = rows.chunks_exact_mut(stride);
        let mut row = || rows.next().unwrap_or_default().as_chunks_mut::<4>().0;
        for (((([first, second, third, fourth], a), b), c), d) in
            columns.as_chunks().0.iter().zip(row()).zip(row()).zip(row()).zip(row())
        {
            transpose(simd, [first.half(half), second.half(half), third.half(half), fourth.half(half)], [a, b, c, d]);
        }
    }
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, [a, b, c, d]: [&[f32; 4]; 4], [first, second, third, fourth]: [&mut [f32; 4]; 4]) {
    let (low_ac, high_ac) = f32x4::load_array_ref(simd, a).interleave(f32x4::load_array_ref(simd, c));
    let (low_bd, high_bd) = f32x4::load_array_ref(simd, b).interleave(f32x4::load_array_ref(simd, d));
    low_ac.zip_low(low_bd).store_array(first);
    low_ac.zip_high(low_bd).store_array(second);
    high_ac.zip_low(high_bd).store_array(third);
    high_ac.zip_high(high_bd).store_array(fourth);
}
