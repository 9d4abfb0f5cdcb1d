use super::Blur;
use crate::cuda::{Gpu, Module, StripRun, module};
use crate::error::Result;
use crate::ops::shared::gaussian::cuda::{DeviceGaussian, Tiles};

const MODULE: Module = module!("blur");

pub fn prepare(&Blur { shape, ref gaussian }: &Blur, gpu: &Gpu) -> Result<StripRun> {
    let kernel = gpu.kernel_for(&MODULE, "blur", shape)?;
    let tiles = Tiles::new(gpu, shape, shape.channels.count(), gaussian.radius())?;
    let gaussian = DeviceGaussian::new(gpu, gaussian)?;
    Ok(Box::new(move |input, output, rows| {
        let (grid, tiles) = tiles.covering(rows);
        // SAFETY: the kernel and the tiles were made for this shape and this radius.
        unsafe { kernel.launch(grid, &[&input.image(), &output.image(), &gaussian.argument(), &tiles]) }
    }))
}
