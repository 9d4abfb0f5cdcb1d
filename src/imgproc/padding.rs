//! A zero border for filters that know only the others: they run on the picture in a frame of zeros, which is then
//! cut off again.

use super::border::Border;
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu};
use crate::raster::{Area, Raster, Shape};

/// In pixels of the input. It is even, so that a filter that halves keeps its phase.
const FRAME: usize = 2;

/// The shape that `filter` is given by the functions below.
pub fn framed(shape: Shape, border: Border) -> Shape {
    if border == Border::Zero { shape.with_size(shape.width + 2 * FRAME, shape.height + 2 * FRAME) } else { shape }
}

fn inside(result: Shape, reduction: usize) -> Area {
    let frame = (FRAME / reduction) as i32;
    Area { left: frame, top: frame, right: result.width as i32 - frame, bottom: result.height as i32 - frame }
}

/// `reduction` is 2 for a filter that halves the picture, and otherwise 1.
pub fn on_cpu(
    input: &Raster,
    border: Border,
    reduction: usize,
    filter: impl FnOnce(&Raster) -> Result<Raster>,
) -> Result<Raster> {
    if border != Border::Zero {
        return filter(input);
    }
    let mut padded = Raster::zeroed(framed(input.shape(), border));
    padded.paste(input, [FRAME; 2]);
    let result = filter(&padded)?;
    Ok(result.cropped(inside(result.shape(), reduction)))
}

pub fn on_gpu(
    gpu: &Gpu,
    input: &DeviceRaster,
    border: Border,
    reduction: usize,
    filter: impl FnOnce(&DeviceRaster) -> Result<DeviceRaster>,
) -> Result<DeviceRaster> {
    if border != Border::Zero {
        return filter(input);
    }
    let mut padded = gpu.raster(framed(input.shape(), border))?;
    padded.clear()?;
    gpu.paste(input, &mut padded, [FRAME; 2])?;
    let result = filter(&padded)?;
    gpu.cropped(&result, inside(result.shape(), reduction))
}
