//! A group of rows of a narrow strip, on their way through both passes.

use std::ops::Range;

use crate::cpu::{Level, Scratch, Windows};
use crate::imgproc::columns::filter_columns;
use crate::imgproc::floats::{Floats, floats};
use crate::imgproc::group::{GROUP, Tap, Taps};
use crate::imgproc::interleave::deinterleave;
use crate::imgproc::linear_light::LinearLight;
use crate::ops::resize::weights::Weights;
use crate::raster::Raster;

/// Output pixels that are added up side by side, so that none waits for its own last sum.
pub const TOGETHER: usize = 4;

/// The rows are interleaved between the passes, so one vector holds a pixel of each. Taps that differ from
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
        floats!(if C < 3 { self.level.narrowed() } else { self.level }, floats => {
            match input.shape().depth.is_float() {
                true => filter_pixels::<_, C, 1, true>(floats, &across.firsts[strip.clone()], across.firsts[strip.start], &across.weights[strip.start * across.taps..], across.taps, sources, results),
                false => filter_across::<_, C>(floats, across, strip, sources, results),
            };
            deinterleave(floats, results, count, rows);
        });
    }
}

#[inline(always)]
fn filter_across<F: Floats, const C: usize>(
    floats: F,
    across: &Weights,
    strip: Range<usize>,
    sources: &[f32],
    results: &mut [f32],
) -> usize {
    let (origin, taps) = (across.firsts[strip.start], across.taps);
    let (firsts, weights) = (&across.firsts[strip.clone()], &across.weights[strip.start * taps..]);
    // A constant count lets the short loops of an enlargement unroll.
    let done = match taps {
        2 => filter_pixels::<F, C, 1, false>(floats, firsts, origin, weights, 2, sources, results),
        _ => filter_pixels::<F, C, TOGETHER, false>(floats, firsts, origin, weights, taps, sources, results),
    };
    let (firsts, weights, results) = (&firsts[done..], &weights[done * taps..], &mut results[done * GROUP * C..]);
    done + filter_pixels::<F, C, 1, false>(floats, firsts, origin, weights, taps, sources, results)
}

/// Does `N` pixels at a time, and returns how many it did. A pixel's vectors may be wider than it: the
/// next pixel overwrites the surplus.
#[inline(always)]
fn filter_pixels<F: Floats, const C: usize, const N: usize, const SKIPS_ZEROS: bool>(
    floats: F,
    firsts: &[u32],
    origin: u32,
    weights: &[f32],
    taps: usize,
    sources: &[f32],
    results: &mut [f32],
) -> usize {
    let (pixel, lanes, firsts) = (GROUP * C, F::LANES, firsts.as_chunks::<N>().0);
    let padded = pixel.next_multiple_of(lanes);
    for (index, (firsts, weights)) in firsts.iter().zip(weights.chunks_exact(N * taps)).enumerate() {
        // A pixel takes at most `GROUP` vectors, and the compiler drops those that it does not.
        let (mut sums, mut lines) = ([[floats.splat(0.0); GROUP]; N], [(Windows::new(sources, padded), weights); N]);
        for (own, (line, first)) in lines.iter_mut().zip(firsts).enumerate() {
            let values = &sources[(first - origin) as usize * pixel..][..(taps - 1) * pixel + padded];
            *line = (Windows::new(values, padded), &weights[own * taps..][..taps]);
        }
        for tap in 0..taps {
            for (sums, (values, weights)) in sums.iter_mut().zip(lines) {
                if SKIPS_ZEROS && weights[tap] == 0.0 {
                    continue;
                }
                for (sum, values) in sums.iter_mut().zip(values.at(tap * pixel).chunks_exact(lanes)) {
                    *sum = floats.mul_add(floats.load(values), floats.splat(weights[tap]), *sum);
                }
            }
        }
        for (own, sums) in sums.iter().enumerate() {
            for (sum, results) in
                sums.iter().zip(results[(index * N + own) * pixel..][..padded].chunks_exact_mut(lanes))
            {
                floats.store(*sum, results);
            }
        }
    }
    N * firsts.len()
}
