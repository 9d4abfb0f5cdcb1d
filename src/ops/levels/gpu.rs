use super::curve::{Curve, Threshold};
use super::{Bins, Levels, Statistics};
use crate::error::Result;
use crate::gpu::{Buffer, DeviceRaster, Gpu, Kernel, LaunchConfig, Module, module};
use crate::imgproc::blend::Picture;
use crate::imgproc::order::Keyed;
use crate::ops::GpuRun;
use crate::raster::with_sample;

const MODULE: Module = module!("levels");

/// Each thread takes many pixels, so that there are few atomic updates.
const STATISTICS_BLOCKS_A_MULTIPROCESSOR: usize = 8;

/// `Curve` in `kernels/ops/levels.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct CurveArgument {
    table: u64,
    black: f32,
    slope: f32,
    exponent: f32,
    white: f32,
    /// 0 for no threshold, 1 for one on the input, and 2 for one on the result.
    judged: i32,
    least_white: f32,
    inverts: i32,
    _padding: i32,
}

struct DeviceCurve {
    argument: CurveArgument,
    _table: Buffer<u8>,
}

impl DeviceCurve {
    fn new(gpu: &Gpu, curve: Curve) -> Result<Self> {
        let table = with_sample!(curve.depth, T => gpu.buffer_from(bytemuck::cast_slice(&curve.table::<T>())), floats => gpu.buffer(0))?;
        let (judged, least_white) = match curve.threshold {
            Threshold::None => (0, 0.0),
            Threshold::OfInput(least) => (1, least),
            Threshold::OfResult(least) => (2, least),
        };
        let argument = CurveArgument {
            table: table.address(),
            black: curve.black,
            slope: curve.slope(),
            exponent: curve.exponent,
            white: curve.depth.white(),
            judged,
            least_white,
            inverts: curve.inverts.into(),
            _padding: 0,
        };
        Ok(Self { argument, _table: table })
    }
}

pub fn prepare(&levels: &Levels, gpu: &Gpu) -> Result<GpuRun> {
    let shape = levels.shape;
    let kernel = gpu.kernel_for(&MODULE, "map", shape)?;
    let config = LaunchConfig::for_each(shape.width.div_ceil(4) * shape.height);
    let statistics = [gpu.kernel(&MODULE, "widen_range")?, gpu.kernel(&MODULE, "count_bins")?];
    let fixed = DeviceCurve::new(gpu, levels.curve)?;
    let gpu = gpu.clone();
    Ok(GpuRun::new(shape, move |input, _| {
        let adapt = |_| {
            DeviceCurve::new(&gpu, levels.curve_for(&OnDevice { gpu: &gpu, kernels: &statistics, picture: input })?)
        };
        let adapted = levels.adapting.map(adapt).transpose()?;
        let output = gpu.raster(shape)?;
        // SAFETY: both images have the shape that the kernel was chosen for, and the table has every level.
        unsafe {
            kernel.launch(config, &[&input.image(), &output.image(), &adapted.as_ref().unwrap_or(&fixed).argument])
        }?;
        Ok(output)
    }))
}

struct OnDevice<'a> {
    gpu: &'a Gpu,
    kernels: &'a [Kernel; 2],
    picture: &'a DeviceRaster,
}

impl OnDevice<'_> {
    fn config(&self) -> LaunchConfig {
        let most = STATISTICS_BLOCKS_A_MULTIPROCESSOR * self.gpu.device().multiprocessors;
        LaunchConfig::new(self.picture.shape().pixels().div_ceil(256).min(most), 256)
    }
}

impl Statistics for OnDevice<'_> {
    fn range(&self) -> Result<Option<[f32; 2]>> {
        let keys = self.gpu.buffer_from(&[u32::MAX, 0])?;
        // SAFETY: the buffer holds the two keys, and the picture describes itself.
        unsafe { self.kernels[0].launch(self.config(), &[&Picture::of(self.picture), &keys.address()]) }?;
        let keys = keys.to_vec()?;
        Ok((keys[0] <= keys[1]).then(|| [keys[0], keys[1]].map(|key| f32::from_key(key) + 0.0)))
    }

    fn histogram(&self, bins: Bins) -> Result<Vec<u64>> {
        let mut counts = self.gpu.buffer::<u64>(bins.count as usize)?;
        counts.clear()?;
        // SAFETY: there is a count for each bin, and the picture describes itself.
        unsafe { self.kernels[1].launch(self.config(), &[&Picture::of(self.picture), &bins, &counts.address()]) }?;
        counts.to_vec()
    }
}
