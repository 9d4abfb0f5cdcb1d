//! Medians of 3×3 and 5×5 by sorting networks, which have no branches and so vectorise.
//!
//! Each column is sorted once for all the squares that hold it. Once a square's rows are sorted too, its median lies on
//! the three middle diagonals (Kolte, Smith and Su, 1999).

use crate::cpu::{Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::bordered_rows::BorderedRows;
use crate::imgproc::order::Keyed;
use crate::ops::Job;
use crate::raster::Raster;

const BAND: usize = 32;
/// Samples finished at a time, so that their sorted columns stay in the first-level cache.
const PIECE: usize = 1024;
/// Samples that go through a network side by side: whole vectors at any SIMD level.
const BLOCK: usize = 64;

pub fn run<T: Keyed, const SIDE: usize>(border: Border, input: &Raster, job: &Job) -> Result<Raster> {
    let level = job.simd;
    let samples = input.shape().row_samples();
    let channels = input.shape().channels.count();
    let mut output = Raster::for_overwrite(input.shape());
    let scratch = || (BorderedRows::new(input, border, [SIDE; 2]), [(); SIDE].map(|()| Scratch::new(PIECE + BLOCK)));
    fill_bands(&mut output, BAND, &job.cancel, scratch, |(window, sorted), top, band: &mut [T]| {
        for (row, y) in band.chunks_exact_mut(samples).zip(top as isize..) {
            let to_keys = |samples: &[T], keys: &mut [T::Key]| {
                simd!(level, _simd => keys.iter_mut().zip(samples).for_each(|(key, sample)| *key = sample.key()));
            };
            let rows = window.around(y, to_keys);
            for (index, piece) in row.chunks_mut(PIECE).enumerate() {
                simd!(level, _simd => {
                    sort_columns::<T::Key, SIDE>(rows, index * PIECE, piece.len() + (SIDE - 1) * channels, sorted);
                    medians::<T, SIDE>(sorted, channels, piece);
                });
            }
        }
    })?;
    Ok(output)
}

#[inline(always)]
fn block_at<K: Copy>(keys: &[K], start: usize) -> &[K; BLOCK] {
    &keys[start..][..BLOCK].as_chunks().0[0]
}

#[allow(clippy::needless_range_loop, reason = "a lane runs across the blocks")]
#[inline(always)]
fn sort_columns<K: bytemuck::Pod + Ord, const SIDE: usize>(
    rows: &[Scratch<K>],
    start: usize,
    count: usize,
    sorted: &mut [Scratch<K>; SIDE],
) {
    for at in (0..count).step_by(BLOCK) {
        let mut blocks = [*block_at(&rows[0], start + at); SIDE];
        (1..SIDE).for_each(|row| blocks[row] = *block_at(&rows[row], start + at));
        for lane in 0..BLOCK {
            let mut column = [blocks[0][lane]; SIDE];
            (1..SIDE).for_each(|row| column[row] = blocks[row][lane]);
            sort(&mut column);
            (0..SIDE).for_each(|row| blocks[row][lane] = column[row]);
        }
        sorted.iter_mut().zip(blocks).for_each(|(row, block)| row[at..][..BLOCK].copy_from_slice(&block));
    }
}

#[inline(always)]
fn medians<T: Keyed, const SIDE: usize>(sorted: &[Scratch<T::Key>; SIDE], channels: usize, output: &mut [T]) {
    for (index, output) in output.chunks_mut(BLOCK).enumerate() {
        let mut blocks = [[block_at(&sorted[0], 0); SIDE]; SIDE];
        for (blocks, keys) in blocks.iter_mut().zip(sorted) {
            (0..SIDE).for_each(|column| blocks[column] = block_at(keys, index * BLOCK + column * channels));
        }
        let mut results = [T::default(); BLOCK];
        for (lane, result) in results.iter_mut().enumerate() {
            let mut square = [[T::Key::default(); SIDE]; SIDE];
            for (row, blocks) in square.iter_mut().zip(&blocks) {
                row.iter_mut().zip(blocks).for_each(|(key, block)| *key = block[lane]);
                sort(row);
            }
            *result = T::from_key(median_of_sorted(&square));
        }
        output.copy_from_slice(&results[..output.len()]);
    }
}

/// Of a square whose rows and columns both rise.
#[inline(always)]
fn median_of_sorted<K: Copy + Ord, const SIDE: usize>(square: &[[K; SIDE]; SIDE]) -> K {
    let mut diagonal = [square[0][0]; SIDE];
    (0..SIDE).for_each(|row| diagonal[row] = square[row][SIDE - 1 - row]);
    sort(&mut diagonal);
    if SIDE == 3 {
        return diagonal[1];
    }
    let greatest_above = (1..SIDE - 1).fold(square[0][SIDE - 2], |key, row| key.max(square[row][SIDE - 2 - row]));
    let least_below = (2..SIDE).fold(square[1][SIDE - 1], |key, row| key.min(square[row][SIDE - row]));
    let mut three = [greatest_above, diagonal[SIDE / 2], least_below];
    sort(&mut three);
    three[1]
}

/// For three keys, or five.
#[inline(always)]
fn sort<K: Copy + Ord, const COUNT: usize>(keys: &mut [K; COUNT]) {
    macro_rules! order {
        ($($low:literal $high:literal),*) => {{
            $([keys[$low % COUNT], keys[$high % COUNT]] = [keys[$low % COUNT].min(keys[$high % COUNT]), keys[$low % COUNT].max(keys[$high % COUNT])];)*
        }};
    }
    if COUNT == 3 { order!(0 2, 0 1, 1 2) } else { order!(0 3, 1 4, 0 2, 1 3, 0 1, 2 4, 1 2, 3 4, 2 3) }
}
