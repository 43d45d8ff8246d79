//! Telling, without reading it, that a file is as it was or has only grown.

use std::hash::Hash;
use std::io::Read;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Content;
use crate::data::{Result, fingerprint};
use crate::platform::{FILE_CLOCK_TICK, Inode};
use crate::store::backend::{FileVersion, UNSETTLED, store_of};

const SAMPLES: u64 = 64;
const SAMPLE_BYTES: u64 = 4096;
/// Each sample of a remote file is a request, so a small one is rather read again.
const REMOTE_SAMPLES: u64 = 16;
const SMALLEST_SAMPLED_REMOTELY: u64 = 1 << 20;
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What a file was just before it was read. The default matches no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// A hash of its metadata, if any later change is sure to show in that.
    version: Option<u64>,
    inode: u64,
    size: u64,
    /// A hash of blocks from all over it, if it is stored just as it is read.
    samples: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    None,
    /// It is longer, and its samples are as they were.
    Grew,
    Unknown,
}

impl Stamp {
    pub fn of(content: &Content) -> Result<Self> {
        let is_settled = match content.inode() {
            Some(inode) => inode.settle(),
            None => content.file.location.file().is_some_and(FileVersion::is_settled),
        };
        let is_worth_samples = |file: &FileVersion| {
            file.inode.is_some()
                || file.size >= SMALLEST_SAMPLED_REMOTELY && store_of(&file.path).is_ok_and(|store| store.may_grow())
        };
        // A member of an archive never grows.
        let may_grow = content.file.location.file().is_some_and(is_worth_samples) && !content.is_packed();
        let sampled = content.plain_size().filter(|_| may_grow);
        Ok(Self {
            version: is_settled.then(|| content.version_hash()),
            inode: content.inode().unwrap_or_default().number,
            size: content.file.size().unwrap_or(0),
            samples: sampled.map(|size| content.sample_hash(size)).transpose()?,
        })
    }

    pub fn change(&self, content: &Content) -> Result<Change> {
        if self.version == Some(content.version_hash()) {
            return Ok(Change::None);
        }
        let is_longer = self.inode == content.inode().unwrap_or_default().number
            && content.plain_size() > Some(self.size)
            && self.samples.is_some();
        Ok(if is_longer && self.samples == Some(content.sample_hash(self.size)?) {
            Change::Grew
        } else {
            Change::Unknown
        })
    }

    /// Whether the file that `content` was listed from is still there, and at most longer.
    pub fn still_holds(&self, content: &Content) -> bool {
        let is_sampled_alike = |samples| content.sample_hash(self.size) == Ok(samples);
        content.file.open().is_ok_and(|handle| !handle.replaced) && self.samples.is_none_or(is_sampled_alike)
    }

    /// The hash of its metadata, if that tells this content from all other.
    pub fn version(&self) -> Option<u64> {
        self.version
    }
}

impl FileVersion {
    /// For a remote file, whose time may only count seconds.
    fn is_settled(&self) -> bool {
        match &self.etag {
            Some(etag) => !etag.starts_with(UNSETTLED),
            None => self.modified.and_then(|time| time.elapsed().ok()) > Some(COARSE_TICK),
        }
    }
}

impl Inode {
    /// Two changes within one tick of the file system's clock get the same time. This waits for a short tick to pass,
    /// and is false if the tick of the last change is still not over.
    fn settle(&self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 { COARSE_TICK } else { FILE_CLOCK_TICK };
        let over = SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32) + tick;
        let left = over.duration_since(SystemTime::now()).unwrap_or_default();
        (left <= FILE_CLOCK_TICK).then(|| std::thread::sleep(left)).is_some()
    }
}

impl Content {
    /// Where it is, whatever it holds by now.
    pub fn address(&self) -> impl Hash {
        match self.file.location.local_path() {
            Some(path) => {
                let inner = self.name.strip_prefix(&self.file.name).unwrap_or_default();
                (Some(path), self.member_path(), inner)
            }
            None => (None, "", self.name.as_str()),
        }
    }

    fn member_path(&self) -> &str {
        self.file.member.as_ref().map_or("", |member| &member.path)
    }

    fn inode(&self) -> Option<Inode> {
        self.file.location.file()?.inode
    }

    fn version_hash(&self) -> u64 {
        fingerprint((&self.file.location, &self.stored, &self.layers, self.member_path())) as u64
    }

    /// Of the first `size` bytes: the first block, the last, and others evenly between.
    fn sample_hash(&self, size: u64) -> Result<u64> {
        let most = if self.inode().is_some() { SAMPLES } else { REMOTE_SAMPLES };
        let count = size.div_ceil(SAMPLE_BYTES).clamp(2, most);
        let last = size.saturating_sub(SAMPLE_BYTES);
        let starts = (0..count).map(|sample| sample * last / (count - 1));
        let ranges = Vec::from_iter(starts.map(|start| start..size.min(start + SAMPLE_BYTES)));
        let samples = self.file.open()?.read_ranges(&ranges).map_err(|error| self.failure(&error))?;
        Ok(XxHash3_64::oneshot(&samples))
    }

    /// A hash of its first decoded bytes.
    pub fn head_hash(&self) -> Result<u64> {
        let mut head = Vec::new();
        self.open(&self.file.open()?)?
            .take(SAMPLE_BYTES)
            .read_to_end(&mut head)
            .map_err(|error| self.failure(&error))?;
        Ok(XxHash3_64::oneshot(&head))
    }
}
