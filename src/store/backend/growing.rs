//! Files on a server that may grow, or be rotated or rewritten, while they are read.
//!
//! Such a server has no ETag, so a file's tag is a hash of its first and last bytes when it was listed. Those bytes are
//! read again after every range. A file that only grew still has them, and any other gives an error.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::read_ahead::{FIRST_BLOCK, ReadAhead};
use super::renamed_draft::{self, FileSystem};
use super::tree::{self, Tree, concurrently};
use super::{Block, DraftKind, Entry, FileVersion, Listed, Location, ReadAt, Store, UNSETTLED};
use crate::data::{Error, Result, fingerprint};
use crate::store::draft::Draft;

const EDGE_BYTES: u64 = 2048;
const CHEAP_TO_REREAD: u64 = 4 << 20;
/// A file that was written more lately could change again and keep its time.
const SETTLED: Duration = Duration::from_secs(2);

/// By what a folder's listing said of a file, so that following does not open the old logs every second.
static TAGGED: LazyLock<Mutex<HashMap<PathBuf, (FileVersion, Tagged)>>> = LazyLock::new(Mutex::default);

/// The first blocks of the files that were tagged lately. Every file's start is soon read, and only a few at a time,
/// so without these a folder of small files would take several round trips for each.
static FIRST_BLOCKS: LazyLock<Mutex<FirstBlocks>> = LazyLock::new(Mutex::default);

/// The URL that each file was last listed under, by its server and its real path.
static LISTED_AS: LazyLock<Mutex<HashMap<String, HashMap<String, PathBuf>>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct FirstBlocks {
    blocks: HashMap<PathBuf, (FileVersion, Instant, Vec<u8>)>,
    bytes: usize,
}

impl FirstBlocks {
    const MOST_BYTES: usize = 64 << 20;
    const KEPT_FOR: Duration = Duration::from_secs(60);

    fn forget_old(&mut self) {
        self.blocks.retain(|_, (_, time, _)| time.elapsed() < Self::KEPT_FOR);
        self.bytes = self.blocks.values().map(|(.., block)| block.len()).sum();
    }

    fn keep(&mut self, file: &FileVersion, block: Vec<u8>) {
        self.bytes += block.len();
        self.blocks.insert(file.path.clone(), (file.clone(), Instant::now(), block));
    }

    fn get(&self, file: &FileVersion, range: &Range<u64>) -> Option<Vec<u8>> {
        let (.., block) = self.blocks.get(&file.path).filter(|(version, ..)| version == file)?;
        block.get(range.start as usize..range.end as usize).map(Vec::from)
    }
}

pub struct ServerStore<S> {
    /// A URL's server, and the path on it.
    pub parse: fn(&str) -> Result<(S, String)>,
}

impl<S: Server + FileSystem> Store for ServerStore<S> {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        let files =
            concurrently(urls.to_vec(), |url| (self.parse)(&url).and_then(|(server, path)| list(&server, &path)))?;
        // Links may lead to a file twice.
        let mut seen = HashSet::new();
        let first_time =
            |(file, real_url): (Listed, String)| seen.insert((real_url, file.sheet.clone())).then_some(file);
        Ok(files.into_iter().flatten().filter_map(first_time).collect())
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let (server, path) = (self.parse)(folder)?;
        server.children(path.trim_end_matches('/'), most)
    }

    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let (server, path) = (self.parse)(&file.path.to_string_lossy()).map_err(io::Error::other)?;
        Ok(open(server, path, file))
    }

    /// A server on which nothing has been listed is not contacted.
    fn listed_as(&self, url: &Path) -> Option<PathBuf> {
        let (server, path) = (self.parse)(&url.to_string_lossy()).ok()?;
        let host = host_of(&server);
        let is_known = LISTED_AS.lock().contains_key(&host);
        let real_path = is_known.then(|| server.real_path(&path))?.ok()?;
        LISTED_AS.lock()[&host].get(&real_path).cloned()
    }

    fn create(&self, url: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        let (server, path) = (self.parse)(&url.to_string_lossy())?;
        renamed_draft::create(server, &path, kind)
    }
}

pub trait Server: Tree + Send + Sync + 'static {
    fn open(&self, path: &str) -> Result<Box<dyn OpenFile>>;

    /// The same for every path that leads to one file.
    fn real_path(&self, path: &str) -> Result<String> {
        Ok(path.into())
    }
}

pub trait OpenFile: Send + Sync {
    /// The bytes of these ranges, end to end and read in this order. There are fewer if the file ends first.
    fn read(&self, ranges: &[Range<u64>]) -> Result<Reading>;
}

pub struct Reading {
    pub bytes: Vec<u8>,
    /// Of the file, after the bytes were read.
    pub size: u64,
    pub modified: Option<SystemTime>,
}

#[derive(Clone)]
struct Tagged {
    version: FileVersion,
    real_path: String,
}

/// The files that `path` names, each with its tag and the URL of its real path.
fn list(server: &impl Server, path: &str) -> Result<Vec<(Listed, String)>> {
    let root = server.url("");
    FIRST_BLOCKS.lock().forget_old();
    concurrently(tree::list(server, path)?, |file| {
        let listed = file.location.file().expect("a server lists no pipes");
        let tagged = tagged(server, &file.name[root.len()..], listed);
        let Tagged { version, real_path } = tagged.map_err(|cause| Error::file("read", &file.name, cause))?;
        LISTED_AS.lock().entry(host_of(server)).or_default().insert(real_path.clone(), version.path.clone());
        Ok((Listed { location: Location::File(version), ..file }, server.url(&real_path)))
    })
}

/// The same whoever logs in.
fn host_of(server: &impl Server) -> String {
    server.url("").rsplit(['@', '/']).find(|part| !part.is_empty()).unwrap_or_default().to_lowercase()
}

fn tagged(server: &impl Server, path: &str, listed: &FileVersion) -> Result<Tagged> {
    if let Some((_, tagged)) = TAGGED.lock().get(&listed.path).filter(|(earlier, _)| earlier == listed) {
        return Ok(tagged.clone());
    }
    let file = server.open(path)?;
    let first_bytes = if FIRST_BLOCKS.lock().bytes < FirstBlocks::MOST_BYTES { FIRST_BLOCK } else { EDGE_BYTES };
    let read = |size: u64| {
        let [first, last] = edges(size);
        file.read(&[0..size.min(first_bytes), first, last]).map(|reading| (size, reading))
    };
    let (size, Reading { mut bytes, modified, .. }) = match read(listed.size)? {
        (size, reading) if reading.size != size => read(reading.size)?,
        as_listed => as_listed,
    };
    let edges = bytes.split_off(bytes.len().min(size.min(first_bytes) as usize));
    if edges.len() as u64 != 2 * size.min(EDGE_BYTES) || !bytes.starts_with(&edges[..edges.len() / 2]) {
        return Err(changed());
    }
    let is_settled = modified.is_some_and(|time| time.elapsed().is_ok_and(|age| age > SETTLED));
    // Reading a large file again costs more than the chance that it changed in that second and kept its ends.
    let mark = if is_settled || size > CHEAP_TO_REREAD { "" } else { UNSETTLED };
    let version = FileVersion { size, modified, etag: Some(format!("{mark}{}", tag(&edges))), ..listed.clone() };
    FIRST_BLOCKS.lock().keep(&version, bytes);
    let tagged = Tagged { version, real_path: server.real_path(path)? };
    if is_settled {
        TAGGED.lock().insert(listed.path.clone(), (listed.clone(), tagged.clone()));
    }
    Ok(tagged)
}

fn changed() -> Error {
    Error::run("it was rotated or rewritten while it was being read: run again")
}

fn edges(size: u64) -> [Range<u64>; 2] {
    [0..size.min(EDGE_BYTES), size.saturating_sub(EDGE_BYTES)..size]
}

fn tag(edges: &[u8]) -> String {
    format!("{:032x}", fingerprint(edges))
}

fn open(server: impl Server, path: String, listed: &FileVersion) -> Arc<dyn ReadAt> {
    let file =
        Arc::new(CheckedFile { server: Box::new(server), path, listed: listed.clone(), opened: OnceLock::new() });
    let fetched = file.clone();
    let fetch = move |range| {
        let kept = FIRST_BLOCKS.lock().get(&fetched.listed, &range);
        kept.map_or_else(|| fetched.read(&[range]), Ok)
    };
    Arc::new(GrowingFile { file, blocks: ReadAhead::new(listed.size, fetch) })
}

struct CheckedFile {
    server: Box<dyn Server>,
    path: String,
    listed: FileVersion,
    /// Not until its first block will not do.
    opened: OnceLock<Result<Box<dyn OpenFile>>>,
}

impl CheckedFile {
    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<u8>> {
        let listed = &self.listed;
        let file = self.opened.get_or_init(|| self.server.open(&self.path)).as_ref().map_err(Error::clone)?;
        let Reading { mut bytes, size, modified } = file.read(&[ranges, &edges(listed.size)].concat())?;
        let wanted = ranges.iter().map(|range| range.end - range.start).sum::<u64>() as usize;
        let is_same_or_longer = size > listed.size || size == listed.size && modified == listed.modified;
        let listed_tag = listed.etag.as_deref().map(|tag| tag.trim_start_matches(UNSETTLED));
        if !is_same_or_longer || bytes.get(wanted..).map(tag).as_deref() != listed_tag {
            TAGGED.lock().remove(&listed.path);
            return Err(changed());
        }
        bytes.truncate(wanted);
        Ok(bytes)
    }
}

struct GrowingFile<Blocks> {
    file: Arc<CheckedFile>,
    blocks: Blocks,
}

impl<Blocks: ReadAt> ReadAt for GrowingFile<Blocks> {
    fn size(&self) -> u64 {
        self.blocks.size()
    }

    fn read_at(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        self.blocks.read_at(wanted, block, into)
    }

    fn read_together(&self, ranges: &[Range<u64>]) -> Option<io::Result<Vec<u8>>> {
        Some(self.file.read(ranges).map_err(io::Error::other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One file, with its bytes and its time.
    #[derive(Clone)]
    struct OneFile(Arc<Mutex<(Vec<u8>, SystemTime)>>);

    impl Tree for OneFile {
        fn url(&self, path: &str) -> String {
            format!("test://{path}")
        }

        fn entry(&self, _: &str) -> Result<Option<Entry>> {
            Ok(Some(Entry { size: 1, ..Entry::default() }))
        }

        fn children(&self, _: &str, _: usize) -> Result<Option<Vec<Entry>>> {
            Ok(None)
        }
    }

    impl Server for OneFile {
        fn open(&self, _: &str) -> Result<Box<dyn OpenFile>> {
            Ok(Box::new(self.clone()))
        }
    }

    impl OpenFile for OneFile {
        fn read(&self, ranges: &[Range<u64>]) -> Result<Reading> {
            let (all, time) = &*self.0.lock();
            let bytes = ranges.iter().flat_map(|range| all.iter().take(range.end as usize).skip(range.start as usize));
            Ok(Reading { bytes: bytes.copied().collect(), size: all.len() as u64, modified: Some(*time) })
        }
    }

    fn is_read_after(seconds: u64, change: impl Fn(&mut Vec<u8>)) -> bool {
        let log = Vec::from_iter((0..20_000).flat_map(|line| format!("{line}\n").into_bytes()));
        let server = OneFile(Arc::new(Mutex::new((log.clone(), SystemTime::now()))));
        let (listed, _) = list(&server, "a.log").unwrap().remove(0);
        let file = open(server.clone(), "a.log".into(), listed.location.file().unwrap());
        change(&mut server.0.lock().0);
        server.0.lock().1 += Duration::from_secs(seconds);
        let read = file.read_together(&[0..1, 50_000..60_000]).unwrap();
        read.inspect(|bytes| assert_eq!(bytes[1..], log[50_000..60_000])).is_ok()
    }

    #[test]
    fn a_file_may_grow_while_it_is_read_and_may_not_change_otherwise() {
        assert!(is_read_after(0, |_| {}));
        assert!(is_read_after(1, |log| log.extend(b"more\n")));
        assert!(!is_read_after(0, |log| log.truncate(70_000)));
        assert!(!is_read_after(0, |log| log.reverse()));
        assert!(!is_read_after(1, |log| log[55_000] = b'x'));
        assert!(!is_read_after(1, |log| *log = [&log[..9000], &log[..]].concat()));
    }
}
