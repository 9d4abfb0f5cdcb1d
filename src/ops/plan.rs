//! An operation made ready for inputs of one shape.

use super::Job;
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu, InStrips};
use crate::raster::{Raster, Shape};

pub trait Plan: Send + Sync {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster>;

    /// Loads the kernels and uploads the tables, so that what it returns only computes.
    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun>;

    /// The same for an operation that can start before its input has all arrived.
    fn prepare_strips(&self, _gpu: &Gpu) -> Result<Option<InStrips>> {
        Ok(None)
    }

    /// Roughly how long one CPU core needs. It is never shown: `auto` only asks whether the GPU pays.
    fn core_seconds(&self) -> f64 {
        0.0
    }

    /// How many 8-bit levels the two processors may differ by. Only hardware filtering has any.
    fn tolerance(&self) -> u32 {
        0
    }

    /// The signed values behind one pixel of the result, by name.
    fn probe(&self, _input: &Raster, _x: usize, _y: usize) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

type Launches = dyn Fn(&DeviceRaster, &mut Job) -> Result<DeviceRaster> + Send;

/// Launches that were laid out for one shape of input, and that refuse any other.
pub struct GpuRun {
    input: Shape,
    launches: Box<Launches>,
}

impl GpuRun {
    pub fn new(
        input: Shape,
        launches: impl Fn(&DeviceRaster, &mut Job) -> Result<DeviceRaster> + Send + 'static,
    ) -> Self {
        Self { input, launches: Box::new(launches) }
    }

    pub fn run(&self, input: &DeviceRaster, job: &mut Job) -> Result<DeviceRaster> {
        input.check_shape(self.input)?;
        (self.launches)(input, job)
    }
}

/// Plans that run one after the other, as one. There is at least one.
pub struct Sequence(pub Vec<Box<dyn Plan>>);

impl Plan for Sequence {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        let first = self.0[0].run_cpu(input, job)?;
        self.0[1..].iter().try_fold(first, |result, plan| plan.run_cpu(&result, job))
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let runs = self.0.iter().map(|plan| plan.prepare_gpu(gpu)).collect::<Result<Vec<_>>>()?;
        Ok(GpuRun::new(runs[0].input, move |input, job| {
            let first = runs[0].run(input, job)?;
            runs[1..].iter().try_fold(first, |result, next| next.run(&result, job))
        }))
    }

    fn core_seconds(&self) -> f64 {
        self.0.iter().map(|plan| plan.core_seconds()).sum()
    }

    fn tolerance(&self) -> u32 {
        self.0.iter().map(|plan| plan.tolerance()).sum()
    }
}
