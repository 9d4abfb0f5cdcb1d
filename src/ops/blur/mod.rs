//! Gaussian blur.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use self::gpu::DeviceBlur;
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::{Gpu, InStrips};
use crate::imgproc::border::{BORDER, Border};
use crate::imgproc::gaussian::{Gaussian, SIGMAS};
use crate::imgproc::padding;
use crate::param::{PIXELS, Param, Settings};
use crate::raster::{Raster, Shape};

const SIGMA: Param =
    Param::new("sigma", "Sigma", SIGMAS, "The Gaussian's standard deviation").unit(PIXELS).default("2");

pub static OPERATION: Operation =
    Operation::new("blur", "Blur", "Soften with a Gaussian", Group::Filters, &[SIGMA, BORDER], plan);

inventory::submit!(Registered(&OPERATION));

pub(super) struct Blur {
    pub shape: Shape,
    gaussian: Gaussian,
}

impl Blur {
    pub fn new(shape: Shape, sigma: f64, border: Border) -> Self {
        Self { shape, gaussian: Gaussian::new(sigma, border) }
    }
}

fn plan(Step { settings, .. }: &Step, shape: Shape) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Blur::new(shape, settings.required(&SIGMA, Settings::real)?, settings.choice(&BORDER)?)))
}

impl Plan for Blur {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        padding::on_cpu(input, self.gaussian.border, 1, |input| cpu::blur(&self.gaussian, input, job))
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let blur = DeviceBlur::new(self, gpu)?;
        let gpu = gpu.clone();
        let border = self.gaussian.border;
        Ok(GpuRun::new(self.shape, move |input, _| {
            padding::on_gpu(&gpu, input, border, 1, |input| {
                let output = gpu.raster(input.shape())?;
                blur.blur_rows(input, &output, 0..input.shape().height)?;
                Ok(output)
            })
        }))
    }

    fn prepare_strips(&self, gpu: &Gpu) -> Result<Option<InStrips>> {
        if self.gaussian.border == Border::Zero {
            return Ok(None);
        }
        // With wrapping, the first strip needs the last rows.
        let halo = if self.gaussian.border == Border::Wrap { self.shape.height } else { self.gaussian.radius() };
        let blur = DeviceBlur::new(self, gpu)?;
        Ok(Some(InStrips { halo, run: Box::new(move |input, output, rows| blur.blur_rows(input, output, rows)) }))
    }

    fn core_seconds(&self) -> f64 {
        self.gaussian.core_seconds(self.shape.row_samples() * self.shape.height)
    }
}
