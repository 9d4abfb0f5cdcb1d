//! `*` and `?` in names, which the shells of Windows leave to the program. No file there can have either in its name.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, glob_with};

/// The files that match, in order, or else the name as it is.
pub fn expand(name: &Path) -> Vec<PathBuf> {
    let options = MatchOptions { case_sensitive: false, require_literal_leading_dot: true, ..MatchOptions::new() };
    // A bracket is an ordinary part of a name there.
    let pattern = name.to_str().filter(|text| text.contains(['*', '?'])).map(|text| text.replace('[', "[[]"));
    let found = pattern.and_then(|pattern| glob_with(&pattern, options).ok());
    let found: Vec<_> = found.into_iter().flatten().flatten().collect();
    if found.is_empty() { vec![name.into()] } else { found }
}
