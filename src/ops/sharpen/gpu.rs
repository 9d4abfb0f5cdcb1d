use super::Sharpen;
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::ops::GpuRun;
use crate::ops::Plan;

const MODULE: Module = module!("sharpen");

pub fn prepare(&Sharpen { shape, ref blur, amount }: &Sharpen, gpu: &Gpu) -> Result<GpuRun> {
    let blur = blur.prepare_gpu(gpu)?;
    let kernel = gpu.kernel_for(&MODULE, "add_detail", shape)?;
    let config = LaunchConfig::for_each(shape.width.div_ceil(4) * shape.height);
    Ok(GpuRun::new(shape, move |input, job| {
        let output = blur.run(input, job)?;
        // SAFETY: both images have the shape that the kernel was chosen for.
        unsafe { kernel.launch(config, &[&input.image(), &output.image(), &amount]) }?;
        Ok(output)
    }))
}
