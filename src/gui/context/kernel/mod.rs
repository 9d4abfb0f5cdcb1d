//! A user's kernel in the window. It runs again whenever one of its files is saved, and is never part of a project.

mod inquiry;
mod run;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use self::inquiry::{Inquiry, Traced};
pub use self::run::Shown;
use self::run::{Ran, Request, Tools};
use self::watch::Watcher;
use super::processors::Processors;
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::gui::tools::cutout;
use crate::lab::{self, Against, Finding, Options, Source};
use crate::ops::Step;
use crate::preview::{self, Task, Wake};

pub enum KernelChange {
    /// `None` goes back to the default.
    Slider(String, Option<f64>),
    /// Such as `block 32x8`, in place of the user's last line on the same subject. One with no value takes that back.
    Line(String),
    /// Adds a folder of headers, or takes it away.
    IncludeFolder(PathBuf, bool),
    ReplacesLastStep(bool),
    Mark(Option<Finding>),
    Trace(Option<[usize; 2]>),
    InstallCompiler,
    RunAgain,
}

pub struct Kernel {
    pub path: PathBuf,
    pub source: Option<Arc<Source>>,
    /// What the user has said of it in the window.
    pub options: Options,
    /// Those that the user has moved.
    pub sliders: Vec<(String, f64)>,
    /// The user's choice, which counts while the file names no reference.
    pub replaces_last_step: bool,
    pub shown: Option<Arc<Shown>>,
    /// Why the latest save has no picture.
    pub error: Option<Error>,
    pub lacks_compiler: bool,
    pub inquiry: Inquiry,
    /// How often the files have been read.
    readings: u64,
    /// The operation that the file named when it last could be read.
    named: Option<Option<Step>>,
    watcher: Watcher,
    tools: Arc<Mutex<Tools>>,
    asked: Option<Request>,
    running: Option<Task<Ran>>,
    installing: Option<Task<()>>,
}

/// A `// @` line's subject, such as `block` or `argument radius`, and its value.
pub fn split_line(line: &str) -> (String, String) {
    let words: Vec<_> = line.trim_start_matches(['/', ' ', '@']).split_whitespace().collect();
    let is_named = matches!(words.first(), Some(&("argument" | "fill" | "slider")));
    let (subject, value) = words.split_at(words.len().min(1 + usize::from(is_named)));
    (subject.join(" "), value.join(" "))
}

impl Kernel {
    pub fn is_named_like_one(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
    }

    /// With `is_new`, the template is written there first.
    pub fn open(path: PathBuf, is_new: bool, wake: &Wake) -> Self {
        Self {
            watcher: Watcher::start(&path, &Options::default(), is_new, wake),
            path,
            source: None,
            options: Options::default(),
            sliders: Vec::new(),
            replaces_last_step: true,
            shown: None,
            error: None,
            lacks_compiler: false,
            inquiry: Inquiry::default(),
            readings: 0,
            named: None,
            tools: Arc::default(),
            asked: None,
            running: None,
            installing: None,
        }
    }

    pub fn is_working(&self) -> bool {
        self.running.is_some() || self.watcher.is_reading()
    }

    pub fn is_installing(&self) -> bool {
        self.installing.is_some()
    }

    /// The step that it could stand in for, and so be compared with.
    pub fn last_step<'a>(&self, steps: &'a [Step]) -> Option<&'a Step> {
        let is_free = matches!(self.source.as_ref()?.against(), None | Some(Against::Operation(_)));
        steps.last().filter(|step| is_free && step.operation != cutout::OPERATION)
    }

    pub(super) fn stop(&mut self) {
        self.running.iter().for_each(Task::cancel);
        self.inquiry.pixel = None;
        self.inquiry.finding = None;
        self.installing = None;
    }

    pub(super) fn apply(&mut self, change: KernelChange, wake: &Wake) {
        match change {
            KernelChange::Slider(name, value) => {
                self.sliders.retain(|(known, _)| *known != name);
                self.sliders.extend(value.map(|value| (name, value)));
            }
            KernelChange::Line(line) => {
                let (subject, value) = split_line(&line);
                self.options.lines.retain(|known| split_line(known).0 != subject);
                self.options.lines.extend((!value.is_empty()).then(|| format!("{subject} {value}")));
                self.read_again(wake);
            }
            KernelChange::IncludeFolder(folder, is_wanted) => {
                let folders = &mut self.options.compiler.include_folders;
                folders.retain(|known| *known != folder);
                folders.extend(is_wanted.then_some(folder));
                self.read_again(wake);
            }
            KernelChange::ReplacesLastStep(is_on) => self.replaces_last_step = is_on,
            KernelChange::Mark(finding) => self.inquiry.finding = finding,
            KernelChange::Trace(pixel) => {
                self.inquiry.pixel = pixel;
                self.inquiry.has_traced = true;
            }
            KernelChange::InstallCompiler => {
                self.installing = Some(Task::spawn(wake, |cancel| lab::fetch_compiler(cancel).map(drop)));
            }
            KernelChange::RunAgain => {
                self.tools = Arc::default();
                self.read_again(wake);
            }
        }
    }

    fn read_again(&mut self, wake: &Wake) {
        self.watcher = Watcher::start(&self.path, &self.options, false, wake);
    }

    /// How installing the compiler has ended, once.
    pub(super) fn take_installation(&mut self) -> Option<Result<()>> {
        Task::take_finished(&mut self.installing)
    }

    /// Picks up a save and a finished run. When the file names another operation than before, or none, it returns that.
    pub(super) fn receive(&mut self, wake: &Wake) -> Option<Option<Step>> {
        // A run that was overtaken is no news.
        if let Some(ran) = Task::take_finished(&mut self.running).filter(|_| self.asked.is_some()) {
            self.lacks_compiler = matches!(ran, Ok(Ran::NoCompiler(_)));
            self.error = match ran {
                Ok(Ran::Picture(shown)) => {
                    self.shown = Some(shown);
                    None
                }
                Ok(Ran::NoCompiler(error)) | Err(error) => Some(error),
            };
        }
        let read = self.watcher.receive(&self.path, &self.options, wake)?;
        self.readings += 1;
        match read {
            Ok(source) => {
                self.sliders.retain(|(name, _)| source.sliders().iter().any(|slider| slider.name == *name));
                let named =
                    if let Some(Against::Operation(step)) = source.against() { Some(step.clone()) } else { None };
                self.source = Some(Arc::new(source));
                (self.named.replace(named.clone()).as_ref() != Some(&named)).then_some(named)
            }
            Err(error) => {
                self.source = None;
                self.running = None;
                self.lacks_compiler = false;
                self.error = Some(error);
                None
            }
        }
    }

    /// Starts whatever work is needed to match the file, the picture and the controls.
    pub(super) fn follow(
        &mut self,
        chain: &preview::Request,
        processors: &Processors,
        nvrtc: Option<PathBuf>,
        wake: &Wake,
    ) {
        if let Some(shown) = &self.shown {
            self.inquiry.follow(shown, wake);
        }
        let Some(source) = self.source.clone().filter(|_| !self.watcher.is_reading()) else { return };
        let lacks_inspector = self.shown.as_ref().is_some_and(|shown| shown.trial.inspector.is_none());
        let wanted_it = self.asked.as_ref().is_some_and(|asked| asked.wants_inspector);
        let request = Request {
            readings: self.readings,
            picture: chain.source.image.id,
            steps: chain.steps.clone(),
            replaces_last_step: self.last_step(&chain.steps).is_some()
                && (self.replaces_last_step || source.against().is_some()),
            sliders: self.sliders.clone(),
            nvrtc,
            gpu: processors.card.as_ref().ok().map(|gpu| gpu.device().index),
            wants_inspector: wanted_it || (lacks_inspector && self.inquiry.pixel.is_some()),
        };
        if self.asked.as_ref() == Some(&request) {
            return;
        }
        // On a card a run is left to finish, since cancelling it costs a new child process.
        if let Some(running) = self.running.as_ref().filter(|_| request.gpu.is_none()) {
            running.cancel();
            self.asked = None;
        }
        // The GPU's own work on the chain would spoil the kernel's time.
        if self.running.is_some() || processors.is_starting() || processors.is_working() {
            return;
        }
        self.asked = Some(request.clone());
        let tools = self.tools.clone();
        let preview::Request { source: picture, resolver, .. } = chain.clone();
        self.running = Some(Task::spawn(wake, move |cancel| {
            lock(&tools).run(source, &request, &picture.image.picture, &resolver, cancel)
        }));
    }
}
