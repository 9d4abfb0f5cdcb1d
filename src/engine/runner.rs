//! One processor, and the intermediate results that it keeps between runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::forecast::check_sizes;
use crate::cancel::Cancel;
use crate::compare::{Tolerance, difference};
use crate::error::{Result, catch_panic};
use crate::gpu::{DeviceRaster, Gpu, Overlapped};
use crate::ops::{Job, Step};
use crate::raster::{Raster, Shape};

/// Past this many bytes of intermediate results, the earliest are dropped.
const CACHE_BUDGET: usize = 1 << 30;
/// In bytes. Below it, queueing the strips takes longer than overlapping them saves.
const SMALLEST_OVERLAPPED: usize = 8 << 20;

/// A step or an upload that came from the cache keeps the time that it took when it ran. The simulator has none:
/// its `steps` is empty.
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
    /// How far the other processor's last step may differ and still match. See [`Runner::tolerance`] for a chain.
    pub tolerance: Tolerance,
    /// Why a person should look at the result, if a step had to guess.
    pub doubt: Option<&'static str>,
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
                gpu.timed(&job.cancel.clone(), || Ok(Self::Device(gpu.clone(), run.run(input, job)?)))?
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
struct Cached {
    step: Step,
    /// `None` after a failure, and once dropped to keep within the budget.
    output: Option<Resident>,
    time: Duration,
    tolerance: u32,
    doubt: Option<&'static str>,
    memo: Option<Box<dyn std::any::Any + Send>>,
}

/// The picture that the chain starts from, and its copy on the processor.
struct Uploaded {
    raster: Arc<Raster>,
    resident: Resident,
    upload: Option<Duration>,
}

pub struct Runner {
    gpu: Option<Gpu>,
    source: Option<Uploaded>,
    cache: Vec<Cached>,
    budget: usize,
}

impl Runner {
    pub fn cpu() -> Self {
        Self { gpu: None, source: None, cache: Vec::new(), budget: CACHE_BUDGET }
    }

    pub fn gpu(gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), ..Self::cpu() }
    }

    pub fn is_simulator(&self) -> bool {
        self.gpu.as_ref().is_some_and(Gpu::is_simulator)
    }

    /// For a chain that runs once: each result is dropped as soon as the next is made.
    pub fn without_cache(self) -> Self {
        Self { budget: 0, ..self }
    }

    /// Reruns only from the first step that differs from the last run. A source is the same while
    /// it is the same `Arc`. A panic comes back as an error.
    pub fn run(&mut self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Outcome> {
        catch_panic(|| {
            check_sizes(source.shape(), steps)?;
            let source = match self.source.take().filter(|known| Arc::ptr_eq(&known.raster, source)) {
                Some(known) => known,
                None if source.shape().bytes() < SMALLEST_OVERLAPPED || self.is_simulator() => self.adopt(source)?,
                None => match self.run_overlapped(source, steps)? {
                    Some(outcome) => return Ok(outcome),
                    None => self.adopt(source)?,
                },
            };
            let outcome = self.run_from(&source, steps, cancel).map(|outcome| match self.is_simulator() {
                true => Outcome { timings: Timings::default(), ..outcome },
                false => outcome,
            });
            self.source = Some(source);
            outcome
        })
    }

    /// How far this processor's result of a chain that it has just run may be from the CPU's, and still match.
    ///
    /// Later steps can amplify the level that hardware filtering is allowed without any bound. Such a chain is
    /// checked in parts, where the CPU starts each from this processor's result of the one before.
    pub fn tolerance(&mut self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Tolerance> {
        let allowed: Vec<_> = self.cache.iter().take(steps.len()).map(|cached| cached.tolerance).collect();
        let ends: Vec<_> = (1..=allowed.len()).filter(|&end| allowed[end - 1] > 0 || end == allowed.len()).collect();
        if ends.len() < 2 {
            return Ok(Tolerance::levels(allowed.last().copied().unwrap_or(0)));
        }
        let mut input = source.clone();
        let mut start = 0;
        for end in ends {
            let expected = Self::cpu().without_cache().run(&input, &steps[start..end], cancel)?;
            input = self.run(source, &steps[..end], cancel)?.raster;
            if difference(&expected.raster, &input, expected.tolerance).is_none_or(|found| found.differing_pixels > 0) {
                return Ok(Tolerance::default());
            }
            start = end;
        }
        Ok(Tolerance::STEP_BY_STEP)
    }

    /// Makes the next run compute every step afresh. The source stays on its processor.
    pub fn forget_results(&mut self) {
        self.cache.clear();
    }

    /// Drops the source too, so that the next run uploads it again.
    pub fn forget(&mut self) {
        self.source = None;
        self.forget_results();
    }

    /// A large picture's first trip through a single step, if that step can work in strips.
    fn run_overlapped(&mut self, raster: &Arc<Raster>, steps: &[Step]) -> Result<Option<Outcome>> {
        let (Some(gpu), [step]) = (self.gpu.clone(), steps) else { return Ok(None) };
        self.forget_results();
        let plan = step.plan(raster.shape())?;
        let Some(strips) = plan.prepare_strips(&gpu)? else { return Ok(None) };
        let Overlapped { input, output, result, busy: [upload, time, download], whole } =
            gpu.overlapped(raster, &strips)?;
        let tolerance = plan.tolerance();
        self.source = Some(Uploaded {
            raster: raster.clone(),
            resident: Resident::Device(gpu.clone(), input),
            upload: Some(upload),
        });
        self.cache.push(Cached {
            step: step.clone(),
            output: Some(Resident::Device(gpu, output)),
            time,
            tolerance,
            doubt: None,
            memo: None,
        });
        let timings =
            Timings { upload: Some(upload), steps: vec![time], download: Some(download), overlapped: Some(whole) };
        Ok(Some(Outcome { raster: Arc::new(result), timings, tolerance: Tolerance::levels(tolerance), doubt: None }))
    }

    fn adopt(&mut self, raster: &Arc<Raster>) -> Result<Uploaded> {
        self.forget_results();
        let (resident, upload) = match &self.gpu {
            None => (Resident::Host(raster.clone()), None),
            Some(gpu) => {
                let (uploaded, time) = clocked(|| gpu.upload(raster))?;
                (Resident::Device(gpu.clone(), uploaded), Some(time))
            }
        };
        Ok(Uploaded { raster: raster.clone(), resident, upload })
    }

    fn run_from(&mut self, source: &Uploaded, steps: &[Step], cancel: &Cancel) -> Result<Outcome> {
        self.align_cache(steps);
        let first_missing =
            self.cache[..steps.len()].iter().rposition(|cached| cached.output.is_some()).map_or(0, |last| last + 1);
        for (index, step) in steps.iter().enumerate().skip(first_missing) {
            cancel.check()?;
            cancel.set_progress(0.0);
            let mut job = Job { memo: self.cache[index].memo.take(), ..Job::new(cancel) };
            let done = self.result_of(index, source).apply(step, &mut job);
            let cached = &mut self.cache[index];
            cached.memo = job.memo;
            cached.doubt = job.doubt;
            let Done { output, time, tolerance } = done?;
            (cached.output, cached.time, cached.tolerance) = (Some(output), time, tolerance);
            self.keep_within_budget(index);
        }
        let (raster, download) = match self.result_of(steps.len(), source) {
            Resident::Host(raster) => (raster.clone(), None),
            Resident::Device(gpu, result) => {
                let (raster, time) = clocked(|| gpu.download(result))?;
                (Arc::new(raster), Some(time))
            }
        };
        let cache = &self.cache[..steps.len()];
        Ok(Outcome {
            raster,
            timings: Timings {
                upload: source.upload,
                steps: cache.iter().map(|cached| cached.time).collect(),
                download,
                overlapped: None,
            },
            tolerance: Tolerance::levels(cache.last().map_or(0, |last| last.tolerance)),
            doubt: cache.iter().find_map(|cached| cached.doubt),
        })
    }

    /// Leaves an entry for each step. Entries past the chain's end survive, for a look at an
    /// earlier step should cost nothing.
    fn align_cache(&mut self, steps: &[Step]) {
        let unchanged = self.cache.iter().zip(steps).take_while(|(cached, step)| cached.step == **step).count();
        if let Some(changed) = steps.get(unchanged) {
            let replaced = self.cache.drain(unchanged..).next();
            let mut memo =
                replaced.filter(|cached| cached.step.operation == changed.operation).and_then(|cached| cached.memo);
            let pending = |step: &Step| Cached {
                step: step.clone(),
                output: None,
                time: Duration::ZERO,
                tolerance: 0,
                doubt: None,
                memo: memo.take(),
            };
            self.cache.extend(steps[unchanged..].iter().map(pending));
        }
    }

    /// What the first `count` steps give. The last of them has run.
    fn result_of<'a>(&'a self, count: usize, source: &'a Uploaded) -> &'a Resident {
        self.cache[..count].last().and_then(|cached| cached.output.as_ref()).unwrap_or(&source.resident)
    }

    fn keep_within_budget(&mut self, newest: usize) {
        let mut held = 0;
        for cached in self.cache[..newest].iter_mut().rev() {
            held += cached.output.as_ref().map_or(0, |output| output.shape().bytes());
            if held > self.budget {
                (cached.output, cached.memo) = (None, None);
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
    use crate::ops::testing::{affordable, assert_same, gpu, noise, on_cpu, step};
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
    fn without_a_cache_only_the_last_result_is_held() {
        let mut runner = Runner::cpu().without_cache();
        runner.run(&picture(40, 30), &vec![step("blur"); 5], &Cancel::default()).unwrap();
        assert_eq!(runner.cache.iter().filter(|cached| cached.output.is_some()).count(), 1);
    }

    #[test]
    fn a_gain_after_the_texture_filter_is_no_fault() {
        let steps = [step("resize scale=1.37 filter=texture"), step("sobel gain=8 threshold=200")];
        let mut runner = Runner::gpu(gpu().clone());
        let source = picture(200, 150);
        runner.run(&source, &steps, &Cancel::default()).unwrap();
        assert_eq!(runner.tolerance(&source, &steps, &Cancel::default()), Ok(Tolerance::STEP_BY_STEP));
        assert_eq!(runner.tolerance(&source, &steps[..1], &Cancel::default()), Ok(Tolerance::levels(1)));
    }

    #[test]
    fn a_round_trip_in_strips_gives_the_same_bytes_and_leaves_its_source() {
        for words in ["blur", "blur border=zero", "blur sigma=6", "blur sigma=9 border=wrap", "blur sigma=130"] {
            let (mut runner, source, cancel) =
                (Runner::gpu(gpu().clone()), picture(affordable(19, 1931), affordable(101, 1501)), Cancel::default());
            let on_cpu = |words| Runner::cpu().run(&source, &[step(words)], &cancel).unwrap().raster;
            // A card is given a picture large enough for `run` to choose strips itself.
            let outcome = match gpu().is_simulator() {
                true => runner.run_overlapped(&source, &[step(words)]).unwrap().unwrap(),
                false => runner.run(&source, &[step(words)], &cancel).unwrap(),
            };
            assert!(outcome.timings.overlapped.is_some() && outcome.raster == on_cpu(words), "{words}");
            assert!(runner.run(&source, &[step("sobel")], &cancel).unwrap().raster == on_cpu("sobel"), "{words}");
        }
    }

    #[test]
    fn the_simulator_has_no_time_and_stops_when_cancelled() {
        let (simulator, source, cancel) = (Gpu::simulator(Default::default()), picture(40, 30), Cancel::default());
        let timings = Runner::gpu(simulator.clone()).run(&source, &[step("blur")], &cancel).unwrap().timings;
        assert_eq!(timings, Timings::default());
        let run = step("blur").plan(source.shape()).unwrap().prepare_gpu(&simulator).unwrap();
        let (input, mut job) = (simulator.upload(&source).unwrap(), Job::new(&Cancel::default()));
        cancel.cancel();
        assert_eq!(simulator.timed(&cancel, || run.run(&input, &mut job)).err(), Some(crate::error::Error::Cancelled));
    }
}
