//! Output that is not yet visible. On disk it is a hidden neighbour, marked as in use for as long as its writer lives.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::paths;
use crate::data::Result;
use crate::platform;

/// Files that appear together or not at all. Dropped before `publish`, it leaves nothing.
pub trait Draft: Write + Send {
    /// In a folder: ends the file being written, and starts the one at this relative path.
    fn start_file(&mut self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    /// Does all that may still fail for lack of space.
    fn finish(&mut self) -> io::Result<()>;

    fn publish(self: Box<Self>) -> Result<()>;
}

/// Hidden, so that no folder or glob that is read includes it.
pub(super) const PREFIX: &str = ".felucca-draft-";

/// Where a path leads: through a link, so that the link survives being written to.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    platform::check_path(path)?;
    paths::check_not_mistyped_url(path)?;
    platform::canonical(path).or_else(|_| std::path::absolute(path))
}

/// Marks a new draft as alive. If another run has just taken it for abandoned, the error asks for another name.
pub(super) fn claim(path: &Path, opened: File) -> io::Result<File> {
    platform::mark_in_use(&opened);
    if path.exists() { Ok(opened) } else { Err(ErrorKind::AlreadyExists.into()) }
}

/// Removes the drafts that killed runs left beside `path`, as far as it can.
pub(super) fn remove_abandoned(path: &Path) {
    let Ok(entries) = resolved(path).and_then(|path| fs::read_dir(path.parent().unwrap_or(&path))) else { return };
    for entry in entries.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_dir())
            && let Some(_draft) = platform::take_if_unused(&path)
        {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}
