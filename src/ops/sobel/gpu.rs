use super::{Size, Sobel};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::imgproc::planes::DevicePlanes;
use crate::ops::GpuRun;
use crate::raster::{Channels, Depth};

const MODULE: Module = module!("sobel");
/// How many blocks of the usual kernel a multiprocessor holds.
const RESIDENT_BLOCKS: usize = 4;
const THREADS: usize = 128;
/// The GeForce GTX 10 series.
const SLOW_AT_HALF_FLOATS: (i32, i32) = (6, 1);

/// `Plan` in `kernels/ops/sobel.cu`. The interior is what no border reaches, and the frame is the rest.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct PlanArgument {
    show: i32,
    factor: f32,
    threshold: i32,
    border: i32,
    strips_across: i32,
    strip_height: i32,
    interior_height: i32,
    interior_blocks: i32,
    white: f32,
}

pub fn prepare(sobel @ Sobel { input, smooth, size, border, view }: Sobel, gpu: &Gpu) -> Result<GpuRun> {
    let by_boxes = sobel.is_usual() && gpu.device().compute_capability != SLOW_AT_HALF_FLOATS;
    let gradient = match (by_boxes, view.has_whole_gain()) {
        (true, true) => "_whole".into(),
        (true, false) => "_boxes".into(),
        (false, _) => (2 * size.radius() + 1).to_string(),
    };
    let name = format!("sobel{gradient}{}", if smooth { "_smooth" } else { "" });
    let kernel = gpu.kernel_for(&MODULE, &name, input.with_channels(Channels::Grey))?;
    let (planes, gpu) = (DevicePlanes::new(gpu, input, view.channels())?, gpu.clone());

    let halo = size.radius() + usize::from(smooth);
    // Only the frame's threads add floats in the CPU's order.
    let interior_width = if input.depth.is_float() { 0 } else { input.width.saturating_sub(2 * halo) };
    let interior_height = if interior_width == 0 { 0 } else { input.height.saturating_sub(2 * halo) };
    let strips_across = input.width.div_ceil(if input.depth == Depth::U8 && size != Size::Seven { 16 } else { 8 });
    // Taller strips repeat fewer rows, so they are as tall as still keeps the whole card busy.
    let resident_threads = gpu.device().multiprocessors * RESIDENT_BLOCKS * THREADS;
    let strip_height = ((strips_across * interior_height).div_ceil(resident_threads) + 1).clamp(2, 32);
    let interior_blocks = (strips_across * interior_height.div_ceil(strip_height)).div_ceil(THREADS);
    let frame_blocks = (input.pixels() - interior_width * interior_height).div_ceil(THREADS);
    let grid = LaunchConfig::new(interior_blocks + frame_blocks, THREADS);
    let plan = PlanArgument {
        show: view.show as i32,
        factor: view.factor,
        threshold: view
            .threshold
            .map_or(-1, |value| if input.depth.is_float() { value.abs().to_bits() as i32 } else { value as i32 }),
        border: border as i32,
        strips_across: strips_across as i32,
        interior_height: interior_height as i32,
        strip_height: strip_height as i32,
        interior_blocks: interior_blocks as i32,
        white: input.depth.white(),
    };
    Ok(GpuRun::new(input, move |source, _| {
        let (grey, alpha) = planes.split(source)?;
        let output = gpu.raster(input.with_channels(view.channels()))?;
        // SAFETY: the images have the size that the plan was made for, and the kinds that `show` implies.
        unsafe { kernel.launch(grid, &[&grey.as_ref().unwrap_or(source).image(), &output.image(), &plan]) }?;
        planes.join(output, alpha.as_ref())
    }))
}
