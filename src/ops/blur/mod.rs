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
use crate::imgproc::fixed_point::{Cascade, DeviceCascade};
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
    in_integers: Option<Cascade>,
}

impl Blur {
    pub fn new(shape: Shape, sigma: f64, border: Border) -> Self {
        let gaussian = Gaussian::new(sigma, border);
        Self { shape, in_integers: gaussian.in_integers(shape), gaussian }
    }
}

fn plan(Step { settings, .. }: &Step, shape: Shape) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Blur::new(shape, settings.required(&SIGMA, Settings::real)?, settings.choice(&BORDER)?)))
}

impl Plan for Blur {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        match self.in_integers.as_ref().filter(|_| !job.sums_in_floats) {
            Some(cascade) => cascade.run_cpu(input, job),
            None => padding::on_cpu(input, self.gaussian.border, 1, |input| cpu::blur(&self.gaussian, input, job)),
        }
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let (gpu, shape) = (gpu.clone(), self.shape);
        if let Some(cascade) = &self.in_integers {
            let cascade = DeviceCascade::new(cascade, &gpu)?;
            return Ok(GpuRun::new(shape, move |input, _| {
                let output = gpu.raster(shape)?;
                cascade.fill_rows(input, &output, 0..shape.height).map(|()| output)
            }));
        }
        let blur = DeviceBlur::new(self, &gpu)?;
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
        // With wrapping, the first strip needs the last rows.
        let halo = |reach| if self.gaussian.border == Border::Wrap { self.shape.height } else { reach };
        if let Some(cascade) = &self.in_integers {
            let (halo, cascade) = (halo(cascade.halo()), DeviceCascade::new(cascade, gpu)?);
            return Ok(Some(InStrips {
                halo,
                run: Box::new(move |input, output, rows| cascade.fill_rows(input, output, rows)),
            }));
        }
        if self.gaussian.border == Border::Zero {
            return Ok(None);
        }
        let halo = halo(self.gaussian.radius());
        let blur = DeviceBlur::new(self, gpu)?;
        Ok(Some(InStrips { halo, run: Box::new(move |input, output, rows| blur.blur_rows(input, output, rows)) }))
    }

    fn core_seconds(&self) -> f64 {
        match &self.in_integers {
            Some(cascade) => cascade.core_seconds(),
            None => self.gaussian.core_seconds(self.shape.row_samples() * self.shape.height),
        }
    }
}
