//! A bilinear enlargement of bytes that need no weighting. Neighbouring outputs draw on neighbouring
//! sources, so one shuffle of the source row fetches both taps of a whole vector.

use fearless_simd::{f32x16, prelude::*};

use crate::cpu::{Scratch, fill_bands, lanes, prefetch_ahead, simd};
use crate::error::Result;
use crate::ops::Job;
use crate::ops::resize::weights::Weights;
use crate::ops::shared::light::{BLOCK, round_block};
use crate::raster::{Raster, Shape};

const BAND: usize = 64;
/// The blocks of a strip, whose tables stay in the first-level cache.
const STRIP: usize = 24;

/// The pass along the rows, for each sample of each block of an output row.
pub struct Shuffles {
    /// Where each block starts. The last steps back to end with the row.
    blocks: Vec<usize>,
    /// Where each vector's source bytes start.
    windows: Vec<usize>,
    /// Within the window: the left source in the lowest byte, and the right one in the highest.
    picks: Scratch<u32>,
    weights: [Scratch<f32>; 2],
}

impl Shuffles {
    /// `None` if a row is shorter than a vector, or if a vector's sources lie too far apart.
    pub fn new(across: &Weights, input: Shape, job: &Job) -> Option<Self> {
        let (channels, lanes) = (input.channels.count(), lanes(job.simd));
        let (samples, window_bytes) = (across.outputs() * channels, 4 * lanes);
        let (last_block, last_window) = (samples.checked_sub(BLOCK)?, input.row_bytes().checked_sub(window_bytes)?);
        let blocks: Vec<_> = (0..samples).step_by(BLOCK).map(|start| start.min(last_block)).collect();
        let (mut windows, mut picks) = (Vec::new(), Scratch::new(BLOCK * blocks.len()));
        let mut weights = [(); 2].map(|()| Scratch::new(picks.len()));
        for (index, sample) in blocks.iter().flat_map(|&start| start..start + BLOCK).enumerate() {
            let ([left, _], pair) = across.pair(sample / channels);
            windows.extend((index % lanes == 0).then_some((left * channels).min(last_window)));
            let left = left * channels + sample % channels - windows.last()?;
            picks[index] = (left + channels < window_bytes).then_some(left | (left + channels) << 24)? as u32;
            [weights[0][index], weights[1][index]] = pair;
        }
        Some(Self { blocks, windows, picks, weights })
    }

    pub fn stretch(&self, down: &Weights, input: &Raster, shape: Shape, job: &Job) -> Result<Raster> {
        let (mut output, level) = (Raster::for_overwrite(shape), job.simd);
        let scratch = || [(); 2].map(|()| Scratch::new(STRIP * BLOCK));
        fill_bands(&mut output, BAND, &job.cancel, scratch, |[upper, lower], top, band: &mut [u8]| {
            simd!(level, simd => for (strip, blocks) in self.blocks.chunks(STRIP).enumerate() {
                let (mut upper, mut lower) = (&mut upper[..BLOCK * blocks.len()], &mut lower[..BLOCK * blocks.len()]);
                let mut next = down.pair(top).0[0];
                for (row, y) in band.chunks_exact_mut(shape.row_bytes()).zip(top..) {
                    let ([_, below], weights) = down.pair(y);
                    while next <= below {
                        (upper, lower) = (lower, upper);
                        self.widen(simd, input.row(next), strip * STRIP * BLOCK, lower);
                        next += 1;
                    }
                    blend(simd, [upper, lower], weights, blocks, row);
                }
            });
        })?;
        Ok(output)
    }

    /// Filters along a source row, for the samples from `first` of the tables.
    #[inline(always)]
    fn widen<S: Simd>(&self, simd: S, row: &[u8], first: usize, output: &mut [f32]) {
        let lanes = S::f32s::LEN;
        let [lefts, rights] = self.weights.each_ref().map(|weights| weights[first..].chunks_exact(lanes));
        let sources = self.windows[first / lanes..].iter().zip(self.picks[first..].chunks_exact(lanes));
        for (((output, (&window, picks)), left), right) in
            output.chunks_exact_mut(lanes).zip(sources).zip(lefts).zip(rights)
        {
            let bytes = &row[window..][..S::u8s::LEN];
            prefetch_ahead(bytes, 2 * row.len());
            let picks = S::u32s::from_slice(simd, picks).bitcast::<S::u8s>();
            let pairs = S::u8s::from_slice(simd, bytes).swizzle_dyn(picks).bitcast::<S::u32s>();
            let sum = (pairs & 0xff).bitcast::<S::i32s>().to_float::<S::f32s>() * S::f32s::from_slice(simd, left);
            let last = (pairs >> 24).bitcast::<S::i32s>().to_float::<S::f32s>();
            last.mul_add_precise(S::f32s::from_slice(simd, right), sum).store_slice(output);
        }
    }
}

#[inline(always)]
fn blend<S: Simd>(simd: S, [upper, lower]: [&[f32]; 2], [above, below]: [f32; 2], blocks: &[usize], row: &mut [u8]) {
    let row_bytes = row.len();
    for ((&start, upper), lower) in blocks.iter().zip(upper.as_chunks::<BLOCK>().0).zip(lower.as_chunks::<BLOCK>().0) {
        let Some(bytes) = row[start..].first_chunk_mut() else { continue };
        prefetch_ahead(bytes, 2 * row_bytes);
        round_block(
            simd,
            #[inline(always)]
            |at| {
                let sum = f32x16::from_slice(simd, &upper[at..at + 16]) * above;
                f32x16::from_slice(simd, &lower[at..at + 16]).mul_add_precise(below, sum)
            },
            bytes,
        );
    }
}
