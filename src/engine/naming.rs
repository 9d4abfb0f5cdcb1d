//! Where results go, so that no file is lost to one.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::ops::Step;
use crate::param::choices;

choices! {
    /// What becomes of a file that already has a result's name.
    pub enum Existing {
        Replace = "replace",
        Skip = "skip",
        Rename = "rename",
    }
}

pub fn files_read_by(steps: &[Step]) -> impl Iterator<Item = &Path> {
    steps.iter().flat_map(|step| step.settings.files()).map(|(_, path)| path)
}

/// Refuses an output that is one of the files that a command reads, under any of its names.
pub fn refuse_to_overwrite<'a>(output: &Path, read: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    match output.canonicalize() {
        Ok(target)
            if target.is_file()
                && read.into_iter().any(|path| path.canonicalize().is_ok_and(|path| path == target)) =>
        {
            Err(Error::save(output, "it is one of the files that this reads, so choose another name"))
        }
        _ => Ok(()),
    }
}

/// A key that is equal for two names of one file, also where the file system ignores letter case.
pub(super) fn identity(path: &Path) -> String {
    path.canonicalize().unwrap_or_else(|_| path.into()).to_string_lossy().to_lowercase()
}

pub(super) enum Named {
    Free(PathBuf),
    /// The file that is kept under the usual name, and the name that the result gets instead.
    Beside(PathBuf, PathBuf),
    Skipped(PathBuf),
}

/// Hands out the names of one folder's results. No two are the same, and none is that of a file that is read.
pub(super) struct Namer {
    folder: PathBuf,
    /// The folder by its real path.
    real_folder: PathBuf,
    existing: Existing,
    read: HashSet<String>,
    given: HashSet<String>,
    /// By a name in lower case, the number to try next.
    next_numbers: HashMap<String, usize>,
}

impl Namer {
    pub fn new<'a>(folder: &Path, existing: Existing, read: impl Iterator<Item = &'a Path>) -> Result<Self> {
        let real_folder = folder.canonicalize().map_err(|cause| Error::save(folder, cause))?;
        let read = read.map(identity).collect();
        Ok(Self {
            folder: folder.into(),
            real_folder,
            existing,
            read,
            given: HashSet::new(),
            next_numbers: HashMap::new(),
        })
    }

    pub fn name(&mut self, stem: &OsStr, extension: &str) -> Named {
        let next_number =
            self.next_numbers.entry(format!("{}.{extension}", stem.display()).to_lowercase()).or_insert(1);
        let mut in_the_way = None;
        loop {
            let name = numbered(stem, *next_number, extension);
            *next_number += 1;
            let path = self.folder.join(&name);
            let id = identity(&self.real_folder.join(&name));
            let exists = path.symlink_metadata().is_ok();
            if self.read.contains(&id) || (exists && self.existing == Existing::Rename) {
                in_the_way.get_or_insert(path);
            } else if self.given.insert(id) {
                return match in_the_way {
                    _ if exists && self.existing == Existing::Skip => Named::Skipped(path),
                    Some(kept) => Named::Beside(kept, path),
                    None => Named::Free(path),
                };
            }
        }
    }
}

/// `a.png`, then `a-2.png`. The stem gives way where the whole would be too long for a file system.
fn numbered(stem: &OsStr, number: usize, extension: &str) -> std::ffi::OsString {
    const LONGEST_NAME: usize = 255;
    let ending = if number == 1 { format!(".{extension}") } else { format!("-{number}.{extension}") };
    let mut name = match stem.to_str() {
        Some(text) => text[..text.floor_char_boundary(LONGEST_NAME - ending.len())].into(),
        None => stem.to_os_string(),
    };
    name.push(ending);
    name
}
