//! Unsaved work, kept on disk in case of a crash. Each window has a folder and holds the lock in
//! it, so a folder whose lock is free was left by a window that never closed.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::Project;
use crate::codec::{self, Picture};
use crate::document::{Chain, Recipe};
use crate::error::{Error, Result};
use crate::gui::work::Work;
use crate::preview::{Derived, Wake};

const LOCK: &str = "lock";
const PROJECT: &str = "work.diptych";

pub struct Recovery {
    root: Option<PathBuf>,
    /// Made when there is first something to keep.
    own: Option<Claim>,
    has_written: bool,
    written: Derived<Option<(u64, Chain)>, ()>,
}

/// A folder whose lock is held.
struct Claim {
    folder: PathBuf,
    lock: File,
}

/// Work that an earlier window left behind.
pub struct Orphan {
    claim: Claim,
    pub project: Project,
}

impl Claim {
    fn take(folder: PathBuf) -> Option<Self> {
        let lock = File::create(folder.join(LOCK)).ok()?;
        lock.try_lock().ok().map(|()| Self { folder, lock })
    }

    fn remove(self) {
        drop(self.lock);
        // What cannot be removed now is tried again at the next start.
        let _ = std::fs::remove_dir_all(self.folder);
    }
}

impl Orphan {
    pub fn discard(self) {
        self.claim.remove();
    }
}

impl Recovery {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { root, own: None, has_written: false, written: Derived::default() }
    }

    pub fn find_orphan(&self) -> Option<Orphan> {
        let folders = self.root.as_ref()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        folders.filter_map(Claim::take).find_map(|claim| match Recipe::load(&claim.folder.join(PROJECT)) {
            Ok(Recipe { image: Some(image), chain }) => {
                let image = image.canonicalize().unwrap_or(image);
                Some(Orphan { claim, project: Project { path: None, chain, image, is_changed: true } })
            }
            // One that does not read may be a newer version's, and is left for that.
            _ if claim.folder.join(PROJECT).exists() => None,
            _ => {
                claim.remove();
                None
            }
        })
    }

    /// Takes the folder over, for it may hold the only copy of a pasted picture.
    pub fn adopt(&mut self, orphan: Orphan) -> Project {
        self.clear();
        self.own = Some(orphan.claim);
        orphan.project
    }

    /// Whether a picture lies here, and so will be gone when the window closes.
    pub fn holds(&self, path: &Path) -> bool {
        self.own.as_ref().and_then(|own| own.folder.canonicalize().ok()).is_some_and(|folder| path.starts_with(folder))
    }

    /// Keeps the folder in step with each finished edit.
    pub fn follow(&mut self, work: &Work, wake: &Wake) {
        let Some(source) = &work.source else { return };
        let unsaved = work.is_unsaved().then(|| (source.exhibit.id, work.history.present().clone()));
        // Tried once: where nothing can be written, the window works without this safety net.
        if let Some(root) = self.root.take_if(|_| unsaved.is_some() && self.own.is_none()) {
            let folder = std::fs::create_dir_all(&root).and_then(|()| tempfile::tempdir_in(&root));
            self.own = folder.ok().and_then(|folder| Claim::take(folder.keep()));
        }
        // An adopted folder stays as it is until its work is back in the window.
        self.has_written |= unsaved.is_some();
        let Some(folder) = self.own.as_ref().filter(|_| self.has_written).map(|own| own.folder.clone()) else { return };
        let (image, exhibit) = (work.image.clone(), source.exhibit.clone());
        self.written.request(unsaved.clone(), wake, move |_| match unsaved {
            Some((id, chain)) => write(&folder, image, id, &exhibit.picture, chain),
            None => std::fs::remove_file(folder.join(PROJECT)).map_err(|cause| Error::save(&folder, cause)),
        });
    }

    pub fn clear(&mut self) {
        self.own.take().into_iter().for_each(Claim::remove);
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.written.is_running()
    }
}

fn write(folder: &Path, image: Option<PathBuf>, id: u64, picture: &Picture, chain: Chain) -> Result<()> {
    let copy = folder.join(format!("picture-{}-{id}.png", std::process::id()));
    if image.is_none() && !copy.exists() {
        codec::save(&copy, picture, &Default::default())?;
    }
    Recipe { image: image.or(Some(copy)), chain }.save(&folder.join(PROJECT))
}
