use rayon::prelude::*;

use super::{Bins, Levels, Statistics};
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::ops::Job;
use crate::raster::{Integer, Raster, Sample, with_channels, with_kind, with_sample};

const BAND: usize = 16;

pub fn run(levels: &Levels, input: &Raster, job: &Job) -> Result<Raster> {
    let curve = levels.curve_for(input)?;
    with_sample!(input.shape().depth, T => {
        let table = curve.table::<T>();
        let table = &table[..=T::WHITE as usize];
        mapped(input, job, #[inline(always)] |sample: T| table[sample.level() as usize])
    }, floats => mapped(input, job, #[inline(always)] |value| curve.of_float(value)))
}

fn mapped<T: Sample>(input: &Raster, job: &Job, of_colour: impl Fn(T) -> T + Sync) -> Result<Raster> {
    let shape = input.shape();
    let level = job.simd;
    let mut output = Raster::for_overwrite(shape);
    fill_bands(
        &mut output,
        BAND,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            let sources = &input.samples::<T>()[top * shape.row_samples()..];
            simd!(level, _simd => band.iter_mut().zip(sources).for_each(|(sample, source)| *sample = of_colour(*source)));
            if shape.channels.has_alpha() {
                with_channels!(shape.channels, C => for (pixel, source) in band.chunks_exact_mut(C).zip(sources.chunks_exact(C)) {
                    pixel[C - 1] = source[C - 1];
                });
            }
        },
    )?;
    Ok(output)
}

/// Folds the counted values of each of a few parts of the picture.
fn fold_parts<Part: Send>(
    raster: &Raster,
    start: impl Fn() -> Part + Sync,
    add: impl Fn(&mut Part, f32) + Sync,
) -> Vec<Part> {
    let part_pixels = raster.shape().pixels().div_ceil(2 * rayon::current_num_threads());
    with_kind!(raster.shape(), T, C => {
        let colours = if C < 3 { 1 } else { 3 };
        let fold = |pixels: &[[T; C]]| {
            let mut part = start();
            for pixel in pixels.iter().filter(|pixel| colours == C || pixel[C - 1].to_f32() > 0.0) {
                let values = pixel[..colours].iter().map(|sample| sample.to_f32());
                values.filter(|value| value.is_finite()).for_each(|value| add(&mut part, value));
            }
            part
        };
        raster.samples::<T>().as_chunks().0.par_chunks(part_pixels).map(fold).collect()
    })
}

impl Statistics for Raster {
    fn range(&self) -> Result<Option<[f32; 2]>> {
        let widen = |[low, high]: &mut [f32; 2], value: f32| [*low, *high] = [low.min(value), high.max(value)];
        let parts = fold_parts(self, || [f32::INFINITY, f32::NEG_INFINITY], widen);
        let range = parts.into_iter().reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])]);
        // Adding zero drops a zero's sign, which `min` and `max` leave open.
        Ok(range.filter(|[low, high]| low <= high).map(|range| range.map(|end| end + 0.0)))
    }

    fn histogram(&self, Bins { low, scale, count }: Bins) -> Result<Vec<u64>> {
        let bin = |value: f32| (((value - low) * scale) as u32).min(count - 1) as usize;
        let parts = fold_parts(self, || vec![0u64; count as usize], |counts, value| counts[bin(value)] += 1);
        Ok((0..count as usize).map(|bin| parts.iter().map(|counts| counts[bin]).sum()).collect())
    }
}
