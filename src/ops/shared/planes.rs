//! For filters that work on luma and pass alpha through: parting the two, and joining them again.

use std::borrow::Cow;

use crate::cpu::{fill_bands, simd};
use crate::cuda::{DeviceRaster, Gpu, Grid, Kernel, Module, module};
use crate::error::Result;
use crate::ops::Job;
use crate::raster::{Channels, Raster, Sample, Shape, luma, with_kind};

const MODULE: Module = module!("planes");
const BAND: usize = 32;
/// What a thread of these kernels takes.
const PIXELS_A_THREAD: usize = 4;

/// For code that reads only a few pixels.
pub fn luma_at(raster: &Raster, x: usize, y: usize) -> u32 {
    let level = |channel| u32::from(raster.sample(x, y, channel));
    if raster.shape().channels.has_colour() { luma(level(0), level(1), level(2)) } else { level(0) }
}

/// Luma and alpha, each as a grey raster.
pub fn split<'a>(input: &'a Raster, job: &Job) -> Result<(Cow<'a, Raster>, Option<Raster>)> {
    let channels = input.shape().channels;
    if channels == Channels::Grey {
        return Ok((Cow::Borrowed(input), None));
    }
    with_kind!(input.shape(), T, C => {
        let [red, green, blue] = if C < 3 { [0; 3] } else { [0, 1, 2] };
        let grey = plane::<T, C>(input, job, |pixel| T::from_level(luma(pixel[red].level(), pixel[green].level(), pixel[blue].level())))?;
        Ok((Cow::Owned(grey), channels.has_alpha().then(|| plane::<T, C>(input, job, |pixel| pixel[C - 1])).transpose()?))
    })
}

fn plane<T: Sample, const C: usize>(
    input: &Raster,
    job: &Job,
    of_pixel: impl Fn(&[T; C]) -> T + Sync,
) -> Result<Raster> {
    let (mut plane, level) = (Raster::for_overwrite(input.shape().with_channels(Channels::Grey)), job.simd);
    let pixels = input.samples::<T>().as_chunks().0;
    fill_bands(
        &mut plane,
        BAND,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            simd!(level, _simd => for (sample, pixel) in band.iter_mut().zip(&pixels[top * input.width()..]) {
                *sample = of_pixel(pixel);
            });
        },
    )?;
    Ok(plane)
}

pub fn join(colour: Raster, alpha: Option<&Raster>, job: &Job) -> Result<Raster> {
    let Some(alpha) = alpha else { return Ok(colour) };
    let shape = with_alpha(colour.shape());
    let mut joined = Raster::for_overwrite(shape);
    with_kind!(shape, T, C => fill_bands(&mut joined, BAND, &job.cancel, || (), |(), top, band: &mut [T]| {
        let colours = colour.samples::<T>()[top * colour.shape().row_samples()..].chunks_exact(C.max(2) - 1);
        for ((pixel, colour), alpha) in band.as_chunks_mut::<C>().0.iter_mut().zip(colours).zip(&alpha.samples::<T>()[top * shape.width..]) {
            pixel[..C - 1].copy_from_slice(colour);
            pixel[C - 1] = *alpha;
        }
    }))?;
    Ok(joined)
}

fn with_alpha(shape: Shape) -> Shape {
    shape.with_channels(Channels::new(shape.channels.has_colour(), true))
}

/// `split` and `join` on the GPU.
pub struct DevicePlanes {
    gpu: Gpu,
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
        let joined = self.gpu.raster(with_alpha(colour.shape()))?;
        // SAFETY: the three images have one size, and the kinds that the kernel was chosen for.
        unsafe { kernel.launch(grid(&colour), &[&colour.image(), &alpha.image(), &joined.image()]) }?;
        Ok(joined)
    }
}

fn grid(raster: &DeviceRaster) -> Grid {
    Grid::for_each(raster.shape().width.div_ceil(PIXELS_A_THREAD) * raster.shape().height)
}
