use super::Blur;
use crate::cuda::{Gpu, Module, module};
use crate::error::Result;
use crate::ops::GpuRun;
use crate::ops::shared::gaussian::cuda::{DeviceGaussian, Tiles};

const MODULE: Module = module!("blur");

pub fn prepare(&Blur { shape, ref gaussian }: &Blur, gpu: &Gpu) -> Result<GpuRun> {
    let kernel = gpu.kernel_for(&MODULE, "blur", shape)?;
    let tiles = Tiles::new(gpu, shape, shape.channels.count(), gaussian.radius())?;
    let (gaussian, gpu) = (DeviceGaussian::new(gpu, gaussian)?, gpu.clone());
    Ok(Box::new(move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: the kernel and the tiles were made for this shape and this radius.
        unsafe {
            kernel.launch(tiles.grid, &[&input.image(), &output.image(), &gaussian.argument(), &tiles.argument()])
        }?;
        Ok(output)
    }))
}
