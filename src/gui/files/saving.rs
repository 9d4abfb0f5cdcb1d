//! Saving results, projects, figures and tables.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use super::{FileRequest, Intent, figure};
use crate::cancel::Cancel;
use crate::codec::{self, Format, Picture, SaveOptions};
use crate::cpu::lock;
use crate::document::{MOST_STEPS, Recipe};
use crate::engine::{Resolver, Runner, metadata_after};
use crate::error::{Error, Result};
use crate::gui::context::{AppContext, Document, DocumentId, PreferenceChange, ProjectFile, WorkEvent, is_same_file};
use crate::gui::dialogs::DialogRequest;
use crate::gui::text::{file_name, file_size};
use crate::gui::toasts::Toast;
use crate::gui::tools::cutout::{self, Contents};
use crate::ops::Step;
use crate::preview::{Task, in_own_pool};
use crate::raster::{Depth, FloatScale};

/// What a file is to hold.
pub enum Saving {
    Result(Contents, SaveOptions),
    /// `replaces` if the user has agreed to replace whatever is there. `then` follows the save.
    Project {
        document: DocumentId,
        replaces: bool,
        then: Option<Intent>,
    },
    Figure,
    Text(String),
}

enum Outcome {
    Saved {
        notices: Vec<String>,
        events: Vec<WorkEvent>,
    },
    /// Nothing was written, because something else has changed this document's project file.
    Conflict(DocumentId),
}

type Job = Box<dyn FnOnce(&Path, &Cancel) -> Result<Outcome> + Send>;

#[derive(Default)]
pub struct Saver {
    /// The oldest first. Each gives its outcome and the file's size.
    running: Vec<(PathBuf, Task<(Outcome, u64)>)>,
    /// Closes when the last of them ends.
    last: Option<Receiver<()>>,
    /// What is to be done once they have all succeeded.
    pub waiting: Option<Intent>,
}

impl Saver {
    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn stop(&self) {
        self.running.iter().for_each(|(_, task)| task.cancel());
    }

    pub fn wait(&mut self) {
        self.running.drain(..).for_each(|(_, task)| _ = task.wait());
    }

    /// Saves take turns, so that a slow one never overwrites a later one.
    pub fn save(&mut self, path: PathBuf, saving: Saving, cx: &AppContext) {
        let job = match saving {
            Saving::Result(contents, options) => result_job(&path, contents, options, cx),
            Saving::Project { document, replaces, then } => {
                self.waiting = then;
                cx.work.find(document).map(|document| project_job(document, replaces, cx.compute.resolver.clone()))
            }
            Saving::Figure => Some(figure_job(&path, cx)),
            Saving::Text(text) => Some(text_job(text)),
        };
        let Some(job) = job else { return };
        let (running, ended) = channel();
        let earlier = self.last.replace(ended);
        let target = path.clone();
        let task = Task::spawn(&cx.wake, move |cancel| {
            let _running = running;
            earlier.iter().flatten().for_each(drop);
            let outcome = in_own_pool(|| job(&target, cancel))?;
            Ok((outcome, target.metadata().map_or(0, |file| file.len())))
        });
        self.running.push((path, task));
    }

    pub fn receive(&mut self, cx: &AppContext) {
        while let Some(result) = self.running.first().and_then(|(_, task)| task.finished()) {
            let (path, _) = self.running.remove(0);
            match result {
                Ok((Outcome::Saved { notices, events }, size)) => {
                    cx.tell(format!("saved {}, {}", file_name(&path), file_size(size)));
                    notices.into_iter().for_each(|notice| cx.tell(notice));
                    if events.iter().any(|event| matches!(event, WorkEvent::ProjectSaved { .. })) {
                        cx.send(PreferenceChange::Recent(path));
                    }
                    events.into_iter().for_each(|event| cx.send(event));
                }
                Ok((Outcome::Conflict(document), _)) => {
                    cx.send(DialogRequest::Conflict { document, path, then: self.waiting.take() });
                }
                Err(error) => {
                    self.waiting = None;
                    cx.send(match error {
                        Error::Cancelled => Toast::error(format!("stopped, so {} was not saved", file_name(&path))),
                        Error::Save { .. } => Toast::error(error),
                        cause => Toast::error(Error::save(&path, cause)),
                    });
                }
            }
        }
        if let Some(intent) = self.waiting.take_if(|_| self.running.is_empty()) {
            cx.send(FileRequest::Attempt(intent));
        }
    }
}

/// Gives the full-size result of `steps` on the open picture, computing what the window has not finished.
pub(super) fn result_of(steps: Vec<Step>, cx: &AppContext) -> Option<impl FnOnce(&Cancel) -> Result<Picture> + use<>> {
    let original = cx.work.picture()?.image.picture.clone();
    let ready = cx.compute.processors.result_of(&steps).map(|result| result.picture.clone());
    let resolver = cx.compute.resolver.clone();
    Some(move |cancel: &Cancel| match ready {
        Some(picture) => Ok(picture),
        None => {
            let steps = resolver.resolve(&original, &steps, cancel)?.steps;
            let raster = Runner::cpu().run(&original.raster, &steps, cancel)?.raster;
            Ok(Picture { raster, metadata: metadata_after(&original, &steps) })
        }
    })
}

/// Says how what leaves the window is not what was on the screen, or not the whole chain.
pub(super) fn remarks(cx: &AppContext) -> Vec<String> {
    let work = &cx.work;
    let preview = (work.export_steps() != work.steps()).then(|| "that is the result itself, not its preview".into());
    let stop = work
        .viewed
        .and_then(|index| work.chain().links.get(index))
        .map(|link| format!("it stops at {}, whose output you are looking at", link.step.operation.title));
    preview.into_iter().chain(stop).collect()
}

/// The event for a file that takes the place of the open picture's.
fn replaced_picture(path: &Path, document: &Document) -> Option<WorkEvent> {
    let is_own = document.image_path.as_deref().is_some_and(|own| is_same_file(own, path));
    is_own.then_some(WorkEvent::PictureReplaced(document.id))
}

fn result_job(path: &Path, contents: Contents, mut options: SaveOptions, cx: &AppContext) -> Option<Job> {
    let document = &cx.work.document;
    let compute = result_of(cx.check(cutout::steps_for(contents, cx.work.export_steps()))?, cx)?;
    let format = cx.check(Format::for_saving(path))?;
    cx.send(PreferenceChange::Extension(format.extensions()[0]));
    if format == Format::Jpeg && options.max_size.is_none() {
        options.quality.get_or_insert(cx.preferences.quality);
    }
    // Settings are quickly made again, so for them a saved result is enough. Strokes are not.
    let is_enough = !document.chain.has_strokes() && cx.work.viewed.is_none();
    let now_safe = is_enough.then(|| WorkEvent::ResultSaved(document.id, document.chain.clone()));
    let events = now_safe.into_iter().chain(replaced_picture(path, document)).collect();
    let remarks = remarks(cx);
    Some(Box::new(move |path, cancel| {
        let picture = compute(cancel)?;
        cancel.check()?;
        Ok(Outcome::Saved { notices: [remarks, codec::save(path, &picture, &options)?].concat(), events })
    }))
}

fn figure_job(path: &Path, cx: &AppContext) -> Job {
    let draw = figure::of_panes(cx);
    let events = Vec::from_iter(replaced_picture(path, &cx.work.document));
    Box::new(move |path, cancel| {
        Ok(Outcome::Saved { notices: codec::save(path, &draw(cancel)?.into(), &SaveOptions::default())?, events })
    })
}

fn text_job(text: String) -> Job {
    Box::new(move |path, _| {
        codec::write_atomically(path, text.as_bytes())?;
        Ok(Outcome::Saved { notices: Vec::new(), events: Vec::new() })
    })
}

fn project_job(document: &Document, replaces: bool, resolver: Resolver) -> Job {
    let id = document.id;
    let chain = document.chain.clone();
    let known = document.project.clone();
    let image_path = document.image_path.clone();
    let held = document.picture.as_ref().map(|picture| picture.image.picture.clone());
    Box::new(move |path, cancel| {
        let picture = || match (&held, &image_path) {
            (Some(held), _) => Ok(held.clone()),
            (None, path) => Ok(codec::load(path.as_deref().unwrap_or(Path::new("")))?.picture),
        };
        // The marks are worth saving even when the model cannot be asked about them.
        let steps = chain.ready_steps(MOST_STEPS);
        let resolved = match steps.iter().any(Step::wants_prior) {
            true => picture().and_then(|picture| Ok(resolver.resolve(&picture, &steps, cancel)?.steps)),
            false => Ok(steps),
        };
        let (stored, notices) = match resolved {
            Ok(steps) => (chain.with_priors_of(&steps), Vec::new()),
            Err(cause) => (chain.clone(), vec![format!("the project holds no map from the model: {cause}")]),
        };

        let own_file = known.as_ref().filter(|known| is_same_file(&known.path, path));
        let mut earlier = known.as_ref().map(|known| lock(&known.text).clone()).unwrap_or_default();
        if own_file.is_some() {
            match std::fs::read_to_string(path) {
                Ok(text) if replaces || text == earlier || Recipe::mean_the_same(&text, &earlier) => earlier = text,
                Err(cause) if replaces || cause.kind() == ErrorKind::NotFound => {}
                _ => return Ok(Outcome::Conflict(id)),
            }
        }
        let image_path = image_path.clone().map_or_else(|| keep_beside(path, &picture()?), Ok)?;
        let written = Recipe { image: Some(image_path.clone()), chain: stored }.save_with_comments(path, &earlier)?;
        let text = own_file.map_or_else(Arc::<Mutex<String>>::default, |own| own.text.clone());
        *lock(&text) = written;
        let file = ProjectFile { path: path.into(), text };
        Ok(Outcome::Saved { notices, events: vec![WorkEvent::ProjectSaved { document: id, chain, file, image_path }] })
    })
}

/// Writes a picture that has no file of its own next to its project, under a name that is free.
fn keep_beside(project: &Path, picture: &Picture) -> Result<PathBuf> {
    let extension = lossless_extension(picture);
    let endings = [extension.to_string()].into_iter().chain((2..).map(|number| format!("{number}.{extension}")));
    let is_free = |path: &PathBuf| path.symlink_metadata().is_err();
    let path = endings.map(|ending| project.with_extension(ending)).find(is_free).unwrap_or_default();
    codec::save(&path, picture, &SaveOptions::default()).map(|_| path)
}

/// That of a format which holds this picture's values as they are.
pub fn lossless_extension(picture: &Picture) -> &'static str {
    match picture.raster.shape().depth {
        Depth::U8 | Depth::U16 => "png",
        Depth::F32(FloatScale::Linear) => "exr",
        Depth::F32(FloatScale::Unit) => "tif",
        Depth::F32(_) => "npy",
    }
}
