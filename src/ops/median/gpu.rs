use super::{LARGEST_NETWORK, Median};
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::ops::GpuRun;
use crate::raster::Channels;

const MODULE: Module = module!("median");

/// These are as in `kernels/ops/median.cu`.
const NETWORK_ROWS: usize = 8;
const TILE: usize = 64;
const RANKING_THREADS: usize = 256;
const RANKING_BLOCKS_A_MULTIPROCESSOR: usize = 4;

pub fn prepare(&Median { shape, radius, border }: &Median, gpu: &Gpu) -> Result<GpuRun> {
    let name = if radius <= LARGEST_NETWORK { format!("network{}", 2 * radius + 1) } else { "ranks".into() };
    let kernel = gpu.kernel_for(&MODULE, &name, shape.with_channels(Channels::Grey))?;
    let channels = shape.channels.count() as i32;
    let border = border as i32;
    let gpu = gpu.clone();
    if radius <= LARGEST_NETWORK {
        let config = LaunchConfig::for_each(shape.row_samples() * shape.height.div_ceil(NETWORK_ROWS));
        return Ok(GpuRun::new(shape, move |input, _| {
            let output = gpu.raster(shape)?;
            // SAFETY: both images have one shape, and every read goes through the border rule.
            unsafe { kernel.launch(config, &[&input.image(), &output.image(), &channels, &border]) }?;
            Ok(output)
        }));
    }
    let tiles = shape.width.div_ceil(TILE) * shape.height.div_ceil(TILE) * shape.channels.count();
    let blocks = tiles.min(RANKING_BLOCKS_A_MULTIPROCESSOR * gpu.device().multiprocessors);
    let slots = (TILE + 2 * radius).pow(2).next_power_of_two();
    let entries = gpu.buffer::<u64>(blocks * slots)?;
    let buckets = gpu.buffer::<u8>(blocks * slots)?;
    let config = LaunchConfig::new(blocks, RANKING_THREADS);
    Ok(GpuRun::new(shape, move |input, _| {
        let output = gpu.raster(shape)?;
        let scratch = [entries.address(), buckets.address()];
        // SAFETY: as above, and each block has a slot in both buffers for every sample of a tile and its halo.
        unsafe {
            kernel.launch(
                config,
                &[&input.image(), &output.image(), &channels, &border, &(radius as i32), &scratch, &(slots as u32)],
            )
        }?;
        Ok(output)
    }))
}
