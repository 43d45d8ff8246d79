//! One log in a ledger: enough hashes to know it again under any name, compressed or not, and to go on from its end.

use std::collections::HashSet;
use std::hash::Hasher;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::records::Records;
use crate::data::Result;
use crate::logs::discovery::Probe;
use crate::logs::framing::line_feeds;
use crate::logs::source::FileExtent;
use crate::store::input::Stamp;

/// How many records at each end are known one by one.
pub const EDGE: usize = 8;
/// A chunk grows until it is this long.
const CHUNK_BYTES: u64 = 1 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counted {
    /// The file that it was last seen in.
    pub name: String,
    pub stamp: Stamp,
    /// Whether that file's last line was left for later.
    pub waits: bool,
    /// The format and roles that its latest lines were read with. The first release did not note them.
    #[serde(default)]
    pub reading: Option<String>,
    lines: u64,
    /// Each one's end, counted from the first record, and its hash.
    chunks: Vec<(u64, u64)>,
    pub first: Vec<u64>,
    last: Vec<u64>,
}

/// How a file compares with what was counted.
pub enum FileMatch<'a> {
    Continues(Box<Resumed<'a>>),
    /// It ends sooner, and agrees as far as that can be told.
    Shorter,
    Differs,
}

/// A file that was read as far as it was counted.
pub struct Resumed<'a> {
    records: Records<'a>,
    /// Of the last chunk so far.
    hasher: XxHash3_64,
    /// What has since been added to a last line that was counted with no line end.
    overrun: Vec<u8>,
}

impl Counted {
    pub fn length(&self) -> u64 {
        self.end_of(self.chunks.len())
    }

    fn end_of(&self, chunks: usize) -> u64 {
        self.chunks[..chunks].last().map_or(0, |(end, _)| *end)
    }

    /// Reads the file to compare every chunk or, if it is known to have only grown, the last.
    pub fn compare<'a>(&self, probe: &'a Probe, only_grew: bool) -> Result<FileMatch<'a>> {
        let trusted = if only_grew { self.chunks.len().saturating_sub(1) } else { 0 };
        let mut records = Records::from(probe, self.end_of(trusted))?;
        let mut hasher = XxHash3_64::new();
        let mut overrun = Vec::new();
        for (end, hash) in &self.chunks[trusted..] {
            hasher = XxHash3_64::new();
            while records.offset() < *end {
                let Some(block) = records.block_until(*end)? else { return Ok(FileMatch::Shorter) };
                let beyond = records.offset().saturating_sub(*end) as usize;
                let (counted, rest) = block.bytes.split_at(block.bytes.len().saturating_sub(beyond));
                hasher.write(counted);
                overrun = rest.to_vec();
            }
            if hasher.finish() != *hash {
                return Ok(FileMatch::Differs);
            }
        }
        Ok(FileMatch::Continues(Box::new(Resumed { records, hasher, overrun })))
    }

    /// Counts the rest of the file, and says which part of it that is.
    pub fn extend(&mut self, Resumed { mut records, mut hasher, overrun }: Resumed) -> Result<FileExtent> {
        let start = records.offset();
        let name = &records.probe.content.name;
        if let Some(last) = self.chunks.last_mut().filter(|_| !overrun.is_empty()) {
            hasher.write(&overrun);
            *last = (start, hasher.finish());
            self.lines += line_feeds(&overrun);
        }
        let lines_before = self.lines;
        let mut latest = Vec::new();
        while let Some(block) = records.whole_block()? {
            if self.length() - self.end_of(self.chunks.len().saturating_sub(1)) >= CHUNK_BYTES {
                hasher = XxHash3_64::new();
            } else {
                self.chunks.pop();
            }
            hasher.write(&block.bytes);
            self.chunks.push((records.offset(), hasher.finish()));
            self.lines += line_feeds(&block.bytes);
            if self.first.len() < EDGE {
                self.first.extend(records.hashes(&block).into_iter().take(EDGE - self.first.len()));
            }
            // The very last block may hold a single record.
            latest = latest.pop().into_iter().chain([block]).collect();
        }
        self.last.extend(latest.iter().flat_map(|block| records.hashes(block)));
        self.last.drain(..self.last.len().saturating_sub(EDGE));
        self.waits = records.waits;
        let warning = if !overrun.trim_ascii().is_empty() {
            Some(format!(
                "line {lines_before} of {name} was counted before it was finished: the rest of it is left out"
            ))
        } else {
            (self.waits && !records.ends_line).then(|| {
                format!(
                    "the last line of {name} has no end: it waits for one, or until the file has rested for 10 minutes"
                )
            })
        };
        Ok(FileExtent { bytes: records.in_content(start..self.length()), lines_before, warning })
    }

    /// Whether a file has at least half of the records that are known one by one.
    pub fn is_mostly_in(&self, probe: &Probe) -> Result<bool> {
        let mut missing: HashSet<u64> = self.first.iter().chain(&self.last).copied().collect();
        let half = missing.len() / 2;
        let mut records = Records::from(probe, 0)?;
        while missing.len() > half
            && let Some(block) = records.whole_block()?
        {
            records.hashes(&block).iter().for_each(|hash| _ = missing.remove(hash));
        }
        Ok(missing.len() <= half)
    }
}

/// The hashes of a file's first records.
pub fn first_records(probe: &Probe) -> Result<Vec<u64>> {
    let mut records = Records::from(probe, 0)?;
    let mut first = Vec::new();
    while first.len() < EDGE
        && let Some(block) = records.whole_block()?
    {
        first.extend(records.hashes(&block).into_iter().take(EDGE - first.len()));
    }
    Ok(first)
}
