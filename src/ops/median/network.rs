//! Medians of 3×3 and 5×5 by sorting networks, which have no branches and so vectorise.
//!
//! Each row of a square is sorted once for the two squares, one above the other, that are made together. Once a
//! square's columns are sorted too, its median lies on the three middle diagonals (Kolte, Smith and Su, 1999).

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::cpu::{Level, fill_bands, prefetch_ahead, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::order::Keyed;
use crate::ops::Job;
use crate::raster::Raster;

const BAND: usize = 32;
/// So many pixels are whole vectors at any SIMD level.
const BLOCK: usize = 64;
/// The source rows of two 5×5 squares.
const MOST_LINES: usize = 6;

pub fn run<T: Keyed, const SIDE: usize>(border: Border, input: &Raster, job: &Job) -> Result<Raster> {
    let (level, shape, radius) = (job.simd, input.shape(), SIDE / 2);
    let (samples, channels) = (shape.row_samples(), shape.channels.count());
    // Between the two ends the picture is read where it lies.
    let left = BLOCK.min(shape.width);
    let inside = left..left + shape.width.saturating_sub(left + radius) / BLOCK * BLOCK;
    let ends = [0..inside.start, inside.end..shape.width];
    let zeros = vec![T::default(); samples];
    let spare_row = || vec![T::default(); (2 * BLOCK + SIDE) * channels];
    let scratch = || ([(); MOST_LINES].map(|()| spare_row()), [(); 2].map(|()| spare_row()), zeros.clone());
    let of_pixels = |pixels: &Range<usize>| pixels.start * channels..pixels.end * channels;

    let mut output = Raster::for_overwrite(shape);
    fill_bands(&mut output, BAND, &job.cancel, scratch, |(bordered, results, unwanted), top, band: &mut [T]| {
        for (pair, y) in band.chunks_mut(2 * samples).zip((top as isize - radius as isize..).step_by(2)) {
            let (upper, lower) = pair.split_at_mut(samples);
            let mut rows = [upper, if lower.is_empty() { unwanted } else { lower }];
            let source =
                |line: usize| border.stand_in(y + line as isize, shape.height).map_or(&zeros[..], |y| input.row(y));
            let sources: [_; MOST_LINES] = std::array::from_fn(source);
            if !inside.is_empty() {
                let lines = sources.map(|source| &source[(inside.start - radius) * channels..]);
                medians::<T, SIDE>(level, lines, channels, rows.each_mut().map(|row| &mut row[of_pixels(&inside)]));
            }
            for end in &ends {
                for (line, source) in bordered.iter_mut().zip(sources).take(SIDE + 1) {
                    let line = &mut line[..(end.len() + 2 * radius) * channels];
                    border.copy_pixels(source, channels, end.start as isize - radius as isize, line);
                }
                let whole =
                    results.each_mut().map(|result| &mut result[..end.len().next_multiple_of(BLOCK) * channels]);
                medians::<T, SIDE>(level, bordered.each_ref().map(|line| &line[..]), channels, whole);
                for (row, result) in rows.iter_mut().zip(&*results) {
                    row[of_pixels(end)].copy_from_slice(&result[..end.len() * channels]);
                }
            }
        }
    })?;
    Ok(output)
}

/// Each line starts with the first square's first pixel.
fn medians<T: Keyed, const SIDE: usize>(level: Level, lines: [&[T]; MOST_LINES], channels: usize, rows: [&mut [T]; 2]) {
    #[inline(always)]
    fn in_vectors<S: Simd, T: Keyed, const SIDE: usize>(
        simd: S,
        lines: [&[T]; MOST_LINES],
        channels: usize,
        [upper, lower]: [&mut [T]; 2],
    ) {
        let lanes = T::Keys::<S>::LEN;
        let vectors = upper.chunks_exact_mut(lanes).zip(lower.chunks_exact_mut(lanes));
        for (start, (upper, lower)) in (0..).step_by(lanes).zip(vectors) {
            let first = sorted_row::<S, T, SIDE>(simd, &lines[0][start..], channels);
            let mut square = [first; SIDE];
            for row in 1..SIDE {
                square[row] = sorted_row::<S, T, SIDE>(simd, &lines[row][start..], channels);
            }
            T::store_keys(simd, median_of(&square), upper);
            square[0] = sorted_row::<S, T, SIDE>(simd, &lines[SIDE][start..], channels);
            T::store_keys(simd, median_of(&square), lower);
            for stream in [&*upper, &*lower, &lines[SIDE - 1][start..], &lines[SIDE][start..]] {
                prefetch_ahead(stream, AHEAD);
            }
        }
    }
    /// In bytes.
    const AHEAD: usize = 1024;
    simd!(level, simd => in_vectors::<_, T, SIDE>(simd, lines, channels, rows));
}

#[inline(always)]
fn sorted_row<S: Simd, T: Keyed, const SIDE: usize>(simd: S, line: &[T], channels: usize) -> [T::Keys<S>; SIDE] {
    let lanes = T::Keys::<S>::LEN;
    let mut row = [T::load_keys(simd, &line[..lanes]); SIDE];
    for column in 1..SIDE {
        row[column] = T::load_keys(simd, &line[column * channels..][..lanes]);
    }
    sorted(row)
}

/// Of a square whose rows rise.
#[inline(always)]
fn median_of<S: Simd, K: SimdBase<S>, const SIDE: usize>(rows: &[[K; SIDE]; SIDE]) -> K {
    // Spelt out, since the compiler would keep a loop, and with it the steps whose results are not used.
    macro_rules! columns {
        ($($column:literal)*) => { [$(sorted_column(rows, $column % SIDE)),*] };
    }
    let [a, b, c, d, e] = columns!(0 1 2 3 4);
    if SIDE == 3 {
        return sorted([a[2], b[1], c[0]])[1];
    }
    let greatest_before = a[SIDE - 2].max(b[2]).max(c[1]).max(d[0]);
    let least_after = b[SIDE - 1].min(c[SIDE - 2]).min(d[2]).min(e[1]);
    sorted([greatest_before, sorted([a[SIDE - 1], b[SIDE - 2], c[2], d[1], e[0]])[2], least_after])[1]
}

#[inline(always)]
fn sorted_column<S: Simd, K: SimdBase<S>, const SIDE: usize>(rows: &[[K; SIDE]; SIDE], column: usize) -> [K; SIDE] {
    let mut keys = rows[0];
    for (key, row) in keys.iter_mut().zip(rows) {
        *key = row[column];
    }
    sorted(keys)
}

/// For three keys, or five.
#[inline(always)]
fn sorted<S: Simd, K: SimdBase<S>, const COUNT: usize>(mut keys: [K; COUNT]) -> [K; COUNT] {
    macro_rules! order {
        ($($low:literal $high:literal),*) => {{
            $([keys[$low % COUNT], keys[$high % COUNT]] = [keys[$low % COUNT].min(keys[$high % COUNT]), keys[$low % COUNT].max(keys[$high % COUNT])];)*
        }};
    }
    if COUNT == 3 {
        order!(0 2, 0 1, 1 2)
    } else {
        order!(0 3, 1 4, 0 2, 1 3, 0 1, 2 4, 1 2, 3 4, 2 3)
    }
    keys
}
