//! The pass down the columns, on one piece of the output's width.

use std::ops::Range;

use super::pairs::Pairs;
use super::vectors::Vectors;
use super::{Line, PIECE};
use crate::cpu::prefetch_ahead;
use crate::imgproc::fixed_point::{Finish, half};

/// Sums kept in registers.
const VECTORS: usize = 12;

/// The lines that the first pass has made.
#[derive(Clone, Copy)]
pub struct Rings<'a> {
    /// A ring for each term. Its length is a power of two.
    pub lines: &'a [Line],
    pub length: usize,
    /// A pair of rows that is first in its ring.
    pub origin: isize,
}

/// Where a piece's rows go.
pub struct Target<'a> {
    /// From the first of the rows.
    pub band: &'a mut [u8],
    pub row_bytes: usize,
    pub bytes: Range<usize>,
}

pub fn filter<V: Vectors<L>, const L: usize>(
    vectors: V,
    rings: Rings,
    terms: &[Pairs],
    finish: Finish,
    rows: Range<usize>,
    Target { band, row_bytes, bytes }: Target,
) {
    vectors.vectorise(
        #[inline(always)]
        || {
            let mut cut_short = [0; 2 * PIECE];
            let whole = if matches!(finish, Finish::Fine) { 2 * PIECE } else { PIECE };
            for (y, row) in rows.zip(band.chunks_exact_mut(row_bytes)) {
                let row = &mut row[bytes.clone()];
                (0..whole).step_by(64).for_each(|line| prefetch_ahead(row, whole + line));
                let is_whole = row.len() == whole;
                fill_row(vectors, rings, terms, finish, y, if is_whole { &mut *row } else { &mut cut_short });
                if !is_whole {
                    row.copy_from_slice(&cut_short[..bytes.len()]);
                }
            }
        },
    );
}

#[inline(always)]
fn fill_row<V: Vectors<L>, const L: usize>(
    vectors: V,
    Rings { lines, length, origin }: Rings,
    terms: &[Pairs],
    finish: Finish,
    y: usize,
    row: &mut [u8],
) {
    for run in 0..PIECE / (VECTORS * L) {
        let mut sums = [vectors.start(half(finish.shift())); VECTORS];
        for (index, term) in terms.iter().enumerate() {
            let (ring, (first, weights)) = (&lines[index * length..][..length], term.of(y));
            for (pair, weights) in ((first - origin) as usize..).zip(weights) {
                let samples = &ring[pair & (length - 1)].as_chunks::<L>().0.as_chunks::<VECTORS>().0[run];
                for (sum, samples) in sums.iter_mut().zip(samples) {
                    *sum = vectors.add_products(*sum, vectors.load(*samples), vectors.splat(*weights));
                }
            }
        }
        let mut levels = [vectors.splat(0); VECTORS];
        for (level, sum) in levels.iter_mut().zip(sums) {
            *level = vectors.total(sum);
        }
        match finish {
            Finish::Byte => {
                for level in &mut levels {
                    *level = vectors.shift_right(*level, Finish::Byte.shift());
                }
                store_bytes(vectors, levels, &mut row[run * VECTORS * L..]);
            }
            Finish::Scaled { scale, offset, is_absolute } => {
                for level in &mut levels {
                    *level = vectors.scaled(*level, scale, offset, if is_absolute { i32::MAX } else { -1 });
                }
                store_bytes(vectors, levels, &mut row[run * VECTORS * L..]);
            }
            Finish::Fine => {
                for level in &mut levels {
                    *level = vectors.shift_right(*level, Finish::Fine.shift());
                }
                let row = &mut row[2 * run * VECTORS * L..][..2 * VECTORS * L];
                for (bytes, levels) in row.chunks_exact_mut(4 * L).zip(levels.as_chunks().0) {
                    bytes.copy_from_slice(bytemuck::cast_slice(&vectors.lanes(vectors.to_words(*levels))));
                }
            }
        }
    }
}

#[inline(always)]
fn store_bytes<V: Vectors<L>, const L: usize>(vectors: V, levels: [V::Vector; VECTORS], row: &mut [u8]) {
    for (bytes, levels) in row[..VECTORS * L].chunks_exact_mut(4 * L).zip(levels.as_chunks().0) {
        bytes.copy_from_slice(bytemuck::cast_slice(&vectors.lanes(vectors.to_bytes(*levels))));
    }
}
