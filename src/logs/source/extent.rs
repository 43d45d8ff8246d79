//! Reading only a part of each file: what a store has yet to count, or what is whole of a log that is being written.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Source;
use crate::data::Result;
use crate::logs::discovery::Probe;
use crate::logs::framing::{Framing, LONGEST_RECORD};
use crate::logs::record::Syntax;

/// A file that was not written for this long is taken to be finished, even if its last line has no end.
const REST: Duration = Duration::from_mins(10);
/// The longest that a program is taken to pause between the lines of one record.
const PAUSE_IN_RECORD: Duration = Duration::from_secs(3);

/// The part of one file that a run reads.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct FileExtent {
    /// Of the decoded content, between records.
    pub bytes: Range<u64>,
    /// How many lines lie between the first record and its start.
    pub lines_before: u64,
    pub warning: Option<String>,
}

impl FileExtent {
    pub fn of(bytes: Range<u64>) -> Self {
        Self { bytes, lines_before: 0, warning: None }
    }
}

/// One for each file, or none to read all. A store sets them when its run starts, which is after planning.
pub(super) type Extents = Arc<Mutex<Vec<FileExtent>>>;

impl Source {
    /// The same files, with extents of their own. What is said of the set of files is left to the original.
    pub fn detached(&self) -> Self {
        Self { extents: Extents::default(), warnings: Vec::new(), ..self.clone() }
    }

    pub fn to_read(&self, file: usize) -> FileExtent {
        let extents = self.extents.lock();
        extents.get(file).cloned().unwrap_or(FileExtent::of(0..u64::MAX))
    }

    pub(in crate::logs) fn limit(&self, extents: Vec<FileExtent>) {
        *self.extents.lock() = extents;
    }

    /// Leaves out each last line that may still be half written.
    pub fn hold_back_open_lines(&self) -> Result<()> {
        let extents = self.files.iter().map(|file| Ok(FileExtent::of(0..file.probe.end_of_whole_lines()?)));
        self.limit(extents.collect::<Result<_>>()?);
        Ok(())
    }
}

impl Probe {
    /// Whether a last record that nothing ends may yet be continued.
    pub(in crate::logs) fn may_continue(&self, last: &[u8]) -> bool {
        let outermost = self.layout.as_ref().map(|layout| layout.stack.outermost());
        let is_json = matches!(outermost, Some(Syntax::JsonLines | Syntax::JsonValues));
        let is_whole_json = is_json && serde_json::from_slice::<serde::de::IgnoredAny>(last).is_ok();
        let rested = self.content.file.modified().is_none_or(|time| time.elapsed().is_ok_and(|rest| rest >= REST));
        if rested || self.content.is_packed() {
            return false;
        }
        // Its lines are whole, but another may be added to its record.
        let groups_lines =
            self.layout.as_ref().is_some_and(|layout| matches!(layout.stack.framing(), Framing::LineGroups(_)));
        if groups_lines && (last.ends_with(b"\n") || is_whole_json) { self.grows_soon() } else { !is_whole_json }
    }

    /// Waits until the file has grown, or has been left alone for longer than the lines of one record are apart.
    fn grows_soon(&self) -> bool {
        let file = &self.content.file;
        let Some(path) = file.location.local_path() else { return false };
        let has_grown = || path.metadata().is_ok_and(|now| Some(now.len()) != file.size());
        let age = file.modified().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        let end = Instant::now() + PAUSE_IN_RECORD.saturating_sub(age);
        while !has_grown() && Instant::now() < end {
            std::thread::sleep(PAUSE_IN_RECORD / 100);
        }
        has_grown()
    }

    /// The largest offset there is, if no line is open.
    fn end_of_whole_lines(&self) -> Result<u64> {
        let is_lines = self.layout.as_ref().is_some_and(|layout| !layout.stack.framing().is_json());
        let Some(size) = self.content.plain_size().filter(|_| is_lines && self.may_continue(b"")) else {
            return Ok(u64::MAX);
        };
        let handle = self.content.file.open()?;
        let mut look_bytes = 4096;
        loop {
            let start = size.saturating_sub(look_bytes);
            let mut tail = Vec::new();
            handle.range(start..size).read_to_end(&mut tail).map_err(|error| self.content.failure(&error))?;
            let line = memchr::memrchr(b'\n', &tail).map_or(0, |at| at + 1);
            if line > 0 || start == 0 || look_bytes > LONGEST_RECORD as u64 {
                let is_open = line < tail.len() && self.may_continue(&tail[line..]);
                return Ok(if is_open { start + line as u64 } else { u64::MAX });
            }
            look_bytes *= 16;
        }
    }
}
