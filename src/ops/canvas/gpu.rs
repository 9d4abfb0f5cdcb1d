use super::Placing;
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::imgproc::blend::Picture;
use crate::ops::GpuRun;

const MODULE: Module = module!("canvas");

pub fn prepare(&Placing { input: shape, output, area, background }: &Placing, gpu: &Gpu) -> Result<GpuRun> {
    let kernel = gpu.kernel(&MODULE, "place")?;
    let background = background.map_or([0; 4], |[red, green, blue]| [red, green, blue, 1]);
    let gpu = gpu.clone();
    Ok(GpuRun::new(shape, move |input, _| {
        let canvas = gpu.raster(output)?;
        let config = LaunchConfig::for_each(output.pixels());
        // SAFETY: each picture describes itself, and the kernel keeps within both.
        unsafe {
            kernel.launch(config, &[&Picture::of(input), &Picture::of(&canvas), &area.left, &area.top, &background])
        }?;
        Ok(canvas)
    }))
}
