//! A stored file's metadata, and reading ranges of it. Everything else reads through this, wherever the file is.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::pipe::Pipe;
use super::tar::Member;
use super::unpacked::{self, Unpacked};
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
    /// Set if it is not the file at `location`, but lies in the tar archive there.
    pub(super) member: Option<Member>,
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
        let whole = match &self.location {
            Location::Disk(_, version) => version.size,
            Location::S3(object) => object.size,
            Location::Pipe(_) => return None,
        };
        Some(self.member.as_ref().map_or(whole, Member::size))
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.member.as_ref().and_then(|member| member.modified).or(match &self.location {
            Location::Disk(_, version) => version.modified,
            Location::S3(object) => object.modified,
            Location::Pipe(_) => None,
        })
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
        if let Some(member) = &self.member {
            return member.open();
        }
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
    Unpacked(Arc<Unpacked>),
    Part(Arc<Handle>, Range<u64>),
}

impl Handle {
    pub(super) fn of_unpacked(copy: Arc<Unpacked>) -> Self {
        Self { replaced: copy.was_replaced, opened: Opened::Unpacked(copy) }
    }

    /// A range of it, as a file of its own.
    pub(super) fn part(self, range: Range<u64>) -> Self {
        Self { replaced: self.replaced, opened: Opened::Part(self.into(), range) }
    }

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
        Reader { handle: self.clone(), at: range.start, end: range.end, last: LastBlocks::default() }
    }

    pub(super) fn size(&self) -> io::Result<u64> {
        match &self.opened {
            Opened::Disk(_, size) => Ok(*size),
            Opened::S3(download) => Ok(download.object.size),
            Opened::Pipe { .. } => io::copy(&mut self.whole(), &mut io::sink()),
            Opened::Unpacked(copy) => Ok(copy.size),
            Opened::Part(_, part) => Ok(part.end - part.start),
        }
    }

    /// Fills some of `into` from the start of `wanted`, which is as far as the reader will go.
    fn read(&self, wanted: Range<u64>, last: &mut LastBlocks, into: &mut [u8]) -> io::Result<usize> {
        let at = wanted.start;
        let length = wanted.end.saturating_sub(at).min(into.len() as u64) as usize;
        let into = &mut into[..length];
        match &self.opened {
            _ if into.is_empty() => Ok(0),
            Opened::Disk(file, size) => {
                let length = size.saturating_sub(at).min(into.len() as u64) as usize;
                #[cfg(unix)]
                return std::os::unix::fs::FileExt::read_at(&**file, &mut into[..length], at);
                #[cfg(windows)]
                return std::os::windows::fs::FileExt::seek_read(&**file, &mut into[..length], at);
            }
            Opened::Pipe { pipe, keep } => pipe.read_at(at, into, *keep),
            Opened::S3(download) => download.read(wanted, &mut last.downloaded, into),
            Opened::Unpacked(copy) => copy.read(at, &mut last.unpacked, into),
            Opened::Part(whole, part) => {
                let within = |offset: u64| part.start.saturating_add(offset).min(part.end);
                whole.read(within(at)..within(wanted.end), last, into)
            }
        }
    }
}

/// Reads a file up to some offset. Readers of one file do not disturb each other.
pub struct Reader {
    handle: Handle,
    at: u64,
    end: u64,
    last: LastBlocks,
}

/// What a reader last fetched, from a file that can only be had in blocks.
#[derive(Default)]
struct LastBlocks {
    downloaded: s3::Block,
    unpacked: unpacked::Block,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.handle.read(self.at..self.end, &mut self.last, into)?;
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
