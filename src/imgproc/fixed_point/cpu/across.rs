//! The pass along the rows, on a transposed block of rows and one piece of the output's width.

use super::block::{Halves, Upcoming};
use super::pairs::Pairs;
use super::vectors::Vectors;
use super::{Line, PIECE};
use crate::imgproc::fixed_point::half;

/// A term's weights for one piece.
#[derive(Clone, Copy)]
pub struct Taps<'a> {
    pub pairs: &'a Pairs,
    /// The piece's first output pixel.
    pub left: usize,
    /// The first pair that the block holds.
    pub origin: isize,
    /// The bits to round away.
    pub shift: i32,
}

/// Fills a line for each of the block's pairs of rows. `scratch` is a vector for each sample of the piece.
pub fn filter<V: Vectors<L>, const L: usize>(
    vectors: V,
    block: &[Halves<L>],
    channels: usize,
    taps: Taps,
    scratch: &mut [i32],
    lines: &mut [Line],
    upcoming: &mut Upcoming<L>,
) {
    vectors.vectorise(
        #[inline(always)]
        || {
            let (results, lines) = (&mut scratch.as_chunks_mut().0[..PIECE], &mut lines[..L]);
            // As many pixels at a time as keep their sums in registers.
            match channels {
                1 => add_up::<V, L, 1, 4>(vectors, block, taps, results, upcoming),
                _ => add_up::<V, L, 3, 2>(vectors, block, taps, results, upcoming),
            }
            for (index, square) in results.as_chunks::<L>().0.iter().enumerate() {
                let mut columns = [vectors.splat(0); L];
                for (column, lanes) in columns.iter_mut().zip(square) {
                    *column = vectors.load(*lanes);
                }
                for (line, row) in lines.iter_mut().zip(vectors.transposed(columns)) {
                    line.as_chunks_mut().0[index] = vectors.lanes(row);
                }
            }
        },
    );
}

/// Does `N` pixels of `C` channels at a time.
#[inline(always)]
fn add_up<V: Vectors<L>, const L: usize, const C: usize, const N: usize>(
    vectors: V,
    pairs: &[Halves<L>],
    Taps { pairs: table, left, origin, shift }: Taps,
    results: &mut [[i32; L]],
    upcoming: &mut Upcoming<L>,
) {
    let (count, firsts, weights) = (table.count, &table.firsts[left..], &table.weights[left * table.count..]);
    let pairs = pairs.as_chunks::<C>().0;
    let results = results.as_chunks_mut::<C>().0.as_chunks_mut::<N>().0;
    let tables = firsts.as_chunks::<N>().0.iter().zip(weights.chunks_exact(N * count));
    for (results, (firsts, weights)) in results.iter_mut().zip(tables) {
        upcoming.prefetch_some();
        let mut pixels = [(&pairs[..count], &weights[..count]); N];
        for (index, pixel) in pixels.iter_mut().enumerate() {
            *pixel =
                (&pairs[(firsts[index] as isize - origin) as usize..][..count], &weights[index * count..][..count]);
        }
        let mut sums = [[[vectors.start(half(shift)); 2]; C]; N];
        for tap in 0..count {
            for (sums, (pairs, weights)) in sums.iter_mut().zip(pixels) {
                let weights = vectors.splat(weights[tap]);
                for (sum, samples) in sums.as_flattened_mut().iter_mut().zip(pairs[tap].as_flattened()) {
                    *sum = vectors.add_products(*sum, vectors.load(*samples), weights);
                }
            }
        }
        for (result, [even, odd]) in results.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            let low = vectors.shift_right(vectors.total(*even), shift);
            *result = vectors.lanes(vectors.join(low, vectors.shift_left(vectors.total(*odd), 16 - shift)));
        }
    }
}
