//! One chain over many files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result, catch_panic};
use crate::io::{self, Format, Picture};
use crate::ops::{Step, cutout};
use crate::param::Value;
use crate::raster::Raster;

/// How many pictures are in memory at once: while one is computed, the others are read or written.
const LANES: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Item {
    pub input: PathBuf,
    pub output: PathBuf,
}

pub struct Batch {
    pub items: Vec<Item>,
    pub quality: Option<u8>,
}

/// The pictures directly in a folder, by name. Hidden files are passed over.
pub fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().map_err(|cause| Error::open(folder, cause))?.flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> =
        visible.map(|entry| entry.path()).filter(|path| io::looks_like_picture(path) && !path.is_dir()).collect();
    paths.sort_by_cached_key(|path| (path.to_string_lossy().to_lowercase(), path.clone()));
    Ok(paths)
}

impl Batch {
    /// Makes `folder` and names a result in it for each picture of `inputs`, which are files and
    /// folders. A name that an input or another result has gets a number. With no `format` each
    /// keeps its own, except that cutouts, which need alpha, become PNG.
    pub fn into_folder(inputs: &[PathBuf], folder: &Path, format: Option<Format>, steps: &[Step]) -> Result<Self> {
        let mut files = Vec::new();
        for input in inputs {
            files.extend(if input.is_dir() { pictures_in(input)? } else { vec![input.clone()] });
        }
        if let ([], Some(first)) = (files.as_slice(), inputs.first()) {
            return Err(Error::invalid(format!("there are no pictures in {}", first.display())));
        }
        std::fs::create_dir_all(folder).map_err(|cause| Error::save(folder, cause))?;
        let folder_as_it_lies = folder.canonicalize().map_err(|cause| Error::save(folder, cause))?;

        let cuts_out = steps.iter().any(|step| *step.operation == cutout::OPERATION);
        let format = format.or(cuts_out.then_some(Format::Png));
        let mut taken: HashSet<_> = files.iter().chain(masks(steps)).map(|path| identity(path)).collect();
        let item = |input: PathBuf| {
            let (stem, extension) = (input.file_stem().unwrap_or_default(), extension_for(&input, format));
            let mut name = stem.to_os_string();
            name.push(format!(".{extension}"));
            for number in 2.. {
                if taken.insert(identity(&folder_as_it_lies.join(&name))) {
                    break;
                }
                name = stem.to_os_string();
                name.push(format!("-{number}.{extension}"));
            }
            Item { output: folder.join(name), input }
        };
        Ok(Self { items: files.into_iter().map(item).collect(), quality: None })
    }

    /// Calls `report` with each item's notices or error, and goes on. Only cancelling stops it.
    pub fn run(
        &self,
        compute: impl FnMut(&Item, &Arc<Raster>) -> Result<Arc<Raster>> + Send,
        report: impl Fn(&Item, Result<Vec<String>>) + Sync,
        cancel: &Cancel,
    ) -> Result<()> {
        let (next, compute) = (AtomicUsize::new(0), Mutex::new(compute));
        let process = |item: &Item| {
            let io::Loaded { picture: Picture { raster, metadata }, mut notices } = io::load(&item.input)?;
            cancel.check()?;
            let computed = lock(&compute)(item, &raster);
            drop(raster);
            cancel.check()?;
            let raster = computed.map_err(|cause| Error::invalid(format!("{}: {cause}", item.input.display())))?;
            notices.extend(io::save(&item.output, &Picture { raster, metadata }, self.quality)?);
            Ok(notices)
        };
        let lane = || {
            while let (Ok(()), Some(item)) = (cancel.check(), self.items.get(next.fetch_add(1, Relaxed))) {
                match catch_panic(|| process(item)) {
                    Err(Error::Cancelled) => {}
                    outcome => report(item, outcome),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..LANES.min(self.items.len()) {
                scope.spawn(lane);
            }
        });
        cancel.check()
    }
}

/// Refuses an output that is one of `inputs`, or a mask that the steps read.
pub fn refuse_to_overwrite(output: &Path, inputs: &[&Path], steps: &[Step]) -> Result<()> {
    let target = output.canonicalize().ok();
    let mut inputs = masks(steps).map(PathBuf::as_path).chain(inputs.iter().copied());
    if target.is_some() && inputs.any(|input| input.canonicalize().ok() == target) {
        return Err(Error::save(output, "it is an input, and a recipe never overwrites one"));
    }
    Ok(())
}

/// The files that the steps read.
fn masks(steps: &[Step]) -> impl Iterator<Item = &PathBuf> {
    let values = steps.iter().flat_map(|step| step.settings.iter());
    values.filter_map(|(_, value)| if let Some(Value::File(path)) = value { Some(path) } else { None })
}

/// The same for two names of one file, also where the file system ignores letter case.
fn identity(path: &Path) -> String {
    path.canonicalize().unwrap_or_else(|_| path.into()).to_string_lossy().to_lowercase()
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
mod tests {
    use super::*;
    use crate::raster::Channels;

    fn write_grey(path: &Path, level: u8) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let raster = Arc::new(Raster::from_samples(1, 1, Channels::Grey, &[level]));
        io::save(path, &Picture { raster, metadata: Default::default() }, None).unwrap();
    }

    #[test]
    fn no_input_or_result_is_overwritten_and_a_bad_file_stops_nothing() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        for (name, level) in [("one/a.png", 1), ("one/a-2.png", 2), ("two/A.png", 3)] {
            write_grey(&at(name), level);
        }
        std::fs::write(at("one/0-broken.png"), "no picture").unwrap();
        std::fs::write(at("one/notes.txt"), "no picture, and no error").unwrap();

        let (batch, failed) = (Batch::into_folder(&[at("one"), at("two")], &at("one"), None, &[]), Mutex::new(vec![]));
        let brighten = |_: &Item, raster: &Arc<Raster>| {
            Ok(Arc::new(Raster::from_samples(1, 1, Channels::Grey, &[raster.bytes()[0] + 10])))
        };
        let report = |item: &Item, outcome: Result<_>| {
            failed.lock().unwrap().extend(outcome.is_err().then(|| item.input.clone()));
        };
        batch.unwrap().run(brighten, report, &Cancel::default()).unwrap();

        assert_eq!(failed.into_inner().unwrap(), [at("one/0-broken.png")]);
        let loaded = pictures_in(&at("one")).unwrap().into_iter().filter_map(|path| io::load(&path).ok());
        let mut levels: Vec<_> = loaded.map(|loaded| loaded.picture.raster.bytes()[0]).collect();
        levels.sort();
        assert_eq!(levels, [1, 2, 11, 12, 13]);
        assert!(refuse_to_overwrite(&at("two/../one/a.png"), &[&at("one/a.png")], &[]).is_err());
    }

    #[test]
    fn cancelling_leaves_the_rest_unwritten() {
        let root = tempfile::tempdir().unwrap();
        (0..20).for_each(|index| write_grey(&root.path().join(format!("in/{index}.png")), index));
        let batch = Batch::into_folder(&[root.path().join("in")], &root.path().join("out"), None, &[]).unwrap();
        let cancel = Cancel::default();
        assert_eq!(batch.run(|_, raster| Ok(raster.clone()), |_, _| cancel.cancel(), &cancel), Err(Error::Cancelled));
        assert!((1..=LANES).contains(&pictures_in(&root.path().join("out")).unwrap().len()));
    }
}
