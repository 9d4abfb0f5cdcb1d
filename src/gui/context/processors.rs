//! The CPU and the GPU as the window sees them: what each was asked, and what it has given.

use std::sync::Arc;
use std::time::Instant;

use super::Work;
use crate::engine::{Resolver, Runner, Timings};
use crate::error::{Error, Result};
use crate::gpu::{self, Device, Gpu};
use crate::ops::Step;
use crate::preview::{Computed, DisplayImage, Report, Request, Task, Wake, Worker};

pub enum State {
    Working { since: Instant },
    Done(Computed),
    Failed(Error),
}

/// One processor: its worker thread, the latest request and what has come of it.
pub struct Lane {
    pub name: String,
    worker: Worker,
    request: Option<Request>,
    /// The latest picture, which while it works is a draft or an earlier result.
    pub shown: Option<Arc<DisplayImage>>,
    pub state: State,
    /// The last finished run's times, and its steps' titles.
    pub timings: Option<(Timings, Vec<&'static str>)>,
    input: Option<Arc<DisplayImage>>,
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

    /// The steps of the latest request.
    pub fn steps(&self) -> &[Step] {
        self.request.as_ref().map_or(&[], |request| &request.steps)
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
        if last.is_some_and(|last| last.source.image.id != request.source.image.id) {
            self.shown = None;
            self.timings = None;
            self.input = None;
        }
        self.input = self.input.take().filter(|_| same_input);
        self.submit(request.clone());
    }

    fn submit(&mut self, request: Request) {
        self.worker.submit(request.clone());
        self.request = Some(request);
        self.state = State::Working { since: Instant::now() };
    }

    fn receive(&mut self) {
        while let Some((report, is_latest)) = self.worker.poll() {
            // An overtaken picture still helps during a drag, unless the photo itself has changed.
            let worth_showing = is_latest || self.shown.is_some();
            match report {
                Report::Input(input) if is_latest => self.input = Some(input),
                Report::Draft(draft) if worth_showing => self.shown = Some(draft),
                Report::Done(Ok(computed)) if worth_showing => {
                    self.shown = Some(computed.image.clone());
                    if let (true, Some(request)) = (is_latest, &self.request) {
                        let titles = request.steps.iter().map(|step| step.operation.title).collect();
                        self.timings = Some((computed.timings.clone(), titles));
                        self.state = State::Done(computed);
                    }
                }
                Report::Done(Err(error)) if is_latest => {
                    self.shown = None;
                    self.timings = None;
                    self.state = State::Failed(error);
                }
                _ => {}
            }
        }
    }
}

pub struct Processors {
    pub cpu: Lane,
    /// The card's, or with no card the simulator's.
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

    /// With no `index`, the one that was chosen before, or the first.
    pub fn start_gpu(&mut self, index: Option<usize>, wake: &Wake) {
        self.gpu = None;
        self.card = Err("looking for a GPU".into());
        self.starting = Some(Task::spawn(wake, move |_| {
            let devices = gpu::devices()?;
            index.filter(|index| *index < devices.len()).into_iter().for_each(gpu::choose_device);
            Ok((devices, Gpu::start()))
        }));
    }

    pub fn is_starting(&self) -> bool {
        self.starting.is_some()
    }

    pub fn is_simulating(&self) -> bool {
        self.gpu.is_some() && self.card.is_err()
    }

    /// A card that has started keeps its place.
    pub fn simulate(&mut self, is_on: bool, wake: &Wake) {
        if self.card.is_err() {
            self.gpu = None;
            if is_on {
                self.add_gpu_lane("CUDA kernels, no card".into(), &Gpu::simulator(Default::default()), wake);
            }
        }
    }

    fn add_gpu_lane(&mut self, name: String, gpu: &Gpu, wake: &Wake) {
        let runners = [(); 2].map(|()| Runner::gpu(gpu.clone()));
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
    pub fn result(&self) -> Option<&Arc<DisplayImage>> {
        self.lanes().find_map(Lane::result).map(|computed| &computed.image)
    }

    /// The finished picture, if it is that of these steps.
    pub fn result_of(&self, steps: &[Step]) -> Option<&Arc<DisplayImage>> {
        self.lanes().filter(|lane| lane.steps() == steps).find_map(Lane::result).map(|computed| &computed.image)
    }

    /// What goes into the selected step, if that was asked for.
    pub fn input(&self, work: &Work) -> Option<Arc<DisplayImage>> {
        match work.steps_before_selected().len() {
            0 => work.picture().map(|picture| picture.image.clone()),
            count => self
                .cpu
                .input
                .clone()
                .filter(|_| self.cpu.request.as_ref().and_then(|last| last.input_of) == Some(count)),
        }
    }

    /// Each processor starts on the request, unless that is the one that it has. Only the CPU gives inputs.
    pub fn request(&mut self, request: &Request) {
        // The CPU first, since the simulator waits for what that has been asked.
        self.cpu.ask(request);
        if let Some(gpu) = &mut self.gpu {
            gpu.ask(&Request { input_of: None, ..request.clone() });
        }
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

    /// Picks up finished work. Returns the cause if the GPU has just failed.
    pub fn receive(&mut self, wake: &Wake) -> Option<String> {
        if let Some(found) = Task::take_finished(&mut self.starting) {
            let started = found.and_then(|(devices, started)| {
                self.devices = devices;
                started
            });
            self.card = started.map_err(|error| error.to_string());
            if let Ok(gpu) = self.card.clone() {
                self.add_gpu_lane(gpu.device().name.clone(), &gpu, wake);
            }
        }
        self.lanes_mut().for_each(Lane::receive);
        let State::Failed(Error::Gpu(cause)) = &self.gpu.as_ref()?.state else { return None };
        let cause = cause.clone();
        self.card = Err(cause.clone());
        self.gpu = None;
        Some(cause)
    }
}
