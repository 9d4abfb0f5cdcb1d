//! A user's kernel in the window. It stands in for the chain's last step, which it is compared
//! with, and runs again whenever its file is saved. It is never part of a project.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::processors::Processors;
use crate::cancel::Cancel;
use crate::codec::{self, Picture};
use crate::cpu::lock;
use crate::engine::{Resolver, Runner};
use crate::error::{Error, Result};
use crate::lab::{Against, DEFAULT_TIMEOUT, Experiment, Lab, Processor, Source, TEMPLATE, Trial};
use crate::ops::Step;
use crate::preview::{self, DisplayImage, Task, Wake};
use crate::raster::Raster;

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// What tells one save of a file from another. `None` while it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// The last run that gave a picture.
pub struct Shown {
    pub trial: Trial,
    pub image: Arc<DisplayImage>,
    pub reference: Option<Arc<DisplayImage>>,
}

/// Everything that decides a run.
#[derive(Clone, PartialEq)]
struct Request {
    saves: u64,
    picture: u64,
    steps: Vec<Step>,
    sliders: Vec<(String, f64)>,
    nvrtc: Option<PathBuf>,
    gpu: Option<usize>,
}

/// Kept between runs, and used by one at a time.
struct Tools {
    lab: Option<Lab>,
    earlier_steps: Runner,
}

pub struct Kernel {
    pub path: PathBuf,
    pub source: Option<Arc<Source>>,
    /// Those that the user has moved.
    pub sliders: Vec<(String, f64)>,
    pub shown: Option<Shown>,
    /// Why the latest save has no picture.
    pub error: Option<Error>,
    saves: u64,
    watcher: Task<(Stamp, Result<Source>)>,
    tools: Arc<Mutex<Tools>>,
    asked: Option<Request>,
    running: Option<Task<Shown>>,
}

impl Kernel {
    pub fn is_named_like_one(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
    }

    /// With `is_new`, the template is written there first.
    pub fn open(path: PathBuf, is_new: bool, wake: &Wake) -> Self {
        let file = path.clone();
        let watcher = Task::spawn(wake, move |_| {
            let written = if is_new { codec::write_atomically(&file, TEMPLATE.as_bytes()) } else { Ok(()) };
            Ok((stamp(&file), written.and_then(|()| Source::read(&file, &Default::default()))))
        });
        let tools = Arc::new(Mutex::new(Tools { lab: None, earlier_steps: Runner::cpu() }));
        Self {
            path,
            source: None,
            sliders: Vec::new(),
            shown: None,
            error: None,
            saves: 0,
            watcher,
            tools,
            asked: None,
            running: None,
        }
    }

    pub fn is_working(&self) -> bool {
        self.running.is_some() || self.saves == 0
    }

    pub fn stop(&self) {
        self.running.iter().for_each(Task::cancel);
    }

    /// Picks up a save and a finished run. Returns the operation that the file has newly named.
    pub(super) fn receive(&mut self, wake: &Wake) -> Option<Step> {
        if let Some(result) = Task::take_finished(&mut self.running) {
            self.error = result.map(|shown| self.shown = Some(shown)).err();
        }
        let (seen, read) = self.watcher.finished()?.ok()?;
        let path = self.path.clone();
        self.watcher = Task::spawn(wake, move |cancel| {
            while stamp(&path) == seen {
                std::thread::sleep(WATCH_INTERVAL);
                cancel.check()?;
            }
            Ok((stamp(&path), Source::read(&path, &Default::default())))
        });
        self.saves += 1;
        match read {
            Ok(source) => {
                self.sliders.retain(|(name, _)| source.sliders().iter().any(|slider| slider.name == *name));
                let operation = |source: &Source| {
                    if let Some(Against::Operation(step)) = source.against() { Some(step.clone()) } else { None }
                };
                let earlier = self.source.replace(Arc::new(source)).and_then(|earlier| operation(&earlier));
                operation(self.source.as_ref()?).filter(|against| Some(against) != earlier.as_ref())
            }
            Err(error) => {
                self.source = None;
                self.running = None;
                self.error = Some(error);
                None
            }
        }
    }

    /// Starts whatever run is needed to match the file, the picture and the controls.
    pub(super) fn follow(
        &mut self,
        chain: &preview::Request,
        processors: &Processors,
        nvrtc: Option<PathBuf>,
        wake: &Wake,
    ) {
        let Some(source) = self.source.clone() else { return };
        let card = processors.card.clone();
        let request = Request {
            saves: self.saves,
            picture: chain.source.image.id,
            steps: chain.steps.clone(),
            sliders: self.sliders.clone(),
            nvrtc,
            gpu: card.as_ref().ok().map(|gpu| gpu.device().index),
        };
        // A run is left to finish, since cancelling it costs a new child process. And the GPU's own
        // work on the chain would spoil the kernel's time.
        let is_busy = self.running.is_some() || processors.is_starting() || processors.is_working();
        if is_busy || self.asked.as_ref() == Some(&request) {
            return;
        }
        self.asked = Some(request.clone());
        let tools = self.tools.clone();
        let preview::Request { source: picture, resolver, .. } = chain.clone();
        self.running = Some(Task::spawn(wake, move |cancel| {
            lock(&tools).run(&source, &request, &picture.image.picture, &resolver, cancel)
        }));
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Tools {
    fn run(
        &mut self,
        source: &Source,
        request: &Request,
        picture: &Picture,

        resolver: &Resolver,
        cancel: &Cancel,
    ) -> Result<Shown> {
        let lab = match &mut self.lab {
            Some(lab) => lab,
            empty => empty.insert(Lab::new(request.nvrtc.clone(), Processor::Auto)?),
        };

        let steps = resolver.resolve(picture, &request.steps, cancel)?.steps;
        let (against, earlier) = steps.split_last().unzip();
        let input = self.earlier_steps.run(&picture.raster, earlier.unwrap_or_default(), cancel)?.raster;
        let against = against.cloned().map(Against::Operation);
        let experiment = Experiment {
            source,
            sliders: &request.sliders,
            against: against.as_ref(),
            picture: &input,
            timeout: DEFAULT_TIMEOUT,
            wants_inspector: false,
        };
        let trial = lab.run(&experiment, cancel)?;
        let image =
            |raster: &Arc<Raster>| DisplayImage::new(Picture { raster: raster.clone(), ..picture.clone() }, cancel);
        let reference = trial.comparison.as_ref().map(|comparison| image(&comparison.reference.raster)).transpose()?;
        Ok(Shown { image: image(&trial.raster)?, reference, trial })
    }
}
