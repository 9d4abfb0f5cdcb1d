use super::Sharpen;
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::imgproc::premultiply::with_alpha_stride;
use crate::ops::Job;
use crate::ops::Plan;
use crate::raster::{Raster, Sample, with_sample};

const BAND: usize = 16;

pub fn run(&Sharpen { shape, ref blur, amount }: &Sharpen, input: &Raster, job: &mut Job) -> Result<Raster> {
    let mut output = blur.run_cpu(input, job)?;
    let level = job.simd;
    with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
        fill_bands(&mut output, BAND, &job.cancel, || (), |(), top, band: &mut [T]| {
            let sources = &input.samples::<T>()[top * shape.row_samples()..];
            simd!(level, _simd => add_detail::<T, A>(sources, amount, band));
        })
    }))?;
    Ok(output)
}

/// `samples` are the blurred ones, and become the result.
#[inline(always)]
fn add_detail<T: Sample, const ALPHA_EVERY: usize>(sources: &[T], amount: f32, samples: &mut [T]) {
    for (index, (sample, source)) in samples.iter_mut().zip(sources).enumerate() {
        let is_alpha = index.checked_rem(ALPHA_EVERY).is_some_and(|channel| channel + 1 == ALPHA_EVERY);
        let sharpened = T::from_f32((source.to_f32() - sample.to_f32()).mul_add(amount, source.to_f32()));
        *sample = if is_alpha { *source } else { sharpened };
    }
}
