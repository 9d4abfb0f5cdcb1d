//! Colour to grey, by a weighted sum.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::param::{Choice, Param, Settings, choices};
use crate::raster::{Channels, LUMA_WEIGHTS, Raster, Shape};

choices! {
    pub(super) enum Weights {
        Bt601 = "601",
        Bt709 = "709",
        Mean = "mean",
    }
}

const WEIGHTS: Param =
    Param::new("weights", "Weights", Weights::DOMAIN, "Those of BT.601 or BT.709, or the channels' mean")
        .default("601");

pub static OPERATION: Operation = Operation {
    output: |_, input| Ok(without_colour(input)),
    ..Operation::new("grey", "Grey", "Take the colour out", Group::Tone, &[WEIGHTS], plan)
};

inventory::submit!(Registered(&OPERATION));

#[derive(Clone, Copy)]
pub(super) struct Grey {
    input: Shape,
    /// For red, green and blue.
    weights: [f32; 3],
    /// The same in 65536ths, which is fine enough for bytes.
    whole_weights: [u32; 3],
}

impl Grey {
    pub fn new(input: Shape, weights: Weights) -> Self {
        let (weights, whole_weights) = match weights {
            Weights::Bt601 => ([0.299, 0.587, 0.114], LUMA_WEIGHTS),
            Weights::Bt709 => ([0.2126, 0.7152, 0.0722], [13933, 46871, 4732]),
            Weights::Mean => ([1.0 / 3.0; 3], [21845, 21846, 21845]),
        };
        Self { input, weights, whole_weights }
    }
}

pub(super) fn without_colour(shape: Shape) -> Shape {
    shape.with_channels(Channels::new(false, shape.channels.has_alpha()))
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Grey::new(input, Settings::choice(settings, &WEIGHTS)?)))
}

impl Plan for Grey {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }
}
