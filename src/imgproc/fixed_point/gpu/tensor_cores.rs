//! Laying a filter out for `kernels/ops/tensor_cores.cu`, and launching it.

use std::ops::Range;

use super::Scaling;
use super::fragments::{self, Bands, CHUNK, GROUP_ROWS};
use crate::error::Result;
use crate::gpu::{Buffer, DeviceRaster, Gpu, Kernel, LaunchConfig, Module, module};
use crate::imgproc::fixed_point::Filter;
use crate::raster::Depth;

const MODULE: Module = module!("tensor_cores");

// As in the kernel.
const STAGE_ROWS: usize = 32;
const STAGES: usize = 2;
/// A warp's results for a block of rows.
const RING_SLOT_BYTES: usize = 1024;
/// As many as a multiprocessor's registers hold.
const RESIDENT_WARPS: usize = 16;
/// How many times the blocks fill the card. More would even the work out, but repeat more rows between blocks.
const WAVES: usize = 2;

/// `Layout` in the kernel.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Layout {
    tables: [u64; 5],
    column_count: i32,
    chunks: i32,
    steps: i32,
    terms: i32,
    top: i32,

    stage_pitch: i32,
    ring_length: i32,
    border: i32,
    first_row: i32,
    end_row: i32,
}

/// The size of a thread block.
#[derive(Clone, Copy)]
struct Block {
    warps: usize,
    stage_pitch: usize,
    shared_bytes: usize,
}

pub struct OnTensorCores {
    kernel: Kernel,
    layout: Layout,
    block: Block,
    /// About how many blocks to launch.
    wanted_blocks: usize,
    _tables: Vec<Buffer<u8>>,
}

impl OnTensorCores {
    /// `None` on a device without them, and for a filter too wide for a block's shared memory.
    pub fn new(filter: &Filter, gpu: &Gpu) -> Result<Option<Self>> {
        if !gpu.has_tensor_cores() {
            return Ok(None);
        }
        let (columns, groups) = (fragments::columns(filter), fragments::groups(filter));
        let chunks = columns.iter().map(|bytes| bytes.len().div_ceil(CHUNK)).max().unwrap_or(1);
        let steps = groups.iter().map(|blocks| blocks.len().div_ceil(2)).max().unwrap_or(1);
        let ring_length = (2 * steps + 1).next_power_of_two();
        // In whole vectors.
        let span = |columns: &[Range<usize>], end: &dyn Fn(&Range<usize>) -> usize| {
            let start = columns.iter().map(|bytes| bytes.start).min().unwrap_or(0);
            start / 16 * 16..columns.iter().map(end).max().unwrap_or(0).next_multiple_of(16)
        };
        let block_of = |warps: usize| {
            let widest = columns
                .chunks(warps)
                .map(|columns| span(columns, &|bytes| bytes.start + chunks * CHUNK).len())
                .max()
                .unwrap_or(0);
            // An odd number of chunks spreads a warp's rows over the banks.
            let stage_pitch = (widest.div_ceil(CHUNK) | 1) * CHUNK;
            let ring_bytes = warps * filter.terms.len() * ring_length * RING_SLOT_BYTES;
            Block { warps, stage_pitch, shared_bytes: STAGES * STAGE_ROWS * stage_pitch + ring_bytes }
        };
        let available = gpu.device().shared_bytes;
        let blocks = [8, 4, 2, 1].map(block_of);
        let fitting = |share: usize| blocks.into_iter().find(|block| share * block.shared_bytes <= available);
        // With two blocks on a multiprocessor, one works while the other waits at its barrier.
        let Some(block) = fitting(2).or(fitting(1)) else { return Ok(None) };

        let (Some(across), Some(down)) =
            (fragments::across(filter, &columns, chunks), fragments::down(filter, &groups, steps))
        else {
            return Ok(None);
        };
        let spans = columns.chunks(block.warps).map(|columns| span(columns, &|bytes| bytes.end));
        let spans: Vec<_> = spans.map(|bytes| [bytes.start as i32, bytes.end as i32]).collect();
        let starts = |bands: &Bands| bytemuck::cast_slice(&bands.starts).to_vec();
        let tables: [&[u8]; 5] =
            [&across.fragments, &down.fragments, &starts(&across), &starts(&down), bytemuck::cast_slice(&spans)];
        let tables = tables.into_iter().map(|table| gpu.buffer_from(table)).collect::<Result<Vec<_>>>()?;
        let layout = Layout {
            tables: std::array::from_fn(|index| tables[index].address()),
            column_count: columns.len() as i32,
            chunks: chunks as i32,
            steps: steps as i32,
            terms: filter.terms.len() as i32,
            top: filter.source_rows(0..1).start as i32,

            stage_pitch: block.stage_pitch as i32,
            ring_length: ring_length as i32,
            border: filter.border as i32,
            first_row: 0,
            end_row: 0,
        };
        let sample = if filter.input.depth == Depth::U8 { "u8" } else { "u16" };
        let kernel = gpu.kernel(&MODULE, &format!("{sample}_to_{}", filter.finish.name()))?;
        let resident =
            (available / block.shared_bytes).min(RESIDENT_WARPS / block.warps) * gpu.device().multiprocessors;
        Ok(Some(Self { kernel, layout, block, wanted_blocks: resident * WAVES, _tables: tables }))
    }

    /// # Safety
    /// The rasters must have the filter's shapes, and the rows must lie in the output.
    pub unsafe fn run(
        &self,
        input: &DeviceRaster,
        output: &DeviceRaster,
        rows: Range<usize>,
        scaling: Scaling,
    ) -> Result<()> {
        let Block { warps, shared_bytes, .. } = self.block;
        let blocks_across = (self.layout.column_count as usize).div_ceil(warps);
        let groups = rows.end.div_ceil(GROUP_ROWS) - rows.start / GROUP_ROWS;
        let blocks = [blocks_across, (self.wanted_blocks / blocks_across).clamp(1, groups), 1];
        let config = LaunchConfig { blocks, threads: [32, warps, 1], shared_bytes };
        let layout = Layout { first_row: rows.start as i32, end_row: rows.end as i32, ..self.layout };
        // SAFETY: the caller's promise. The tables and the shared memory were sized for these shapes, the spans lie
        // within a row's padded length, and the rows go through the border rule.
        unsafe { self.kernel.launch(config, &[&input.image(), &output.image(), &layout, &scaling]) }
    }
}
