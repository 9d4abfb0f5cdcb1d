use super::{Grey, without_colour};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::ops::GpuRun;
use crate::raster::Area;

const MODULE: Module = module!("grey");

pub fn prepare(&Grey { input: shape, weights, whole_weights }: &Grey, gpu: &Gpu) -> Result<GpuRun> {
    let gpu = gpu.clone();
    if !shape.channels.has_colour() {
        return Ok(GpuRun::new(shape, move |input, _| gpu.cropped(input, Area::whole(shape))));
    }
    let kernel = gpu.kernel_for(&MODULE, "grey", shape)?;
    let config = LaunchConfig::for_each(shape.width.div_ceil(4) * shape.height);
    Ok(GpuRun::new(shape, move |input, _| {
        let output = gpu.raster(without_colour(shape))?;
        // SAFETY: both images have one size, and the kinds that the kernel was chosen for.
        unsafe { kernel.launch(config, &[&input.image(), &output.image(), &weights, &whole_weights]) }?;
        Ok(output)
    }))
}
