//! The CPU and the GPU as the window sees them: what each was asked, and what it has given.

use std::sync::Arc;
use std::time::Instant;

use super::toasts::Toasts;
use super::work::Work;
use crate::document::Link;
use crate::engine::{Resolver, Runner, Timings};
use crate::error::{Error, Result};
use crate::gpu::{self, Device, Gpu};
use crate::preview::{Computed, Exhibit, Report, Request, Task, Wake, Worker};

pub enum State {
    Working { since: Instant },
    Done(Computed),
    Failed(Error),
}

pub struct Lane {
    pub name: String,
    worker: Worker,
    request: Option<Request>,
    /// The latest picture, which while it works is a draft or an earlier result.
    pub shown: Option<Arc<Exhibit>>,
    pub state: State,
    /// The last finished run's times, and its steps' titles.
    pub timings: Option<(Timings, Vec<&'static str>)>,
    input: Option<Arc<Exhibit>>,
}

impl Lane {
    pub fn new(name: String, worker: Worker) -> Self {
        let state = State::Working { since: Instant::now() };
        Self { name, worker, request: None, shown: None, state, timings: None, input: None }
    }

    /// The full-size result of the latest request.
    pub fn result(&self) -> Option<&Computed> {
        if let State::Done(computed) = &self.state { Some(computed) } else { None }
    }

    /// Since when it has been working, and how far its step has come.
    pub fn progress(&self) -> Option<(Instant, f32)> {
        match self.state {
            State::Working { since } if self.request.is_some() => Some((since, self.worker.progress())),
            _ => None,
        }
    }

    fn ask(&mut self, request: &Request) {
        let last = self.request.as_ref();
        let same_input = last.is_some_and(|last| last.input_of == request.input_of);
        if last.is_some_and(|last| last.computes_as(request)) && (same_input || request.input_of.is_none()) {
            return;
        }
        if last.is_some_and(|last| last.source.exhibit.id != request.source.exhibit.id) {
            (self.shown, self.timings, self.input) = (None, None, None);
        }
        self.input = self.input.take().filter(|_| same_input);
        self.submit(request.clone());
    }

    fn submit(&mut self, request: Request) {
        self.worker.submit(request.clone());
        (self.request, self.state) = (Some(request), State::Working { since: Instant::now() });
    }

    fn receive(&mut self) {
        while let Some((report, is_latest)) = self.worker.poll() {
            // An overtaken picture still helps during a drag, unless the photo itself has changed.
            let worth_showing = is_latest || self.shown.is_some();
            match report {
                Report::Input(input) if is_latest => self.input = Some(input),
                Report::Draft(draft) if worth_showing => self.shown = Some(draft),
                Report::Done(Ok(computed)) if worth_showing => {
                    self.shown = Some(computed.exhibit.clone());
                    if let (true, Some(request)) = (is_latest, &self.request) {
                        let titles = request.steps.iter().map(|step| step.operation.title).collect();
                        self.timings = Some((computed.timings.clone(), titles));
                        self.state = State::Done(computed);
                    }
                }
                Report::Done(Err(error)) if is_latest => {
                    (self.shown, self.timings, self.state) = (None, None, State::Failed(error));
                }
                _ => {}
            }
        }
    }
}

pub struct Processors {
    pub cpu: Lane,
    pub gpu: Option<Lane>,
    /// The started GPU, or a sentence that says why there is none.
    pub card: Result<Gpu, String>,
    pub devices: Vec<Device>,
    starting: Option<Task<(Vec<Device>, Result<Gpu>)>>,
}

impl Processors {
    pub fn new(wake: &Wake) -> Self {
        let cpu = Lane::new(crate::cpu::description(), Worker::cpu(wake));
        Self { cpu, gpu: None, card: Err("no GPU has been started".into()), devices: Vec::new(), starting: None }
    }

    /// With no `index`, the one that the command line chose.
    pub fn start_gpu(&mut self, index: Option<usize>, wake: &Wake) {
        (self.gpu, self.card) = (None, Err("looking for a GPU".into()));
        self.starting = Some(Task::spawn(wake, move |_| {
            let devices = gpu::devices()?;
            index.filter(|index| *index < devices.len()).into_iter().for_each(gpu::choose_device);
            Ok((devices, Gpu::start()))
        }));
    }

    pub fn is_starting(&self) -> bool {
        self.starting.is_some()
    }

    pub fn add_gpu_lane(&mut self, name: String, runners: [Runner; 2], wake: &Wake) {
        self.gpu = Some(Lane::new(name, Worker::beside(&self.cpu.worker, runners, wake)));
    }

    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        [&self.cpu].into_iter().chain(&self.gpu)
    }

    fn lanes_mut(&mut self) -> impl Iterator<Item = &mut Lane> {
        [&mut self.cpu].into_iter().chain(&mut self.gpu)
    }

    pub fn is_working(&self) -> bool {
        self.lanes().any(|lane| lane.progress().is_some())
    }

    /// The finished picture: the CPU's, or the GPU's while only that is there.
    pub fn result(&self) -> Option<&Arc<Exhibit>> {
        self.lanes().find_map(Lane::result).map(|computed| &computed.exhibit)
    }

    /// What goes into the selected step, if that was asked for.
    pub fn input(&self, work: &Work) -> Option<Arc<Exhibit>> {
        match work.chain.ready_steps(work.selected.unwrap_or(0)).len() {
            0 => work.source.as_ref().map(|source| source.exhibit.clone()),
            count => self
                .cpu
                .input
                .clone()
                .filter(|_| self.cpu.request.as_ref().and_then(|last| last.input_of) == Some(count)),
        }
    }

    /// Starts whatever work is needed to match the document.
    pub fn request(&mut self, work: &Work, resolver: &Resolver, wants_input: bool) {
        let Some(source) = work.source.clone() else { return };
        let mut request = Request { source, steps: work.steps(), resolver: resolver.clone(), input_of: None };
        if let Some(gpu) = &mut self.gpu {
            gpu.ask(&request);
        }
        // A cutout is marked on its input, and a resize's controls show that input's size.
        let needs_input = |link: &Link| link.is_cutout() || link.is_resize();
        let earlier = work
            .selected
            .filter(|_| wants_input || work.links_from_selected().first().is_some_and(needs_input))
            .unwrap_or(0);
        request.input_of =
            Some(work.chain.ready_steps(earlier).len()).filter(|count| (1..=request.steps.len()).contains(count));
        self.cpu.ask(&request);
    }

    pub fn stop(&mut self) {
        self.lanes().for_each(|lane| lane.worker.stop());
    }

    pub fn run_again(&mut self, resolver: &Resolver) {
        for lane in self.lanes_mut().filter(|lane| matches!(lane.state, State::Failed(_))) {
            lane.request
                .take()
                .into_iter()
                .for_each(|request| lane.submit(Request { resolver: resolver.clone(), ..request }));
        }
    }

    pub fn receive(&mut self, wake: &Wake, toasts: &mut Toasts) {
        if let Some(found) = Task::take_finished(&mut self.starting) {
            let started = found.and_then(|(devices, started)| {
                self.devices = devices;
                started
            });
            self.card = started.map_err(|error| error.to_string());
            if let Ok(gpu) = self.card.clone() {
                self.add_gpu_lane(gpu.device().name.clone(), [(); 2].map(|()| Runner::gpu(gpu.clone())), wake);
            }
        }
        self.lanes_mut().for_each(Lane::receive);
        if let Some(Lane { state: State::Failed(Error::Gpu(cause)), .. }) = &self.gpu {
            toasts.error(format!("{cause}. The CPU goes on, and your work is intact"));
            (self.card, self.gpu) = (Err(cause.clone()), None);
        }
    }
}
