//! Writing a folder of files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::draft::{self, Draft};
use super::folder_names::FolderNames;
use super::paths::is_left_by_desktop;
use crate::data::{Error, Result};
use crate::platform;

/// Hadoop's sign that a folder is complete.
pub(super) const MARKER: &str = "_SUCCESS";

/// Starts the name of a folder that holds the one being replaced. Unlike a draft, it is never removed unseen.
pub(super) const EARLIER_PREFIX: &str = ".felucca-earlier-";

pub struct WholeFolder {
    path: PathBuf,
    /// Whether it may take the place of an earlier export.
    replaces: bool,
    draft: TempDir,
    names: FolderNames,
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
        } else if !is_left_by_desktop(&entry.file_name().to_string_lossy()) {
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
        let lock =
            platform::open_folder(draft.path()).ok().map(|opened| draft::claim(draft.path(), opened)).transpose()?;
        let names = FolderNames::under(draft.path(), draft.path());
        Ok(Self { path, replaces, draft, names, file: None, _lock: lock })
    }

    fn check_place(path: &Path, replaces: bool) -> io::Result<()> {
        if !path.exists() {
            return Ok(());
        }
        let mut names = Vec::new();
        if replaces {
            files_in(path, "", &mut names)?;
        }
        check_replaceable(&names, replaces)?;
        names.iter().try_for_each(|name| {
            platform::check_not_held(&path.join(name)).map_err(|cause| io::Error::other(format!("{name}: {cause}")))
        })
    }

    fn end_file(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |file| platform::sync_file(&file))
    }

    fn move_into_place(&self) -> io::Result<()> {
        if !self.path.exists() {
            return platform::rename(self.draft.path(), &self.path);
        }
        // The earlier folder keeps its name in there, so that a later run can tell where it belongs.
        let name = self.draft.path().file_name().unwrap_or_default().to_string_lossy();
        let holder = self.path.with_file_name(name.replace(draft::PREFIX, EARLIER_PREFIX));
        let earlier = holder.join(self.path.file_name().unwrap_or_default());
        fs::create_dir(&holder)?;
        let _lock = platform::open_folder(&holder).inspect(platform::mark_in_use);
        let moved =
            platform::rename(&self.path, &earlier).and_then(|()| platform::rename(self.draft.path(), &self.path));
        if moved.is_err() && earlier.exists() {
            platform::rename(&earlier, &self.path)?;
        }
        discard(&holder);
        moved
    }
}

/// Settles what a run left when it was killed while it replaced the folder at `path`, or one above it: the earlier
/// folder goes back if the new one never arrived, and is removed if it did.
pub(super) fn restore_earlier(path: &Path) {
    let path = path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()).last().unwrap_or(path);
    // A link to the folder leads nowhere meanwhile.
    let target = fs::read_link(path).map_or_else(|_| path.to_owned(), |target| path.with_file_name(target));
    let Ok(path) = draft::resolved(&target) else { return };
    let (Some(parent), Some(name), false) = (path.parent(), path.file_name(), path.is_file()) else { return };
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for holder in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(EARLIER_PREFIX)) {
        let earlier = holder.path().join(name);
        if earlier.is_dir()
            && let Some(_lock) = platform::take_if_unused(&holder.path())
            && (path.join(MARKER).exists() || !path.exists() && platform::rename(&earlier, &path).is_ok())
        {
            tracing::info!("settled a folder that a killed run was replacing");
            discard(&holder.path());
        }
    }
}

/// It is first renamed as a draft, so that a folder that is half removed is never restored.
fn discard(holder: &Path) {
    let name = holder.file_name().unwrap_or_default().to_string_lossy();
    let draft = holder.with_file_name(format!("{}{name}", draft::PREFIX));
    _ = platform::rename(holder, &draft).and_then(|()| fs::remove_dir_all(draft));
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
        let path = self.draft.path().join(self.names.distinct(name));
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
