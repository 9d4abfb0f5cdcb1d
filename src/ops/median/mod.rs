//! The median of a square, a channel at a time.

mod gpu;
mod histogram;
mod network;
#[cfg(test)]
mod tests;

use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::{BORDER, Border};
use crate::imgproc::padding;
use crate::param::{Domain, PIXELS, Param, Settings};
use crate::raster::{Raster, Shape, with_sample};

/// Both processors number a tile's samples in 16 bits, which sets the limit.
const RADIUS: Param =
    Param::new("radius", "Radius", Domain::Whole { min: 1, max: 50 }, "How far the square reaches from its middle")
        .unit(PIXELS)
        .default("1");

pub static OPERATION: Operation = Operation::new(
    "median",
    "Median",
    "Take out specks and noise, and keep edges",
    Group::Filters,
    &[RADIUS, BORDER],
    plan,
);

inventory::submit!(Registered(&OPERATION));

/// Up to here sorting networks are the quicker way.
const LARGEST_NETWORK: usize = 2;

#[derive(Clone, Copy)]
struct Median {
    shape: Shape,
    radius: usize,
    border: Border,
}

fn plan(Step { settings, .. }: &Step, shape: Shape) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Median {
        shape,
        radius: settings.required(&RADIUS, Settings::whole)? as usize,
        border: settings.choice(&BORDER)?,
    }))
}

impl Plan for Median {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        with_sample!(self.shape.depth, T => match self.radius {
            1 => network::run::<T, 3>(self.border, input, job),
            LARGEST_NETWORK => network::run::<T, 5>(self.border, input, job),
            radius => padding::on_cpu(input, self.border, 1, |input| histogram::run::<T>(radius, self.border, input, job)),
        })
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        let nanoseconds = if self.radius <= LARGEST_NETWORK {
            0.1 * self.radius.pow(3) as f64
        } else {
            20.0 + 5.0 * self.radius as f64
        };
        (self.shape.row_samples() * self.shape.height) as f64 * nanoseconds * 1e-9
    }
}
