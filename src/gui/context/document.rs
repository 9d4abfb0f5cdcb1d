//! One picture with its chain, and whether closing the window would lose any of it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::document::{Chain, History, Marks};
use crate::gui::text::file_name;
use crate::preview::OpenedImage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DocumentId(pub u64);

#[derive(Clone)]
pub struct ProjectFile {
    pub path: PathBuf,
    /// As this window last read or wrote it. Saves that are queued share it, so each sees the one before.
    pub text: Arc<Mutex<String>>,
}

pub struct Document {
    pub id: DocumentId,
    /// What the picture is called.
    pub name: String,
    /// `None` for a picture that has no file, such as a pasted one.
    pub image_path: Option<PathBuf>,
    /// Dropped while another picture is open, if it can be read again.
    pub picture: Option<OpenedImage>,
    pub project: Option<ProjectFile>,
    pub chain: Chain,
    pub history: History,
    /// The chain as it was when there was last nothing to lose.
    pub saved: Option<Chain>,
    /// Rectangles that came along from the last picture. They are not the user's work on this one.
    pub inherited: Marks,
    /// Set when it was left for other steps, so that its own exist nowhere else.
    pub has_own_steps: bool,
}

impl Document {
    /// With nothing to undo or to lose.
    pub fn new(name: String, image_path: Option<PathBuf>, picture: Option<OpenedImage>, chain: Chain) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: DocumentId(COUNT.fetch_add(1, Relaxed)),
            name,
            image_path,
            picture,
            project: None,
            history: History::new(&chain),
            saved: Some(chain.clone()),
            chain,
            inherited: Marks::default(),
            has_own_steps: false,
        }
    }

    /// As work that came back after a crash, which is saved nowhere.
    pub fn recovered(self) -> Self {
        Self { saved: None, has_own_steps: true, ..self }
    }

    pub fn title(&self) -> String {
        self.project.as_ref().map_or_else(|| self.name.clone(), |project| file_name(&project.path))
    }

    /// The picture's name without its extension.
    pub fn stem(&self) -> String {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn is_unsaved(&self) -> bool {
        // A picture that has its own file, no project and no steps has nothing to lose.
        let is_bare = self.image_path.is_some() && self.project.is_none() && self.chain.links.is_empty();
        !is_bare && self.saved.as_ref() != Some(&self.chain)
    }

    /// Whether it has marks that the user made on this picture.
    pub fn has_own_marks(&self) -> bool {
        let marks = self.chain.marks();
        !marks.is_empty() && marks != self.inherited
    }

    /// Whether it holds unsaved work that did not go along to the next picture.
    pub fn has_work_left_behind(&self) -> bool {
        let marks_are_unsaved =
            || self.has_own_marks() && self.saved.as_ref().map(Chain::marks) != Some(self.chain.marks());
        self.is_unsaved() && (self.project.is_some() || self.has_own_steps || marks_are_unsaved())
    }
}
