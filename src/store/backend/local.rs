//! The files of this machine, its named pipes and standard input.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Block, DraftKind, Entry, FileVersion, Listed, Location, ReadAt, Store};
use crate::data::{Error, Result};
use crate::platform;
use crate::store::draft::{self, Draft};
use crate::store::index_folder::Index;
use crate::store::paths::{self, is_bookkeeping};
use crate::store::whole_file::WholeFile;
use crate::store::whole_folder::{self, WholeFolder};

pub struct Local;

impl Store for Local {
    fn list(&self, paths: &[String], folder: &Path) -> Result<Vec<Listed>> {
        let mut listing = Listing { folder, files: Vec::new(), seen_folders: HashSet::new(), held: HashMap::new() };
        paths.iter().try_for_each(|path| listing.add_named(path))?;
        Ok(listing.files)
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let described = |entry: fs::DirEntry| {
            let metadata = fs::metadata(entry.path()).ok()?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let modified = metadata.modified().ok();
            Some(Entry { name, is_folder: metadata.is_dir(), size: metadata.len(), modified, etag: None })
        };
        let entries = |all: fs::ReadDir| all.filter_map(|entry| entry.map(described).transpose()).take(most).collect();
        let found = Path::new(folder).is_dir().then(|| fs::read_dir(folder).and_then(entries));
        found.transpose().map_err(|cause| Error::file("read", folder, cause))
    }

    fn open(&self, listed: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let file =
            platform::open_shared(&listed.path).or_else(|cause| Index::open_retired(&listed.path).ok_or(cause))?;
        let was_replaced = platform::inode_of(&file)?.number != listed.inode.unwrap_or_default().number;
        Ok(Arc::new(LocalFile { file, size: listed.size, was_replaced }))
    }

    fn create(&self, path: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        whole_folder::restore_earlier(path);
        draft::remove_abandoned(path);
        Ok(match kind {
            DraftKind::File => Box::new(WholeFile::create(path)?),
            DraftKind::Folder { replaces } => Box::new(WholeFolder::create(path, replaces)?),
        })
    }
}

struct LocalFile {
    file: File,
    size: u64,
    was_replaced: bool,
}

impl ReadAt for LocalFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, wanted: Range<u64>, _: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(wanted.start).min(into.len() as u64) as usize;
        platform::read_at(&self.file, &mut into[..length], wanted.start)
    }

    fn was_replaced(&self) -> bool {
        self.was_replaced
    }
}

fn version(path: PathBuf, metadata: &Metadata) -> io::Result<FileVersion> {
    let modified = metadata.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH);
    let inode = Some(platform::inode_at(&path, metadata)?);
    Ok(FileVersion { path, size: metadata.len(), modified, inode, etag: None })
}

struct Listing<'a> {
    folder: &'a Path,
    files: Vec<Listed>,
    /// Links may lead to a folder twice, or in a circle.
    seen_folders: HashSet<PathBuf>,
    /// The indexes that are being listed, which no commit may change meanwhile.
    held: HashMap<Index, fs::File>,
}

impl Listing<'_> {
    fn add_named(&mut self, name: &str) -> Result<()> {
        if name == "-" {
            self.push("standard input".into(), Location::Pipe(None), None);
            return Ok(());
        }
        let (base, relative) = paths::base_and_rest(self.folder, name);
        let path = base.join(&relative);
        if !path.exists() {
            paths::check_not_mistyped_url(&path).map_err(|cause| Error::file("read", name, cause))?;
            whole_folder::restore_earlier(&path);
        }
        self.hold(Index::around(&path))?;
        if path.exists() {
            return self.add(&path, None);
        }
        if let Some((book, sheet)) = relative.split_once('#').filter(|(book, _)| base.join(book).is_file()) {
            return self.add(&base.join(book), Some(sheet));
        }
        if !relative.contains(['*', '?', '[']) {
            return self.add(&path, None);
        }
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(relative);
        let matches = glob::glob_with(&pattern.to_string_lossy(), platform::GLOB_OPTIONS)
            .map_err(|error| Error::usage(format!("`{name}` is no valid glob: {}", error.msg)))?;
        let mut matches = matches.peekable();
        matches.peek().ok_or_else(|| Error::run(format!("no file matches {name}")))?;
        matches.try_for_each(|path| {
            self.add(&path.map_err(|error| Error::file("read", error.path(), error.error()))?, None)
        })
    }

    fn add(&mut self, path: &Path, sheet: Option<&str>) -> Result<()> {
        let name = platform::portable(path.strip_prefix(self.folder).unwrap_or(path));
        let failed = |error| Error::file("read", &name, error);
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() && !metadata.is_dir() {
            self.push(name, Location::Pipe(Some(path.into())), None);
            return Ok(());
        }
        let real = platform::canonical(path).unwrap_or_else(|_| path.into());
        if metadata.is_file() {
            let version = version(real, &metadata).map_err(failed)?;
            self.push(name, Location::File(version), sheet);
        } else if self.seen_folders.insert(real) {
            self.hold(Index::at(path))?;
            let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut entries: Vec<PathBuf> = entries.map_err(failed)?;
            entries.retain(|entry| !is_bookkeeping(&entry.file_name().unwrap_or_default().to_string_lossy()));
            entries.sort();
            for entry in entries.iter().filter(|entry| entry.is_file() || entry.is_dir()) {
                self.add(entry, None)?;
            }
        }
        Ok(())
    }

    fn hold(&mut self, index: Option<Index>) -> Result<()> {
        if let Some(index) = index.filter(|index| !self.held.contains_key(index)) {
            self.held.insert(index.clone(), index.lock_listing()?);
        }
        Ok(())
    }

    fn push(&mut self, name: String, location: Location, sheet: Option<&str>) {
        self.files.push(Listed { name, location, sheet: sheet.map(String::from) });
    }
}
