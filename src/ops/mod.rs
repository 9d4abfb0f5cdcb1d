//! The operations. Each folder declares its parameters and a plan that both processors follow.

pub mod blur;
pub mod cutout;
pub mod dog;
pub mod resize;
mod shared;
pub mod sobel;
#[cfg(test)]
pub mod testing;

use std::any::Any;

use crate::cancel::Cancel;
use crate::cpu::Level;
use crate::cuda::{DeviceRaster, Gpu, InStrips};
use crate::error::{Error, Result};
use crate::param::{Param, Settings};
use crate::raster::{Raster, Shape};

pub static OPERATIONS: &[&Operation] =
    &[&cutout::OPERATION, &resize::OPERATION, &blur::OPERATION, &sobel::OPERATION, &dog::OPERATION];

#[derive(Debug)]
pub struct Operation {
    /// The command, and `op` in a recipe.
    pub name: &'static str,
    /// What the window calls it.
    pub title: &'static str,
    pub about: &'static str,
    pub params: &'static [Param],
    /// Checks the settings against an input, and builds the tables that both processors share.
    pub plan: fn(&Settings, Shape) -> Result<Box<dyn Plan>>,
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// An operation made ready for inputs of one shape.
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

pub type GpuRun = Box<dyn Fn(&DeviceRaster, &mut Job) -> Result<DeviceRaster> + Send>;

/// What a step has to hand while it runs.
pub struct Job {
    pub cancel: Cancel,
    pub simd: Level,
    /// Whatever this step left here when it last ran on the same input, with any settings. It may
    /// make the step quicker, and must never change its result.
    pub memo: Option<Box<dyn Any + Send>>,
}

impl Job {
    pub fn new(cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), simd: Level::best(), memo: None }
    }
}

/// An operation with its settings: one link of a chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: &'static Operation,
    pub settings: Settings,
}

impl Step {
    pub fn new(operation: &'static Operation) -> Self {
        Self { operation, settings: Settings::defaults(operation.params) }
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = OPERATIONS.iter().find(|operation| operation.name.eq_ignore_ascii_case(name.trim()));
        found.map(|operation| Self::new(operation)).ok_or_else(|| {
            let known: Vec<_> = OPERATIONS.iter().map(|operation| operation.name).collect();
            Error::invalid(format!("there is no operation \"{name}\"; there are {}", known.join(", ")))
        })
    }

    /// From words such as `blur sigma=2 border=wrap`.
    pub fn from_words(words: &str) -> Result<Self> {
        let mut words = words.split_whitespace();
        let mut step = Self::named(words.next().unwrap_or_default())?;
        for word in words {
            let (name, value) = word.split_once('=').unwrap_or((word, "true"));
            step.settings.set_text(name, value)?;
        }
        Ok(step)
    }

    pub fn plan(&self, input: Shape) -> Result<Box<dyn Plan>> {
        (self.operation.plan)(&self.settings, input)
    }
}
