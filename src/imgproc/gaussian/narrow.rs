//! A Gaussian on a tall picture whose rows are shorter than a few vectors. Here a vector runs down a column, in
//! both passes. The taps and their order are the usual ones, and so are the bytes.

use super::Gaussian;
use crate::cpu::{Level, Scratch};
use crate::imgproc::floats::{Floats, floats};
use crate::imgproc::group::GROUP;
use crate::imgproc::premultiply::{unpack, with_alpha_stride};
use crate::raster::{Raster, with_sample};

/// In samples. From here on the usual passes have whole blocks to work on.
const SHORTEST_USUAL_ROW: usize = 96;
/// The rows that are blurred together.
const BLOCK: usize = 512;
/// Sums kept in registers, so that none waits for its own last step.
const VECTORS: usize = 8;

pub struct NarrowRows<'a> {
    gaussian: &'a Gaussian,
    source: &'a Raster,
    level: Level,
    /// The first row of the block that `blurred` holds.
    block_top: Option<usize>,
    /// Each of these holds a block column by column. The first has the halo above and below it too.
    columns: Scratch<f32>,
    blurred_down: Scratch<f32>,
    blurred: Scratch<f32>,
}

impl<'a> NarrowRows<'a> {
    /// `None` for a picture that the usual passes suit.
    pub fn new(gaussian: &'a Gaussian, source: &'a Raster, level: Level) -> Option<Self> {
        let samples = source.shape().row_samples();
        (samples < SHORTEST_USUAL_ROW && source.height() >= BLOCK).then(|| Self {
            gaussian,
            source,
            level,
            block_top: None,
            columns: Scratch::new(samples * (BLOCK + 2 * gaussian.radius())),
            blurred_down: Scratch::new(samples * BLOCK),
            blurred: Scratch::new(samples * BLOCK),
        })
    }

    /// Gives the blurred `GROUP` rows from `top`, which is a multiple of that.
    pub fn fill<'b>(&mut self, top: usize, rows: impl Iterator<Item = &'b mut [f32]>) {
        let block_top = top / BLOCK * BLOCK;
        if self.block_top.replace(block_top) != Some(block_top) {
            self.read_block(block_top);
            self.blur_block();
        }
        for (row, y) in rows.take(GROUP).zip(top - block_top..) {
            row.iter_mut().zip(self.blurred.chunks_exact(BLOCK)).for_each(|(value, column)| *value = column[y]);
        }
    }

    fn read_block(&mut self, top: usize) {
        let (shape, radius) = (self.source.shape(), self.gaussian.radius());
        let length = BLOCK + 2 * radius;
        with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => for index in 0..length {
            let y = self.gaussian.border.index((top + index) as isize - radius as isize, shape.height);
            let row = self.source.row::<T>(y);
            for (sample, column) in self.columns.chunks_exact_mut(length).enumerate() {
                column[index] = unpack::<T, A>(row, sample, None);
            }
        }));
    }

    fn blur_block(&mut self) {
        let (shape, gaussian) = (self.source.shape(), self.gaussian);
        let (channels, length) = (shape.channels.count(), BLOCK + 2 * gaussian.radius());
        let down: Vec<_> = gaussian.weights.iter().copied().enumerate().collect();
        for (column, output) in self.columns.chunks_exact(length).zip(self.blurred_down.chunks_exact_mut(BLOCK)) {
            add_up(self.level, column, &down, output);
        }
        for (x, pixel) in self.blurred.chunks_exact_mut(channels * BLOCK).enumerate() {
            let across: Vec<_> =
                gaussian.taps(x, shape.width).map(|(x, weight)| (x * channels * BLOCK, weight)).collect();
            for (channel, output) in pixel.chunks_exact_mut(BLOCK).enumerate() {
                add_up(self.level, &self.blurred_down[channel * BLOCK..], &across, output);
            }
        }
    }
}

/// Each output is the weighted sum of the values that lie at the taps' offsets from it.
fn add_up(level: Level, values: &[f32], taps: &[(usize, f32)], output: &mut [f32]) {
    #[inline(always)]
    fn in_vectors<F: Floats>(floats: F, values: &[f32], taps: &[(usize, f32)], output: &mut [f32]) {
        let run = VECTORS * F::LANES;
        for (index, output) in output.chunks_exact_mut(run).enumerate() {
            let mut sums = [floats.splat(0.0); VECTORS];
            for &(offset, weight) in taps.iter().filter(|(_, weight)| *weight != 0.0) {
                for (sum, values) in sums.iter_mut().zip(values[index * run + offset..][..run].chunks_exact(F::LANES)) {
                    *sum = floats.mul_add(floats.load(values), floats.splat(weight), *sum);
                }
            }
            sums.iter().zip(output.chunks_exact_mut(F::LANES)).for_each(|(sum, output)| floats.store(*sum, output));
        }
    }
    floats!(level, floats => in_vectors(floats, values, taps, output));
}
