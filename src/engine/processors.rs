//! Which processor does a job that nobody watches: a command, or a file of a batch.

use std::sync::Arc;

use super::forecast::core_seconds;
use super::{ModelTimes, Outcome, Resolved, Resolver, Runner, metadata_after};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::compare::{Difference, difference};
use crate::error::{Error, Result};
use crate::gpu::{self, Gpu};
use crate::ops::Step;
use crate::param::choices;
use crate::raster::Raster;

choices! {
    pub enum Backend {
        Auto = "auto",
        Cpu = "cpu",
        Gpu = "gpu",
        Both = "both",
        Simulator = "sim",
        CpuAndSimulator = "cpu,sim",
    }
}

impl Backend {
    /// What runs the kernels, unless that is nothing or is left to `auto`.
    pub fn start(self) -> Result<Option<Gpu>> {
        match self {
            Self::Auto | Self::Cpu => Ok(None),
            Self::Gpu | Self::Both => Gpu::start().map(Some),
            Self::Simulator | Self::CpuAndSimulator => Ok(Some(Gpu::simulator(Default::default()))),
        }
    }
}

/// About what starting CUDA and loading the kernels takes.
const GPU_START_SECONDS: f64 = 0.5;
/// About what a pixel's trip to the card and back takes, with pinning its memory.
const TRANSFER_SECONDS_A_PIXEL: f64 = 0.6e-9;

pub struct Processors {
    backend: Backend,
    resolver: Resolver,
    cpu: Runner,
    gpu: Option<Runner>,
    /// What the GPU would have saved so far, by estimate. `auto` starts it once that pays for the start.
    forgone_seconds: f64,
}

pub struct Report {
    /// The GPU's when it alone ran, and otherwise the CPU's.
    pub outcome: Outcome,
    /// That result with its metadata.
    pub picture: Picture,
    /// When two are compared: the GPU's or the simulator's result, and how it differs (`None` if even the size does).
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
    pub fn new(backend: Backend, resolver: Resolver) -> Result<Self> {
        let gpu = backend.start()?.map(|gpu| Runner::gpu(gpu).without_cache());
        Ok(Self { backend, resolver, cpu: Runner::cpu().without_cache(), gpu, forgone_seconds: 0.0 })
    }

    pub fn run(&mut self, picture: &Picture, steps: &[Step], cancel: &Cancel) -> Result<Report> {
        let report = self.run_keeping(picture, steps, cancel);
        // The next picture needs the memory.
        self.gpu.iter_mut().chain([&mut self.cpu]).for_each(Runner::forget);
        report
    }

    fn run_keeping(&mut self, picture: &Picture, steps: &[Step], cancel: &Cancel) -> Result<Report> {
        let Resolved { ref steps, times: model } = self.resolver.resolve(picture, steps, cancel)?;
        let source = &picture.raster;
        let alone = |outcome: Outcome| {
            let picture = Picture { raster: outcome.raster.clone(), metadata: metadata_after(picture, steps) };
            Report { outcome, picture, against_gpu: None, model, notice: None }
        };
        match (self.backend, &mut self.gpu) {
            (Backend::Gpu | Backend::Simulator, Some(gpu)) => gpu.run(source, steps, cancel).map(alone),
            (Backend::Both | Backend::CpuAndSimulator, Some(gpu)) => {
                let outcome = self.cpu.run(source, steps, cancel)?;
                let other = gpu.run(source, steps, cancel)?;
                let tolerance = gpu.tolerance(source, steps, cancel)?;
                let difference = difference(&outcome.raster, &other.raster, tolerance);
                Ok(Report { against_gpu: Some((Outcome { tolerance, ..other }, difference)), ..alone(outcome) })
            }
            (Backend::Auto, _) => match self.on_gpu_if_it_pays(source, steps, cancel) {
                Ok(Some(outcome)) => Ok(alone(outcome)),
                Ok(None) => self.cpu.run(source, steps, cancel).map(alone),
                Err(error @ Error::Gpu(_)) => {
                    self.backend = Backend::Cpu;
                    self.gpu = None;
                    let notice = (!gpu::is_absent(&error)).then(|| format!("{error}, so the CPU took over"));
                    Ok(Report { notice, ..alone(self.cpu.run(source, steps, cancel)?) })
                }
                Err(error) => Err(error),
            },
            _ => self.cpu.run(source, steps, cancel).map(alone),
        }
    }

    /// `None` if the CPU would finish sooner.
    fn on_gpu_if_it_pays(&mut self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Option<Outcome>> {
        // A chain that cannot be estimated is left to the CPU, which says what is wrong with it.
        let cpu_seconds = core_seconds(source.shape(), steps).unwrap_or(0.0) / rayon::current_num_threads() as f64;
        let saved = cpu_seconds - source.shape().pixels() as f64 * TRANSFER_SECONDS_A_PIXEL;
        self.forgone_seconds += saved.max(0.0);
        if self.gpu.is_none() && self.forgone_seconds > GPU_START_SECONDS {
            self.gpu = Some(Runner::gpu(Gpu::start()?).without_cache());
        }
        self.gpu.as_mut().filter(|_| saved > 0.0).map(|gpu| gpu.run(source, steps, cancel)).transpose()
    }
}
