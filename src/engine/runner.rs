//! One processor, and the intermediate results that it keeps between runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::cuda::{DeviceRaster, Gpu, Overlapped};
use crate::error::{Result, catch_panic};
use crate::ops::{Job, Step};
use crate::raster::{Raster, Shape};

/// Past this many bytes of intermediate results, the earliest are dropped.
const CACHE_BUDGET: usize = 1 << 30;
/// In bytes. Below it, queueing the strips takes longer than overlapping them saves.
const SMALLEST_OVERLAPPED: usize = 8 << 20;

/// A step or an upload that came from the cache keeps the time that it took when it ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timings {
    /// `None` on the CPU, like `download`.
    pub upload: Option<Duration>,
    pub steps: Vec<Duration>,
    pub download: Option<Duration>,
    /// From host to host, when the three parts ran at once and so took less than their sum.
    pub overlapped: Option<Duration>,
}

impl Timings {
    pub fn compute(&self) -> Duration {
        self.steps.iter().sum()
    }

    pub fn total(&self) -> Duration {
        self.overlapped.unwrap_or(self.upload.unwrap_or_default() + self.compute() + self.download.unwrap_or_default())
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub raster: Arc<Raster>,
    pub timings: Timings,
    /// How many 8-bit levels the other processor's result may differ by and still match.
    pub tolerance: u32,
}

/// A picture in the memory of the processor that works on it.
enum Resident {
    Host(Arc<Raster>),
    Device(Gpu, DeviceRaster),
}

impl Resident {
    fn shape(&self) -> Shape {
        match self {
            Self::Host(raster) => raster.shape(),
            Self::Device(_, raster) => raster.shape(),
        }
    }

    fn apply(&self, step: &Step, job: &mut Job) -> Result<Done> {
        let plan = step.plan(self.shape())?;
        let (output, time) = match self {
            Self::Host(input) => clocked(|| Ok(Self::Host(Arc::new(plan.run_cpu(input, job)?))))?,
            Self::Device(gpu, input) => {
                let run = plan.prepare_gpu(gpu)?;
                gpu.timed(|| Ok(Self::Device(gpu.clone(), run(input, job)?)))?
            }
        };
        Ok(Done { output, time, tolerance: plan.tolerance() })
    }
}

struct Done {
    output: Resident,
    time: Duration,
    tolerance: u32,
}

/// A step as it last ran. It stays valid while the source and the steps before it are unchanged.
struct Stage {
    step: Step,
    /// `None` after a failure, and once dropped to keep within the budget.
    output: Option<Resident>,
    time: Duration,
    tolerance: u32,
    memo: Option<Box<dyn std::any::Any + Send>>,
}

struct Source {
    raster: Arc<Raster>,
    resident: Resident,
    upload: Option<Duration>,
}

pub struct Runner {
    gpu: Option<Gpu>,
    source: Option<Source>,
    stages: Vec<Stage>,
}

impl Runner {
    pub fn cpu() -> Self {
        Self { gpu: None, source: None, stages: Vec::new() }
    }

    pub fn gpu(gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), ..Self::cpu() }
    }

    /// Reruns only from the first step that differs from the last run. A source is the same while
    /// it is the same `Arc`. A panic comes back as an error.
    pub fn run(&mut self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Outcome> {
        catch_panic(|| {
            let source = match self.source.take().filter(|known| Arc::ptr_eq(&known.raster, source)) {
                Some(known) => known,
                None => match self.run_overlapped(source, steps)? {
                    Some(outcome) => return Ok(outcome),
                    None => self.adopt(source)?,
                },
            };
            let outcome = self.run_from(&source, steps, cancel);
            self.source = Some(source);
            outcome
        })
    }

    /// Makes the next run compute every step afresh. The source stays on its processor.
    pub fn forget_results(&mut self) {
        self.stages.clear();
    }

    /// Drops the source too, so that the next run uploads it again.
    pub fn forget(&mut self) {
        self.source = None;
        self.forget_results();
    }

    /// A large picture's first trip through a single step, if that step can work in strips.
    fn run_overlapped(&mut self, raster: &Arc<Raster>, steps: &[Step]) -> Result<Option<Outcome>> {
        let (Some(gpu), [step], SMALLEST_OVERLAPPED..) = (self.gpu.clone(), steps, raster.shape().bytes()) else {
            return Ok(None);
        };
        self.forget_results();
        let plan = step.plan(raster.shape())?;
        let Some(strips) = plan.prepare_strips(&gpu)? else { return Ok(None) };
        let Overlapped { input, output, result, busy: [upload, time, download], whole } =
            gpu.overlapped(raster, &strips)?;
        let tolerance = plan.tolerance();
        self.source = Some(Source {
            raster: raster.clone(),
            resident: Resident::Device(gpu.clone(), input),
            upload: Some(upload),
        });
        self.stages.push(Stage {
            step: step.clone(),
            output: Some(Resident::Device(gpu, output)),
            time,
            tolerance,
            memo: None,
        });
        let timings =
            Timings { upload: Some(upload), steps: vec![time], download: Some(download), overlapped: Some(whole) };
        Ok(Some(Outcome { raster: Arc::new(result), timings, tolerance }))
    }

    fn adopt(&mut self, raster: &Arc<Raster>) -> Result<Source> {
        self.forget_results();
        let (resident, upload) = match &self.gpu {
            None => (Resident::Host(raster.clone()), None),
            Some(gpu) => {
                let (uploaded, time) = clocked(|| gpu.upload(raster))?;
                (Resident::Device(gpu.clone(), uploaded), Some(time))
            }
        };
        Ok(Source { raster: raster.clone(), resident, upload })
    }

    fn run_from(&mut self, source: &Source, steps: &[Step], cancel: &Cancel) -> Result<Outcome> {
        self.align_stages(steps);
        let first_missing =
            self.stages[..steps.len()].iter().rposition(|stage| stage.output.is_some()).map_or(0, |last| last + 1);
        for (index, step) in steps.iter().enumerate().skip(first_missing) {
            cancel.check()?;
            cancel.set_progress(0.0);
            let mut job = Job { memo: self.stages[index].memo.take(), ..Job::new(cancel) };
            let done = self.result_of(index, source).apply(step, &mut job);
            let stage = &mut self.stages[index];
            stage.memo = job.memo;
            let Done { output, time, tolerance } = done?;
            (stage.output, stage.time, stage.tolerance) = (Some(output), time, tolerance);
            self.keep_within_budget(index);
        }
        let (raster, download) = match self.result_of(steps.len(), source) {
            Resident::Host(raster) => (raster.clone(), None),
            Resident::Device(gpu, result) => {
                let (raster, time) = clocked(|| gpu.download(result))?;
                (Arc::new(raster), Some(time))
            }
        };
        let stages = &self.stages[..steps.len()];
        Ok(Outcome {
            raster,
            timings: Timings {
                upload: source.upload,
                steps: stages.iter().map(|stage| stage.time).collect(),
                download,
                overlapped: None,
            },
            tolerance: stages.iter().map(|stage| stage.tolerance).sum(),
        })
    }

    /// Leaves a stage for each step. Stages past the chain's end survive, for a look at an
    /// earlier step should cost nothing.
    fn align_stages(&mut self, steps: &[Step]) {
        let unchanged = self.stages.iter().zip(steps).take_while(|(stage, step)| stage.step == **step).count();
        if let Some(changed) = steps.get(unchanged) {
            let replaced = self.stages.drain(unchanged..).next();
            let mut memo =
                replaced.filter(|stage| stage.step.operation == changed.operation).and_then(|stage| stage.memo);
            let pending = |step: &Step| Stage {
                step: step.clone(),
                output: None,
                time: Duration::ZERO,
                tolerance: 0,
                memo: memo.take(),
            };
            self.stages.extend(steps[unchanged..].iter().map(pending));
        }
    }

    /// What the first `count` steps give. The last of them has run.
    fn result_of<'a>(&'a self, count: usize, source: &'a Source) -> &'a Resident {
        self.stages[..count].last().and_then(|stage| stage.output.as_ref()).unwrap_or(&source.resident)
    }

    fn keep_within_budget(&mut self, newest: usize) {
        let mut held = 0;
        for stage in self.stages[..newest].iter_mut().rev() {
            held += stage.output.as_ref().map_or(0, |output| output.shape().bytes());
            if held > CACHE_BUDGET {
                (stage.output, stage.memo) = (None, None);
            }
        }
    }
}

fn clocked<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{assert_same, gpu, noise, on_cpu, step};
    use crate::raster::{Channels, Depth};

    fn picture(width: usize, height: usize) -> Arc<Raster> {
        Arc::new(noise(Shape { width, height, channels: Channels::Rgb, depth: Depth::U8 }, 1))
    }

    #[test]
    fn only_what_follows_a_change_runs_again() {
        let (mut runner, source, cancel) = (Runner::cpu(), picture(40, 30), Cancel::default());
        let blurred = runner.run(&source, &[step("blur")], &cancel).unwrap().raster;
        for words in ["sobel", "sobel gain=2"] {
            let edges = runner.run(&source, &[step("blur"), step(words)], &cancel).unwrap().raster;
            assert_same(&edges, &on_cpu(&step(words), &blurred), words);
        }
        assert!(Arc::ptr_eq(&runner.run(&source, &[step("blur")], &cancel).unwrap().raster, &blurred));
        assert!(!Arc::ptr_eq(&runner.run(&picture(40, 30), &[step("blur")], &cancel).unwrap().raster, &blurred));
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_round_trip_in_strips_gives_the_same_bytes_and_leaves_its_source() {
        for words in ["blur", "blur sigma=9 border=wrap", "blur sigma=130"] {
            let (mut runner, source) = (Runner::gpu(gpu().clone()), picture(1931, 1501));
            for (step, overlapped) in [(step(words), true), (step("sobel"), false)] {
                let steps = std::slice::from_ref(&step);
                let [found, expected] = [&mut runner, &mut Runner::cpu()]
                    .map(|runner| runner.run(&source, steps, &Cancel::default()).unwrap());
                assert!(found.raster == expected.raster && found.timings.overlapped.is_some() == overlapped, "{words}");
            }
        }
    }
}
