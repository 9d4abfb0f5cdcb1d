//! A processor on its own thread. The latest request wins, and a slow one shows a draft first.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::{DisplayImage, Wake, draft};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::compare::Tolerance;
use crate::cpu::lock;
use crate::engine::{ModelTimes, Outcome, Resolved, Resolver, Runner, Timings, metadata_after};
use crate::error::{Result, catch_panic};
use crate::ops::{Group, Plan, Step};
use crate::raster::Raster;

/// A chain that last took longer than this gets a draft.
const QUICK: Duration = Duration::from_millis(35);
/// After a draft, how long a slider has to move again before the full size is started.
const PAUSE: Duration = Duration::from_millis(60);
/// How long a draft or a small job may hold up a newer one. Otherwise a drag would never show anything.
const PATIENCE: Duration = Duration::from_millis(150);

/// A picture that chains are run on, with a small copy for drafts if it is large.
#[derive(Clone)]
pub struct OpenedImage {
    pub image: Arc<DisplayImage>,
    draft: Option<Arc<Raster>>,
}

impl OpenedImage {
    pub fn new(picture: Picture, cancel: &Cancel) -> Result<Self> {
        Ok(Self { draft: draft::source(&picture.raster, cancel)?, image: DisplayImage::new(picture, cancel)? })
    }
}

#[derive(Clone)]
pub struct Request {
    pub source: OpenedImage,
    pub steps: Vec<Step>,
    pub resolver: Resolver,
    /// Also wanted: the picture as it is after this many steps.
    pub input_of: Option<usize>,
}

impl Request {
    /// Whether both have the same result.
    pub fn computes_as(&self, other: &Self) -> bool {
        self.source.image.id == other.source.image.id && self.steps == other.steps
    }

    fn unguided(&self) -> Self {
        Self { steps: self.steps.iter().map(Step::unguided).collect(), ..self.clone() }
    }
}

/// A request, with its serial number and the means to cancel it.
type Submission = (u64, Request, Cancel);

/// Gives the signed values behind a pixel of a result.
pub struct Probe {
    plan: Box<dyn Plan>,
    input: Arc<Raster>,
}

impl Probe {
    /// What went into the last step.
    pub fn input(&self) -> &Arc<Raster> {
        &self.input
    }

    pub fn at(&self, [x, y]: [usize; 2]) -> Vec<(&'static str, f64)> {
        catch_panic(|| Ok(self.plan.probe(&self.input, x, y))).unwrap_or_default()
    }
}

pub struct Computed {
    pub image: Arc<DisplayImage>,
    pub timings: Timings,
    pub model: Option<ModelTimes>,
    pub tolerance: Tolerance,
    pub probe: Option<Probe>,
    /// Why the user should look at it closely.
    pub doubt: Option<&'static str>,
}

pub enum Report {
    Input(Arc<DisplayImage>),
    Draft(Arc<DisplayImage>),
    /// The last word on a request.
    Done(Result<Computed>),
}

/// What a worker's thread is doing.
#[derive(Default)]
struct Activity {
    serial: u64,
    cancel: Cancel,
    /// From when a newer request may cancel it.
    yields_at: Option<Instant>,
    computing: bool,
    /// The serial numbers of the last request that was submitted, and of the last that was done with.
    submitted: u64,
    answered: u64,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Activity>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Activity> {
        lock(&self.0)
    }

    fn is_owing(&self) -> bool {
        let activity = self.lock();
        activity.answered < activity.submitted
    }
}

pub struct Worker {
    requests: Sender<Submission>,
    reports: Receiver<(u64, Report)>,
    activity: Shared,
    /// The latest request's serial number, and the means to cancel it.
    serial: u64,
    cancel: Cancel,
    /// The simulator needs the CPU's cores, so it gives way to a newer request at once.
    is_simulator: bool,
}

impl Worker {
    pub fn cpu(wake: &Wake) -> Self {
        Self::start("cpu", [Runner::cpu(), Runner::cpu()], None, wake)
    }

    /// A second processor, whose runners are for the full size and for drafts. It holds its own
    /// CPU work back for a moment while `cpu` computes, so as not to spoil that one's time. The simulator
    /// waits until `cpu` has finished.
    pub fn beside(cpu: &Self, runners: [Runner; 2], wake: &Wake) -> Self {
        Self::start("gpu", runners, Some(cpu.activity.clone()), wake)
    }

    fn start(name: &str, [full, small]: [Runner; 2], cpu: Option<Shared>, wake: &Wake) -> Self {
        let (requests, inbox) = channel();
        let (outbox, reports) = channel();
        let activity = Shared::default();
        let is_simulator = full.is_simulator();
        let thread = WorkerThread {
            full,
            small,
            inbox,
            outbox,
            wake: wake.clone(),
            activity: activity.clone(),
            cpu,
            last: None,
            last_resolved: Vec::new(),
            made: Vec::new(),
        };
        // Like `thread::spawn`, which has no way to give a name.
        std::thread::Builder::new().name(name.into()).spawn(|| thread.serve()).expect("a thread can be started");
        Self { requests, reports, activity, serial: 0, cancel: Cancel::default(), is_simulator }
    }

    pub fn submit(&mut self, request: Request) {
        self.serial += 1;
        self.cancel = Cancel::default();
        self.activity.lock().submitted = self.serial;
        // The thread ends only when this sender is dropped.
        let _ = self.requests.send((self.serial, request, self.cancel.clone()));
        self.hurry();
    }

    pub fn stop(&self) {
        self.cancel.cancel();
        self.activity.lock().cancel.cancel();
    }

    /// The next report, and whether it is on the latest request. To be called often while one is out.
    pub fn poll(&self) -> Option<(Report, bool)> {
        self.hurry();
        self.reports.try_recv().ok().map(|(serial, report)| (report, serial == self.serial))
    }

    /// Of the step that is running.
    pub fn progress(&self) -> f32 {
        self.cancel.progress()
    }

    fn hurry(&self) {
        let activity = self.activity.lock();
        let may_yield = self.is_simulator || activity.yields_at.is_some_and(|time| time <= Instant::now());
        if activity.serial != self.serial && may_yield {
            activity.cancel.cancel();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

struct WorkerThread {
    full: Runner,
    small: Runner,
    inbox: Receiver<Submission>,
    outbox: Sender<(u64, Report)>,
    wake: Wake,
    activity: Shared,
    /// The CPU's activity, if this is not the CPU.
    cpu: Option<Shared>,
    /// The last request that ran to its end, and how long it took.
    last: Option<(Request, Duration)>,
    /// The last steps that got their priors.
    last_resolved: Vec<Step>,
    /// The latest images, for a result that comes from the cache need not be prepared again.
    made: Vec<Arc<DisplayImage>>,
}

impl WorkerThread {
    fn serve(mut self) {
        let mut newer = None;
        while let Some(waiting) = newer.or_else(|| self.inbox.recv().ok()) {
            let latest = self.inbox.try_iter().last().unwrap_or(waiting);
            let serial = latest.0;
            newer = self.answer(latest).break_value();
            self.activity.lock().answered = serial;
        }
    }

    /// Breaks off with a newer request, if one comes in the pause after a draft.
    fn answer(&mut self, (serial, request, cancel): Submission) -> ControlFlow<Submission> {
        let is_large = request.source.draft.is_some();
        let yields_at = Some(Instant::now() + if is_large { QUICK } else { PATIENCE });
        {
            let mut activity = self.activity.lock();
            *activity = Activity { serial, cancel: cancel.clone(), yields_at, computing: false, ..*activity };
        }
        while self.full.is_simulator() && self.cpu.as_ref().is_some_and(Shared::is_owing) && cancel.check().is_ok() {
            std::thread::sleep(Duration::from_millis(2));
        }

        // A change ahead of a guided cutout means another encoding, which is far too slow for a slider.
        let ahead = &request.steps[..request.steps.iter().rposition(Step::wants_prior).unwrap_or(0)];
        if is_large && !self.last_resolved.starts_with(ahead) {
            self.report_draft(serial, &request.unguided(), &cancel);
            self.pause()?;
        }
        let (request, model) = match self.resolve(serial, &request, &cancel) {
            Ok(Resolved { steps, times }) => {
                self.last_resolved = request.steps;
                (Request { steps, ..request }, times)
            }
            Err(error) => {
                self.report(serial, Report::Done(Err(error)));
                return ControlFlow::Continue(());
            }
        };
        if is_large && !self.is_quick(&request) {
            self.report_draft(serial, &request, &cancel);
            self.pause()?;
        }
        let start = Instant::now();
        let repeated = self.last.take().filter(|(last, _)| last.computes_as(&request));
        let done = catch_panic(|| self.compute(serial, &request, &cancel)).map(|done| Computed { model, ..done });
        self.activity.lock().computing = false;
        self.last = repeated.or(done.is_ok().then(|| (request, start.elapsed())));
        self.report(serial, Report::Done(done));
        ControlFlow::Continue(())
    }

    /// While the model encodes the picture, the cutout by colour alone shows as a draft.
    fn resolve(&mut self, serial: u64, request: &Request, cancel: &Cancel) -> Result<Resolved> {
        request.resolver.resolve_while(&request.source.image.picture, &request.steps, cancel, || {
            let plain = request.unguided();
            self.report_draft(serial, &plain, cancel);
            let _ = catch_panic(|| self.report_input(serial, &plain, cancel));
        })
    }

    fn report_draft(&mut self, serial: u64, request: &Request, cancel: &Cancel) {
        // A draft that fails says nothing sure about the full size, which will speak for itself.
        if let Ok(image) = catch_panic(|| self.draft(request, cancel)) {
            self.report(serial, Report::Draft(image));
        }
    }

    fn pause(&self) -> ControlFlow<Submission> {
        self.activity.lock().yields_at = Some(Instant::now());
        self.inbox.recv_timeout(PAUSE).map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    fn is_quick(&self, request: &Request) -> bool {
        // Another size makes the last time no guide.
        let outline = |step: &Step| {
            if step.operation.group == Group::Geometry { step.clone() } else { Step::new(step.operation) }
        };
        let outlines = |request: &Request| request.steps.iter().map(outline).collect::<Vec<_>>();
        request.steps.is_empty()
            || self.last.as_ref().is_some_and(|(last, time)| {
                let alike = last.source.image.id == request.source.image.id && outlines(last) == outlines(request);
                last.computes_as(request) || (alike && *time < QUICK)
            })
    }

    fn report(&self, serial: u64, report: Report) {
        if self.outbox.send((serial, report)).is_ok() {
            (self.wake)();
        }
    }

    fn draft(&mut self, Request { source, steps, .. }: &Request, cancel: &Cancel) -> Result<Arc<DisplayImage>> {
        self.activity.lock().yields_at = Some(Instant::now() + PATIENCE);
        let full = source.image.raster();
        let (steps, reduction) = if source.draft.is_some() { draft::steps(steps, full)? } else { (steps.clone(), 1.0) };
        let raster = self.small.run(source.draft.as_ref().unwrap_or(full), &steps, cancel)?.raster;
        DisplayImage::reduced(
            Picture { raster, metadata: metadata_after(&source.image.picture, &steps) },
            Some(reduction),
            cancel,
        )
    }

    fn report_input(&mut self, serial: u64, request: &Request, cancel: &Cancel) -> Result<()> {
        if let Some(count) = request.input_of {
            let input = self.run(&request.source.image, &request.steps[..count], cancel)?.raster;
            let input = self.display(&request.source.image, &request.steps[..count], input, cancel)?;
            self.report(serial, Report::Input(input));
        }
        Ok(())
    }

    fn compute(&mut self, serial: u64, request: &Request, cancel: &Cancel) -> Result<Computed> {
        self.report_input(serial, request, cancel)?;
        let original = &request.source.image;
        let steps = request.steps.as_slice();
        let probe = match steps.split_last() {
            Some((last, earlier)) if self.cpu.is_none() => {
                let input = self.run(original, earlier, cancel)?.raster;
                Some(Probe { plan: last.plan(input.shape())?, input })
            }
            _ => None,
        };
        let Outcome { raster, timings, mut tolerance, doubt } = self.run(original, steps, cancel)?;
        if self.cpu.is_some() {
            tolerance = self.full.tolerance(original.raster(), steps, cancel)?;
        }
        let give_way_until = Instant::now() + PATIENCE;
        while self.cpu.as_ref().is_some_and(|cpu| cpu.lock().computing) && Instant::now() < give_way_until {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Computed {
            image: self.display(original, steps, raster, cancel)?,
            timings,
            model: None,
            tolerance,
            probe,
            doubt,
        })
    }

    fn run(&mut self, original: &DisplayImage, steps: &[Step], cancel: &Cancel) -> Result<Outcome> {
        self.activity.lock().computing = true;
        let outcome = self.full.run(original.raster(), steps, cancel);
        self.activity.lock().computing = false;
        outcome
    }

    fn display(
        &mut self,
        original: &Arc<DisplayImage>,
        steps: &[Step],
        raster: Arc<Raster>,
        cancel: &Cancel,
    ) -> Result<Arc<DisplayImage>> {
        let known = self.made.iter().chain([original]).find(|made| Arc::ptr_eq(made.raster(), &raster)).cloned();
        let image = match known {
            Some(known) => known,
            None => DisplayImage::new(Picture { raster, metadata: metadata_after(&original.picture, steps) }, cancel)?,
        };
        self.made.retain(|made| made.id != image.id);
        self.made.insert(0, image.clone());
        self.made.truncate(2);
        Ok(image)
    }
}
