//! The unsharp mask: in + amount·(in − blur(in)).

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use super::blur::Blur;
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::BORDER;
use crate::imgproc::gaussian::SIGMAS;
use crate::param::{Domain, PIXELS, Param, Settings};
use crate::raster::{Raster, Shape};

const SIGMA: Param =
    Param::new("sigma", "Sigma", SIGMAS, "The size of the detail to bring out").unit(PIXELS).default("1");
const AMOUNT: Param =
    Param::new("amount", "Amount", Domain::Real { min: 0.0, max: 20.0 }, "How much more of that detail to add")
        .unit("×")
        .default("1");

pub static OPERATION: Operation = Operation::new(
    "sharpen",
    "Sharpen",
    "Bring out detail, by an unsharp mask",
    Group::Filters,
    &[SIGMA, AMOUNT, BORDER],
    plan,
);

inventory::submit!(Registered(&OPERATION));

struct Sharpen {
    shape: Shape,
    blur: Blur,
    amount: f32,
}

fn plan(Step { settings, .. }: &Step, shape: Shape) -> Result<Box<dyn Plan>> {
    let blur = Blur::new(shape, settings.required(&SIGMA, Settings::real)?, settings.choice(&BORDER)?);
    Ok(Box::new(Sharpen { shape, blur, amount: settings.required(&AMOUNT, Settings::real)? as f32 }))
}

impl Plan for Sharpen {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        self.blur.core_seconds()
    }
}
