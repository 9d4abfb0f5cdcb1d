//! Unsaved work, kept on disk in case of a crash. Each window has a folder with a project for each
//! unsaved picture, and holds the lock in it. So a folder whose lock is free was left by a window
//! that never closed.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::saving::lossless_extension;
use crate::codec::{self, Picture, SaveOptions};
use crate::document::{Chain, Recipe};
use crate::error::{Error, Result};
use crate::gui::context::{Document, Work};
use crate::preview::{AsyncCache, Wake};

const LOCK: &str = "lock";

pub struct Recovery {
    root: Option<PathBuf>,
    /// Made when there is first something to keep.
    own: Option<LockedFolder>,
    written: AsyncCache<Vec<Entry>, ()>,
}

/// One unsaved document, as its file is to have it.
#[derive(Clone, PartialEq)]
struct Entry {
    /// The open document's comes first in the alphabet.
    file_name: String,
    id: u64,
    image_path: Option<PathBuf>,
    chain: Chain,
}

pub struct LockedFolder {
    path: PathBuf,
    lock: File,
}

/// What an earlier window left behind. Dropping it leaves it for the next start.
pub struct AbandonedWork {
    pub(super) folder: LockedFolder,
    /// Each picture with its chain, the one that was open first. Never empty when it is offered.
    pub projects: Vec<(PathBuf, Chain)>,
}

impl LockedFolder {
    fn take(path: PathBuf) -> Option<Self> {
        let lock = File::create(path.join(LOCK)).ok()?;
        lock.try_lock().ok().map(|()| Self { path, lock })
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        dunce::canonicalize(&self.path).is_ok_and(|folder| path.starts_with(folder))
    }

    fn remove(self) {
        drop(self.lock);
        // What cannot be removed now is tried again at the next start.
        let _ = std::fs::remove_dir_all(self.path);
    }
}

impl AbandonedWork {
    fn read(folder: LockedFolder) -> Option<Self> {
        let files = projects_in(&folder.path).ok()?;
        if files.is_empty() {
            folder.remove();
            return None;
        }
        // One that does not read may be a newer version's, and the folder is left for that.
        let read = |file: &PathBuf| {
            let Recipe { image, chain } = Recipe::load(file).ok()?;
            image.map(|image| (dunce::canonicalize(&image).unwrap_or(image), chain))
        };
        Some(Self { projects: files.iter().map(read).collect::<Option<_>>()?, folder })
    }

    pub fn discard(self) {
        self.folder.remove();
    }
}

impl Recovery {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { root, own: None, written: AsyncCache::default() }
    }

    pub fn find_abandoned(&self) -> Option<AbandonedWork> {
        let folders = self.root.as_ref()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        folders.filter_map(LockedFolder::take).find_map(AbandonedWork::read)
    }

    /// Takes over the folder of work that is back in the window.
    pub fn adopt(&mut self, folder: LockedFolder) {
        self.written = AsyncCache::default();
        self.own.replace(folder).into_iter().for_each(LockedFolder::remove);
    }

    /// Keeps the folder in step with each finished edit.
    pub fn follow(&mut self, work: &Work, wake: &Wake) {
        let entry = |document: &Document| {
            let rank = if document.id == work.document.id { "open" } else { "other" };
            Entry {
                file_name: format!("{rank}-{}-{}.diptych", std::process::id(), document.id.0),
                id: document.id.0,
                image_path: document.image_path.clone(),
                chain: document.history.present().clone(),
            }
        };
        let entries: Vec<_> = work.unsaved().map(entry).collect();
        // Tried once: where nothing can be written, the window works without this safety net.
        if let Some(root) = self.root.take_if(|_| !entries.is_empty() && self.own.is_none()) {
            let folder = std::fs::create_dir_all(&root).and_then(|()| tempfile::tempdir_in(&root));
            self.own = folder.ok().and_then(|folder| LockedFolder::take(folder.keep()));
        }
        let Some(folder) = self.own.as_ref().map(|own| own.path.clone()) else { return };
        self.written.collect();
        let written = self.written.latest().map_or(&[][..], |(entries, ())| entries);
        let picture = |document: &Document| document.picture.as_ref().map(|picture| picture.image.picture.clone());
        let all = entries.iter().cloned().zip(work.unsaved().map(picture));
        let changed: Vec<_> = all.filter(|(entry, _)| !written.contains(entry)).collect();
        let names: Vec<_> = entries.iter().map(|entry| folder.join(&entry.file_name)).collect();
        self.written.request(entries, wake, move |_| {
            changed.into_iter().try_for_each(|(entry, picture)| write(&folder, entry, picture))?;
            // Only now, so that a crash in between loses nothing.
            let remove_stale =
                || projects_in(&folder)?.iter().filter(|file| !names.contains(file)).try_for_each(std::fs::remove_file);
            remove_stale().map_err(|cause| Error::save(&folder, cause))
        });
    }

    /// Returns once the folder holds all the unsaved work.
    pub fn flush(&mut self, work: &Work, wake: &Wake) {
        self.written.wait();
        self.follow(work, wake);
        self.written.wait();
    }

    pub fn clear(&mut self) {
        self.written.wait();
        self.own.take().into_iter().for_each(LockedFolder::remove);
    }

    pub fn is_busy(&self) -> bool {
        self.written.is_running()
    }
}

fn projects_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let all = folder.read_dir()?.flatten().map(|entry| entry.path());
    let mut projects: Vec<_> = all.filter(|path| Recipe::is_named_like_one(path)).collect();
    projects.sort();
    Ok(projects)
}

/// A picture that has no file of its own is copied into the folder, once.
fn write(folder: &Path, entry: Entry, picture: Option<Picture>) -> Result<()> {
    let mut image = entry.image_path;
    if let (None, Some(picture)) = (&image, picture) {
        let copy = folder.join(format!("picture-{}-{}.{}", std::process::id(), entry.id, lossless_extension(&picture)));
        if !copy.exists() {
            codec::save(&copy, &picture, &SaveOptions::default())?;
        }
        image = Some(copy);
    }
    Recipe { image, chain: entry.chain }.save(&folder.join(entry.file_name))
}
