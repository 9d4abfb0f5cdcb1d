//! A Gaussian on the CPU, a group of rows at a time.

use fearless_simd::prelude::*;

use super::Gaussian;
use crate::cpu::{Level, simd};
use crate::ops::shared::columns::{GROUP, RowTap, filter_columns};
use crate::raster::Raster;

/// Samples finished at a time: whole pixels of any kind, whole blocks at any SIMD level, and few
/// enough to stay in the first-level cache.
pub const PIECE: usize = 1536;
/// Enough independent sums to keep the multiply-add units busy.
const VECTORS: usize = 8;

/// One thread's view of a blurred picture.
pub struct BlurredRows<'a> {
    gaussian: &'a Gaussian,
    source: &'a Raster,
    level: Level,
    taps: Vec<RowTap>,
    /// The group's rows after the first pass, each with its border on both sides.
    rows: Vec<f32>,
    stride: usize,
    piece: Box<[f32; PIECE]>,
}

impl<'a> BlurredRows<'a> {
    pub fn new(gaussian: &'a Gaussian, source: &'a Raster, level: Level) -> Self {
        let stride = (source.width() + 2 * gaussian.radius()) * source.shape().channels.count();
        let weight = |tap: Option<usize>| tap.and_then(|tap| gaussian.weights.get(tap)).copied().unwrap_or(0.0);
        let tap = |index: usize| RowTap::new(0, std::array::from_fn(|row| weight(index.checked_sub(row))));
        let taps = (0..gaussian.weights.len() + GROUP - 1).map(tap).collect();
        // A row's last block reads on past its end.
        let rows = vec![0.0; GROUP * stride + PIECE];
        Self { gaussian, source, level, taps, rows, stride, piece: Box::new([0.0; PIECE]) }
    }

    /// Moves to the `GROUP` rows from `top`.
    pub fn seek(&mut self, top: usize) {
        let (shape, radius, border) = (self.source.shape(), self.gaussian.radius(), self.gaussian.border);
        for (tap, y) in self.taps.iter_mut().zip(top as isize - radius as isize..) {
            tap.row = border.index(y, shape.height);
        }
        let inside = &mut self.rows[radius * shape.channels.count()..];
        filter_columns(self.level, self.source, None, &self.taps, 0..shape.row_samples(), inside, self.stride);
        for row in self.rows.chunks_exact_mut(self.stride).take(GROUP) {
            border.fill_margins(row, radius, shape.channels.count());
        }
    }

    /// At most `PIECE` blurred samples from `start`, in one of the group's rows.
    pub fn piece(&mut self, row: usize, start: usize, count: usize) -> &mut [f32] {
        let (values, channels) = (&self.rows[row * self.stride + start..], self.source.shape().channels.count());
        simd!(self.level, simd => filter_row(simd, values, channels, &self.gaussian.weights, count, &mut self.piece));
        &mut self.piece[..count]
    }
}

#[inline(always)]
fn filter_row<S: Simd>(
    simd: S,
    values: &[f32],
    channels: usize,
    weights: &[f32],
    count: usize,
    output: &mut [f32; PIECE],
) {
    let (lanes, block) = (S::f32s::LEN, VECTORS * S::f32s::LEN);
    for start in (0..count).step_by(block) {
        let mut sums = [S::f32s::splat(simd, 0.0); VECTORS];
        for (tap, weight) in weights.iter().enumerate() {
            let weight = S::f32s::splat(simd, *weight);
            for (sum, values) in sums.iter_mut().zip(values[start + tap * channels..][..block].chunks_exact(lanes)) {
                *sum = S::f32s::from_slice(simd, values).mul_add_precise(weight, *sum);
            }
        }
        for (sum, target) in sums.iter().zip(output[start..][..block].chunks_exact_mut(lanes)) {
            sum.store_slice(target);
        }
    }
}
