use super::{Crop, Sampling};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::ops::GpuRun;

const MODULE: Module = module!("crop");

/// A block makes a square of this side, so that it reads a square too, however that is turned.
const TILE: usize = 16;

pub fn prepare(&Crop { input: shape, area, output, sampling }: &Crop, gpu: &Gpu) -> Result<GpuRun> {
    let gpu = gpu.clone();
    let (name, affine) = match sampling {
        Sampling::Rows => return Ok(GpuRun::new(shape, move |input, _| gpu.cropped(input, area))),
        Sampling::Pixels(affine) => ("gather", affine),
        Sampling::Bicubic(affine) => ("bicubic", affine),
    };
    assert!(area.lies_within(shape));
    let kernel = gpu.kernel_for(&MODULE, name, shape)?;
    let config = LaunchConfig::new(output.width.div_ceil(TILE) * output.height.div_ceil(TILE), TILE * TILE);
    Ok(GpuRun::new(shape, move |input, _| {
        let output = gpu.raster(output)?;
        // SAFETY: both images are of the kernel's kind, and it keeps every read within the area.
        unsafe { kernel.launch(config, &[&input.image(), &output.image(), &affine, &area]) }?;
        Ok(output)
    }))
}
