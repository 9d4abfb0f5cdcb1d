use super::Canny;
use crate::error::Error;
use crate::error::Result;
use crate::gpu::{Gpu, LaunchConfig, Module, module};
use crate::imgproc::planes::DevicePlanes;
use crate::ops::GpuRun;
use crate::ops::Plan;
use crate::raster::{Channels, Depth};

const MODULE: Module = module!("canny");

/// The pixels that a block of `maxima` makes, one a thread, as in `kernels/ops/canny.cu`.
const TILE: [usize; 2] = [32, 16];

pub fn prepare(&Canny { input: shape, ref blur, thresholds }: &Canny, gpu: &Gpu) -> Result<GpuRun> {
    if shape.pixels() >= u32::MAX as usize {
        return Err(Error::Gpu("the GPU finds Canny's edges in at most 4 billion pixels".into()));
    }
    let luma = shape.with_channels(Channels::Grey);
    let planes = DevicePlanes::new(gpu, shape, Channels::Grey)?;
    let blur = blur.as_ref().map(|blur| blur.prepare_gpu(gpu)).transpose()?;
    let maxima = gpu.kernel_for(&MODULE, "maxima", luma)?;
    let join = gpu.kernel(&MODULE, "join_neighbours")?;
    let draw = gpu.kernel_for(&MODULE, "draw", luma)?;
    let tiles = LaunchConfig::new(shape.width.div_ceil(TILE[0]) * shape.height.div_ceil(TILE[1]), TILE[0] * TILE[1]);
    let quads = LaunchConfig::for_each(shape.width.div_ceil(4) * shape.height);
    let parents = gpu.buffer::<u32>(shape.pixels() + 1)?;
    let gpu = gpu.clone();
    Ok(GpuRun::new(shape, move |input, job| {
        let (grey, alpha) = planes.split(input)?;
        let grey = grey.as_ref().unwrap_or(input);
        let blurred = blur.as_ref().map(|blur| blur.run(grey, job)).transpose()?;
        let candidates = gpu.raster(luma.with_depth(Depth::U8))?;
        let edges = gpu.raster(luma)?;
        // SAFETY: the images are grey and of one size, and there is a parent for each pixel and one more.
        unsafe {
            maxima.launch(
                tiles,
                &[&blurred.as_ref().unwrap_or(grey).image(), &candidates.image(), &parents.address(), &thresholds],
            )?;
            join.launch(quads, &[&candidates.image(), &parents.address()])?;
            draw.launch(quads, &[&candidates.image(), &parents.address(), &edges.image(), &shape.depth.white()])?;
        }
        planes.join(edges, alpha.as_ref())
    }))
}
