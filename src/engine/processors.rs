//! Which processor does a job that nobody watches: a command, or a file of a batch.

use std::sync::Arc;

use super::{Guided, ModelTimes, Outcome, Recogniser, Runner};
use crate::cancel::Cancel;
use crate::compare::{Difference, difference};
use crate::cuda::Gpu;
use crate::error::{Error, Result};
use crate::ops::Step;
use crate::param::choices;
use crate::raster::Raster;

choices! {
    pub enum Backend {
        Auto = "auto",
        Cpu = "cpu",
        Gpu = "gpu",
        Both = "both",
    }
}

/// About what starting CUDA and loading the kernels takes.
const GPU_START_SECONDS: f64 = 0.5;
/// About what a pixel's trip to the card and back takes, with pinning its memory.
const TRANSFER_SECONDS_A_PIXEL: f64 = 0.6e-9;

pub struct Processors {
    backend: Backend,
    recogniser: Recogniser,
    cpu: Runner,
    gpu: Option<Runner>,
    /// What the GPU would have saved so far, by estimate. `auto` starts it once that pays for the start.
    forgone_seconds: f64,
}

pub struct Report {
    /// The GPU's when it alone ran, and otherwise the CPU's.
    pub outcome: Outcome,
    /// With `Backend::Both`: the GPU's result, and how it differs (`None` if even the size does).
    pub against_gpu: Option<(Outcome, Option<Difference>)>,
    pub model: Option<ModelTimes>,
    pub notice: Option<String>,
}

impl Report {
    pub fn processors_differ(&self) -> bool {
        self.against_gpu
            .as_ref()
            .is_some_and(|(_, difference)| difference.is_none_or(|found| found.differing_pixels > 0))
    }
}

impl Processors {
    /// Fails if the backend needs a GPU and there is none.
    pub fn new(backend: Backend, recogniser: Recogniser) -> Result<Self> {
        let gpu = matches!(backend, Backend::Gpu | Backend::Both).then(Gpu::start).transpose()?;
        Ok(Self { backend, recogniser, cpu: Runner::cpu(), gpu: gpu.map(Runner::gpu), forgone_seconds: 0.0 })
    }

    pub fn run(&mut self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Report> {
        let Guided { ref steps, times: model } = self.recogniser.guided(source, steps, cancel)?;
        let alone = |outcome| Report { outcome, against_gpu: None, model, notice: None };
        let (backend, gpu_pays) = (self.backend, self.backend == Backend::Auto && self.gpu_pays(source, steps));
        let mut on_cpu = || self.cpu.run(source, steps, cancel);
        match (backend, &mut self.gpu) {
            (Backend::Gpu, Some(gpu)) => gpu.run(source, steps, cancel).map(alone),
            (Backend::Both, Some(gpu)) => {
                let (outcome, other) = (on_cpu()?, gpu.run(source, steps, cancel)?);
                let difference = difference(&outcome.raster, &other.raster, outcome.tolerance);
                Ok(Report { against_gpu: Some((other, difference)), ..alone(outcome) })
            }
            (Backend::Auto, Some(gpu)) if gpu_pays => match gpu.run(source, steps, cancel) {
                Err(Error::Gpu(cause)) => {
                    (self.backend, self.gpu) = (Backend::Cpu, None);
                    Ok(Report { notice: Some(format!("{cause}, so the CPU took over")), ..alone(on_cpu()?) })
                }
                result => result.map(alone),
            },
            _ => on_cpu().map(alone),
        }
    }

    /// Whether the GPU would finish this job sooner. Starts it if so.
    fn gpu_pays(&mut self, source: &Raster, steps: &[Step]) -> bool {
        let plans = steps.iter().filter_map(|step| step.plan(source.shape()).ok());
        let cpu_seconds = plans.map(|plan| plan.core_seconds()).sum::<f64>() / rayon::current_num_threads() as f64;
        let saved = cpu_seconds - source.shape().pixels() as f64 * TRANSFER_SECONDS_A_PIXEL;
        self.forgone_seconds += saved.max(0.0);
        if self.gpu.is_none() && self.forgone_seconds > GPU_START_SECONDS {
            match Gpu::start() {
                Ok(gpu) => self.gpu = Some(Runner::gpu(gpu)),
                Err(_) => self.backend = Backend::Cpu,
            }
        }
        saved > 0.0
    }
}
