//! A user's kernel in the window. It stands in for the chain's last step, which it is compared
//! with, and runs again whenever its file is saved. It is never part of a project.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::app::App;
use crate::cancel::Cancel;
use crate::codec::{self, Picture};
use crate::cpu::lock;
use crate::document::Link;
use crate::engine::{Resolver, Runner};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::lab::{DEFAULT_TIMEOUT, Experiment, Lab, Source, TEMPLATE, Trial};
use crate::ops::Step;
use crate::preview::{Exhibit, Task, Wake};
use crate::raster::Raster;

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// What tells one save of a file from another. `None` while it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// The last run that gave a picture.
pub struct Shown {
    pub trial: Trial,
    pub exhibit: Arc<Exhibit>,
    pub reference: Option<Arc<Exhibit>>,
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
            Ok((stamp(&file), written.and_then(|()| Source::read(&file))))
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
    fn receive(&mut self, wake: &Wake) -> Option<Step> {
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
            Ok((stamp(&path), Source::read(&path)))
        });
        self.saves += 1;
        match read {
            Ok(source) => {
                self.sliders.retain(|(name, _)| source.sliders.iter().any(|slider| slider.name == *name));
                let earlier = self.source.replace(Arc::new(source)).and_then(|earlier| earlier.against.clone());
                self.source.as_ref()?.against.clone().filter(|against| Some(against) != earlier.as_ref())
            }
            Err(error) => {
                (self.source, self.running, self.error) = (None, None, Some(error));
                None
            }
        }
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
        card: Result<Gpu, String>,
        resolver: &Resolver,
        cancel: &Cancel,
    ) -> Result<Shown> {
        let lab = match &mut self.lab {
            Some(lab) => lab,
            empty => empty.insert(Lab::new(request.nvrtc.clone())?),
        };
        lab.compile(source, card.as_ref().ok())?;
        let gpu = card.map_err(|cause| Error::Gpu(format!("it compiles, but cannot run: {cause}")))?;
        let steps = resolver.resolve(picture, &request.steps, cancel)?.steps;
        let (against, earlier) = steps.split_last().unzip();
        let input = self.earlier_steps.run(&picture.raster, earlier.unwrap_or_default(), cancel)?.raster;
        let experiment =
            Experiment { source, sliders: &request.sliders, against, picture: &input, timeout: DEFAULT_TIMEOUT };
        let trial = lab.run(&experiment, &gpu, cancel)?;
        let exhibit =
            |raster: &Arc<Raster>| Exhibit::new(Picture { raster: raster.clone(), ..picture.clone() }, cancel);
        let reference =
            trial.comparison.as_ref().map(|comparison| exhibit(&comparison.reference.raster)).transpose()?;
        Ok(Shown { exhibit: exhibit(&trial.raster)?, reference, trial })
    }
}

impl App {
    pub fn open_kernel(&mut self, path: PathBuf, is_new: bool) {
        self.kernel = Some(Kernel::open(path, is_new, &self.wake));
        self.stage.sides.chosen = [None; 2];
    }

    /// Starts whatever run is needed to match the file, the picture and the controls.
    pub fn follow_kernel(&mut self) {
        let Some(kernel) = &mut self.kernel else { return };
        if let Some(against) = kernel.receive(&self.wake) {
            let mut chain = self.work.chain.clone();
            chain.links.pop_if(|last| last.step.operation == against.operation || last.is_waiting());
            chain.links.push(Link { step: against, enabled: true });
            self.work.replace_chain(chain);
        }
        let Some((source, picture)) = kernel.source.clone().zip(self.work.source.clone()) else { return };
        let (card, nvrtc) = (self.processors.card.clone(), self.preferences.nvrtc.clone());
        let gpu = card.as_ref().ok().map(|gpu| gpu.device().index);
        let request = Request {
            saves: kernel.saves,
            picture: picture.exhibit.id,
            steps: self.work.steps(),
            sliders: kernel.sliders.clone(),
            nvrtc,
            gpu,
        };
        // A run is left to finish, since cancelling it costs a new child process. And the GPU's own work would spoil its time.
        if kernel.running.is_none()
            && !self.processors.is_starting()
            && !self.processors.is_working()
            && kernel.asked.as_ref() != Some(&request)
        {
            let (tools, asked) = (kernel.tools.clone(), kernel.asked.insert(request).clone());
            let resolver = self.resolver.clone();
            kernel.running = Some(Task::spawn(&self.wake, move |cancel| {
                lock(&tools).run(&source, &asked, &picture.exhibit.picture, card, &resolver, cancel)
            }));
        }
    }
}
