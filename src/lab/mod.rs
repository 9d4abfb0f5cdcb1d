//! The kernel lab: a user's own CUDA kernel, compiled, run in a child process, checked, and set
//! beside a built-in operation.

mod call;
mod child;
mod compiler;
mod protocol;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod traces;
pub mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use compiler::LIBRARY_VARIABLE;
pub use source::Source;

use crate::cancel::Cancel;
use crate::compare::{Difference, Finding, Tolerance, diagnose, difference};
use crate::engine::{Outcome, Runner, bench};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::ops::Step;
use crate::raster::{Depth, Raster};
use child::Child;
use compiler::{Compiled, Compiler};

/// What "New kernel" writes.
pub const TEMPLATE: &str = include_str!("../../kernels/examples/sobel.cu");
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// One run of a kernel.
pub struct Experiment<'a> {
    pub source: &'a Source,
    /// By name. A slider that is not here has its default.
    pub sliders: &'a [(String, f64)],
    /// The operation to compare with, in place of the one that the source names.
    pub against: Option<&'a Step>,
    pub picture: &'a Arc<Raster>,
    /// For one launch.
    pub timeout: Duration,
}

pub struct Trial {
    /// Black where nothing was written.
    pub raster: Arc<Raster>,
    /// The median launch, between CUDA events.
    pub time: Duration,
    /// The input's and the output's bytes over that time, and what the card is rated for.
    pub gigabytes_a_second: f64,
    pub card_gigabytes_a_second: f64,
    /// What the guard bands, the two fills and the repeats found, a sentence each.
    pub faults: Vec<String>,
    pub comparison: Option<Comparison>,
}

pub struct Comparison {
    /// The built-in operation's result on the CPU, from the input that the kernel got.
    pub reference: Outcome,
    /// The same operation's compute time on the GPU.
    pub gpu_time: Duration,
    pub tolerance: Tolerance,
    /// `None` when the sizes differ.
    pub difference: Option<Difference>,
    pub findings: Vec<Finding>,
}

impl Comparison {
    pub fn matches(&self) -> bool {
        self.difference.is_some_and(|found| found.differing_pixels == 0)
    }
}

/// Keeps the compiler, the last compiled kernel and the child process between runs.
pub struct Lab {
    compiler: Compiler,
    compiled: Option<(Source, Compiled)>,
    child: Option<Child>,
}

impl Lab {
    /// `nvrtc` is the library or its folder. Without it, `LIBRARY_VARIABLE` or the system's search path says where it is.
    pub fn new(nvrtc: Option<PathBuf>) -> Result<Self> {
        Ok(Self { compiler: Compiler::load(nvrtc)?, compiled: None, child: None })
    }

    /// Needs no GPU. Returns the compiler's warnings; its errors name their file and line.
    pub fn compile(&mut self, source: &Source, gpu: Option<&Gpu>) -> Result<&str> {
        Ok(&self.compiled(source, gpu)?.warnings)
    }

    fn compiled(&mut self, source: &Source, gpu: Option<&Gpu>) -> Result<&Compiled> {
        let capability = gpu.map(|gpu| gpu.device().compute_capability);
        let entry = match self
            .compiled
            .take()
            .filter(|(known, compiled)| known.text == source.text && compiled.capability == capability)
        {
            Some(entry) => entry,
            None => (source.clone(), self.compiler.compile(source, capability)?),
        };
        Ok(&self.compiled.insert(entry).1)
    }

    /// After a crash or a time-out, which come back as errors, the next run starts a fresh child.
    pub fn run(&mut self, experiment: &Experiment, gpu: &Gpu, cancel: &Cancel) -> Result<Trial> {
        let (source, picture) = (experiment.source, experiment.picture);
        let compiled = self.compiled(source, Some(gpu))?.clone();
        let layouts @ [input_layout, output_layout] = source.layouts(picture.shape())?;
        // A float picture reaches a kernel that takes floats with its values as they are.
        let own_depth = picture.shape().depth;
        let input_depth =
            if own_depth.is_float() && input_layout.depth().is_float() { own_depth } else { input_layout.depth() };
        let input = Arc::new(picture.converted(input_layout.channels, input_depth).into_owned());
        let against = experiment.against.or(source.against.as_ref()).map(std::slice::from_ref);
        let reference = against.map(|steps| Runner::cpu().run(&input, steps, cancel)).transpose()?;

        let usual_size = reference.as_ref().map_or(input.shape(), |reference| reference.raster.shape());
        let call = call::build(experiment, compiled.entry.clone(), layouts, usual_size)?;
        let mut child = self
            .child
            .take()
            .filter(|child| child.device == gpu.device().index)
            .map_or_else(|| Child::spawn(gpu.device().index), Ok)?;
        let (run, bytes) = child.ask(&call, &compiled, &input_layout.store(&input, call.input.pitch), cancel)?;
        self.child = Some(child);

        let mut raster = output_layout.read(&bytes, call.output.size, call.output.pitch);
        if let (Depth::F32(scale), true) = (input_depth, raster.shape().depth.is_float()) {
            raster = raster.with_scale(scale);
        }
        // An integer picture's result is judged and saved in that picture's levels.
        if raster.shape().depth.is_float() && !own_depth.is_float() {
            raster = raster.converted(output_layout.channels, own_depth).into_owned();
        }
        let comparison = against.zip(reference).map(|(steps, mut reference)| -> Result<_> {
            let gpu_time =
                bench::measure(&mut Runner::gpu(gpu.clone()), &input, steps, Duration::ZERO, cancel)?.compute();
            reference.raster =
                Arc::new(reference.raster.converted(raster.shape().channels, raster.shape().depth).into_owned());
            let tolerance = source.tolerance.map_or(reference.tolerance, Tolerance::levels);
            let mut comparison = Comparison {
                difference: difference(&reference.raster, &raster, tolerance),
                findings: Vec::new(),
                reference,
                gpu_time,
                tolerance,
            };
            if !comparison.matches() {
                comparison.findings = diagnose(&comparison.reference.raster, &raster);
            }
            Ok(comparison)
        });
        Ok(Trial {
            comparison: comparison.transpose()?,
            raster: Arc::new(raster),
            time: run.time,
            gigabytes_a_second: (call.input.pixel_bytes_in_all() + call.output.pixel_bytes_in_all()) as f64
                / run.time.as_nanos().max(1) as f64,
            card_gigabytes_a_second: gpu.device().gigabytes_a_second,
            faults: run.faults,
        })
    }
}
