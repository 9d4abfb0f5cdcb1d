use std::ops::Range;
use std::sync::Arc;

use super::Resize;
use super::passes::{Mix, Pass, Pick};
use super::texture::{FRACTIONS, Sampling};
use crate::cuda::{Gpu, Grid, Module, module};
use crate::error::Result;
use crate::ops::GpuRun;
use crate::ops::shared::border::Border;
use crate::ops::shared::columns::GROUP;
use crate::ops::shared::light::DeviceLight;
use crate::raster::Shape;

const MODULE: Module = module!("resize");
const THREADS: usize = 128;
/// What a tile aims to hold, in `float4`s: few enough for many blocks on a multiprocessor.
const TILE_SLOTS: usize = 1280;
const WIDEST_TILE: usize = 768;
/// The longest side of one texture. Beyond it, normalised coordinates grow too coarse to name every fraction.
const LONGEST_TEXTURE: usize = 2048;

pub fn prepare(resize: &Resize, gpu: &Gpu) -> Result<GpuRun> {
    let (kind, light) = (resize.input, Arc::new(DeviceLight::new(gpu, resize.linear.as_ref())?));
    let prepare_pass = |pass: &Pass| match pass {
        Pass::Pick(pick) => prepare_pick(pick, kind, gpu.clone()),
        Pass::Mix(mix) => prepare_mix(mix, kind, light.clone(), gpu.clone()),
        Pass::Texture(sampling) => prepare_texture(sampling, kind, light.clone(), gpu.clone()),
    };
    let passes = resize.passes.iter().map(prepare_pass).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |input, job| {
        passes[1..].iter().try_fold(passes[0](input, job)?, |result, pass| pass(&result, job))
    }))
}

fn prepare_pick(Pick { columns, rows }: &Pick, kind: Shape, gpu: Gpu) -> Result<GpuRun> {
    let (shape, kernel) = (kind.with_size(columns.len(), rows.len()), gpu.kernel_for(&MODULE, "pick", kind)?);
    let (columns, rows) = (gpu.buffer_from(columns)?, gpu.buffer_from(rows)?);
    let grid = Grid::for_each(shape.row_samples().div_ceil(4) * shape.height);
    Ok(Box::new(move |input, _| {
        let output = gpu.raster(shape)?;
        // SAFETY: the tables have an index inside the input for each of the output's columns and rows.
        unsafe { kernel.launch(grid, &[&input.image(), &output.image(), &columns.address(), &rows.address()]) }?;
        Ok(output)
    }))
}

/// `Mix` in `kernels/resize.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct MixArgument {
    tables: [u64; 4],
    taps: i32,
    tile_width: i32,
    tiles_across: i32,
    plane_length: i32,
}

fn prepare_mix(Mix { across, down }: &Mix, kind: Shape, light: Arc<DeviceLight>, gpu: Gpu) -> Result<GpuRun> {
    let (shape, channels) = (kind.with_size(across.outputs(), down.outputs()), kind.channels.count());
    let kernel = gpu.kernel_for(&MODULE, "mix", kind)?;

    // For each group of rows: its first source row, how many it has, and where its weights start.
    let (mut groups, mut row_weights) = (Vec::new(), Vec::new());
    for top in (0..shape.height).step_by(GROUP) {
        let start = row_weights.len();
        row_weights.extend(down.row_taps(top).map(|tap| tap.weights));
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
    let grid = Grid::new(tiles_across * groups.len(), THREADS)
        .with_shared(channels * plane_length * size_of::<[f32; GROUP]>());
    let [taps, tile_width, tiles_across, plane_length] =
        [across.taps, tile_width, tiles_across, plane_length].map(|number| number as i32);
    Ok(Box::new(move |input, _| {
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

/// A stretch of one axis that is sampled through one texture.
struct Window {
    /// It reaches past the picture's edge when the picture needs several textures.
    sources: Range<i64>,
    outputs: Range<usize>,
}

/// The windows along one axis, and each output's normalised coordinate in its window.
fn windows(places: &[i64], length: usize) -> (Vec<Window>, Vec<f32>) {
    let before = |output: usize| places[output].div_euclid(FRACTIONS);
    let mut windows = Vec::new();
    if length <= LONGEST_TEXTURE {
        windows.push(Window { sources: 0..length as i64, outputs: 0..places.len() });
    }
    while let start = windows.last().map_or(0, |window: &Window| window.outputs.end)
        && start < places.len()
    {
        let end = (start..places.len())
            .find(|&output| before(output) + 2 - before(start) > LONGEST_TEXTURE as i64)
            .unwrap_or(places.len());
        windows.push(Window { sources: before(start)..before(end - 1) + 2, outputs: start..end });
    }
    let coordinates = windows.iter().flat_map(|Window { sources, outputs }| {
        let normalised = |place: &i64| {
            (place - sources.start * FRACTIONS + FRACTIONS / 2) as f64
                / ((sources.end - sources.start) * FRACTIONS) as f64
        };
        places[outputs.clone()].iter().map(move |place| normalised(place) as f32)
    });
    let coordinates = coordinates.collect();
    (windows, coordinates)
}

fn prepare_texture(
    Sampling { places, border }: &Sampling,
    kind: Shape,
    light: Arc<DeviceLight>,
    gpu: Gpu,
) -> Result<GpuRun> {
    let (shape, border) = (kind.with_size(places[0].len(), places[1].len()), *border);
    let [(across, columns), (down, rows)] = [windows(&places[0], kind.width), windows(&places[1], kind.height)];
    let (columns, rows) = (gpu.buffer_from(&columns)?, gpu.buffer_from(&rows)?);
    let (stage, sample) = (gpu.kernel_for(&MODULE, "stage", kind)?, gpu.kernel_for(&MODULE, "sample", kind)?);
    Ok(Box::new(move |input, _| {
        let output = gpu.raster(shape)?;
        for (x, y) in down.iter().flat_map(|y| across.iter().map(move |x| (x, y))) {
            let [width, height] = [x, y].map(|window| (window.sources.end - window.sources.start) as usize);
            let texture = gpu.texture(width, height, border == Border::Wrap)?;
            let corner = [x, y].map(|window| window.sources.start as i32);
            let part = [x.outputs.start, y.outputs.start, x.outputs.len(), y.outputs.len()].map(|number| number as i32);
            // SAFETY: staging reads through the border rule, and `part` lies within the output and its tables.
            unsafe {
                let arguments = (input.image(), texture.texels(), light.argument());
                stage.launch(
                    Grid::for_each(width * height),
                    &[&arguments.0, &arguments.1, &corner, &(border as i32), &arguments.2],
                )?;
                let grid = Grid::for_each(x.outputs.len() * y.outputs.len());
                sample.launch(
                    grid,
                    &[&texture.handle(), &output.image(), &part, &columns.address(), &rows.address(), &arguments.2],
                )?;
            }
        }
        Ok(output)
    }))
}
