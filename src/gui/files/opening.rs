//! Opening pictures and projects, and asking first when that would drop work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{ColorImage, ViewportCommand};

use super::clipboard;
use crate::cancel::Cancel;
use crate::codec::{self, Loaded};
use crate::document::{Chain, Recipe};
use crate::engine::batch::pictures_in;
use crate::error::{Error, Result};
use crate::gui::app::App;
use crate::gui::dialogs::{Dialog, DumpDialog};
use crate::gui::kernel::Kernel;
use crate::gui::stage::{Kept, Tool};
use crate::gui::text::file_name;
use crate::preview::{Exhibit, Source, Task, apart};

/// Something that takes the place of the open work.
#[derive(Clone)]
pub enum Intent {
    /// A picture, a folder, a project, a recipe, a kernel or a raw dump.
    Open(PathBuf),
    Paste(Arc<ColorImage>),
    Sample,
    Quit,
}

#[derive(Clone)]
pub struct Project {
    /// `None` for recovered work.
    pub path: Option<PathBuf>,
    pub chain: Chain,
    pub image: PathBuf,
    /// Whether it is not as its file has it.
    pub is_changed: bool,
}

/// What becomes of the chain when a picture opens.
pub enum Carry {
    Whole,
    WithoutMarks,
    From(Project),
}

pub enum Opened {
    Picture { source: Source, image: Option<PathBuf>, name: String, notices: Vec<String>, carry: Carry },
    Recipe(Chain),
    ImageMissing(Project),
}

fn prepared(loaded: Loaded, image: Option<&Path>, name: &str, carry: Carry, cancel: &Cancel) -> Result<Opened> {
    let (source, notices) = (Source::new(loaded.picture, cancel)?, loaded.notices);
    Ok(Opened::Picture { source, image: image.map(Path::to_path_buf), name: name.into(), notices, carry })
}

fn open_picture(path: &Path, carry: Carry, cancel: &Cancel) -> Result<Opened> {
    prepared(codec::load(path)?, Some(path), &file_name(path), carry, cancel)
}

fn open_project(project: Project, cancel: &Cancel) -> Result<Opened> {
    match project.image.clone() {
        image if image.is_file() => open_picture(&image, Carry::From(project), cancel),
        _ => Ok(Opened::ImageMissing(project)),
    }
}

fn open(path: &Path, cancel: &Cancel) -> Result<Opened> {
    let path = std::path::absolute(path).map_err(|cause| Error::open(path, cause))?;
    if path.is_dir() {
        let first = pictures_in(&path)?.into_iter().next().ok_or_else(|| Error::open(&path, "it holds no pictures"))?;
        return open_picture(&first, Carry::WithoutMarks, cancel);
    }
    if !Recipe::is_named_like_one(&path) {
        return open_picture(&path, Carry::WithoutMarks, cancel);
    }
    match Recipe::load(&path)? {
        Recipe { image: Some(image), chain } => {
            open_project(Project { path: Some(path), chain, image, is_changed: false }, cancel)
        }
        Recipe { image: None, chain } => Ok(Opened::Recipe(chain)),
    }
}

impl App {
    /// Asks first if work would be lost.
    pub fn attempt(&mut self, intent: Intent) {
        let work = &self.work;
        // A picture takes over the steps, and drops only the marks and the tie to a project.
        let keeps_all = match &intent {
            Intent::Quit => false,
            Intent::Open(path) if Kernel::is_named_like_one(path) || codec::Dump::is_named_like_one(path) => true,
            Intent::Open(path) if Recipe::is_named_like_one(path) => false,
            _ => work.project.is_none() && work.chain.without_marks().is_ok_and(|kept| kept == work.chain),
        };
        if !self.files.saving.is_empty() {
            self.files.after_saving = Some(intent);
        } else if work.is_unsaved() && work.source.is_some() && !keeps_all {
            (self.dialog, self.files.chooser) = (Some(Dialog::Unsaved(intent)), None);
        } else {
            self.proceed(intent);
        }
    }

    pub fn proceed(&mut self, intent: Intent) {
        match intent {
            Intent::Open(path) if Kernel::is_named_like_one(&path) => self.open_kernel(path, false),
            Intent::Open(path) if codec::Dump::is_named_like_one(&path) && self.work.source.is_some() => {
                self.dialog = Some(Dialog::Dump(DumpDialog::new(0, path, self)))
            }
            Intent::Open(path) => self.load(move |cancel| open(&path, cancel)),
            Intent::Paste(image) => self.load(move |cancel| {
                prepared(clipboard::picture(&image)?, None, "Pasted picture", Carry::WithoutMarks, cancel)
            }),
            Intent::Sample => self.load(|cancel| {
                prepared(
                    Loaded { picture: codec::sample_photo()?, notices: Vec::new() },
                    None,
                    "Sample photo",
                    Carry::WithoutMarks,
                    cancel,
                )
            }),
            Intent::Quit => {
                self.closing = true;
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn load(&mut self, work: impl FnOnce(&Cancel) -> Result<Opened> + Send + 'static) {
        self.files.walking = None;
        self.files.loading = Some(Task::spawn(&self.wake, |cancel| apart(|| work(cancel))));
    }

    pub fn open_project(&mut self, project: Project) {
        self.load(|cancel| open_project(project, cancel));
    }

    /// To a neighbour in the folder, round and round. A file that does not open is stepped past.
    pub fn walk(&mut self, offset: isize) {
        let Some(from) = self.work.image.clone() else { return };
        self.files.walked += offset;
        // A held key must not pile up decoders, so one picture is loaded at a time.
        if self.files.walking.is_some() {
            return;
        }
        let distance = self.files.walked;
        self.load(move |cancel| {
            let pictures = pictures_in(from.parent().unwrap_or(&from))?;
            let index = pictures.iter().position(|path| *path == from).unwrap_or(0);
            match pictures.as_slice() {
                [] => Err(Error::invalid("there is no other picture in this folder")),
                [only] if *only == from => Err(Error::invalid("there is no other picture in this folder")),
                all => open_picture(
                    &all[(index as isize + distance).rem_euclid(all.len() as isize) as usize],
                    Carry::Whole,
                    cancel,
                ),
            }
        });
        self.files.walking = Some(distance);
    }

    pub fn compare_with(&mut self, side: usize, path: PathBuf, dump: Option<codec::Dump>) {
        self.files.comparing = Some(Task::spawn(&self.wake, move |cancel| {
            let exhibit = apart(|| {
                Exhibit::new(dump.map_or_else(|| codec::load(&path), |dump| dump.load(&path))?.picture, cancel)
            })?;
            Ok((side, Kept { exhibit, caption: file_name(&path) }))
        }));
    }

    pub(super) fn adopt(&mut self, opened: Opened) {
        let (source, image, name, notices, carry) = match opened {
            Opened::Picture { source, image, name, notices, carry } => (source, image, name, notices, carry),
            Opened::ImageMissing(project) => return self.dialog = Some(Dialog::ImageMissing(project)),
            Opened::Recipe(chain) => {
                self.work.project = None;
                return self.work.start_from(chain);
            }
        };
        let (image, name) = match image {
            Some(path) if self.recovery.holds(&path) => (None, "Recovered picture".into()),
            image => (image, name),
        };
        let work = &mut self.work;
        let keeps_view = matches!(carry, Carry::Whole)
            && work.source.as_ref().is_some_and(|old| old.exhibit.full_size() == source.exhibit.full_size());
        if !keeps_view {
            self.stage.camera.fit();
        }
        self.stage.stop();
        (work.source, work.image, work.name) = (Some(source), image, name);
        notices.into_iter().for_each(|notice| self.toasts.tell(notice));
        match carry {
            Carry::Whole => return,
            Carry::WithoutMarks => {
                let Some(chain) = self.toasts.check(work.chain.without_marks()) else { return };
                if work.project.take().is_some() || chain != work.chain {
                    work.start_from(chain);
                }
                if let Some(waiting) = work.chain.links.iter().position(|link| link.is_waiting() && link.enabled) {
                    work.select(waiting);
                }
            }
            Carry::From(project) => {
                work.start_from(project.chain);
                work.project = project.path;
                work.saved = work.saved.take().filter(|_| !project.is_changed);
            }
        }
        (self.stage.tool, self.stage.line) = (Tool::Rectangle, None);
        self.stage.sides.forget_kept();
        if let Some(path) = work.project.as_ref().or(work.image.as_ref()) {
            self.preferences.remember(path);
        }
    }
}
