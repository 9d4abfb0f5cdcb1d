//! A group of rows of a narrow strip, on their way through both passes.

use std::ops::Range;

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

use crate::cpu::{Level, Scratch, simd};
use crate::ops::resize::weights::Weights;
use crate::ops::shared::columns::filter_columns;
use crate::ops::shared::group::{GROUP, Tap, Taps};
use crate::ops::shared::light::LinearLight;
use crate::ops::shared::weave::unweave;
use crate::raster::Raster;

/// Output pixels that are added up side by side, so that none waits for its own last sum.
pub const TOGETHER: usize = 4;

/// The rows are woven between the passes, so one vector holds a pixel of each. Taps that differ from
/// pixel to pixel are then no obstacle.
pub struct Band {
    level: Level,
    taps: Taps,
    sources: Scratch<f32>,
    results: Scratch<f32>,
    rows: Scratch<f32>,
}

impl Band {
    pub fn new(samples: usize, level: Level) -> Self {
        // An odd number of cache lines, so that the rows do not compete for one cache set.
        let rows = || Scratch::new(GROUP * (samples.next_multiple_of(32) + 16));
        Self { level, taps: Taps::default(), sources: rows(), results: rows(), rows: rows() }
    }

    /// Moves to the output rows from `top`.
    pub fn seek(&mut self, down: &Weights, top: usize) {
        self.taps.replace(down.row_taps(top));
    }

    /// Moves to these source rows, which then pass down the columns as they are.
    pub fn seek_unfiltered(&mut self, rows: Range<usize>) {
        let alone = |(own, row)| Tap::new(row, std::array::from_fn(|index| f32::from(index == own)));
        self.taps.replace(rows.enumerate().map(alone));
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.rows[index * self.rows.len() / GROUP..]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let stride = self.rows.len() / GROUP;
        self.rows.chunks_exact_mut(stride)
    }

    /// Fills the rows with the output pixels of `strip`.
    pub fn filter<const C: usize>(
        &mut self,
        input: &Raster,
        linear: Option<&LinearLight>,
        across: &Weights,
        strip: Range<usize>,
    ) {
        let (pixels, count) = (across.sources(strip.clone()), strip.len() * C);
        filter_columns(self.level, input, linear, &self.taps, pixels.start * C..pixels.end * C, &mut self.sources);
        let (sources, results, rows) = (&self.sources[..], &mut self.results[..], &mut self.rows[..]);
        simd!(self.level, simd => {
            match C {
                1 => filter_across::<_, f32x4<_>, C>(simd, across, strip, sources, results),
                2 => filter_across::<_, f32x8<_>, C>(simd, across, strip, sources, results),
                _ => filter_across::<_, f32x16<_>, C>(simd, across, strip, sources, results),
            }
            unweave(simd, results, count, rows);
        });
    }
}

#[inline(always)]
fn filter_across<S: Simd, Pixel: SimdFloat<S, Element = f32>, const C: usize>(
    simd: S,
    across: &Weights,
    strip: Range<usize>,
    sources: &[f32],
    results: &mut [f32],
) {
    let (origin, taps) = (across.firsts[strip.start], across.taps);
    let (firsts, weights) = (&across.firsts[strip.clone()], &across.weights[strip.start * taps..]);
    // A constant count lets the short loops of an enlargement unroll.
    let done = match taps {
        2 => filter_pixels::<S, Pixel, C, 1>(simd, firsts, origin, weights, 2, sources, results),
        _ => filter_pixels::<S, Pixel, C, TOGETHER>(simd, firsts, origin, weights, taps, sources, results),
    };
    let (firsts, weights, results) = (&firsts[done..], &weights[done * taps..], &mut results[done * GROUP * C..]);
    filter_pixels::<S, Pixel, C, 1>(simd, firsts, origin, weights, taps, sources, results);
}

/// Does `N` pixels at a time, and returns how many it did. A vector may be wider than a pixel: the
/// next pixel overwrites its surplus.
#[inline(always)]
fn filter_pixels<S: Simd, Pixel: SimdFloat<S, Element = f32>, const C: usize, const N: usize>(
    simd: S,
    firsts: &[u32],
    origin: u32,
    weights: &[f32],
    taps: usize,
    sources: &[f32],
    results: &mut [f32],
) -> usize {
    let (pixel, firsts) = (GROUP * C, firsts.as_chunks::<N>().0);
    for (index, (firsts, weights)) in firsts.iter().zip(weights.chunks_exact(N * taps)).enumerate() {
        let (mut sums, mut lines) = ([Pixel::splat(simd, 0.0); N], [(sources, weights); N]);
        for (own, (line, first)) in lines.iter_mut().zip(firsts).enumerate() {
            let values = &sources[(first - origin) as usize * pixel..][..(taps - 1) * pixel + Pixel::LEN];
            *line = (values, &weights[own * taps..][..taps]);
        }
        for tap in 0..taps {
            for (sum, (values, weights)) in sums.iter_mut().zip(lines) {
                let value = Pixel::from_slice(simd, &values[tap * pixel..][..Pixel::LEN]);
                *sum = value.mul_add_precise(Pixel::splat(simd, weights[tap]), *sum);
            }
        }
        for (own, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut results[(index * N + own) * pixel..][..Pixel::LEN]);
        }
    }
    N * firsts.len()
}
