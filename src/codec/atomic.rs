//! Saves that are all or nothing, and leave nothing behind.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::Builder;

use super::cause::plain_cause;
use crate::error::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// The target's own name is no part of a temporary one, which it could make too long.
const PREFIX: &str = ".diptych-";

/// The temporary files that have a name. One gains or loses its name only while this is locked.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes Ctrl+C, or a request to terminate, remove unfinished files before the process ends. Call it once.
pub fn clean_up_on_interrupt() {
    // This fails where a signal is set to be ignored, as under nohup, and it must then stay ignored.
    _ = ctrlc::try_set_handler(|| {
        let unfinished = unfinished();
        unfinished.iter().for_each(|path| _ = fs::remove_file(path));
        // A shell stops its loop only if the program died of the signal.
        #[cfg(target_os = "linux")]
        // SAFETY: neither call takes a pointer, and the default action runs none of our code.
        unsafe {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::raise(libc::SIGINT);
        }
        std::process::exit(130);
    });
}

/// Until the new file is whole the old one stays. It keeps its permissions, and a link to it stays a link.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes).map_err(|cause| Error::save(path, plain_cause(&cause)))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        // A pipe or a device must not be replaced by a file.
        Ok(old) if !old.is_file() => return fs::write(path, bytes),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        old => old.ok(),
    };
    let target = std::path::absolute(behind_links(path))?;
    let folder = target.parent().ok_or(io::ErrorKind::NotFound)?;
    let fill = |mut file: &File| {
        old.iter().for_each(|old| copy_access(old, file));
        file.write_all(bytes)?;
        file.sync_all()
    };
    #[cfg(target_os = "linux")]
    if let Some(file) = unnamed::create(folder) {
        fill(&file)?;
        let _uninterrupted = unfinished();
        if let Ok(named) = Builder::new().prefix(PREFIX).make_in(folder, |name| unnamed::link(&file, name)) {
            return Ok(named.persist(&target)?);
        }
    }
    through_named_file(folder, &target, fill)
}

fn through_named_file(folder: &Path, target: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let (file, name) = {
        let mut unfinished = unfinished();
        let temporary = Builder::new().prefix(PREFIX).make_in(folder, |name| File::create_new(name))?;
        unfinished.insert(temporary.path().into());
        temporary.into_parts()
    };
    let filled = fill(&file);
    drop(file);
    let mut unfinished = unfinished();
    unfinished.remove(&*name);
    filled.and_then(move |()| Ok(name.persist(target)?))
}

/// Some file systems have neither owners nor permissions, so a failure is no reason not to save.
fn copy_access(old: &fs::Metadata, new: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    }
    _ = new.set_permissions(old.permissions());
}

/// Unlike `canonicalize`, this follows a link to a file that is not there yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

/// A file that has no name while it is written is not left behind even by a kill.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::ffi::CString;
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};
    use std::path::Path;

    use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW, O_TMPFILE};

    pub fn create(folder: &Path) -> Option<File> {
        File::options().write(true).custom_flags(O_TMPFILE).open(folder).ok()
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
        let to = CString::new(name.as_os_str().as_bytes())?;
        // SAFETY: both strings end in a nul and outlive the call.
        let status = unsafe { libc::linkat(AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), AT_SYMLINK_FOLLOW) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_saves() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("n".repeat(255));
        write_atomically(&path, b"new").unwrap();
        assert_eq!(fs::read(path).unwrap(), b"new");
    }

    #[test]
    fn a_named_temporary_file_is_listed_for_an_interrupt_and_gone_after_a_failure() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, target) = (folder.path(), folder.path().join("out"));
        through_named_file(folder, &target, |mut file| file.write_all(b"old")).unwrap();
        let is_listed = || unfinished().iter().any(|path| path.starts_with(folder) && path.exists());
        let failure = through_named_file(folder, &target, |_| Err(io::Error::other(is_listed().to_string())));
        assert_eq!(failure.unwrap_err().to_string(), "true");
        assert_eq!(fs::read(target).unwrap(), b"old");
        assert_eq!(folder.read_dir().unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn saving_follows_a_link_and_keeps_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        symlink("real", &link).unwrap();
        write_atomically(&link, b"old").unwrap();
        fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink() && folder.path().read_dir().unwrap().count() == 2);
    }
}
