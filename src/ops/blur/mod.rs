//! Gaussian blur.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use super::shared::border::{BORDER, Border};
use super::shared::gaussian::{Gaussian, SIGMAS};
use super::{GpuRun, Job, Operation, Plan};
use crate::cuda::{Gpu, InStrips};
use crate::error::Result;
use crate::param::{PIXELS, Param, Settings};
use crate::raster::{Raster, Shape};

const SIGMA: Param =
    Param::new("sigma", "Sigma", SIGMAS, "The Gaussian's standard deviation").unit(PIXELS).default("2");

pub static OPERATION: Operation =
    Operation { name: "blur", title: "Blur", about: "Soften with a Gaussian", params: &[SIGMA, BORDER], plan };

struct Blur {
    shape: Shape,
    gaussian: Gaussian,
}

fn plan(settings: &Settings, shape: Shape) -> Result<Box<dyn Plan>> {
    let gaussian = Gaussian::new(settings.required(&SIGMA, Settings::real)?, settings.choice(&BORDER)?);
    Ok(Box::new(Blur { shape, gaussian }))
}

impl Plan for Blur {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::blur(&self.gaussian, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let (run, shape, gpu) = (cuda::prepare(self, gpu)?, self.shape, gpu.clone());
        Ok(Box::new(move |input, _| {
            let output = gpu.raster(shape)?;
            run(input, &output, 0..shape.height).map(|()| output)
        }))
    }

    fn prepare_strips(&self, gpu: &Gpu) -> Result<Option<InStrips>> {
        // With wrapping, the first strip needs the last rows.
        let reach = if self.gaussian.border == Border::Wrap { self.shape.height } else { self.gaussian.radius() };
        Ok(Some(InStrips { reach, run: cuda::prepare(self, gpu)? }))
    }

    fn core_seconds(&self) -> f64 {
        self.gaussian.core_seconds(self.shape.row_samples() * self.shape.height)
    }
}
