//! Reading a program again whenever its file, one of its headers or its reference is saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::codec;
use crate::error::Result;
use crate::lab::{Against, Options, Source, TEMPLATE};
use crate::preview::{Task, Wake};

const INTERVAL: Duration = Duration::from_millis(200);

/// What tells one save of a file from another. `None` while it is missing.
type Stamp = Option<(SystemTime, u64)>;

struct Reading {
    /// The files that it depends on, each as it was before it was read.
    seen: Vec<(PathBuf, Stamp)>,
    source: Result<Source>,
}

pub struct Watcher {
    task: Task<Reading>,
    has_read: bool,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// A program that cannot be read is taken to depend on the `known` files still.
fn read(path: &Path, options: &Options, known: impl IntoIterator<Item = PathBuf>) -> Reading {
    let mut seen: Vec<_> = known.into_iter().map(|file| (file.clone(), stamp(&file))).collect();
    let source = Source::read(path, options);
    if let Ok(source) = &source {
        let reference =
            if let Some(Against::Picture(file) | Against::Kernel(file)) = source.against() { Some(file) } else { None };
        let before = |file: &PathBuf| seen.iter().find(|(known, _)| known == file).cloned();
        seen = source
            .files()
            .chain(reference)
            .map(|file| before(file).unwrap_or_else(|| (file.clone(), stamp(file))))
            .collect();
    }
    Reading { seen, source }
}

impl Watcher {
    /// With `is_new`, the template is written there first.
    pub fn start(path: &Path, options: &Options, is_new: bool, wake: &Wake) -> Self {
        let (path, options) = (path.to_owned(), options.clone());
        let task = Task::spawn(wake, move |_| {
            let written = if is_new { codec::write_atomically(&path, TEMPLATE.as_bytes()) } else { Ok(()) };
            let Reading { seen, source } = read(&path, &options, [path.clone()]);
            Ok(Reading { seen, source: written.and(source) })
        });
        Self { task, has_read: false }
    }

    pub fn is_reading(&self) -> bool {
        !self.has_read
    }

    /// The program, each time that it has been read.
    pub fn receive(&mut self, path: &Path, options: &Options, wake: &Wake) -> Option<Result<Source>> {
        let Reading { seen, source } = self
            .task
            .finished()?
            .unwrap_or_else(|error| Reading { seen: vec![(path.into(), stamp(path))], source: Err(error) });
        let (path, options) = (path.to_owned(), options.clone());
        self.has_read = true;
        self.task = Task::spawn(wake, move |cancel| {
            while seen.iter().all(|(file, last)| stamp(file) == *last) {
                std::thread::sleep(INTERVAL);
                cancel.check()?;
            }
            Ok(read(&path, &options, seen.into_iter().map(|(file, _)| file)))
        });
        Some(source)
    }
}
