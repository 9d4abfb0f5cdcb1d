//! Canny's edges, as OpenCV finds them with the L1 norm and a 3×3 Sobel.

mod cpu;
mod gpu;
mod gradient;
mod hysteresis;
#[cfg(test)]
mod tests;

use super::blur::Blur;
use super::grey::without_colour;
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::Border;
use crate::param::{Domain, PIXELS, Param, Settings};
use crate::raster::{Channels, Raster, Shape};

/// |gx| + |gy| never passes this, in 8-bit levels.
const STRENGTHS: Domain = Domain::Real { min: 0.0, max: 2040.0 };
const SIGMA: Param =
    Param::new("sigma", "Sigma", Domain::Real { min: 0.0, max: 250.0 }, "Of the blur that comes first, or 0 for none")
        .unit(PIXELS)
        .default("1.4");
const LOW: Param =
    Param::new("low", "Low", STRENGTHS, "An edge goes on while its gradient is above this").default("40");
const HIGH: Param =
    Param::new("high", "High", STRENGTHS, "An edge starts where its gradient is above this").default("100");

pub static OPERATION: Operation = Operation {
    output: |_, input| Ok(without_colour(input)),
    ..Operation::new("canny", "Canny", "Trace edges as thin lines", Group::Edges, &[SIGMA, LOW, HIGH], plan)
};

inventory::submit!(Registered(&OPERATION));

struct Canny {
    input: Shape,
    /// For the luma.
    blur: Option<Blur>,
    /// The low and the high one, in the raster's own values.
    thresholds: [f32; 2],
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let sigma = settings.required(&SIGMA, Settings::real)?;
    let low = settings.required(&LOW, Settings::real)?;
    let high = settings.required(&HIGH, Settings::real)?;
    Ok(Box::new(Canny {
        input,
        blur: (sigma > 0.0).then(|| Blur::new(input.with_channels(Channels::Grey), sigma, Border::Mirror)),
        thresholds: [low.min(high), low.max(high)].map(|level| (level * f64::from(input.depth.white()) / 255.0) as f32),
    }))
}

impl Plan for Canny {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        self.blur.as_ref().map_or(0.0, Blur::core_seconds) + self.input.pixels() as f64 * 2e-9
    }
}
