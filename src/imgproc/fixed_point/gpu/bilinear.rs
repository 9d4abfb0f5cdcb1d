//! A bilinear enlargement on any card, by one kernel for both passes.

use std::ops::Range;

use super::MODULE;
use crate::error::Result;
use crate::gpu::{Buffer, DeviceRaster, Gpu, Kernel, LaunchConfig};
use crate::imgproc::fixed_point::Bilinear;

/// The samples of a thread, in each row of its band.
const SAMPLES: usize = 8;
const BAND_ROWS: usize = 24;
const THREADS: usize = 128;

/// `Window` in `kernels/ops/fixed_point.cu`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Window {
    word: u32,
    shift: u32,
    picks: [u32; 2],
    weights: [[i16; 2]; 4],
}

pub struct DeviceBilinear {
    kernel: Kernel,
    windows: Buffer<Window>,
    rows: Buffer<[i32; 2]>,
}

impl DeviceBilinear {
    pub fn new(bilinear: Bilinear, gpu: &Gpu) -> Result<Self> {
        let (channels, last_word) = (bilinear.input.channels.count(), bilinear.input.row_bytes().div_ceil(4) - 3);
        let window = |first: usize| {
            let samples = [0, 1, 2, 3].map(|own| bilinear.sample(first + own));
            let least = samples.iter().map(|(left, _)| *left).fold(usize::MAX, usize::min);
            let word = (least / 4).min(last_word);
            let start = least.min(4 * word + 4);
            let picks = samples.map(|(left, _)| (left - start + ((left - start + channels) << 4)) as u32);
            Window {
                word: word as u32,
                shift: 8 * (start - 4 * word) as u32,
                picks: [picks[0] | picks[1] << 8, picks[2] | picks[3] << 8],
                weights: samples.map(|(_, weights)| weights),
            }
        };
        let firsts = (0..bilinear.output.row_samples().next_multiple_of(SAMPLES)).step_by(4);
        let rows = (0..bilinear.output.height)
            .map(|y| bilinear.row(y))
            .map(|(upper, [_, below])| [upper as i32, below.into()]);
        Ok(Self {
            kernel: gpu.kernel(&MODULE, "bilinear")?,
            windows: gpu.buffer_from(&firsts.map(window).collect::<Vec<_>>())?,
            rows: gpu.buffer_from(&rows.collect::<Vec<_>>())?,
        })
    }

    /// # Safety
    /// The rasters must have the filter's shapes, and the rows must lie in the output.
    pub unsafe fn run(&self, input: &DeviceRaster, output: &DeviceRaster, rows: Range<usize>) -> Result<()> {
        let threads_across = self.windows.length() * 4 / SAMPLES;
        let config = LaunchConfig::new(threads_across.div_ceil(THREADS) * rows.len().div_ceil(BAND_ROWS), THREADS);
        let (part, table) =
            (output.image().rows(rows.clone()), self.rows.address() + (rows.start * size_of::<[i32; 2]>()) as u64);
        // SAFETY: the caller's promise. Every window lies within a row's padded length, and every row in the input.
        unsafe {
            self.kernel.launch(
                config,
                &[
                    &input.image(),
                    &part,
                    &self.windows.address(),
                    &table,
                    &(threads_across as i32),
                    &(BAND_ROWS as i32),
                ],
            )
        }
    }
}
