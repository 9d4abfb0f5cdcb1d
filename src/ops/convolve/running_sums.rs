//! Boxes on bytes without alpha. Their sums are exact, so one running sum each way gives what `boxes.rs` would.

use super::{Convolve, Finish};
use crate::cpu::{Level, Scratch, fill_bands, prefetch_ahead, simd};
use crate::error::Result;
use crate::imgproc::premultiply::pack;
use crate::ops::Job;
use crate::raster::{Channels, Raster};

/// A column's sum then fits in 16 bits, and a box's in a float.
pub const LARGEST_SIDE: usize = 255;
/// Samples finished at a time: whole pixels, few enough to stay in the first-level cache.
const PIECE: usize = 768;
/// A pixel of three channels is added up in a vector of four, whose last lane the next pixel overwrites.
const SPARE: usize = 4;

pub fn run(
    &Convolve { shape, border, finish, .. }: &Convolve,
    side: usize,
    input: &Raster,
    job: &Job,
) -> Result<Raster> {
    let (level, radius) = (job.simd, side / 2);
    let (samples, channels) = (shape.row_samples(), shape.channels.count());
    let zeros = vec![0; samples];
    let row_at = |y: isize| border.stand_in(y, shape.height).map_or(&zeros[..], |y| input.row::<u8>(y));
    let bordered = samples + 2 * radius * channels;
    let scratch = || (Scratch::<u16>::new(bordered + SPARE), Scratch::new(PIECE + SPARE));
    // Each band starts by adding up a whole box.
    let band_rows = shape.height.div_ceil(4 * rayon::current_num_threads()).max(side);

    let mut output = Raster::for_overwrite(shape);
    fill_bands(&mut output, band_rows, &job.cancel, scratch, |(columns, values), top, band: &mut [u8]| {
        let first = top as isize - radius as isize;
        columns.fill(0);
        for y in first - 1..first - 1 + side as isize {
            slide(level, &mut columns[radius * channels..][..samples], row_at(y), &zeros);
        }
        for (row, y) in band.chunks_exact_mut(samples).zip(first..) {
            slide(level, &mut columns[radius * channels..][..samples], row_at(y + side as isize - 1), row_at(y - 1));
            border.fill_margins(&mut columns[..bordered], radius, channels);
            let mut sums = [0; SPARE];
            for pixel in columns[..(side - 1) * channels].chunks_exact(channels) {
                sums.iter_mut().zip(pixel).for_each(|(sum, column)| *sum += i32::from(*column));
            }
            let upcoming = row_at(y + side as isize);
            for (start, piece) in (0..).step_by(PIECE).zip(row.chunks_mut(PIECE)) {
                (start..start + PIECE).step_by(64).for_each(|line| prefetch_ahead(upcoming, line));
                let (columns, values) = (&columns[start..], &mut values[..piece.len() + SPARE]);
                simd!(level.narrowed(), _simd => match channels {
                    1 => along_row::<1, 1>(columns, side, &mut sums, values),
                    _ => along_row::<3, SPARE>(columns, side, &mut sums, values),
                });
                let (values, Finish { scale, offset, .. }) = (&mut values[..piece.len()], finish);
                // `pack` takes only so much.
                simd!(level, _simd => values.iter_mut().for_each(|sum| *sum = sum.mul_add(scale, offset).clamp(0.0, 255.0)));
                pack(level, values, Channels::Grey, None, piece);
            }
        }
    })?;
    Ok(output)
}

fn slide(level: Level, columns: &mut [u16], entering: &[u8], leaving: &[u8]) {
    simd!(level, _simd => for ((column, entering), leaving) in columns.iter_mut().zip(entering).zip(leaving) {
        *column = column.wrapping_add(u16::from(*entering)).wrapping_sub(u16::from(*leaving));
    });
}

/// `sums` holds all but the last column of the first box, and is left so for the next one.
#[inline(always)]
fn along_row<const C: usize, const LANES: usize>(
    columns: &[u16],
    side: usize,
    sums: &mut [i32; SPARE],
    values: &mut [f32],
) {
    let count = values.len() - SPARE;
    let (leaving, entering) = (&columns[..count + SPARE], &columns[(side - 1) * C..][..count + SPARE]);
    let mut running: [i32; LANES] = std::array::from_fn(|lane| sums[lane]);
    for start in (0..count / C).map(|pixel| pixel * C) {
        let (leaving, entering) = (&leaving[start..start + LANES], &entering[start..start + LANES]);
        let mut whole = [0.0; LANES];
        for lane in 0..LANES {
            let sum = running[lane].wrapping_add(entering[lane].into());
            (whole[lane], running[lane]) = (sum as f32, sum.wrapping_sub(leaving[lane].into()));
        }
        values[start..start + LANES].copy_from_slice(&whole);
    }
    sums[..LANES].copy_from_slice(&running);
}
