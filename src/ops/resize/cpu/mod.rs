mod band;

use std::ops::Range;

use band::{Band, TOGETHER};

use super::passes::{Mix, Pick};
use super::weights::Weights;
use crate::cpu::{Level, Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::group::GROUP;
use crate::imgproc::linear_light::LinearLight;
use crate::imgproc::premultiply::pack;
use crate::ops::Job;
use crate::raster::{Raster, with_kind};

/// Roughly the samples of a row that a strip takes in or gives out, so that it stays in the cache.
const STRIP_SAMPLES: usize = 1536;

pub fn pick(Pick { columns, rows }: &Pick, input: &Raster, job: &Job) -> Result<Raster> {
    let mut output = Raster::for_overwrite(input.shape().with_size(columns.len(), rows.len()));
    with_kind!(input.shape(), T, C => fill_bands(&mut output, 2 * GROUP, &job.cancel, || (), |(), top, band: &mut [T]| {
        for (row, source) in band.as_chunks_mut::<C>().0.chunks_exact_mut(columns.len()).zip(&rows[top..]) {
            let source = input.row::<T>(*source as usize).as_chunks().0;
            row.iter_mut().zip(columns).for_each(|(pixel, column)| *pixel = source[*column as usize]);
        }
    }))?;
    Ok(output)
}

/// The strips of output columns, and the most samples that any takes in or gives out.
fn strips(across: &Weights, channels: usize) -> (Vec<Range<usize>>, usize) {
    let most_sources = STRIP_SAMPLES / channels;
    let strips: Vec<_> =
        across.strips(across.strip_width(most_sources.max(16 * across.taps), 4 * TOGETHER, most_sources)).collect();
    let longest = strips.iter().map(|strip| across.sources(strip.clone()).len().max(strip.len())).max().unwrap_or(0);
    (strips, longest * channels)
}

pub fn mix(Mix { across, down }: &Mix, linear: Option<&LinearLight>, input: &Raster, job: &Job) -> Result<Raster> {
    let (shape, level) = (input.shape().with_size(across.outputs(), down.outputs()), job.simd);
    let ((strips, longest), mut output) = (strips(across, shape.channels.count()), Raster::for_overwrite(shape));
    with_kind!(shape, T, C => fill_bands(&mut output, GROUP, &job.cancel, || Band::new(longest, level), |band, top, samples: &mut [T]| {
        band.seek(down, top);
        for strip in &strips {
            band.filter::<C>(input, linear, across, strip.clone());
            for (row, values) in samples.chunks_exact_mut(shape.row_samples()).zip(band.rows_mut()) {
                pack(level, &mut values[..strip.len() * C], shape.channels, linear, &mut row[strip.start * C..strip.end * C]);
            }
        }
    }))?;
    Ok(output)
}

pub fn stretch(Mix { across, down }: &Mix, linear: Option<&LinearLight>, input: &Raster, job: &Job) -> Result<Raster> {
    /// Source rows filtered together. Neighbouring bands both filter the two or three between them.
    const SOURCE_ROWS: usize = 4 * GROUP;
    const TALLEST_BAND: usize = 256;
    let (shape, level) = (input.shape().with_size(across.outputs(), down.outputs()), job.simd);

    let ((strips, longest), mut output) = (strips(across, shape.channels.count()), Raster::for_overwrite(shape));
    let rows = down.strip_width(SOURCE_ROWS, 1, TALLEST_BAND);
    let scratch = || (Band::new(longest, level), [(); 2].map(|()| Scratch::new(longest)));
    with_kind!(shape, T, C => fill_bands(&mut output, rows, &job.cancel, scratch, |(band, [carried, mixed]), top, samples: &mut [T]| {
        let sources = down.sources(top..top + samples.len() / shape.row_samples());
        for strip in &strips {
            let (count, mut loaded) = (strip.len() * C, sources.start..sources.start);
            for (row, y) in samples.chunks_exact_mut(shape.row_samples()).zip(top..) {
                let (pair, weights) = down.pair(y);
                if pair[1] >= loaded.end {
                    // The upper row may be the last of those about to be replaced.
                    carried[..count].copy_from_slice(&band.row(GROUP - 1)[..count]);
                    loaded = loaded.end..sources.end.min(loaded.end + GROUP);
                    band.seek_unfiltered(loaded.clone());
                    band.filter::<C>(input, linear, across, strip.clone());
                }
                let [upper, lower] = pair.map(|source| source.checked_sub(loaded.start).map_or(&carried[..], |index| band.row(index)));
                blend(level, [upper, lower], weights, &mut mixed[..count]);
                pack(level, &mut mixed[..count], shape.channels, linear, &mut row[strip.start * C..strip.end * C]);
            }
        }
    }))?;
    Ok(output)
}

fn blend(level: Level, [upper, lower]: [&[f32]; 2], [above, below]: [f32; 2], output: &mut [f32]) {
    simd!(level, _simd => for ((value, upper), lower) in output.iter_mut().zip(upper).zip(lower) {
        *value = lower.mul_add(below, upper * above);
    });
}
