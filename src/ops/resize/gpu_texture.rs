//! Launching the `texture` filter: the picture is staged as floats, in windows that a texture can address.

use std::ops::Range;
use std::sync::Arc;

use super::gpu::MODULE;
use super::texture::{FRACTIONS, Sampling};
use crate::error::Result;
use crate::gpu::{Addressing, Gpu, Image, LaunchConfig, Sampler, TEXTURE_ALIGNMENT, Texels};
use crate::imgproc::border::Border;
use crate::imgproc::linear_light::DeviceLight;
use crate::ops::GpuRun;
use crate::raster::Shape;

/// The longest side of one texture. Beyond it, normalised coordinates grow too coarse to name every fraction.
const LONGEST_TEXTURE: usize = 2048;

/// A part of one axis that is sampled through one texture.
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

pub fn prepare(
    Sampling { places, border }: &Sampling,
    source: Shape,
    light: Arc<DeviceLight>,
    gpu: Gpu,
) -> Result<GpuRun> {
    let (shape, border) = (source.with_size(places[0].len(), places[1].len()), *border);
    let [(across, columns), (down, rows)] = [windows(&places[0], source.width), windows(&places[1], source.height)];
    let (columns, rows) = (gpu.buffer_from(&columns)?, gpu.buffer_from(&rows)?);
    let (stage, sample) = (gpu.kernel_for(&MODULE, "stage", source)?, gpu.kernel_for(&MODULE, "sample", source)?);
    Ok(GpuRun::new(source, move |input, _| {
        let addressing = if border == Border::Wrap { Addressing::Wrap } else { Addressing::Clamp };
        let output = gpu.raster(shape)?;
        for (x, y) in down.iter().flat_map(|y| across.iter().map(move |x| (x, y))) {
            let [width, height] = [x, y].map(|window| (window.sources.end - window.sources.start) as usize);
            let pitch = (width * size_of::<[f32; 4]>()).next_multiple_of(TEXTURE_ALIGNMENT);
            let memory = gpu.buffer::<u8>(pitch * height + TEXTURE_ALIGNMENT)?;
            let address = memory.address().next_multiple_of(TEXTURE_ALIGNMENT as u64);
            let staged = Image { address, pitch: pitch as u64, width: width as i32, height: height as i32 };
            let corner = [x, y].map(|window| window.sources.start as i32);
            let part = [x.outputs.start, y.outputs.start, x.outputs.len(), y.outputs.len()].map(|number| number as i32);
            // SAFETY: `memory` outlives the texture, staging reads through the border rule, and `part` lies within the output and its tables.
            unsafe {
                let texels = Texels {
                    address,
                    size: [width, height],
                    pitch,
                    channels: 4,
                    sample_bytes: size_of::<f32>(),
                    is_float: true,
                };
                let texture = gpu.texture(texels, Sampler { addressing, ..Sampler::default() })?;
                stage.launch(
                    LaunchConfig::for_each(width * height),
                    &[&input.image(), &staged, &corner, &(border as i32), &light.argument()],
                )?;
                let grid = LaunchConfig::for_each(x.outputs.len() * y.outputs.len());
                sample.launch(
                    grid,
                    &[
                        &texture.handle(),
                        &output.image(),
                        &part,
                        &columns.address(),
                        &rows.address(),
                        &light.argument(),
                    ],
                )?;
            }
        }
        Ok(output)
    }))
}
