//! The other `.cu` files of a program: those that define what its own file only declares.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{File, Function, ItemKind, Name, Options, Side, Unit, read_text};
use crate::error::{Error, Result};

const MOST_FILES: usize = 16;

/// `own`, with the files that it needs of those beside it, beside its headers and in the include folders.
pub fn linked(own: File, options: &Options) -> Result<Unit> {
    let mut files = vec![own];
    loop {
        let unit = Unit::of_files(&files, options)?;
        match next_file(&unit, options)? {
            Some(file) if files.len() < MOST_FILES => files.push(file),
            _ => return Ok(unit),
        }
    }
}

fn next_file(unit: &Unit, options: &Options) -> Result<Option<File>> {
    let wanted = undefined(unit);
    if wanted.is_empty() {
        return Ok(None);
    }
    let may_define = |file: &File| wanted.iter().any(|name| file.text.contains(&***name));
    let read = |path: PathBuf| Some(File { text: read_text(&path).ok()?, path });
    let mut candidates: Vec<_> = neighbours(unit, options)
        .into_iter()
        .filter_map(read)
        .filter(may_define)
        .filter_map(|file| Some((Unit::of_files(std::slice::from_ref(&file), options).ok()?, file)))
        // One with a `main` is another program, and one without device code has nothing to run.
        .filter(|(other, _)| {
            !other.defines("main") && other.own_functions().any(|function| function.side != Side::Host)
        })
        .collect();
    for name in wanted {
        let mut defining = candidates.extract_if(.., |(other, _)| other.defines(name)).map(|(_, file)| file);
        match (defining.next(), defining.next()) {
            (Some(one), Some(other)) => {
                let [own, one, other] = [&unit.files[1], &one, &other].map(|file| file.path.display());
                return Err(Error::invalid(format!(
                    "{own}: both {one} and {other} define {name}, so #include the one that you mean"
                )));
            }
            (Some(only), None) => return Ok(Some(only)),
            (None, _) => {}
        }
    }
    Ok(None)
}

/// Functions that are used and only declared. The host's count only while there is no kernel, as they may launch one.
fn undefined(unit: &Unit) -> BTreeSet<&Name> {
    let bodies = unit.own_functions().filter_map(|function| function.body.clone());
    let used: HashSet<_> = bodies.flat_map(|body| &unit.tokens[body]).map(|token| &token.text).collect();
    let has_kernel = unit.kernels().next().is_some();
    unit.own_functions()
        .filter(|function| function.side != Side::Host || !has_kernel)
        .map(|function| &function.name)
        .filter(|name| used.contains(name) && !unit.defines(name))
        .collect()
}

/// Each once, and none that has been read.
fn neighbours(unit: &Unit, options: &Options) -> Vec<PathBuf> {
    let folders =
        unit.paths().filter_map(|path| path.parent()).chain(options.include_folders.iter().map(PathBuf::as_path));
    let listed = |folder: &Path| {
        let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).collect::<BTreeSet<_>>()
    };
    let mut seen: HashSet<_> = unit.paths().flat_map(|path| path.canonicalize()).collect();
    folders
        .flat_map(listed)
        .filter(|path| path.extension().is_some_and(|extension| extension == "cu") && path.is_file())
        .filter(|path| path.canonicalize().is_ok_and(|path| seen.insert(path)))
        .collect()
}

impl Unit {
    /// Declared or defined, outside the prelude.
    fn own_functions(&self) -> impl Iterator<Item = &Function> {
        let items = self.items.iter().filter(|item| !self.is_prelude(item)).flat_map(|item| item.with_members());
        items.filter_map(|item| if let ItemKind::Function(function) = &item.kind { Some(function) } else { None })
    }

    fn defines(&self, name: &str) -> bool {
        self.functions().any(|(_, function)| *function.name == *name)
    }

    /// Files that are compiled apart may each hold the same constant, or the same header without a guard.
    pub(super) fn drop_repeated_items(&mut self) {
        let mut seen = HashSet::new();
        self.items.retain(|item| {
            let words: Vec<_> = self.tokens[item.range.clone()].iter().map(|token| &token.text).collect();
            seen.insert((item.scope.clone(), words))
        });
    }
}
