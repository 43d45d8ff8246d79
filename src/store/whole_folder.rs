//! Writing a folder of files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::draft::{self, Draft};
use crate::data::{Error, Result};

/// Hadoop's sign that a folder is complete.
pub(super) const MARKER: &str = "_SUCCESS";

pub struct WholeFolder {
    path: PathBuf,
    /// Whether it may take the place of an earlier export.
    replaces: bool,
    draft: TempDir,
    file: Option<File>,
    _lock: Option<File>,
}

/// Whether a path within a folder is one that an export makes.
fn is_exported(name: &str) -> bool {
    let mut parts = name.rsplit('/');
    name == MARKER || parts.next().is_some_and(|file| file.starts_with("part-")) && parts.all(|part| part.contains('='))
}

/// Refuses to write where there are these files, unless they are an earlier export that may be replaced.
pub(super) fn check_replaceable(names: &[String], replaces: bool) -> io::Result<()> {
    let is_export = names.iter().any(|name| name == MARKER) && names.iter().all(|name| is_exported(name));
    match replaces {
        false => Err(io::Error::other("it exists already: remove it, or write to another folder")),
        true if names.is_empty() || is_export => Ok(()),
        true => Err(io::Error::other("it holds files that are no earlier export: remove them, or write elsewhere")),
    }
}

fn files_in(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            files_in(&entry.path(), &format!("{name}/"), names)?;
        } else {
            names.push(name);
        }
    }
    Ok(())
}

impl WholeFolder {
    pub fn create(path: &Path, replaces: bool) -> Result<Self> {
        Self::start(path, replaces).map_err(|cause| Error::file("write", path, cause))
    }

    fn start(path: &Path, replaces: bool) -> io::Result<Self> {
        let path = draft::resolved(path)?;
        let parent = path.parent().unwrap_or(&path);
        Self::check_place(&path, replaces)?;
        fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new().prefix(draft::PREFIX).tempdir_in(parent)?;
        let lock = File::open(draft.path()).ok().map(|opened| draft::claim(draft.path(), opened)).transpose()?;
        Ok(Self { path, replaces, draft, file: None, _lock: lock })
    }

    fn check_place(path: &Path, replaces: bool) -> io::Result<()> {
        if !path.exists() {
            return Ok(());
        }
        let mut names = Vec::new();
        if replaces {
            files_in(path, "", &mut names)?;
        }
        check_replaceable(&names, replaces)
    }

    fn end_file(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |file| file.sync_all())
    }

    fn move_into_place(&self) -> io::Result<()> {
        if !self.path.exists() {
            return fs::rename(self.draft.path(), &self.path);
        }
        // Not named like a draft, so that it would survive a kill between the two moves.
        let name = self.draft.path().file_name().unwrap_or_default().to_string_lossy();
        let earlier = self.path.with_file_name(name.replace(draft::PREFIX, ".felucca-earlier-"));
        fs::rename(&self.path, &earlier)?;
        let moved = fs::rename(self.draft.path(), &self.path);
        if moved.is_err() {
            fs::rename(&earlier, &self.path)?;
        }
        _ = fs::remove_dir_all(earlier);
        moved
    }
}

impl Write for WholeFolder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_mut().expect("a file is started first").write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Draft for WholeFolder {
    fn start_file(&mut self, name: &str) -> io::Result<()> {
        self.end_file()?;
        let path = self.draft.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        self.file = Some(File::create_new(path)?);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.start_file(MARKER)?;
        self.end_file()?;
        Self::check_place(&self.path, self.replaces)
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.move_into_place().map_err(|cause| Error::file("write", &self.path, cause))
    }
}
