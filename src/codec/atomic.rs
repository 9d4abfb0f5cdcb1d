//! Saves that are all or nothing.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Until the new file is whole the old one stays. It keeps its permissions, and a link to it stays a link.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes).map_err(|cause| Error::save(path, super::load::plain_cause(&cause)))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::metadata(path) {
        // A pipe or a device must not be replaced by a file.
        Ok(old) if !old.is_file() => return fs::write(path, bytes),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    let mut file = AtomicWriteFile::open(behind_links(path))?;
    file.write_all(bytes)?;
    file.commit()
}

/// Unlike `canonicalize`, this follows a link to a file that is not there yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
