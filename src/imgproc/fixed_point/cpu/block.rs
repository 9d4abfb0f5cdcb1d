//! A block of `2 * L` source rows, transposed so that a vector holds the same two pixels of `L` rows. All its lanes
//! then take the same weights, however those differ from pixel to pixel.

use std::ops::Range;

use super::vectors::Vectors;
use crate::cpu::{Scratch, prefetch_ahead};
use crate::imgproc::border::Border;
use crate::raster::{Raster, Shape};

/// A vector for the block's even rows, and one for its odd rows.
pub type Halves<const L: usize> = [[i32; L]; 2];
/// A block's rows, two by two. `None` is a row of zeros.
pub type Rows<'a, const L: usize> = [[Option<&'a [u8]>; 2]; L];

/// The vectors of each row that are transposed at a time: whole pairs of pixels of any kind.
const STRETCH: usize = 3;

/// The block that starts with this pair of rows.
pub fn rows_from<const L: usize>(input: &Raster, border: Border, first_pair: isize) -> Rows<'_, L> {
    let length = input.shape().row_bytes();
    let row = |y: isize| border.stand_in(y, input.height()).map(|y| &input.bytes()[y * length..][..length]);
    std::array::from_fn(|lane| [0, 1].map(|parity| row(2 * (first_pair + lane as isize) + parity)))
}

pub struct Block<const L: usize> {
    shape: Shape,
    border: Border,
    /// The rows of a piece that reaches past the picture's side.
    bordered: Vec<u8>,
    /// Every four bytes of a stretch of the rows.
    words: Scratch<i32>,
    /// Each channel of each pair of pixels.
    samples: Scratch<i32>,
}

impl<const L: usize> Block<L> {
    /// For pieces that draw on at most so many pairs of pixels.
    pub fn new(shape: Shape, border: Border, most_pairs: usize) -> Self {
        let samples = most_pairs.next_multiple_of(2) * shape.channels.count();
        Self {
            shape,
            border,
            bordered: vec![0; 2 * L * size_of::<i32>() * samples.next_multiple_of(L)],
            words: Scratch::new(2 * L * STRETCH * L),
            samples: Scratch::new(2 * L * samples),
        }
    }

    /// Each channel of each of these pairs of pixels.
    pub fn load<V: Vectors<L>>(&mut self, vectors: V, rows: &Rows<L>, pairs: Range<isize>) -> &[Halves<L>] {
        let (channels, bytes) = (self.shape.channels.count(), self.shape.depth.bytes());
        let count = pairs.len().next_multiple_of(2) * channels;
        let (pixel, length) = (channels * bytes, (2 * count * bytes).next_multiple_of(4 * L));
        let start = usize::try_from(2 * pairs.start * pixel as isize).ok();
        let inside = start.filter(|start| start + length <= self.shape.row_bytes());

        let mut lines = [[&[][..]; 2]; L];
        let spares = self.bordered.chunks_exact_mut(length);
        for ((line, row), spare) in lines.as_flattened_mut().iter_mut().zip(rows.as_flattened()).zip(spares) {
            match (row, inside) {
                (Some(_), Some(_)) => {}
                (Some(row), None) => {
                    self.border.copy_pixels(row, pixel, 2 * pairs.start, &mut spare[..2 * pairs.len() * pixel])
                }
                (None, _) => spare.fill(0),
            }
            *line = row.zip(inside).map_or(&*spare, |(row, start)| &row[start..][..length]).as_chunks().0.as_chunks().0;
        }

        let (words, samples) = (halves(&mut self.words), &mut halves(&mut self.samples)[..count]);
        vectors.vectorise(
            #[inline(always)]
            || {
                // A word of bytes makes two vectors of pairs, and a word of fine samples one.
                for (first, samples) in (0..).step_by(STRETCH).zip(samples.chunks_mut(words.len() * 2 / bytes)) {
                    transpose(vectors, &lines, first..(first + STRETCH).min(length / (4 * L)), words);
                    match (channels, bytes) {
                        (1, 1) => pair_up::<V, L, 1, 1>(vectors, words, samples),
                        (1, _) => pair_up::<V, L, 1, 2>(vectors, words, samples),
                        (_, 1) => pair_up::<V, L, 3, 1>(vectors, words, samples),
                        _ => pair_up::<V, L, 3, 2>(vectors, words, samples),
                    }
                }
            },
        );
        samples
    }
}

fn halves<const L: usize>(lanes: &mut [i32]) -> &mut [Halves<L>] {
    lanes.as_chunks_mut().0.as_chunks_mut().0
}

/// A row's bytes, a vector at a time.
type Words<'a, const L: usize> = &'a [[[u8; 4]; L]];

#[inline(always)]
fn transpose<V: Vectors<L>, const L: usize>(
    vectors: V,
    lines: &[[Words<L>; 2]; L],
    taken: Range<usize>,
    words: &mut [Halves<L>],
) {
    for (index, words) in taken.zip(words.as_chunks_mut::<L>().0) {
        for parity in 0..2 {
            let mut rows = [vectors.splat(0); L];
            for (row, line) in rows.iter_mut().zip(lines) {
                let mut lanes = [0; L];
                bytemuck::cast_slice_mut(&mut lanes).copy_from_slice(&line[parity][index]);
                *row = vectors.load(lanes);
            }
            for (word, column) in words.iter_mut().zip(vectors.transposed(rows)) {
                word[parity] = vectors.lanes(column);
            }
        }
    }
}

/// `C` words hold `4 / BYTES` whole pixels, which make one pair or two.
#[inline(always)]
fn pair_up<V: Vectors<L>, const L: usize, const C: usize, const BYTES: usize>(
    vectors: V,
    words: &[Halves<L>],
    pairs: &mut [Halves<L>],
) {
    for (words, pairs) in words.as_chunks::<C>().0.iter().zip(pairs.chunks_exact_mut(2 / BYTES * C)) {
        for parity in 0..2 {
            for (index, pair) in pairs.iter_mut().enumerate() {
                let first = (index / C * 2 * C + index % C) * BYTES;
                let second = first + C * BYTES;
                let low = vectors.shift_right(vectors.load(words[first / 4][parity]), 8 * (first % 4) as i32);
                let high = match (vectors.load(words[second / 4][parity]), second % 4) {
                    (word, 3) => vectors.shift_right(word, 8),
                    (word, byte) => vectors.shift_left(word, 16 - 8 * byte as i32),
                };
                let mask = vectors.splat(if BYTES == 1 { 0x00ff_00ff } else { -1 });
                pair[parity] = vectors.lanes(vectors.and(vectors.join(low, high), mask));
            }
        }
    }
}

/// What the next `load` will read. The processor's own prefetcher does not follow so many rows, and asking for them
/// all at once would stall it. So they are asked for a few cache lines at a time, between the sums.
pub struct Upcoming<'a, const L: usize> {
    rows: &'a Rows<'a, L>,
    bytes: Range<usize>,
    calls: usize,
}

impl<'a, const L: usize> Upcoming<'a, L> {
    /// So many calls ask for everything.
    const CALLS: usize = 32;

    pub fn new(shape: Shape, rows: &'a Rows<L>, pairs: Range<isize>) -> Self {
        // Loads go on to the end of a vector.
        let byte = |pair: isize| shape.with_size(2 * pair.max(0) as usize, 1).row_bytes() + 4 * L;
        Self { rows, bytes: byte(pairs.start)..byte(pairs.end), calls: 0 }
    }

    #[inline(always)]
    pub fn prefetch_some(&mut self) {
        let (calls_a_row, line) = (Self::CALLS / (2 * L), Scratch::<u8>::LINE);
        if let Some(Some(row)) = self.rows.as_flattened().get(self.calls / calls_a_row) {
            let mut byte = self.bytes.start + self.calls % calls_a_row * line;
            while byte < self.bytes.end {
                prefetch_ahead(row, byte);
                byte += calls_a_row * line;
            }
        }
        self.calls += 1;
    }
}
