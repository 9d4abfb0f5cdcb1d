use super::{Affine, Crop, FRACTION_BITS, Sampling};
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::imgproc::premultiply::pack;
use crate::ops::Job;
use crate::raster::{Area, Raster, Sample, with_kind};

/// The result is made in tiles of this side, so that turning reads whole cache lines.
const TILE: usize = 32;

pub fn run(crop: &Crop, input: &Raster, job: &Job) -> Result<Raster> {
    match crop.sampling {
        Sampling::Rows => Ok(input.cropped(crop.area)),
        Sampling::Pixels(affine) => with_kind!(crop.input, T, C => gather::<T, C>(crop, affine, input, job)),
        Sampling::Bicubic(affine) => with_kind!(crop.input, T, C => interpolate::<T, C>(crop, affine, input, job)),
    }
}

fn gather<T: Sample, const C: usize>(crop: &Crop, affine: Affine, input: &Raster, job: &Job) -> Result<Raster> {
    let pixels = input.samples::<T>().as_chunks::<C>().0;
    let index = |[x, y]: [i64; 2]| ((y >> FRACTION_BITS) * input.width() as i64 + (x >> FRACTION_BITS)) as isize;
    let step = index(affine.across);
    let width = crop.output.width;
    let mut output = Raster::for_overwrite(crop.output);
    fill_bands(
        &mut output,
        TILE,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            for left in (0..width).step_by(TILE) {
                for (row, y) in band.as_chunks_mut::<C>().0.chunks_exact_mut(width).zip(top..) {
                    let first = index(affine.place(left, y));
                    for (pixel, steps) in row[left..].iter_mut().zip(0..TILE as isize) {
                        *pixel = pixels[(first + steps * step) as usize];
                    }
                }
            }
        },
    )?;
    Ok(output)
}

fn interpolate<T: Sample, const C: usize>(crop: &Crop, affine: Affine, input: &Raster, job: &Job) -> Result<Raster> {
    let level = job.simd;
    let samples = crop.output.row_samples();
    let mut output = Raster::for_overwrite(crop.output);
    fill_bands(
        &mut output,
        TILE / 4,
        &job.cancel,
        || vec![0.0; samples],
        |values, top, band: &mut [T]| {
            for (row, y) in band.chunks_exact_mut(samples).zip(top..) {
                simd!(level, _simd => for (x, pixel) in values.as_chunks_mut::<C>().0.iter_mut().enumerate() {
                    *pixel = bicubic::<T, C>(input.samples().as_chunks().0, input.width(), crop.area, affine.place(x, y));
                });
                pack(level, values, crop.output.channels, None, row);
            }
        },
    )?;
    Ok(output)
}

/// Down the four columns first, as the other filters go.
#[inline(always)]
fn bicubic<T: Sample, const C: usize>(pixels: &[[T; C]], width: usize, area: Area, [x, y]: [i64; 2]) -> [f32; C] {
    let columns = taps(x, area.left, area.right);
    let rows = taps(y, area.top, area.bottom);
    let add = |sums: &mut [f32; C], values: [f32; C], weight: f32| {
        if !T::IS_FLOAT || weight != 0.0 {
            (0..C).for_each(|channel| sums[channel] = values[channel].mul_add(weight, sums[channel]));
        }
    };
    let mut total = [0.0; C];
    for (column, across) in columns {
        let mut sums = [0.0; C];
        for (row, down) in rows {
            let mut values = [0.0; C];
            (0..C).for_each(|channel| values[channel] = pixels[row * width + column][channel].to_f32());
            if C.is_multiple_of(2) {
                (0..C - 1).for_each(|channel| values[channel] *= values[C - 1]);
            }
            add(&mut sums, values, down);
        }
        add(&mut total, sums, across);
    }
    total
}

/// Catmull-Rom's four indices and weights.
#[inline(always)]
fn taps(place: i64, start: i32, end: i32) -> [(usize, f32); 4] {
    let t = f32::from((place >> (FRACTION_BITS - 16)) as u16) / 65536.0;
    let index = |offset: i32| ((place >> FRACTION_BITS) as i32 + offset).max(start).min(end - 1) as usize;
    [
        (index(-1), ((1.0 - 0.5 * t) * t - 0.5) * t),
        (index(0), (1.5 * t - 2.5) * t * t + 1.0),
        (index(1), ((2.0 - 1.5 * t) * t + 0.5) * t),
        (index(2), (0.5 * t - 0.5) * t * t),
    ]
}
