//! The pass down the columns, on one piece of the output's width.

use std::ops::Range;

use super::pairs::Pairs;
use super::vectors::Vectors;
use super::{Line, PIECE};
use crate::cpu::{Scratch, prefetch_ahead};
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
    target: Target,
) {
    // A loop for each finish, so that the sums never leave their registers.
    macro_rules! fill_rows {
        ($bytes:literal, $level:pat => $finished:expr) => {
            vectors.vectorise(
                #[inline(always)]
                || {
                    fill_rows::<V, L, $bytes>(
                        vectors,
                        rings,
                        terms,
                        half(finish.shift()),
                        rows,
                        target,
                        #[inline(always)]
                        |$level| $finished,
                    )
                },
            )
        };
    }
    match finish {
        Finish::Byte => fill_rows!(1, sum => vectors.shift_right(sum, Finish::Byte.shift())),
        Finish::Fine => fill_rows!(2, sum => vectors.shift_right(sum, Finish::Fine.shift())),
        Finish::Scaled { scale, offset, is_absolute } => {
            fill_rows!(1, sum => vectors.scaled(sum, scale, offset, if is_absolute { i32::MAX } else { -1 }))
        }
    }
}

/// An output sample has so many `BYTES`.
#[inline(always)]
fn fill_rows<V: Vectors<L>, const L: usize, const BYTES: usize>(
    vectors: V,
    Rings { lines, length, origin }: Rings,
    terms: &[Pairs],
    start: i32,
    rows: Range<usize>,
    Target { band, row_bytes, bytes }: Target,
    finished: impl Fn(V::Vector) -> V::Vector,
) {
    let mut cut_short = [0; 2 * PIECE];
    let is_whole = bytes.len() == BYTES * PIECE;
    for (y, row) in rows.zip(band.chunks_exact_mut(row_bytes)) {
        let row = &mut row[bytes.clone()];
        (0..BYTES * PIECE).step_by(Scratch::<u8>::LINE).for_each(|line| prefetch_ahead(row, BYTES * PIECE + line));
        let piece = &mut if is_whole { &mut *row } else { &mut cut_short }[..BYTES * PIECE];
        for (run, output) in piece.chunks_exact_mut(BYTES * VECTORS * L).enumerate() {
            let mut sums = [vectors.start(start); VECTORS];
            for (index, term) in terms.iter().enumerate() {
                let (ring, (first, weights)) = (&lines[index * length..][..length], term.of(y));
                for (pair, weights) in ((first - origin) as usize..).zip(weights) {
                    let samples = &ring[pair & (length - 1)].as_chunks::<L>().0.as_chunks::<VECTORS>().0[run];
                    for (sum, samples) in sums.iter_mut().zip(samples) {
                        *sum = vectors.add_products(*sum, vectors.load(*samples), vectors.splat(*weights));
                    }
                }
            }
            for (output, sums) in output.chunks_exact_mut(4 * L).zip(sums.chunks_exact(4 / BYTES)) {
                let mut levels = [vectors.splat(0); 4];
                for (level, sum) in levels.iter_mut().zip(sums) {
                    *level = finished(vectors.total(*sum));
                }
                let packed =
                    if BYTES == 1 { vectors.to_bytes(levels) } else { vectors.to_words([levels[0], levels[1]]) };
                output.copy_from_slice(bytemuck::cast_slice(&vectors.lanes(packed)));
            }
        }
        if !is_whole {
            row.copy_from_slice(&cut_short[..bytes.len()]);
        }
    }
}
