//! The places where files are kept. Each implements `Store`, and a URL's scheme chooses one.

mod azure;
mod cassandra;
mod gcs;
mod growing;
mod hdfs;
mod http;
mod local;
mod objects;
mod read_ahead;
mod renamed_draft;
mod retry;
mod s3;
mod spooled;
mod ssh;
mod tree;
mod web;
mod webhdfs;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub use self::hdfs::may_be_open;
use self::objects::Objects;
#[cfg(feature = "gui")]
pub use self::tree::WILDCARDS;
pub use self::tree::concurrently;
use super::cassandra::TableColumn;
use super::draft::Draft;
use super::paths::scheme;
use crate::data::{Error, Result};
use crate::platform::Inode;

/// By scheme. A path with no scheme is local.
static STORES: &[(&str, &dyn Store)] = &[
    ("s3", &Objects::<s3::S3>::STORE),
    ("s3a", &Objects::<s3::S3>::STORE),
    ("gs", &Objects::<gcs::Gcs>::STORE),
    ("az", &Objects::<azure::Azure>::STORE),
    ("http", &http::Http),
    ("https", &http::Http),
    ("webhdfs", &webhdfs::WebHdfs),
    ("swebhdfs", &webhdfs::WebHdfs),
    ("ssh", &ssh::SSH),
    ("hdfs", &hdfs::HDFS),
    ("cassandra", &cassandra::Cassandra),
];

/// What other programs call the same places, and how each is written here.
const OTHER_SCHEMES: [(&[&str], &str); 4] = [
    (&["sftp", "scp"], "ssh://HOST/PATH"),
    (&["gcs"], "gs://BUCKET/PATH"),
    (&["azure", "abfs", "abfss", "wasb", "wasbs"], "az://CONTAINER/PATH"),
    (&["s3n"], "s3://BUCKET/PATH"),
];

/// The `etag` of an object that cannot be read until it is restored.
pub const ARCHIVED: &str = "archived";
/// Starts the `etag` of a file that had only just changed, if the tag counts seconds and so would not show another change.
pub const UNSETTLED: &str = "unsettled ";

pub trait Store: Sync {
    /// The files that these files, folders and globs name, in order. Relative paths start from `folder`.
    fn list(&self, paths: &[String], folder: &Path) -> Result<Vec<Listed>>;

    /// What lies directly in a folder, in no order, or `None` if there is no such folder. It may stop once it has
    /// `most`, so whoever gets that many may not have all. A bare `s3://` has the buckets as its folders.
    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>>;

    /// Opens a file that `list` gave, to read ranges of it.
    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>>;

    /// Whether a file that has become longer is sampled, to see if only its new end needs to be read.
    fn may_grow(&self) -> bool {
        true
    }

    /// The URL that `list` gave for this file, where links or `~` let it have several.
    fn listed_as(&self, _url: &Path) -> Option<PathBuf> {
        None
    }

    /// Starts an output, which nobody sees until it is published.
    fn create(&self, path: &Path, kind: DraftKind) -> Result<Box<dyn Draft>>;
}

pub fn store_of(path: &Path) -> Result<&'static dyn Store> {
    let path = path.to_string_lossy();
    let Some(scheme) = scheme(&path) else { return Ok(&local::Local) };
    if scheme.eq_ignore_ascii_case("kafka") {
        return Err(Error::usage("a Kafka topic is not a file")
            .with_help("to read it, copy it with `felucca capture --from URL`; to add to it, use a `write` cell"));
    }
    let known = STORES.iter().find(|(own, _)| own.eq_ignore_ascii_case(scheme));
    // The rest of the URL is not repeated, since a password may have been typed into it.
    known.map(|(_, store)| *store).ok_or_else(|| {
        let schemes = Vec::from_iter(STORES.iter().map(|(scheme, _)| format!("{scheme}://")));
        let other = OTHER_SCHEMES.iter().find(|(names, _)| names.contains(&&*scheme.to_lowercase()));
        Error::usage(format!("{scheme}:// URLs are not supported")).with_help(match other {
            Some((_, form)) => format!("write it as {form}"),
            None => format!("use a local path, or a URL that starts with one of {}", schemes.join(", ")),
        })
    })
}

/// A path or URL as it would stand among the files that are read, to tell whether writing there would replace one.
pub fn real_path(path: &Path) -> PathBuf {
    let listed = store_of(path).ok().and_then(|store| store.listed_as(path));
    listed.or_else(|| crate::platform::canonical(path).ok()).unwrap_or_else(|| path.into())
}

/// Whether a path is local, or a URL of a place that keeps files.
pub fn is_file_store(path: &Path) -> bool {
    store_of(path).is_ok()
}

/// Writes a file whole or not at all, wherever it is kept.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut draft = store_of(path)?.create(path, DraftKind::File)?;
    draft.write_all(bytes).and_then(|()| draft.finish()).map_err(|cause| Error::file("write", path, cause))?;
    draft.publish()
}

/// A file or a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// What the store calls this version of a file, if anything.
    pub etag: Option<String>,
}

impl Entry {
    pub fn folder(name: &str) -> Self {
        Self { name: name.into(), is_folder: true, ..Self::default() }
    }
}

pub struct Listed {
    /// As the user would write it.
    pub name: String,
    pub location: Location,
    /// The sheet that `book.xlsx#Orders` names.
    pub sheet: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Location {
    File(FileVersion),
    /// Standard input if it has no path.
    Pipe(Option<PathBuf>),
    /// It has rows, and no bytes or size.
    Table {
        url: String,
        columns: Vec<TableColumn>,
        version: u64,
    },
}

impl Location {
    pub fn file(&self) -> Option<&FileVersion> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// The canonical path of an ordinary file on this machine.
    pub fn local_path(&self) -> Option<&Path> {
        self.file().filter(|file| file.inode.is_some()).map(|file| file.path.as_path())
    }
}

/// What a file was when it was listed. A run reads no further than this size, so all its passes see the same lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    /// A canonical path, or a URL.
    pub path: PathBuf,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// Only a local file has one.
    pub inode: Option<Inode>,
    /// What a remote store calls this version, if anything.
    pub etag: Option<String>,
}

/// An open file that any number of threads can read at any offset.
pub trait ReadAt: Send + Sync {
    fn size(&self) -> u64;

    /// Fills some of `into` from the start of `wanted`, which is all that this reader may come to need. A file that
    /// can only be had in blocks keeps the reader's last one in `block`.
    fn read_at(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize>;

    /// Several small ranges, end to end, if asking for them at once is quicker than reading each.
    fn read_together(&self, _ranges: &[Range<u64>]) -> Option<io::Result<Vec<u8>>> {
        None
    }

    /// Whether another file had taken the listed one's name by the time it was opened.
    fn was_replaced(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Block {
    pub start: u64,
    pub bytes: Arc<Vec<u8>>,
    /// In place of `bytes`, where a store passes a range on as it arrives.
    open: Option<OpenRange>,
}

struct OpenRange {
    length: u64,
    /// What has not been read of it.
    left: Range<u64>,
    /// `None` until it is asked for, and after it broke off.
    body: Option<web::Body>,
}

impl OpenRange {
    fn new(range: Range<u64>) -> Self {
        Self { length: range.end - range.start, left: range, body: None }
    }
}

impl Block {
    pub fn new(start: u64, bytes: Arc<Vec<u8>>) -> Self {
        Self { start, bytes, open: None }
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }

    /// `at` is within its range.
    pub fn read_at(&self, at: u64, into: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut &self.bytes[(at - self.start) as usize..], into)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DraftKind {
    File,
    /// `replaces` says whether it may take the place of an earlier export.
    Folder {
        replaces: bool,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_scheme_is_refused_without_repeating_the_url() {
        let error = store_of(Path::new("ftp://ana:secret@host/a.log")).err().unwrap().to_string();
        assert!(error.contains("ftp:// URLs") && error.contains("s3://") && !error.contains("secret"), "{error}");
        assert!(store_of(Path::new("S3://bucket/key")).is_ok());
        assert!(store_of(Path::new("SFTP://host/a")).err().unwrap().to_string().contains("as ssh://HOST"));
        assert_eq!(scheme("mirror/http://host/a.log"), None);
    }
}
