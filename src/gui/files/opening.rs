//! Opening pictures and projects.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use eframe::egui::ColorImage;

use super::clipboard;
use super::recovery::{AbandonedWork, LockedFolder};
use crate::cancel::Cancel;
use crate::codec::{self, Dump, Loaded};
use crate::document::{Chain, Recipe};
use crate::engine::batch::pictures_in;
use crate::error::{Error, Result};
use crate::gui::context::{
    AppContext, Arrival, Document, DocumentId, PreferenceChange, ProjectFile, Snapshot, Tool, ViewChange, WorkEvent,
};
use crate::gui::dialogs::DialogRequest;
use crate::gui::text::file_name;
use crate::gui::viewer::ViewerRequest;
use crate::preview::{DisplayImage, OpenedImage, Task, in_own_pool};

/// Steps with the picture that they are for, before that has been read.
pub struct Project {
    pub image: PathBuf,
    chain: Chain,
    file: Option<ProjectFile>,
    /// Whether it is not as its file has it.
    is_changed: bool,
    /// The open chain, if the user has agreed to lose that.
    discards: Option<Chain>,
    /// The rest of what a crashed window left. Its folder stays as it is unless this project opens.
    abandoned: Option<AbandonedWork>,
}

impl Project {
    /// The work on the picture that was open, or on another if only that one's picture is still there.
    pub fn recovered(mut work: AbandonedWork) -> Self {
        let first = work.projects.iter().position(|(image, _)| image.is_file()).unwrap_or(0);
        let (image, chain) = work.projects.remove(first);
        Self { image, chain, file: None, is_changed: true, discards: None, abandoned: Some(work) }
    }

    pub fn with_image(self, image: PathBuf) -> Self {
        Self { image, is_changed: true, ..self }
    }
}

enum Opened {
    Picture { document: Box<Document>, notices: Vec<String>, arrival: Arrival, recovered: Option<Recovered> },
    Recipe { chain: Chain, discards: Option<Chain> },
    ImageMissing(Box<Project>),
}

/// A crashed window's folder, and its work on other pictures than the one that opens.
struct Recovered {
    folder: LockedFolder,
    others: Vec<Document>,
}

#[derive(Default)]
pub struct Opener {
    loading: Option<Task<Opened>>,
    /// How far the arrow keys have gone from the open picture.
    walked: isize,
    /// How far from it the picture that is being loaded lies.
    walking: Option<isize>,
    comparing: Option<Task<(usize, Snapshot)>>,
}

impl Opener {
    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_loading() || self.comparing.is_some()
    }

    fn load(&mut self, cx: &AppContext, work: impl FnOnce(&Cancel) -> Result<Opened> + Send + 'static) {
        self.walking = None;
        self.loading = Some(Task::spawn(&cx.wake, |cancel| in_own_pool(|| work(cancel))));
    }

    pub fn open(&mut self, path: PathBuf, discards: Option<Chain>, cx: &AppContext) {
        self.load(cx, move |cancel| open(&path, discards, cancel));
    }

    pub fn open_project(&mut self, project: Project, cx: &AppContext) {
        self.load(cx, |cancel| open_project(project, cancel));
    }

    pub fn open_from_batch(&mut self, path: PathBuf, chain: Chain, cx: &AppContext) {
        self.load(cx, move |cancel| {
            let path = std::path::absolute(&path).map_err(|cause| Error::open(&path, cause))?;
            open_picture(&path, Arrival::FromBatch(chain), cancel)
        });
    }

    pub fn paste(&mut self, image: Arc<ColorImage>, cx: &AppContext) {
        self.load(cx, move |cancel| {
            without_file(clipboard::picture(&image)?, "Pasted picture", Arrival::Pasted, cancel)
        });
    }

    pub fn open_sample(&mut self, cx: &AppContext) {
        self.load(cx, |cancel| without_file(codec::sample_photo()?, "Sample photo", Arrival::Chosen, cancel));
    }

    pub fn return_to(&mut self, id: DocumentId, cx: &AppContext) {
        let Some(Document { name, image_path, picture, .. }) = cx.work.find(id) else { return };
        let held = Document::new(name.clone(), image_path.clone(), picture.clone(), Chain::default());
        self.load(cx, move |cancel| match &held.image_path {
            Some(path) => open_picture(path, Arrival::Returned(id), cancel),
            None => Ok(arrived(held, Vec::new(), Arrival::Returned(id))),
        });
    }

    /// To a neighbour in the folder, round and round. A file that does not open is stepped past.
    pub fn walk(&mut self, offset: isize, cx: &AppContext) {
        let Some(from) = cx.work.place.clone() else { return };
        self.walked += offset;
        // A held key must not pile up decoders, so one picture is loaded at a time.
        if self.walking.is_none() {
            let distance = self.walked;
            self.load(cx, move |cancel| open_picture(&neighbour(&from, distance)?, Arrival::Walked, cancel));
            self.walking = Some(distance);
        }
    }

    pub fn compare_with(&mut self, pane: usize, path: PathBuf, dump: Option<Dump>, cx: &AppContext) {
        self.comparing = Some(Task::spawn(&cx.wake, move |cancel| {
            let read = || dump.map_or_else(|| codec::load(&path), |dump| dump.load(&path));
            let image = in_own_pool(|| DisplayImage::new(read()?.picture, cancel))?;
            Ok((pane, Snapshot { image, name: file_name(&path), steps: Vec::new() }))
        }));
    }

    /// Returns a crashed window's folder once its work is back in this one.
    pub fn receive(&mut self, cx: &AppContext) -> Option<LockedFolder> {
        if let Some((pane, file)) = Task::take_finished(&mut self.comparing).and_then(|result| cx.check(result)) {
            cx.send(ViewChange::File(pane, file));
        }
        let result = Task::take_finished(&mut self.loading)?;
        let further = self.walking.take().map_or(0, |distance| self.walked - distance);
        let folder = cx.check(result).and_then(|opened| {
            self.walked = further;
            announce(opened, cx)
        });
        if further != 0 {
            cx.send(super::FileRequest::Walk(0));
        }
        folder
    }
}

fn announce(opened: Opened, cx: &AppContext) -> Option<LockedFolder> {
    match opened {
        Opened::ImageMissing(project) => cx.send(DialogRequest::ImageMissing(project)),
        Opened::Recipe { chain, discards } => cx.send(WorkEvent::RecipeOpened { chain, discards }),
        Opened::Picture { document, notices, arrival, recovered } => {
            let size = |picture: Option<&OpenedImage>| picture.map(|picture| picture.image.full_size());
            let is_walk = matches!(arrival, Arrival::Walked);
            cx.send(ViewerRequest::GiveUpDrag);
            if !is_walk || size(cx.work.picture()) != size(document.picture.as_ref()) {
                cx.send(ViewerRequest::Fit);
            }
            if !is_walk {
                cx.send(ViewChange::StartAfresh);
                if cx.compute.kernel.is_some() {
                    cx.send(ViewChange::Tool(Tool::Pan));
                }
                let path = document.project.as_ref().map(|file| &file.path).or(document.image_path.as_ref());
                path.into_iter().for_each(|path| cx.send(PreferenceChange::Recent(path.clone())));
            }
            notices.into_iter().for_each(|notice| cx.tell(notice));
            cx.send(WorkEvent::Opened(document, arrival));
            let Recovered { folder, others } = recovered?;
            cx.send(WorkEvent::Recovered(others));
            return Some(folder);
        }
    }
    None
}

fn neighbour(from: &Path, distance: isize) -> Result<PathBuf> {
    let pictures = pictures_in(from.parent().unwrap_or(from))?;
    if pictures.iter().all(|path| path == from) {
        return Err(Error::invalid("there is no other picture in this folder"));
    }
    let index = pictures.iter().position(|path| path == from).unwrap_or(0);
    Ok(pictures[(index as isize + distance).rem_euclid(pictures.len() as isize) as usize].clone())
}

fn arrived(document: Document, notices: Vec<String>, arrival: Arrival) -> Opened {
    Opened::Picture { document: Box::new(document), notices, arrival, recovered: None }
}

fn without_file(picture: codec::Picture, name: &str, arrival: Arrival, cancel: &Cancel) -> Result<Opened> {
    let document = Document::new(name.into(), None, Some(OpenedImage::new(picture, cancel)?), Chain::default());
    Ok(arrived(document, Vec::new(), arrival))
}

fn read_document(path: &Path, chain: Chain, cancel: &Cancel) -> Result<(Document, Vec<String>)> {
    let Loaded { picture, notices } = codec::load(path)?;
    Ok((Document::new(file_name(path), Some(path.into()), Some(OpenedImage::new(picture, cancel)?), chain), notices))
}

fn open_picture(path: &Path, arrival: Arrival, cancel: &Cancel) -> Result<Opened> {
    let (document, notices) = read_document(path, Chain::default(), cancel)?;
    Ok(arrived(document, notices, arrival))
}

fn open_project(project: Project, cancel: &Cancel) -> Result<Opened> {
    if !project.image.is_file() {
        return Ok(Opened::ImageMissing(Box::new(project)));
    }
    let (mut document, notices) = read_document(&project.image, project.chain, cancel)?;
    document.project = project.file;
    document.saved = document.saved.filter(|_| !project.is_changed);
    let mut recovered = None;
    if let Some(AbandonedWork { folder, projects }) = project.abandoned {
        // A picture that lies in the recovery folder will be gone when the window closes.
        let detached = |document: Document| Document { name: "Recovered picture".into(), image_path: None, ..document };
        let other = |(image, chain): (PathBuf, Chain)| match folder.holds(&image) {
            true => Ok(detached(read_document(&image, chain, cancel)?.0).recovered()),
            false => Ok(Document::new(file_name(&image), Some(image), None, chain).recovered()),
        };
        let others = projects.into_iter().map(other).collect::<Result<_>>()?;
        if folder.holds(&project.image) {
            document = detached(document);
        }
        recovered = Some(Recovered { folder, others });
    }
    let arrival = Arrival::Project { discards: project.discards };
    Ok(Opened::Picture { document: Box::new(document), notices, arrival, recovered })
}

fn open(path: &Path, discards: Option<Chain>, cancel: &Cancel) -> Result<Opened> {
    let path = std::path::absolute(path).map_err(|cause| Error::open(path, cause))?;
    if path.is_dir() {
        let first = pictures_in(&path)?.into_iter().next().ok_or_else(|| Error::open(&path, "it holds no pictures"))?;
        return open_picture(&first, Arrival::Chosen, cancel);
    }
    if !Recipe::is_named_like_one(&path) {
        return open_picture(&path, Arrival::Chosen, cancel);
    }
    let (Recipe { image, chain }, text) = Recipe::load_with_text(&path)?;
    let Some(image) = image else { return Ok(Opened::Recipe { chain, discards }) };
    let file = Some(ProjectFile { path, text: Arc::new(Mutex::new(text)) });
    open_project(Project { image, chain, file, is_changed: false, discards, abandoned: None }, cancel)
}
