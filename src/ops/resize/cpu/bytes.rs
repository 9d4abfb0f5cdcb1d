//! A bilinear enlargement of bytes that need no weighting. Neighbouring outputs draw on neighbouring
//! sources, so one shuffle of the source row fetches both taps of a whole vector.

use crate::cpu::{Scratch, fill_bands, prefetch_ahead};
use crate::error::Result;
use crate::imgproc::floats::{Floats, Widths, floats, pick};
use crate::imgproc::group::GROUP;
use crate::ops::Job;
use crate::ops::resize::weights::Weights;
use crate::raster::{Raster, Shape};

const BAND: usize = 64;
/// Samples that are finished together: a cache line.
const BLOCK: usize = 64;
/// The blocks of a strip, whose tables stay in the first-level cache.
const STRIP: usize = 24;

/// The pass along the rows, for each sample of each block of an output row.
pub struct Shuffles {
    /// Where each block starts. The last steps back to end with the row.
    blocks: Vec<usize>,
    /// Where each vector's source bytes start.
    windows: Vec<usize>,
    /// The left and right sources, within the window.
    picks: Scratch<u32>,
    weights: [Scratch<f32>; 2],
}

impl Shuffles {
    /// `None` if a row is shorter than a vector, or if a vector's sources lie too far apart.
    pub fn new(across: &Weights, input: Shape, job: &Job) -> Option<Self> {
        let (channels, Widths { lanes, window }) = (input.channels.count(), Widths::at(job.simd));
        let samples = across.outputs() * channels;
        let (last_block, last_window) = (samples.checked_sub(BLOCK)?, input.row_bytes().checked_sub(window)?);
        let blocks: Vec<_> = (0..samples).step_by(BLOCK).map(|start| start.min(last_block)).collect();
        let (mut windows, mut picks) = (Vec::new(), Scratch::new(BLOCK * blocks.len()));
        let mut weights = [(); 2].map(|()| Scratch::new(picks.len()));
        for (index, sample) in blocks.iter().flat_map(|&start| start..start + BLOCK).enumerate() {
            let ([left, _], pair) = across.pair(sample / channels);
            windows.extend((index % lanes == 0).then_some((left * channels).min(last_window)));
            let left = left * channels + sample % channels - windows.last()?;
            picks[index] = (left + channels < window).then(|| pick(left, left + channels))?;
            [weights[0][index], weights[1][index]] = pair;
        }
        Some(Self { blocks, windows, picks, weights })
    }

    pub fn stretch(&self, down: &Weights, input: &Raster, shape: Shape, job: &Job) -> Result<Raster> {
        let (mut output, level) = (Raster::for_overwrite(shape), job.simd);
        let scratch = || [(); 2].map(|()| Scratch::new(STRIP * BLOCK));
        fill_bands(&mut output, BAND, &job.cancel, scratch, |[upper, lower], top, band: &mut [u8]| {
            floats!(level, floats => for (strip, blocks) in self.blocks.chunks(STRIP).enumerate() {
                let (mut upper, mut lower) = (&mut upper[..BLOCK * blocks.len()], &mut lower[..BLOCK * blocks.len()]);
                let mut next = down.pair(top).0[0];
                for (row, y) in band.chunks_exact_mut(shape.row_bytes()).zip(top..) {
                    let ([_, below], weights) = down.pair(y);
                    while next <= below {
                        (upper, lower) = (lower, upper);
                        self.widen(floats, input.row(next), strip * STRIP * BLOCK, lower);
                        next += 1;
                    }
                    blend(floats, [upper, lower], weights, blocks, row);
                }
            });
        })?;
        Ok(output)
    }

    /// Filters along a source row, for the samples from `first` of the tables.
    #[inline(always)]
    fn widen<F: Floats>(&self, floats: F, row: &[u8], first: usize, output: &mut [f32]) {
        let lanes = F::LANES;
        let [lefts, rights] = self.weights.each_ref().map(|weights| weights[first..].chunks_exact(lanes));
        let sources = self.windows[first / lanes..].iter().zip(self.picks[first..].chunks_exact(lanes));
        for (((output, (&window, picks)), left), right) in
            output.chunks_exact_mut(lanes).zip(sources).zip(lefts).zip(rights)
        {
            let bytes = &row[window..][..F::WINDOW];
            prefetch_ahead(bytes, 2 * row.len());
            floats.store(mixed(floats, floats.pairs(bytes, picks), [floats.load(left), floats.load(right)]), output);
        }
    }
}

#[inline(always)]
fn blend<F: Floats>(
    floats: F,
    [upper, lower]: [&[f32]; 2],
    [above, below]: [f32; 2],
    blocks: &[usize],
    row: &mut [u8],
) {
    let (row_bytes, part, weights) = (row.len(), GROUP * F::LANES, [floats.splat(above), floats.splat(below)]);
    for ((&start, upper), lower) in blocks.iter().zip(upper.as_chunks::<BLOCK>().0).zip(lower.as_chunks::<BLOCK>().0) {
        let bytes = &mut row[start..][..BLOCK];
        prefetch_ahead(bytes, 2 * row_bytes);
        for at in (0..BLOCK / part).map(|index| index * part) {
            let mut values = floats.load_group(&upper[at..]);
            for (value, lower) in values.iter_mut().zip(floats.load_group(&lower[at..])) {
                *value = mixed(floats, [*value, lower], weights);
            }
            floats.store_bytes(values, &mut bytes[at..][..part]);
        }
    }
}

#[inline(always)]
fn mixed<F: Floats>(floats: F, values: [F::Vector; 2], weights: [F::Vector; 2]) -> F::Vector {
    // Adding minus zero changes nothing, so the first step compiles to a plain product.
    floats.mul_add(values[1], weights[1], floats.mul_add(values[0], weights[0], floats.splat(-0.0)))
}
