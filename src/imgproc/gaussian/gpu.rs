//! A Gaussian's table on the card, and how a picture is cut into the tiles of `kernels/include/gaussian.cuh`.

use std::ops::Range;

use super::Gaussian;
use crate::error::Result;
use crate::gpu::{Buffer, Gpu, LaunchConfig};
use crate::raster::Shape;

/// A tile's height, and the pixels and taps that a thread takes at a time.
const RUN: usize = 8;
const MOST_THREADS: usize = 128;
/// Past this a multiprocessor holds too few blocks to stay busy.
const LARGEST_SHARED_TILE: usize = 100 << 10;
const SPILLED_TILE_WIDTH: usize = 2048;
const SPILLED_BLOCKS_A_MULTIPROCESSOR: usize = 4;

pub struct DeviceGaussian {
    weights: Buffer<f32>,
    radius: usize,
    border: i32,
}

/// `Gaussian` in `kernels/include/gaussian.cuh`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct GaussianArgument {
    weights: u64,
    radius: i32,
    border: i32,
}

impl DeviceGaussian {
    pub fn new(gpu: &Gpu, gaussian: &Gaussian) -> Result<Self> {
        let mut weights = gaussian.weights.clone();
        weights.resize(weights.len().next_multiple_of(RUN), 0.0);
        Ok(Self { weights: gpu.buffer_from(&weights)?, radius: gaussian.radius(), border: gaussian.border as i32 })
    }

    pub fn argument(&self) -> GaussianArgument {
        GaussianArgument { weights: self.weights.address(), radius: self.radius as i32, border: self.border }
    }
}

pub struct Tiles {
    grid: LaunchConfig,
    layout: TilesArgument,
    /// Where the first pass's results go when a wide Gaussian makes them too many for shared memory.
    _spill: Option<Buffer<[f32; 4]>>,
}

/// `Tiles` in `kernels/include/gaussian.cuh`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct TilesArgument {
    spill: u64,
    width: i32,
    across: i32,
    first: i32,
    end: i32,
    plane_length: i32,
    planes: i32,
    row_slots: i32,
    _padding: i32,
}

impl Tiles {
    /// For a kernel that blurs `planes` planes at once, none by more than `radius`.
    pub fn new(gpu: &Gpu, shape: Shape, planes: usize, radius: usize) -> Result<Self> {
        // A plane has a gap after every run, and two halves of four rows each.
        let plane_length = |width: usize| (width + 2 * radius).div_ceil(RUN) * (RUN + 1) + 1;
        let slots = |width: usize| 2 * planes * plane_length(width);
        let row_slots = (2 * radius + 2 * RUN).div_ceil(4);
        let bytes = |slots: usize| slots * size_of::<[f32; 4]>();

        // A wider tile repeats less of the first pass, and leaves room for fewer blocks.
        let widths: &[usize] = if radius > 16 || planes < 3 { &[512, 256] } else { &[256] };
        let shared_bytes = gpu.device().shared_bytes.min(LARGEST_SHARED_TILE);
        let shared_width = widths
            .iter()
            .copied()
            .find(|&width| width >= 2 * radius && bytes(row_slots + slots(width)) <= shared_bytes);
        let width = shared_width.unwrap_or(SPILLED_TILE_WIDTH).min(shape.width.next_multiple_of(RUN));
        let across = shape.width.div_ceil(width);
        let count = across * shape.height.div_ceil(RUN);

        let threads = (2 * width / RUN).next_multiple_of(32).min(MOST_THREADS);
        let (grid, spill) = if shared_width.is_some() {
            (LaunchConfig::new(count, threads).with_shared(bytes(row_slots + slots(width))), None)
        } else {
            let blocks = count.min(SPILLED_BLOCKS_A_MULTIPROCESSOR * gpu.device().multiprocessors);
            (LaunchConfig::new(blocks, threads).with_shared(bytes(row_slots)), Some(gpu.buffer(blocks * slots(width))?))
        };
        let [width, across, plane_length, planes, row_slots] =
            [width, across, plane_length(width), planes, row_slots].map(|number| number as i32);
        let address = spill.as_ref().map_or(0, Buffer::address);
        let layout = TilesArgument {
            spill: address,
            width,
            across,
            first: 0,
            end: 0,
            plane_length,
            planes,
            row_slots,
            _padding: 0,
        };
        Ok(Self { grid, layout, _spill: spill })
    }

    /// The launch for the tiles of these rows.
    pub fn covering(&self, rows: Range<usize>) -> (LaunchConfig, TilesArgument) {
        let [first, end] = [rows.start / RUN, rows.end.div_ceil(RUN)].map(|band| band as i32 * self.layout.across);
        let blocks = [self.grid.blocks[0].min((end - first) as usize), 1, 1];
        (LaunchConfig { blocks, ..self.grid }, TilesArgument { first, end, ..self.layout })
    }
}
