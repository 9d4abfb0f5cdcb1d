//! One chain over many files.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::naming::{Existing, Named, Namer, files_read_by, identity};
use crate::cancel::Cancel;
use crate::codec::{self, Format, Picture};
use crate::cpu::lock;
use crate::error::{Error, Result, catch_panic};
use crate::ops::Step;

/// How many pictures are in memory at once: while one is computed, the others are read or written.
const LANES: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Item {
    pub input: PathBuf,
    pub output: PathBuf,
    /// Why the result has another name than usual.
    pub notice: Option<String>,
}

pub struct Batch {
    pub items: Vec<Item>,
    /// The results that were there already, and are left as they are.
    pub skipped: Vec<PathBuf>,
    pub options: codec::SaveOptions,
}

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub folder: &'a Path,
    /// With none each picture keeps its own, unless the steps add transparency, which makes it PNG.
    pub format: Option<Format>,
    /// By default, results are replaced in a folder of their own, and renamed in one that holds an input.
    pub existing: Option<Existing>,
    /// Further files that must not be overwritten, such as a project's own picture.
    pub protected: &'a [&'a Path],
}

impl<'a> Destination<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, format: None, existing: None, protected: &[] }
    }
}

/// The pictures directly in a folder, by name. Hidden files, pipes and devices are passed over.
pub fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().map_err(|cause| Error::open(folder, cause))?.flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let pictures = visible.map(|entry| entry.path()).filter(|path| codec::looks_like_picture(path));
    let mut paths: Vec<_> = pictures.filter(|path| !is_special(path)).collect();
    paths.sort_by_cached_key(|path| (path.to_string_lossy().to_lowercase(), path.clone()));
    Ok(paths)
}

/// A broken link is not: it is tried, so that its failure is told.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

impl Batch {
    /// Makes the folder, and names a result in it for each picture of `inputs`, which are files and folders.
    pub fn new(inputs: &[PathBuf], destination: Destination, steps: &[Step]) -> Result<Self> {
        let Destination { folder, format, existing, protected } = destination;
        let folder_id = identity(folder);
        let (own, others): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| identity(input) == folder_id);
        let mut files = Vec::new();
        for input in if others.is_empty() { &own } else { &others } {
            match input.is_dir() {
                true => files.extend(pictures_in(input)?),
                false if is_special(input) => {}
                false => files.push(input.to_path_buf()),
            }
        }
        if let ([], Some(first)) = (files.as_slice(), inputs.first()) {
            return Err(Error::invalid(format!("there are no pictures in {}", first.display())));
        }
        std::fs::create_dir_all(folder).map_err(|cause| Error::save(folder, cause))?;

        // `in/*` names `in/done` beside the files. Among folders alone, it may be meant as one of the inputs.
        let is_named_as_input = !own.is_empty() && others.iter().all(|input| input.is_dir());
        let parent = |file: &Path| Path::new(".").join(file.parent().unwrap_or(file));
        let holds = |file: &PathBuf| {
            [parent(file), parent(&file.canonicalize().unwrap_or(file.clone()))].map(|parent| identity(&parent))
        };
        let folder_id = identity(folder);
        let holds_an_input = is_named_as_input || files.iter().any(|file| holds(file).contains(&folder_id));
        let existing = existing.unwrap_or(if holds_an_input { Existing::Rename } else { Existing::Replace });

        let read = files.iter().map(PathBuf::as_path).chain(files_read_by(steps)).chain(protected.iter().copied());
        let mut namer = Namer::new(folder, existing, read)?;
        let format = format.or(steps.iter().any(Step::adds_transparency).then_some(Format::Png));
        let mut batch = Self { items: Vec::new(), skipped: Vec::new(), options: codec::SaveOptions::default() };
        for input in files {
            match namer.name(input.file_stem().unwrap_or_default(), extension_for(&input, format)) {
                Named::Free(output) => batch.items.push(Item { input, output, notice: None }),
                Named::Beside(kept, output) => {
                    let notice = Some(format!("{} is kept, and the result is {}", kept.display(), output.display()));
                    batch.items.push(Item { input, output, notice });
                }
                Named::Skipped(kept) => batch.skipped.push(kept),
            }
        }
        Ok(batch)
    }

    /// Calls `report` with each item's notices or error, and goes on. Only cancelling stops it.
    pub fn run(
        &self,
        compute: impl FnMut(&Item, &Picture) -> Result<Picture> + Send,
        report: impl Fn(&Item, Result<Vec<String>>) + Sync,
        cancel: &Cancel,
    ) -> Result<()> {
        let compute = Mutex::new(compute);
        let process = |item: &Item| {
            let codec::Loaded { picture, mut notices } = codec::load(&item.input)?;
            cancel.check()?;
            let result = lock(&compute)(item, &picture);
            drop(picture);
            cancel.check()?;
            notices.extend(codec::save(&item.output, &result?, &self.options)?);
            notices.extend(item.notice.clone());
            Ok(notices)
        };
        let conclude = |item: &Item, outcome| match outcome {
            Err(Error::Cancelled) => {}
            Ok(_) | Err(Error::Open { .. } | Error::Save { .. }) => report(item, outcome),
            Err(cause) => report(item, Err(Error::invalid(format!("{}: {cause}", item.input.display())))),
        };
        let next = AtomicUsize::new(0);
        let crowded_out = Mutex::new(Vec::new());
        let lane = || {
            while let (Ok(()), Some(item)) = (cancel.check(), self.items.get(next.fetch_add(1, Relaxed))) {
                match catch_panic(|| process(item)) {
                    Err(Error::OutOfMemory { .. }) => lock(&crowded_out).push(item),
                    outcome => conclude(item, outcome),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..LANES.min(self.items.len()) {
                scope.spawn(lane);
            }
        });
        // What did not fit beside the other lanes' pictures may fit alone.
        for item in lock(&crowded_out).iter().take_while(|_| cancel.check().is_ok()) {
            conclude(item, catch_panic(|| process(item)));
        }
        cancel.check()
    }
}

fn extension_for(input: &Path, format: Option<Format>) -> &'static str {
    let own = input.extension().unwrap_or_default();
    let mut writable = Format::ALL.iter().flat_map(|format| format.extensions());
    match format {
        Some(format) => format.extensions()[0],
        None => writable.find(|known| own.eq_ignore_ascii_case(known)).map_or("png", |known| known),
    }
}

#[cfg(test)]
mod tests;
