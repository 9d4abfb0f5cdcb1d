use std::ops::Range;

use super::Blur;
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu, Kernel, Module, module};
use crate::imgproc::gaussian::gpu::{DeviceGaussian, Tiles};
use crate::imgproc::padding;
use crate::raster::Shape;

const MODULE: Module = module!("blur");

pub struct DeviceBlur {
    shape: Shape,
    kernel: Kernel,
    tiles: Tiles,
    gaussian: DeviceGaussian,
}

impl DeviceBlur {
    pub fn new(&Blur { shape, ref gaussian, .. }: &Blur, gpu: &Gpu) -> Result<Self> {
        let shape = padding::framed(shape, gaussian.border);
        Ok(Self {
            shape,
            kernel: gpu.kernel_for(&MODULE, "blur", shape)?,
            tiles: Tiles::new(gpu, shape, shape.channels.count(), gaussian.radius())?,
            gaussian: DeviceGaussian::new(gpu, gaussian)?,
        })
    }

    pub fn blur_rows(&self, input: &DeviceRaster, output: &DeviceRaster, rows: Range<usize>) -> Result<()> {
        input.check_shape(self.shape)?;
        output.check_shape(self.shape)?;
        assert!(rows.start < rows.end && rows.end <= self.shape.height);
        let (config, tiles) = self.tiles.covering(rows);
        // SAFETY: the kernel and the tiles were made for this shape and this radius.
        unsafe { self.kernel.launch(config, &[&input.image(), &output.image(), &self.gaussian.argument(), &tiles]) }
    }
}
