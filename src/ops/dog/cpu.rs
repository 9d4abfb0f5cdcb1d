use std::borrow::Cow;

use super::{Dog, Show, halved};
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::gaussian::cpu::{BlurredRows, PIECE};
use crate::imgproc::group::GROUP;
use crate::imgproc::premultiply::pack;
use crate::imgproc::sum::Sum;
use crate::imgproc::{padding, planes};
use crate::ops::Job;
use crate::raster::{Channels, Raster, Sample, with_sample};

pub fn run(dog: &Dog, input: &Raster, job: &Job) -> Result<Raster> {
    let halve_both = |(grey, alpha): &(Cow<Raster>, Option<Raster>)| -> Result<_> {
        let alpha = alpha.as_ref().map(|alpha| halve(alpha, dog.border, job)).transpose()?;
        Ok((Cow::Owned(halve(grey, dog.border, job)?), alpha))
    };
    let result_of = |(grey, alpha): &(Cow<Raster>, Option<Raster>)| {
        let difference = match dog.in_integers(grey.shape()).filter(|_| !job.sums_in_floats) {
            Some(filter) => filter.run_cpu(grey, job),
            None => padding::on_cpu(grey, dog.border, 1, |grey| difference(dog, grey, job)),
        };
        planes::join(difference?, alpha.as_ref(), job)
    };

    let mut octave = (0..dog.first_octave).try_fold(planes::split(input, job)?, |octave, _| halve_both(&octave))?;
    if dog.sheet.corners.len() == 1 {
        return result_of(&octave);
    }
    let mut sheet = Raster::zeroed(dog.sheet.shape);
    for corner in &dog.sheet.corners {
        sheet.paste(&result_of(&octave)?, *corner);
        octave = halve_both(&octave)?;
    }
    Ok(sheet)
}

/// Luma, halved `octave` times. `None` for octave 0, where the input will do.
pub fn octave_of(input: &Raster, octave: usize, border: Border, job: &Job) -> Result<Option<Raster>> {
    if octave == 0 {
        return Ok(None);
    }
    let first = halve(&planes::split(input, job)?.0, border, job)?;
    (1..octave).try_fold(first, |plane, _| halve(&plane, border, job)).map(Some)
}

fn difference(dog: &Dog, grey: &Raster, job: &Job) -> Result<Raster> {
    let (mut output, level) = (Raster::for_overwrite(grey.shape()), job.simd);
    let scratch = || dog.gaussians.each_ref().map(|gaussian| BlurredRows::new(gaussian, grey, level));
    with_sample!(grey.shape().depth, T => fill_bands(&mut output, GROUP, &job.cancel, scratch, |blurred, top, band: &mut [T]| {
        blurred.iter_mut().for_each(|rows| rows.seek(top));
        for start in (0..grey.width()).step_by(PIECE) {
            let count = PIECE.min(grey.width() - start);
            let [first, second] = blurred.each_mut().map(|rows| rows.pieces(start, count));
            for ((row, first), second) in band.chunks_exact_mut(grey.width()).zip(first).zip(second) {
                simd!(level, _simd => show::<T>(dog, first, second));
                pack(level, first, Channels::Grey, None, &mut row[start..start + count]);
            }
        }
    }))?;
    Ok(output)
}

/// Leaves the levels to show in `first`. Each view has its own loop, since one with a `match` is not vectorised.
#[inline(always)]
fn show<T: Sample>(&Dog { show, gain, input, .. }: &Dog, first: &mut [f32], second: &[f32]) {
    let depth = if T::IS_FLOAT { input.depth } else { T::DEPTH };
    let (mid_grey, per_level, white) = (depth.mid_grey(), depth.per_8_bit_level(), depth.white());
    let differences = first.iter_mut().zip(second).map(|(first, second)| (gain * (*first - second), first));
    let clipped = |level: f32| if T::IS_FLOAT || level < white { level } else { white };
    match show {
        Show::Abs | Show::Pyramid => differences.for_each(|(difference, level)| *level = clipped(difference.abs())),
        Show::Signed if T::IS_FLOAT => differences.for_each(|(difference, level)| *level = mid_grey + difference),
        Show::Signed => differences.for_each(|(difference, level)| *level = (mid_grey + difference).clamp(0.0, white)),
        Show::Points => differences.for_each(|(difference, level)| {
            // From 16 on, the square saturates to white.
            let levels = difference.abs() / per_level;
            let strength = if T::IS_FLOAT { levels } else { levels.floor() };
            let squared = strength * strength * per_level;
            *level = if strength < 4.0 {
                0.0
            } else if squared > white {
                white
            } else {
                squared
            };
        }),
    }
}

/// The pyramid's next level: the binomial 5×5 and every second pixel.
fn halve(plane: &Raster, border: Border, job: &Job) -> Result<Raster> {
    padding::on_cpu(
        plane,
        border,
        2,
        |plane| with_sample!(plane.shape().depth, T => halve_as::<T, i32>(plane, border, job), floats => halve_as::<f32, f32>(plane, border, job)),
    )
}

fn halve_as<T: Sample, S: Sum<T>>(plane: &Raster, border: Border, job: &Job) -> Result<Raster> {
    const BAND: usize = 16;
    let (shape, level) = (halved(plane.shape()), job.simd);
    let mut output = Raster::for_overwrite(shape);
    let scratch = || vec![S::default(); plane.width() + 4];
    fill_bands(&mut output, BAND, &job.cancel, scratch, |sums, top, band: &mut [T]| {
        for (row, y) in band.chunks_exact_mut(shape.width).zip(top as isize..) {
            let rows = [-2, -1, 0, 1, 2].map(|offset| plane.row::<T>(border.index(2 * y + offset, plane.height())));
            simd!(level, _simd => halve_row(rows, border, sums, row));
        }
    })?;
    Ok(output)
}

#[inline(always)]
fn halve_row<T: Sample, S: Sum<T>>(rows: [&[T]; 5], border: Border, sums: &mut [S], output: &mut [T]) {
    let binomial = |[a, b, c, d, e]: [S; 5]| S::default() + a + b * S::from(4) + c * S::from(6) + d * S::from(4) + e;
    let width = sums.len() - 4;
    let rows = rows.map(|row| &row[..width]);
    for (x, sum) in sums[2..][..width].iter_mut().enumerate() {
        *sum = binomial(rows.map(|row| S::of(row[x])));
    }
    border.fill_margins(sums, 2, 1);
    for (sample, window) in output.iter_mut().zip(sums.array_windows().step_by(2)) {
        *sample = binomial(*window).shifted(8).to_sample();
    }
}
