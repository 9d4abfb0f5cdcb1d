//! A filter's weights as the banded matrices that `kernels/ops/tensor_cores.cu` multiplies by.
//!
//! A fragment is 16 outputs by 32 sources, a byte of each weight, in the order that a warp's threads load it. Which
//! output and which source has which place is ours to choose, and is chosen so that no thread needs another's values.

use std::ops::Range;

use crate::imgproc::fixed_point::Filter;
use crate::imgproc::fixed_point::axis::hull;

pub const COLUMN_SAMPLES: usize = 32;
pub const GROUP_ROWS: usize = 16;
pub const BLOCK_ROWS: usize = 16;
/// The sources of a fragment.
pub const CHUNK: usize = 32;
const FRAGMENT_BYTES: usize = 16 * CHUNK;
/// A sliding filter, or a resize by a simple ratio, repeats itself within so many bands.
const LONGEST_PERIOD: usize = 12;

/// The matrix of one pass, cut into bands: columns of output samples, or groups of output rows.
#[derive(Default)]
pub struct Bands {
    /// `Start` in the kernel, for each band.
    pub starts: Vec<[i32; 2]>,
    pub fragments: Vec<u8>,
}

impl Bands {
    /// Bands with the same weights share their fragments, which then stay in the card's cache.
    fn push(&mut self, source: usize, fragments: &[u8]) {
        let mut known = self.fragments.chunks_exact(fragments.len()).enumerate().rev().take(LONGEST_PERIOD);
        let start = known.find(|(_, known)| *known == fragments).map(|(index, _)| index * fragments.len());
        let start = start.unwrap_or_else(|| {
            self.fragments.extend_from_slice(fragments);
            self.fragments.len() - fragments.len()
        });
        self.starts.push([source as i32, (start / 16) as i32]);
    }
}

/// Adds to a weight, whose low byte is in the first of two fragments and whose signed high byte is in the second.
/// Thread `4 * (output % 8) + quarter` holds it, in byte `byte` of the register for that half of the sources.
/// `None` if it no longer fits.
fn add(fragments: &mut [u8], weight: i16, output: usize, [half, quarter, byte]: [usize; 3]) -> Option<()> {
    let at = 16 * (4 * (output % 8) + quarter) + 4 * (2 * half + output / 8) + byte;
    let sum = i16::from_le_bytes([fragments[at], fragments[FRAGMENT_BYTES + at]]).checked_add(weight)?;
    [fragments[at], fragments[FRAGMENT_BYTES + at]] = sum.to_le_bytes();
    Some(())
}

/// The source bytes of each column, from a multiple of eight. A weight beyond the picture's side goes to the pixel
/// that stands in, so the kernel knows no border there.
pub fn columns(filter: &Filter) -> Vec<Range<usize>> {
    let shape = filter.output();
    let (channels, pixel) = (shape.channels.count(), filter.input.with_size(1, 1).row_bytes());
    let bytes = |first: usize| {
        let pixels =
            filter.source_columns(first / channels..shape.width.min((first + COLUMN_SAMPLES).div_ceil(channels)));
        let pixels = hull(pixels.map(|x| filter.border.index(x, filter.input.width) as isize).map(|x| x..x + 1));
        pixels.start as usize * pixel / 8 * 8..pixels.end as usize * pixel
    };
    (0..shape.row_samples()).step_by(COLUMN_SAMPLES).map(bytes).collect()
}

/// The source blocks of each group, counted from the first source row of all.
pub fn groups(filter: &Filter) -> Vec<Range<usize>> {
    let (height, top) = (filter.output().height, filter.source_rows(0..1).start);
    let blocks = |first: usize| {
        let rows = filter.source_rows(first..height.min(first + GROUP_ROWS));
        (rows.start - top) as usize / BLOCK_ROWS..((rows.end - top) as usize).div_ceil(BLOCK_ROWS)
    };
    (0..height).step_by(GROUP_ROWS).map(blocks).collect()
}

/// Fragments by term, chunk, half of the column, byte of the sample and byte of the weight.
pub fn across(filter: &Filter, columns: &[Range<usize>], chunks: usize) -> Option<Bands> {
    let shape = filter.output();
    let (channels, bytes) = (shape.channels.count(), filter.input.depth.bytes());
    let mut fragments = vec![0; filter.terms.len() * 2 * chunks * bytes * 2 * FRAGMENT_BYTES];
    let mut bands = Bands::default();
    for (first, sources) in (0..).step_by(COLUMN_SAMPLES).zip(columns) {
        fragments.fill(0);
        for (index, term) in filter.terms.iter().enumerate() {
            for (own, sample) in (first..shape.row_samples()).take(COLUMN_SAMPLES).enumerate() {
                // After the second pass a thread then has eight neighbouring samples.
                let (part, output) = (own / 4 % 2, own / 8 * 2 + own % 2 + own / 2 % 2 * 8);
                for (x, weight) in term.across.taps_of(sample / channels) {
                    let Some(x) = filter.border.stand_in(x, filter.input.width) else { continue };
                    let start = (x * channels + sample % channels) * bytes - sources.start;
                    for (byte, at) in (start..).take(bytes).enumerate() {
                        let pair = ((index * chunks + at / CHUNK) * 2 + part) * bytes + byte;
                        let place_of_source = [at / 4 % 2, at / 8 % 4, at % 4];
                        add(&mut fragments[pair * 2 * FRAGMENT_BYTES..], weight, output, place_of_source)?;
                    }
                }
            }
        }
        bands.push(sources.start, &fragments);
    }
    Some(bands)
}

/// Fragments by term, step of two blocks, and byte of the weight.
pub fn down(filter: &Filter, groups: &[Range<usize>], steps: usize) -> Option<Bands> {
    let (height, top) = (filter.output().height, filter.source_rows(0..1).start);
    let mut fragments = vec![0; filter.terms.len() * steps * 2 * FRAGMENT_BYTES];
    let mut bands = Bands::default();
    for (first, blocks) in (0..).step_by(GROUP_ROWS).zip(groups) {
        fragments.fill(0);
        for (index, term) in filter.terms.iter().enumerate() {
            for (output, y) in (first..height).take(GROUP_ROWS).enumerate() {
                for (source, weight) in term.down.taps_of(y) {
                    let at = (source - top) as usize - blocks.start * BLOCK_ROWS;
                    // The first pass leaves a thread two neighbouring rows of every eight.
                    let place_of_source = [at / BLOCK_ROWS % 2, at / 2 % 4, at % 2 + at / 8 % 2 * 2];
                    let pair = index * steps + at / CHUNK;
                    add(&mut fragments[pair * 2 * FRAGMENT_BYTES..], weight, output, place_of_source)?;
                }
            }
        }
        bands.push(blocks.start, &fragments);
    }
    Some(bands)
}
