//! Saving results, projects, figures and the view.

use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::Duration;

use super::{Intent, Purpose, clipboard};
use crate::cancel::Cancel;
use crate::codec::{self, Picture};
use crate::document::{Chain, MOST_STEPS, Recipe};
use crate::engine::{Backend, Processors};
use crate::error::{Error, Result};
use crate::gui::app::App;
use crate::gui::text::file_name;
use crate::ops::{Step, cutout};
use crate::preview::{Task, apart};

/// What an export is a picture of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Result,
    Cropped,
    Mask,
}

pub struct Saved {
    path: PathBuf,
    notices: Vec<String>,
    /// The chain that is now safe, if one is.
    chain: Option<Chain>,
    /// For a project, where its picture is.
    image: Option<PathBuf>,
}

/// A view that is saved once the dialogs have left the screen.
pub struct Capture {
    path: PathBuf,
    frames_left: u8,
}

impl Saved {
    fn file(path: PathBuf, notices: Vec<String>) -> Self {
        Self { path, notices, chain: None, image: None }
    }
}

/// Writes a picture that has no file of its own next to its project, under a name that is free.
fn keep_beside(project: &Path, picture: &Picture) -> Result<PathBuf> {
    let numbered = (2..).map(|number| format!("{number}.png"));
    let mut names = ["png".into()].into_iter().chain(numbered).map(|ending: String| project.with_extension(ending));
    let path = names.find(|path| !path.exists()).unwrap_or_default();
    codec::save(&path, picture, &Default::default()).map(|_| path)
}

impl App {
    /// Saves take turns, so that a slow one never overwrites a later one.
    fn save_in_background(&mut self, work: impl FnOnce(&Cancel) -> Result<Saved> + Send + 'static) {
        let (running, ended) = channel();
        let earlier = self.files.last_save.replace(ended);
        self.files.saving.push(Task::spawn(&self.wake, move |cancel| {
            let _running = running;
            earlier.iter().flatten().for_each(drop);
            apart(|| work(cancel))
        }));
    }

    fn steps_for(&self, contents: Contents) -> Result<Vec<Step>> {
        let mut steps = self.work.steps();
        match (contents, steps.iter_mut().rfind(|step| *step.operation == cutout::OPERATION)) {
            (Contents::Cropped, Some(step)) => step.settings.set_text("crop", "true")?,
            (Contents::Mask, Some(step)) => step.settings.set_text("show", "mask")?,
            _ => {}
        }
        Ok(steps)
    }

    /// Always at full size: what the window has not finished is computed here.
    pub(super) fn save_result(&mut self, path: PathBuf, contents: Contents) {
        self.request_results();
        let (Some(source), Some(steps)) = (self.work.source.clone(), self.toasts.check(self.steps_for(contents)))
        else {
            return;
        };
        let ready =
            self.processors.result().filter(|_| steps == self.work.steps()).map(|result| result.raster().clone());
        // Settings are quickly made again, so for them a saved result is enough. Strokes are not.
        let is_enough = self.work.project.is_none() && !self.work.chain.has_strokes();
        let (chain, quality) = (is_enough.then(|| self.work.chain.clone()), self.preferences.quality);
        if let Ok(format) = codec::Format::for_saving(&path) {
            self.preferences.extension = format.extensions()[0].into();
        }
        let resolver = self.resolver.clone();
        self.save_in_background(move |cancel| {
            let original = &source.exhibit.picture;
            let compute = || Processors::new(Backend::Cpu, resolver)?.run(original, &steps, cancel);
            let raster = ready.map_or_else(|| compute().map(|report| report.outcome.raster), Ok)?;
            let notices = codec::save(
                &path,
                &Picture { raster, metadata: original.metadata.clone() },
                &codec::SaveOptions { quality: Some(quality), ..Default::default() },
            )?;
            Ok(Saved { chain, ..Saved::file(path, notices) })
        });
    }

    pub fn save_project_then(&mut self, next: Option<Intent>) {
        match self.work.project.clone() {
            Some(path) => self.save_project(path, next),
            None => self.choose(Purpose::Project(next)),
        }
    }

    pub(super) fn save_project(&mut self, path: PathBuf, next: Option<Intent>) {
        let Some(source) = self.work.source.clone() else { return };
        let (image, chain, resolver) = (self.work.image.clone(), self.work.chain.clone(), self.resolver.clone());
        self.files.after_saving = next;
        self.save_in_background(move |cancel| {
            // The marks are worth saving even when no map can be made of them.
            let (stored, notices) =
                match resolver.resolve(&source.exhibit.picture, &chain.ready_steps(MOST_STEPS), cancel) {
                    Ok(guided) => (chain.with_maps_of(&guided.steps)?, Vec::new()),
                    Err(cause) => (chain.clone(), vec![format!("the project holds no map from the model: {cause}")]),
                };
            let image = Some(image.map_or_else(|| keep_beside(&path, &source.exhibit.picture), Ok)?);
            Recipe { image: image.clone(), chain: stored }.save(&path)?;
            Ok(Saved { path, notices, chain: Some(chain), image })
        });
    }

    pub(super) fn save_text(&mut self, path: PathBuf, text: String) {
        self.save_in_background(move |_| {
            codec::write_atomically(&path, text.as_bytes()).map(|()| Saved::file(path, Vec::new()))
        });
    }

    pub(super) fn save_view(&mut self, path: PathBuf) {
        self.files.capture = Some(Capture { path, frames_left: 2 });
    }

    fn capture(&mut self, path: PathBuf) {
        let ((sender, screenshot), area, scale) = (channel(), self.stage.area, self.ctx.pixels_per_point());
        self.ctx.request_screenshot(move |image| _ = sender.send(image));
        self.save_in_background(move |_| {
            let image = screenshot
                .recv_timeout(Duration::from_secs(5))
                .map_err(|_| Error::save(&path, "the screen gave no picture"))?;
            let notices = codec::save(
                &path,
                &clipboard::picture(&image.region(&area, Some(scale)))?.picture,
                &Default::default(),
            )?;
            Ok(Saved::file(path, notices))
        });
    }

    pub(super) fn receive_saves(&mut self) {
        if let Some(Capture { path, frames_left: frames_left @ 1.. }) = self.files.capture.take() {
            if frames_left == 1 {
                self.capture(path.clone());
            }
            self.files.capture = Some(Capture { path, frames_left: frames_left - 1 });
            self.ctx.request_repaint();
        }
        let mut finished = Vec::new();
        self.files.saving.retain(|save| save.finished().map(|result| finished.push(result)).is_none());
        for result in finished {
            match self.toasts.check(result) {
                Some(saved) => self.note_saved(saved),
                None => self.files.after_saving = None,
            }
        }
        if let Some(intent) = self.files.after_saving.take_if(|_| self.files.saving.is_empty()) {
            self.attempt(intent);
        }
    }

    fn note_saved(&mut self, Saved { path, notices, chain, image }: Saved) {
        self.toasts.tell(format!("saved {}", file_name(&path)));
        notices.into_iter().for_each(|notice| self.toasts.tell(notice));
        self.work.saved = chain.or(self.work.saved.take());
        if let Some(image) = image {
            self.preferences.remember(&path);
            self.work.project = Some(path);
            self.work.image.get_or_insert(image);
        }
    }
}
