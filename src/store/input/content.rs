//! A stored file, and what it holds under its layers. Each is defined by the other: a member of a tar archive is a
//! stored file that lies within the content of another.

use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::layer::{Layer, watched};
use super::unpacked::Unpacked;
use super::{Handle, Progress};
use crate::data::{Error, Result, fingerprint};
use crate::store::backend::{Listed, Location};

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

impl From<Listed> for StoredFile {
    fn from(Listed { name, location, sheet }: Listed) -> Self {
        Self { name, location, sheet, member: None }
    }
}

impl StoredFile {
    /// `None` for a pipe or a table.
    pub fn size(&self) -> Option<u64> {
        let whole = self.location.file()?.size;
        Some(self.member.as_ref().map_or(whole, Member::size))
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.member.as_ref().and_then(|member| member.modified).or_else(|| self.location.file()?.modified)
    }

    /// Whether it is the file at a canonical path or a URL, or lies in the folder there.
    pub fn is_within(&self, place: &Path) -> bool {
        self.location.file().is_some_and(|file| file.path.starts_with(place))
    }

    /// Whether the two are one local file, under whatever names and links.
    pub fn is_same_file(&self, other: &Self) -> bool {
        let both = self.location.file().zip(other.location.file());
        both.is_some_and(|(one, other)| {
            let is_hard_link = one.inode.is_some() && (one.inode, one.modified) == (other.inode, other.modified);
            one.path == other.path || is_hard_link
        })
    }

    pub fn open(&self) -> Result<Handle> {
        match &self.member {
            Some(member) => member.open(),
            None => Handle::open(&self.location).map_err(|error| Error::file("read", &self.name, error)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holds {
    Text,
    Sheet,
    Parquet,
    /// A Cassandra table, whose URL is its name.
    Table,
}

/// A file, or one member of an archive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Content {
    pub name: String,
    pub file: StoredFile,
    pub holds: Holds,
    pub warning: Option<String>,
    pub(super) stored: Range<u64>,
    /// Outermost first.
    pub(super) layers: Vec<Layer>,
}

/// Decoded content.
pub struct Stream {
    reader: Box<dyn Read + Send>,
    /// How many stored bytes have been read for it.
    pub consumed: Arc<AtomicU64>,
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.reader.read(into)
    }
}

impl Content {
    /// Reads each carriage return as a line feed from now on.
    pub fn end_lines_at_returns(&mut self) {
        self.layers.push(Layer::Returns);
    }

    /// Its size, if it is stored just as it is read, so that any range of it can be read alone.
    pub fn plain_size(&self) -> Option<u64> {
        self.file.size().filter(|_| self.layers.is_empty())
    }

    pub fn stored_bytes(&self) -> Option<u64> {
        self.file.size().map(|_| self.stored.end - self.stored.start)
    }

    pub fn open(&self, handle: &Handle) -> Result<Stream> {
        let consumed = Arc::new(AtomicU64::new(0));
        let count = consumed.clone();
        let is_intact = !handle.replaced;
        let mut left = self.file.size().map_or(0, |size| size.min(self.stored.end).saturating_sub(self.stored.start));
        let mut reader = watched(handle.range(self.stored.clone()), move |bytes| {
            if bytes.is_empty() && left > 0 && is_intact {
                return Err(io::Error::other(Error::run("it was truncated while it was being read: run again")));
            }
            left = left.saturating_sub(bytes.len() as u64);
            count.fetch_add(bytes.len() as u64, Ordering::Relaxed);
            Ok(())
        });
        for layer in &self.layers {
            reader = layer.decode(reader).map_err(|error| self.failure(&error))?;
        }
        Ok(Stream { reader, consumed })
    }

    /// Part of the decoded content. What comes before it is read only if there is no other way there.
    pub fn open_part(&self, handle: &Handle, part: Range<u64>) -> Result<Stream> {
        if self.plain_size().is_some() {
            return Self { stored: part, ..self.clone() }.open(handle);
        }
        let Stream { mut reader, consumed } = self.open(handle)?;
        io::copy(&mut reader.by_ref().take(part.start), &mut io::sink()).map_err(|error| self.failure(&error))?;
        Ok(Stream { reader: Box::new(reader.take(part.end.saturating_sub(part.start))), consumed })
    }

    /// The names of its layers, outermost first.
    pub fn containers(&self) -> impl Iterator<Item = &str> {
        let archive = self.file.member.as_ref().map(|_| "tar");
        archive.into_iter().chain(self.layers.iter().filter_map(|layer| match layer {
            Layer::Gzip => Some("gzip"),
            Layer::Zstd => Some("zstd"),
            Layer::Bzip2 => Some("bzip2"),
            Layer::Xz => Some("xz"),
            Layer::Zipped { .. } => Some("zip"),
            Layer::Sheet(_) => Some("workbook"),
            Layer::Encoded(name) => Some(name.as_str()),
            Layer::Returns => None,
        }))
    }

    /// Whether it is compressed or in an archive.
    pub fn is_packed(&self) -> bool {
        let is_packing = |layer: &Layer| !matches!(layer, Layer::Encoded(_) | Layer::Returns);
        self.file.member.is_some() || self.layers.first().is_some_and(is_packing)
    }

    /// The error for a failed read of this content.
    pub fn failure(&self, error: &io::Error) -> Error {
        let is_from_storage =
            error.raw_os_error().is_some() || error.get_ref().is_some_and(|cause| cause.is::<Error>());
        if self.is_packed() && !is_from_storage {
            return self.corrupt(error);
        }
        Error::file("read", &self.name, error)
    }

    pub(super) fn corrupt(&self, cause: impl Display) -> Error {
        Error::file("read", &self.name, format_args!("the archive is cut off or corrupt ({cause})"))
    }
}

/// A file in a tar archive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub archive: Arc<Archive>,
    pub range: Range<u64>,
    /// From the outermost archive, with a slash before it.
    pub path: String,
    pub modified: Option<SystemTime>,
}

impl Member {
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn open(&self) -> Result<Handle> {
        Ok(self.archive.open(&|_| Ok(()))?.part(self.range.clone()))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Archive {
    pub content: Content,
    /// Another process makes its own, when it first opens a member.
    #[serde(skip)]
    copy: OnceLock<Arc<Unpacked>>,
}

impl PartialEq for Archive {
    fn eq(&self, other: &Self) -> bool {
        self.content == other.content
    }
}

impl Eq for Archive {}

impl Hash for Archive {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.content.hash(hasher);
    }
}

impl Archive {
    pub fn new(content: Content) -> Self {
        Self { content, copy: OnceLock::new() }
    }

    pub fn open(&self, progress: Progress) -> Result<Handle> {
        if self.content.plain_size().is_some() {
            return self.content.file.open();
        }
        let copy = self
            .copy
            .get()
            .cloned()
            .map_or_else(|| Unpacked::shared(fingerprint(&self.content), || self.unpack(progress)), Ok)?;
        Ok(Handle::of(self.copy.get_or_init(|| copy).clone()))
    }

    fn unpack(&self, progress: Progress) -> Result<Unpacked> {
        let handle = self.content.file.open()?.for_last_pass();
        let mut stream = self.content.open(&handle)?;
        let consumed = stream.consumed.clone();
        let read_block = |block: &mut Vec<u8>, most: u64| {
            stream.by_ref().take(most).read_to_end(block).map_err(|error| self.content.failure(&error))?;
            progress(consumed.swap(0, Ordering::Relaxed))
        };
        Unpacked::make(read_block, handle.replaced)
    }
}
