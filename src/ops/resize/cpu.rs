use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::passes::{Mix, Pick};
use super::weights::Weights;
use crate::cpu::{Level, fill_bands, simd};
use crate::error::Result;
use crate::ops::Job;
use crate::ops::shared::columns::{GROUP, RowTap, filter_columns};
use crate::ops::shared::light::{LinearLight, pack};
use crate::raster::{Raster, with_kind};

/// Rows are filtered along their length this many at a time, one in each lane of a vector. Taps
/// that differ from pixel to pixel are then no obstacle, whatever the number of channels.
const LANES: usize = 8;
/// Roughly the samples of a row that a strip takes in or gives out, so that it stays in the cache.
const STRIP_SAMPLES: usize = 768;

pub fn pick(Pick { columns, rows }: &Pick, input: &Raster, job: &Job) -> Result<Raster> {
    let mut output = Raster::for_overwrite(input.shape().with_size(columns.len(), rows.len()));
    with_kind!(input.shape(), T, C => fill_bands(&mut output, LANES, &job.cancel, || (), |(), top, band: &mut [T]| {
        for (row, source) in band.as_chunks_mut::<C>().0.chunks_exact_mut(columns.len()).zip(&rows[top..]) {
            let source = input.row::<T>(*source as usize).as_chunks().0;
            row.iter_mut().zip(columns).for_each(|(pixel, column)| *pixel = source[*column as usize]);
        }
    }))?;
    Ok(output)
}

pub fn mix(Mix { across, down }: &Mix, linear: Option<&LinearLight>, input: &Raster, job: &Job) -> Result<Raster> {
    let (shape, level) = (input.shape().with_size(across.outputs(), down.outputs()), job.simd);
    let channels = shape.channels.count();
    let room = STRIP_SAMPLES / channels;
    let strips: Vec<_> = across.strips(across.strip_width(room.max(16 * across.taps), LANES, room)).collect();
    let longest = strips.iter().map(|strip| across.sources(strip.clone()).len().max(strip.len())).max().unwrap_or(0);

    let mut output = Raster::for_overwrite(shape);
    let scratch = || Band::new(longest * channels, level);
    with_kind!(shape, T, C => fill_bands(&mut output, LANES, &job.cancel, scratch, |band, top, samples: &mut [T]| {
        band.seek(down, top);
        for strip in &strips {
            band.filter_down(input, linear, across.sources(strip.clone()));
            band.filter_across::<C>(across, strip.clone());
            for (values, row) in band.rows.chunks_exact_mut(band.stride).zip(samples.chunks_exact_mut(shape.row_samples())) {
                pack(level, &mut values[..strip.len() * C], shape.channels, linear, &mut row[strip.start * C..strip.end * C]);
            }
        }
    }))?;
    Ok(output)
}

/// One sample of each of a band's rows.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Column([f32; LANES]);

/// A strip of `LANES` output rows, on its way through both passes.
struct Band {
    level: Level,
    taps: [Vec<RowTap>; LANES / GROUP],
    rows: Vec<f32>,
    stride: usize,
    sources: Vec<Column>,
    results: Vec<Column>,
}

impl Band {
    fn new(samples: usize, level: Level) -> Self {
        // An odd number of cache lines, so that the rows do not compete for one cache set.
        let stride = samples.next_multiple_of(32) + 16;
        let columns = || vec![Column::default(); stride];
        Self {
            level,
            taps: Default::default(),
            rows: vec![0.0; LANES * stride],
            stride,
            sources: columns(),
            results: columns(),
        }
    }

    fn seek(&mut self, down: &Weights, top: usize) {
        for (taps, top) in self.taps.iter_mut().zip((top..down.outputs()).step_by(GROUP)) {
            taps.clear();
            taps.extend(down.row_taps(top));
        }
    }

    fn filter_down(&mut self, input: &Raster, linear: Option<&LinearLight>, pixels: Range<usize>) {
        let channels = input.shape().channels.count();
        for (taps, rows) in self.taps.iter().zip(self.rows.chunks_exact_mut(GROUP * self.stride)) {
            filter_columns(
                self.level,
                input,
                linear,
                taps,
                pixels.start * channels..pixels.end * channels,
                rows,
                self.stride,
            );
        }
    }

    fn filter_across<const C: usize>(&mut self, across: &Weights, strip: Range<usize>) {
        let Self { level, rows, stride, sources, results, .. } = self;
        let (source_samples, result_samples) = (across.sources(strip.clone()).len() * C, strip.len() * C);
        simd!(*level, simd => {
            rows_to_columns(simd, rows, *stride, &mut sources[..source_samples.next_multiple_of(LANES)]);
            // A constant count lets the short loops of an enlargement unroll.
            match across.taps {
                2 => filter_pixels::<_, C>(simd, across, 2, strip, sources, results),
                taps => filter_pixels::<_, C>(simd, across, taps, strip, sources, results),
            }
            columns_to_rows(simd, &results[..result_samples.next_multiple_of(LANES)], rows, *stride);
        });
    }
}

#[inline(always)]
fn filter_pixels<S: Simd, const C: usize>(
    simd: S,
    across: &Weights,
    taps: usize,
    strip: Range<usize>,
    sources: &[Column],
    results: &mut [Column],
) {
    let (sources, origin) = (sources.as_chunks::<C>().0, across.firsts[strip.start]);
    let weights = across.weights[strip.start * taps..].chunks_exact(taps);
    for ((result, first), weights) in results.as_chunks_mut::<C>().0.iter_mut().zip(&across.firsts[strip]).zip(weights)
    {
        let mut sums = [f32x8::splat(simd, 0.0); C];
        for (pixel, weight) in sources[(first - origin) as usize..][..taps].iter().zip(weights) {
            for (sum, column) in sums.iter_mut().zip(pixel) {
                *sum = f32x8::load_array_ref(simd, &column.0).mul_add_precise(f32x8::splat(simd, *weight), *sum);
            }
        }
        for (column, sum) in result.iter_mut().zip(sums) {
            sum.store_array(&mut column.0);
        }
    }
}

#[inline(always)]
fn rows_to_columns<S: Simd>(simd: S, rows: &[f32], stride: usize, columns: &mut [Column]) {
    for (index, columns) in columns.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let mut block = [f32x8::splat(simd, 0.0); LANES];
        for (row, vector) in block.iter_mut().enumerate() {
            *vector = f32x8::from_slice(simd, &rows[row * stride + index * LANES..][..LANES]);
        }
        for (column, vector) in columns.iter_mut().zip(transposed(block)) {
            vector.store_array(&mut column.0);
        }
    }
}

#[inline(always)]
fn columns_to_rows<S: Simd>(simd: S, columns: &[Column], rows: &mut [f32], stride: usize) {
    for (index, columns) in columns.as_chunks::<LANES>().0.iter().enumerate() {
        let mut block = [f32x8::splat(simd, 0.0); LANES];
        for (vector, column) in block.iter_mut().zip(columns) {
            *vector = f32x8::load_array_ref(simd, &column.0);
        }
        for (row, vector) in transposed(block).iter().enumerate() {
            vector.store_slice(&mut rows[row * stride + index * LANES..][..LANES]);
        }
    }
}

/// Two 4×4 transposes in each pair of halves, since shuffles within a half are the cheap ones.
#[inline(always)]
fn transposed<S: Simd>(block: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    let mut result = block;
    for half in 0..2 {
        let mut quads = [block[0]; 4];
        for (index, quad) in quads.iter_mut().enumerate() {
            let (upper, lower) = (block[index].split(), block[index + 4].split());
            *quad = if half == 0 { upper.0.combine(lower.0) } else { upper.1.combine(lower.1) };
        }
        for _ in 0..2 {
            let [a, b, c, d] = quads;
            quads = [zip::<S, 0>(a, c), zip::<S, 2>(a, c), zip::<S, 0>(b, d), zip::<S, 2>(b, d)];
        }
        result[4 * half..][..4].copy_from_slice(&quads);
    }
    result
}

/// Interleaves two lanes from `FROM` on, within each half.
#[inline(always)]
fn zip<S: Simd, const FROM: usize>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
    f32x8::load_array(
        a.simd,
        [a[FROM], b[FROM], a[FROM + 1], b[FROM + 1], a[FROM + 4], b[FROM + 4], a[FROM + 5], b[FROM + 5]],
    )
}
