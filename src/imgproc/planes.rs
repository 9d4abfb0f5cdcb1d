//! For filters that work on luma and pass alpha through: parting the two, and joining them again.

use std::borrow::Cow;

use fearless_simd::prelude::*;

use crate::cpu::Job;
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu, Kernel, LaunchConfig, Module, module};
use crate::raster::{Channels, Depth, LUMA_WEIGHTS, Raster, Sample, Shape, with_kind};

const MODULE: Module = module!("planes");
const BAND: usize = 32;
/// What a thread of these kernels takes.
const PIXELS_A_THREAD: usize = 4;

/// For code that reads only a few pixels.
pub fn luma_at(raster: &Raster, x: usize, y: usize) -> f32 {
    with_kind!(raster.shape(), T, C => luma_of(&raster.row::<T>(y).as_chunks::<C>().0[x]).to_f32())
}

#[inline(always)]
fn luma_of<T: Sample, const C: usize>(pixel: &[T; C]) -> T {
    if C < 3 { pixel[0] } else { T::luma([pixel[0], pixel[1], pixel[2]]) }
}

/// Luma and alpha, each as a grey raster.
pub fn split<'a>(input: &'a Raster, job: &Job) -> Result<(Cow<'a, Raster>, Option<Raster>)> {
    let (channels, level) = (input.shape().channels, job.simd);
    if channels == Channels::Grey {
        return Ok((Cow::Borrowed(input), None));
    }
    with_kind!(input.shape(), T, C => {
        let grey = plane::<T, C>(input, job, |pixels, band| simd!(level, simd => fill_luma(simd, pixels, band)))?;
        let fill_alpha = |pixels: &[[T; C]], band: &mut [T]| {
            simd!(level, _simd => band.iter_mut().zip(pixels).for_each(|(sample, pixel)| *sample = pixel[C - 1]));
        };
        Ok((Cow::Owned(grey), channels.has_alpha().then(|| plane(input, job, fill_alpha)).transpose()?))
    })
}

/// `fill` gets the pixels from a band's first to the picture's last.
fn plane<T: Sample, const C: usize>(
    input: &Raster,
    job: &Job,
    fill: impl Fn(&[[T; C]], &mut [T]) + Sync,
) -> Result<Raster> {
    let mut plane = Raster::for_overwrite(input.shape().with_channels(Channels::Grey));
    let pixels = input.samples::<T>().as_chunks().0;
    fill_bands(&mut plane, BAND, &job.cancel, || (), |(), top, band| fill(&pixels[top * input.width()..], band))?;
    Ok(plane)
}

#[inline(always)]
fn fill_luma<S: Simd, T: Sample, const C: usize>(simd: S, pixels: &[[T; C]], band: &mut [T]) {
    let done = match T::DEPTH == Depth::U8 && C >= 3 {
        true => luma_of_bytes::<S, C>(
            simd,
            LUMA_WEIGHTS,
            bytemuck::cast_slice(pixels.as_flattened()),
            bytemuck::cast_slice_mut(band),
        ),
        false => 0,
    };
    for (sample, pixel) in band[done..].iter_mut().zip(&pixels[done..]) {
        *sample = luma_of(pixel);
    }
}

/// The weights are in 65536ths.
/// Does whole vectors, and returns how many pixels that was. The compiler does not find this shuffle by itself.
#[inline(always)]
pub fn luma_of_bytes<S: Simd, const C: usize>(
    simd: S,
    [red, green, blue]: [u32; 3],
    bytes: &[u8],
    band: &mut [u8],
) -> usize {
    let (lanes, mut done) = (S::u32s::LEN, 0);
    let pixel_a_lane = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |byte| (byte / 4 * C + byte % 4) as u8,
    );
    for (output, bytes) in
        band.chunks_exact_mut(4 * lanes).zip(bytes.windows((3 * C + 4) * lanes).step_by(4 * C * lanes))
    {
        let mut levels = [S::u32s::splat(simd, 0); 4];
        for (index, levels) in levels.iter_mut().enumerate() {
            let pixels = S::u8s::from_slice(simd, &bytes[index * C * lanes..][..4 * lanes]).swizzle_dyn(pixel_a_lane);
            let pixels = pixels.bitcast::<S::u32s>();
            *levels =
                ((pixels & 0xff) * red + ((pixels >> 8) & 0xff) * green + ((pixels >> 16) & 0xff) * blue + 32768) >> 16;
        }
        let [low, high] = [levels[0].saturating_narrow(levels[1]), levels[2].saturating_narrow(levels[3])];
        low.saturating_narrow(high).store_slice(output);
        done += output.len();
    }
    done
}

pub fn join(colour: Raster, alpha: Option<&Raster>, job: &Job) -> Result<Raster> {
    let Some(alpha) = alpha else { return Ok(colour) };
    let (shape, level) = (with_alpha(colour.shape()), job.simd);
    let mut joined = Raster::for_overwrite(shape);
    with_kind!(shape, T, C => fill_bands(&mut joined, BAND, &job.cancel, || (), |(), top, band: &mut [T]| {
        let colours = colour.samples::<T>()[top * colour.shape().row_samples()..].as_chunks::<{ if C < 3 { 1 } else { 3 } }>().0;
        let (pixels, alphas) = (band.as_chunks_mut::<C>().0, &alpha.samples::<T>()[top * shape.width..]);
        simd!(level, _simd => for ((pixel, colour), alpha) in pixels.iter_mut().zip(colours).zip(alphas) {
            pixel[..colour.len()].copy_from_slice(colour);
            pixel[C - 1] = *alpha;
        });
    }))?;
    Ok(joined)
}

fn with_alpha(shape: Shape) -> Shape {
    shape.with_channels(Channels::new(shape.channels.has_colour(), true))
}

/// `split` and `join` on the GPU.
pub struct DevicePlanes {
    gpu: Gpu,
    input: Shape,
    result: Channels,
    /// `None` for a grey input, which needs no splitting.
    split: Option<Kernel>,
    join: Option<Kernel>,
}

impl DevicePlanes {
    /// `result` is what the filter makes of luma: grey or RGB.
    pub fn new(gpu: &Gpu, input: Shape, result: Channels) -> Result<Self> {
        let kernel = |name, shape| gpu.kernel_for(&MODULE, name, shape);
        Ok(Self {
            gpu: gpu.clone(),
            input,
            result,
            split: (input.channels != Channels::Grey).then(|| kernel("split", input)).transpose()?,
            join: input
                .channels
                .has_alpha()
                .then(|| kernel("join", with_alpha(input.with_channels(result))))
                .transpose()?,
        })
    }

    /// Luma, unless that is the input itself, and alpha.
    pub fn split(&self, input: &DeviceRaster) -> Result<(Option<DeviceRaster>, Option<DeviceRaster>)> {
        let Some(kernel) = &self.split else { return Ok((None, None)) };
        input.check_shape(self.input)?;
        let plane = || self.gpu.raster(input.shape().with_channels(Channels::Grey));
        let (grey, alpha) = (plane()?, input.shape().channels.has_alpha().then(plane).transpose()?);
        // SAFETY: the three images have one size, and the last is not touched without alpha.
        unsafe {
            kernel.launch(grid(input), &[&input.image(), &grey.image(), &alpha.as_ref().unwrap_or(&grey).image()])
        }?;
        Ok((Some(grey), alpha))
    }

    pub fn join(&self, colour: DeviceRaster, alpha: Option<&DeviceRaster>) -> Result<DeviceRaster> {
        let Some((kernel, alpha)) = self.join.as_ref().zip(alpha) else { return Ok(colour) };
        let plane = Shape { channels: Channels::Grey, depth: self.input.depth, ..colour.shape() };
        alpha.check_shape(plane)?;
        colour.check_shape(plane.with_channels(self.result))?;
        let joined = self.gpu.raster(with_alpha(colour.shape()))?;
        // SAFETY: the three images have one size, and the kinds that the kernel was chosen for.
        unsafe { kernel.launch(grid(&colour), &[&colour.image(), &alpha.image(), &joined.image()]) }?;
        Ok(joined)
    }
}

fn grid(raster: &DeviceRaster) -> LaunchConfig {
    LaunchConfig::for_each(raster.shape().width.div_ceil(PIXELS_A_THREAD) * raster.shape().height)
}
