use super::Sobel;
use crate::cuda::{Gpu, Grid, Module, module};
use crate::error::Result;
use crate::ops::GpuRun;
use crate::ops::shared::planes::DevicePlanes;
use crate::raster::Channels;

const MODULE: Module = module!("sobel");
/// The pixels that a thread takes in the picture's interior, across and down.
const STRIP: [usize; 2] = [8, 16];
const THREADS: usize = 128;

/// `Plan` in `kernels/sobel.cu`. The interior is the strips that no border reaches, and the frame is the rest.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct PlanArgument {
    show: i32,
    factor: f32,
    threshold: i32,
    border: i32,
    strips_across: i32,
    interior_height: i32,
    frame_blocks: i32,
}

pub fn prepare(Sobel { input, smooth, size, border, view }: Sobel, gpu: &Gpu) -> Result<GpuRun> {
    let name = format!("sobel{}{}", 2 * size.radius() + 1, if smooth { "_smooth" } else { "" });
    let kernel = gpu.kernel_for(&MODULE, &name, input.with_channels(Channels::Grey))?;
    let (planes, gpu) = (DevicePlanes::new(gpu, input, view.channels())?, gpu.clone());

    let reach = size.radius() + usize::from(smooth);
    let strips_across = (input.width.saturating_sub(reach) / STRIP[0]).saturating_sub(1);
    let interior_height = if strips_across == 0 { 0 } else { input.height.saturating_sub(2 * reach) };
    let frame_blocks = (input.pixels() - strips_across * STRIP[0] * interior_height).div_ceil(THREADS);
    let grid =
        Grid::new(frame_blocks + (strips_across * interior_height.div_ceil(STRIP[1])).div_ceil(THREADS), THREADS);
    let plan = PlanArgument {
        show: view.show as i32,
        factor: view.factor,
        threshold: view.threshold.map_or(-1, |level| level as i32),
        border: border as i32,
        strips_across: strips_across as i32,
        interior_height: interior_height as i32,
        frame_blocks: frame_blocks as i32,
    };
    Ok(Box::new(move |source, _| {
        let (grey, alpha) = planes.split(source)?;
        let output = gpu.raster(input.with_channels(view.channels()))?;
        // SAFETY: the images have the size that the plan was made for, and the kinds that `show` implies.
        unsafe { kernel.launch(grid, &[&grey.as_ref().unwrap_or(source).image(), &output.image(), &plan]) }?;
        planes.join(output, alpha.as_ref())
    }))
}
