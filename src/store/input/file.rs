//! A stored file's metadata, and reading ranges of it. Everything else reads through this, wherever the file is.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::pipe::Pipe;
use crate::data::{Error, Result};
use crate::store::index::Index;
use crate::store::s3;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StoredFile {
    /// As the user would write it.
    pub name: String,
    pub location: Location,
    /// The sheet that `book.xlsx#Orders` names.
    pub sheet: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Location {
    Disk(PathBuf, Version),
    /// Standard input if it has no path.
    Pipe(Option<PathBuf>),
    S3(s3::Object),
}

/// What a file was when it was listed. A run reads no further than this size, so all its passes see the same lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    size: u64,
    modified: Option<SystemTime>,
    device: u64,
    pub(super) inode: u64,
    /// Unlike `modified`, no program can set it back.
    pub(super) changed: (i64, i64),
}

impl From<&Metadata> for Version {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino(), (metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let (device, inode, changed) = Default::default();
        let modified = metadata.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH);
        Self { size: metadata.len(), modified, device, inode, changed }
    }
}

impl StoredFile {
    /// `None` for a pipe.
    pub fn size(&self) -> Option<u64> {
        match &self.location {
            Location::Disk(_, version) => Some(version.size),
            Location::S3(object) => Some(object.size),
            Location::Pipe(_) => None,
        }
    }

    pub fn modified(&self) -> Option<SystemTime> {
        match &self.location {
            Location::Disk(_, version) => version.modified,
            Location::S3(object) => object.modified,
            Location::Pipe(_) => None,
        }
    }

    /// Whether it is the file at a canonical path or a URL, or lies in the folder there.
    pub fn is_within(&self, place: &Path) -> bool {
        match &self.location {
            Location::Disk(path, _) => path.starts_with(place),
            Location::S3(_) => Path::new(&self.name).starts_with(place),
            Location::Pipe(_) => false,
        }
    }

    pub fn open(&self) -> Result<Handle> {
        let open = || match &self.location {
            Location::Disk(path, listed) => {
                let file = File::open(path).or_else(|cause| Index::open_retired(path).ok_or(cause))?;
                let replaced = Version::from(&file.metadata()?).inode != listed.inode;
                Ok(Handle { opened: Opened::Disk(Arc::new(file), listed.size), replaced })
            }
            Location::Pipe(path) => {
                Ok(Handle { opened: Opened::Pipe { pipe: Pipe::at(path.as_deref())?, keep: true }, replaced: false })
            }
            Location::S3(object) => {
                let download = s3::Download::new(object).map_err(io::Error::other)?;
                Ok(Handle { opened: Opened::S3(download.into()), replaced: false })
            }
        };
        open().map_err(|error: io::Error| Error::file("read", &self.name, error))
    }
}

/// An open file, which stays the same file when it is renamed or deleted.
#[derive(Clone)]
pub struct Handle {
    opened: Opened,
    /// Whether another file had taken the listed one's name by the time it was opened.
    pub replaced: bool,
}

#[derive(Clone)]
enum Opened {
    Disk(Arc<File>, u64),
    Pipe { pipe: Arc<Pipe>, keep: bool },
    S3(Arc<s3::Download>),
}

impl Handle {
    /// Says that what is read from now on need not be kept for another pass.
    pub fn for_last_pass(mut self) -> Self {
        if let Opened::Pipe { keep, .. } = &mut self.opened {
            *keep = false;
        }
        self
    }

    pub fn whole(&self) -> Reader {
        self.range(0..u64::MAX)
    }

    pub fn range(&self, range: Range<u64>) -> Reader {
        Reader { handle: self.clone(), at: range.start, end: range.end, block: s3::Block::default() }
    }

    fn size(&self) -> io::Result<u64> {
        match &self.opened {
            Opened::Disk(_, size) => Ok(*size),
            Opened::S3(download) => Ok(download.object.size),
            Opened::Pipe { .. } => io::copy(&mut self.whole(), &mut io::sink()),
        }
    }
}

/// Reads a file up to some offset. Readers of one file do not disturb each other.
pub struct Reader {
    handle: Handle,
    at: u64,
    end: u64,
    block: s3::Block,
}

impl Reader {
    fn read_here(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let at = self.at;
        match &self.handle.opened {
            Opened::Disk(file, size) => {
                let length = size.saturating_sub(at).min(into.len() as u64) as usize;
                #[cfg(unix)]
                return std::os::unix::fs::FileExt::read_at(&**file, &mut into[..length], at);
                #[cfg(windows)]
                return std::os::windows::fs::FileExt::seek_read(&**file, &mut into[..length], at);
            }
            Opened::Pipe { pipe, keep } => pipe.read_at(at, into, *keep),
            Opened::S3(download) => download.read(at..self.end, &mut self.block, into),
        }
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.end.saturating_sub(self.at).min(into.len() as u64) as usize;
        let count = if length == 0 { 0 } else { self.read_here(&mut into[..length])? };
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => self.handle.size()?.checked_add_signed(by),
        };
        self.at = at.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it points before its own start"))?;
        Ok(self.at)
    }
}
