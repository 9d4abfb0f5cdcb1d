use std::sync::Arc;

use super::passes::{Mix, Pass, Pick};
use super::weights::Weights;
use super::{Resize, gpu_texture};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::imgproc::fixed_point::DeviceFilter;
use crate::imgproc::group::{GROUP, Tap};
use crate::imgproc::linear_light::DeviceLight;
use crate::ops::GpuRun;
use crate::raster::Shape;

pub const MODULE: Module = module!("resize");
const THREADS: usize = 128;
/// What a tile aims to hold, in `float4`s: few enough for many blocks on a multiprocessor.
const TILE_SLOTS: usize = 1280;
const WIDEST_TILE: usize = 768;

pub fn prepare(resize: &Resize, gpu: &Gpu) -> Result<GpuRun> {
    if let Some(filter) = &resize.in_integers {
        let filter = DeviceFilter::new(filter, gpu)?;
        return Ok(GpuRun::new(resize.input, move |input, _| filter.run(input)));
    }
    let light = Arc::new(DeviceLight::new(gpu, resize.linear.as_ref())?);
    let mut source = resize.input;
    let mut passes = Vec::new();
    for pass in &resize.passes {
        passes.push(match pass {
            Pass::Pick(pick) => prepare_pick(pick, source, gpu.clone()),
            Pass::Mix(mix) => prepare_mix(mix, source, light.clone(), gpu.clone()),
            Pass::Stretch(mix) => prepare_stretch(mix, source, light.clone(), gpu.clone()),
            Pass::Texture(sampling) => gpu_texture::prepare(sampling, source, light.clone(), gpu.clone()),
        }?);
        source = pass.output(source);
    }
    Ok(GpuRun::new(resize.input, move |input, job| {
        passes[1..].iter().try_fold(passes[0].run(input, job)?, |result, pass| pass.run(&result, job))
    }))
}

fn prepare_pick(Pick { columns, rows }: &Pick, source: Shape, gpu: Gpu) -> Result<GpuRun> {
    let (shape, kernel) = (source.with_size(columns.len(), rows.len()), gpu.kernel_for(&MODULE, "pick", source)?);
    let (columns, rows) = (gpu.buffer_from(columns)?, gpu.buffer_from(rows)?);
    let grid = LaunchConfig::for_each(shape.row_samples().div_ceil(4) * shape.height);
    Ok(GpuRun::new(source, move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: the tables have an index inside the input for each of the output's columns and rows.
        unsafe { kernel.launch(grid, &[&input.image(), &output.image(), &columns.address(), &rows.address()]) }?;
        Ok(output)
    }))
}

/// `Mix` in `kernels/ops/resize.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct MixArgument {
    tables: [u64; 4],
    taps: i32,
    tile_width: i32,
    tiles_across: i32,
    plane_length: i32,
}

fn prepare_mix(Mix { across, down }: &Mix, source: Shape, light: Arc<DeviceLight>, gpu: Gpu) -> Result<GpuRun> {
    let (shape, channels) = (source.with_size(across.outputs(), down.outputs()), source.channels.count());
    let kernel = gpu.kernel_for(&MODULE, "mix", source)?;

    // For each group of rows: its first source row, how many it has, and where its weights start.
    let (mut groups, mut row_weights) = (Vec::new(), Vec::new());
    for top in (0..shape.height).step_by(GROUP) {
        let start = row_weights.len();
        row_weights.extend(down.row_taps(top).map(Tap::weights));
        groups.push([down.firsts[top], (row_weights.len() - start) as u32, start as u32, 0]);
    }
    // Tap by tap, so that neighbouring threads read neighbouring weights.
    let by_tap: Vec<_> =
        (0..across.taps).flat_map(|tap| across.weights[tap..].iter().step_by(across.taps).copied()).collect();
    let tables = [
        bytemuck::cast_slice(&groups),
        bytemuck::cast_slice(&row_weights),
        &across.firsts[..],
        bytemuck::cast_slice(&by_tap),
    ];
    let tables = tables.into_iter().map(|table| gpu.buffer_from(table)).collect::<Result<Vec<_>>>()?;

    // Whole warps where they fit. Four pixels at least, since four threads write RGB together.
    let tile_width = across.strip_width(TILE_SLOTS / channels, 4, WIDEST_TILE);
    let tile_width = if tile_width > 32 { tile_width / 32 * 32 } else { tile_width };
    let span = across.strips(tile_width).map(|strip| across.sources(strip).len()).max().unwrap_or(0);
    let (tiles_across, plane_length) = (shape.width.div_ceil(tile_width), (span + span / 8) | 1);
    let grid = LaunchConfig::new(tiles_across * groups.len(), THREADS)
        .with_shared(channels * plane_length * size_of::<[f32; GROUP]>());
    let [taps, tile_width, tiles_across, plane_length] =
        [across.taps, tile_width, tiles_across, plane_length].map(|number| number as i32);
    Ok(GpuRun::new(source, move |input, _| {
        let output = gpu.raster(shape)?;
        let mix = MixArgument {
            tables: std::array::from_fn(|index| tables[index].address()),
            taps,
            tile_width,
            tiles_across,
            plane_length,
        };
        // SAFETY: every tap lies inside the input, and the shared memory holds the widest tile's sources.
        unsafe { kernel.launch(grid, &[&input.image(), &output.image(), &mix, &light.argument()]) }?;
        Ok(output)
    }))
}

fn prepare_stretch(Mix { across, down }: &Mix, source: Shape, light: Arc<DeviceLight>, gpu: Gpu) -> Result<GpuRun> {
    /// The output rows that a thread walks down, as in `kernels/ops/resize.cu`.
    const ROWS: usize = 32;
    let (shape, kernel) =
        (source.with_size(across.outputs(), down.outputs()), gpu.kernel_for(&MODULE, "stretch", source)?);
    let table = |axis: &Weights| {
        let pairs = (0..axis.outputs()).map(|output| axis.pair(output));
        gpu.buffer_from(
            &pairs
                .map(|([first, second], [one, other])| [first as u32, second as u32, one.to_bits(), other.to_bits()])
                .collect::<Vec<_>>(),
        )
    };
    let (columns, rows) = (table(across)?, table(down)?);
    let grid = LaunchConfig::new(shape.row_samples().div_ceil(4 * THREADS) * shape.height.div_ceil(ROWS), THREADS);
    Ok(GpuRun::new(source, move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: the tables have a pair inside the input for each of the output's columns and rows.
        unsafe {
            kernel.launch(
                grid,
                &[&input.image(), &output.image(), &columns.address(), &rows.address(), &light.argument()],
            )
        }?;
        Ok(output)
    }))
}
