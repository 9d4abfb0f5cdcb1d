use super::{Grey, without_colour};
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::imgproc::planes::luma_of_bytes;
use crate::ops::Job;
use crate::raster::{Channels, Depth, Raster, Sample, with_sample};

const BAND: usize = 32;

pub fn run(grey: &Grey, input: &Raster, job: &Job) -> Result<Raster> {
    match input.shape().channels {
        Channels::Rgb => with_sample!(input.shape().depth, T => weigh::<T, 3, 1>(grey, input, job)),
        Channels::Rgba => with_sample!(input.shape().depth, T => weigh::<T, 4, 2>(grey, input, job)),
        Channels::Grey | Channels::GreyAlpha => Ok(input.clone()),
    }
}

fn weigh<T: Sample, const FROM: usize, const TO: usize>(grey: &Grey, input: &Raster, job: &Job) -> Result<Raster> {
    let mut output = Raster::for_overwrite(without_colour(input.shape()));
    let level = job.simd;
    fill_bands(
        &mut output,
        BAND,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            let samples = &input.samples::<T>()[top * input.width() * FROM..];
            simd!(level, simd => {
                let done = match T::DEPTH == Depth::U8 && TO == 1 {
                    true => luma_of_bytes::<_, FROM>(simd, grey.whole_weights, bytemuck::cast_slice(samples), bytemuck::cast_slice_mut(band)),
                    false => 0,
                };
                for (to, from) in band.as_chunks_mut::<TO>().0[done..].iter_mut().zip(&samples.as_chunks::<FROM>().0[done..]) {
                    to[TO - 1] = from[FROM - 1];
                    to[0] = weighted(grey, [from[0], from[1], from[2]]);
                }
            });
        },
    )?;
    Ok(output)
}

#[inline(always)]
fn weighted<T: Sample>(Grey { weights, whole_weights, .. }: &Grey, [red, green, blue]: [T; 3]) -> T {
    if T::DEPTH == Depth::U8 {
        let term = |sample: T, channel: usize| u32::from(bytemuck::bytes_of(&sample)[0]) * whole_weights[channel];
        return bytemuck::cast(((term(red, 0) + term(green, 1) + term(blue, 2) + 32768) >> 16) as u8);
    }
    T::from_f32(blue.to_f32().mul_add(weights[2], green.to_f32().mul_add(weights[1], red.to_f32() * weights[0])))
}
