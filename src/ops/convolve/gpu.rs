use super::running_sums::LARGEST_SIDE;
use super::{Convolve, Tap, Window};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};

use crate::ops::GpuRun;
use crate::raster::{Depth, FloatScale};

const MODULE: Module = module!("convolve");

/// The pixels that a block makes, and its threads, as in `kernels/ops/convolve.cu`.
const TILE: [usize; 2] = [32, 16];
const THREADS: usize = 128;
/// Up to this side a matrix on plain bytes has a kernel of its own, whose threads make so many rows.
const SMALL_SIDE: usize = 5;
const SMALL_ROWS: usize = 8;

pub fn prepare(convolve: &Convolve, gpu: &Gpu) -> Result<GpuRun> {
    match &convolve.window {
        Window::Matrix { size, taps } if convolve.has_plain_bytes() && size[0].max(size[1]) <= SMALL_SIDE => {
            prepare_small(convolve, *size, taps, gpu.clone())
        }
        Window::Matrix { size, taps } => prepare_matrix(convolve, *size, taps, gpu.clone()),
        Window::Box { side } if convolve.has_plain_bytes() && *side <= LARGEST_SIDE => {
            prepare_running_sums(convolve, *side, gpu.clone())
        }
        Window::Box { side } => prepare_box(convolve, *side, gpu.clone()),
    }
}

fn prepare_small(
    &Convolve { shape, border, finish, .. }: &Convolve,
    size: [usize; 2],
    taps: &[Tap],
    gpu: Gpu,
) -> Result<GpuRun> {
    let side = size[0].max(size[1]).max(3);
    let kernel = gpu.kernel_for(&MODULE, &format!("correlate{side}"), shape)?;
    let mut weights = [[0.0f32; SMALL_SIDE]; SMALL_SIDE];
    for tap in taps {
        weights[usize::from(tap.row) + (side - size[1]) / 2][usize::from(tap.column) + (side - size[0]) / 2] =
            tap.weight;
    }
    let blocks_across = shape.row_samples().div_ceil(4 * THREADS);
    let config = LaunchConfig::new(blocks_across * shape.height.div_ceil(SMALL_ROWS), THREADS);
    Ok(GpuRun::new(shape, move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: both images have the kernel's shape, and a read is of a row's own words or goes through the border rule.
        unsafe { kernel.launch(config, &[&input.image(), &output.image(), &weights, &(border as i32), &finish]) }?;
        Ok(output)
    }))
}

fn prepare_matrix(
    &Convolve { shape, border, finish, .. }: &Convolve,
    size: [usize; 2],
    taps: &[Tap],
    gpu: Gpu,
) -> Result<GpuRun> {
    let kernel = gpu.kernel_for(&MODULE, "correlate", shape)?;
    let count = taps.len() as i32;
    let taps = gpu.buffer_from(taps)?;
    let staged = (TILE[0] + size[0] - 1) * (TILE[1] + size[1] - 1) * shape.channels.count();
    let config = LaunchConfig::new(shape.width.div_ceil(TILE[0]) * shape.height.div_ceil(TILE[1]), THREADS)
        .with_shared(staged * size_of::<f32>());
    let size = size.map(|side| side as i32);
    Ok(GpuRun::new(shape, move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: both images have the kernel's shape, every tap lies within `size`, and shared memory holds a tile and its halo.
        unsafe {
            kernel.launch(
                config,
                &[&input.image(), &output.image(), &taps.address(), &count, &size, &(border as i32), &finish],
            )
        }?;
        Ok(output)
    }))
}

fn prepare_running_sums(&Convolve { shape, border, finish, .. }: &Convolve, side: usize, gpu: Gpu) -> Result<GpuRun> {
    /// As in the kernel.
    const ROW_TILE: usize = 2048;
    const ROW_THREADS: usize = 256;
    let (down, across) = (gpu.kernel(&MODULE, "sum_columns")?, gpu.kernel_for(&MODULE, "sum_rows", shape)?);
    // Each band starts by adding up a whole box.
    let (quads, band_rows) = (shape.row_samples().div_ceil(4), (side / 2).max(32));
    let by_columns = LaunchConfig::for_each(quads * shape.height.div_ceil(band_rows));
    let by_rows = LaunchConfig::new(shape.width.div_ceil(ROW_TILE) * shape.height, ROW_THREADS);
    let [quads, band_rows, side, border] = [quads as i32, band_rows as i32, side as i32, border as i32];
    Ok(GpuRun::new(shape, move |input, _| {
        let (columns, output) = (gpu.raster(shape.with_depth(Depth::U16))?, gpu.raster(shape)?);
        // SAFETY: the images have one size and the kernels' kinds, every read goes through the border rule, and shared
        // memory holds a tile and the largest side.
        unsafe {
            down.launch(by_columns, &[&input.image(), &columns.image(), &quads, &band_rows, &side, &border])?;
            across.launch(by_rows, &[&columns.image(), &output.image(), &side, &border, &finish])?;
        }
        Ok(output)
    }))
}

fn prepare_box(&Convolve { shape, border, finish, .. }: &Convolve, side: usize, gpu: Gpu) -> Result<GpuRun> {
    let down = gpu.kernel_for(&MODULE, "box_columns", shape)?;
    let across = gpu.kernel_for(&MODULE, "box_rows", shape)?;
    let by_columns = LaunchConfig::for_each(shape.width * shape.height.div_ceil(side));
    let by_rows = LaunchConfig::for_each(shape.width.div_ceil(side) * shape.height);
    let floats = shape.with_depth(Depth::F32(FloatScale::Unit));
    let [side, border] = [side as i32, border as i32];
    Ok(GpuRun::new(shape, move |input, _| {
        let columns = gpu.raster(floats)?;
        let suffixes = gpu.raster(floats)?;
        let output = gpu.raster(shape)?;
        // SAFETY: the images have one size and the kernels' kinds, and every read goes through the border rule.
        unsafe {
            down.launch(by_columns, &[&input.image(), &columns.image(), &side, &border, &finish])?;
            across.launch(
                by_rows,
                &[&input.image(), &columns.image(), &suffixes.image(), &output.image(), &side, &border, &finish],
            )?;
        }
        Ok(output)
    }))
}
