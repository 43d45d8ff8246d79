//! Which lines were counted already, so that each counts once however its file is renamed, compressed or truncated.

mod counted;
mod once;
mod records;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use counted::{Counted, EDGE, FileMatch, Resumed, first_records};
pub use once::EachLineOnce;
use serde::{Deserialize, Serialize};

use super::discovery::Probe;
use super::source::{FileExtent, Source};
use crate::data::{Error, Result};
use crate::store::input::{Change, Content, Stamp};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ledger(Vec<Counted>);

/// What to do with a file that has some of a counted log's lines, but does not go on from its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Rewritten {
    Refuse,
    CountAgain,
}

/// The files that had new lines, as they were when those were entered in the ledger.
pub struct Admitted(Vec<(Content, Stamp)>);

impl Admitted {
    /// Call it once they are read: the ledger is wrong if they are not the lines that it entered.
    pub fn confirm(&self) -> Result<()> {
        let Some((content, _)) = self.0.iter().find(|(content, stamp)| !stamp.still_holds(content)) else {
            return Ok(());
        };
        let error = Error::run(format!("{} was rotated or rewritten while it was being read", content.name));
        Err(error.with_help("none of its lines was counted: run again"))
    }
}

impl Ledger {
    /// Limits the sources to the lines that are not counted yet, and counts those.
    pub fn admit(&mut self, sources: &[Arc<Source>], rewritten: Rewritten) -> Result<Admitted> {
        let probes: Vec<&Probe> = sources.iter().flat_map(|source| &source.files).map(|file| &*file.probe).collect();
        let earlier: BTreeSet<Option<String>> = self.0.iter().map(|log| log.reading.clone()).collect();
        let mut audit = FileMatcher::new(&mut self.0, rewritten);
        let mut extents = vec![None; probes.len()];
        // A log must be looked for everywhere before the file that took its name can be judged.
        for pass in [FileMatcher::by_stamp, FileMatcher::by_content, FileMatcher::by_elimination] {
            for (probe, extent) in probes.iter().zip(&mut extents).filter(|(_, extent)| extent.is_none()) {
                *extent = pass(&mut audit, probe)?;
            }
        }
        let admitted = Admitted(audit.admitted);
        let mut extents = extents.into_iter().flatten();
        let mut readings = HashMap::new();
        for source in sources {
            let mut own: Vec<FileExtent> = extents.by_ref().take(source.files.len()).collect();
            let mut new = own.iter_mut().enumerate().filter(|(_, extent)| !extent.bytes.is_empty()).peekable();
            if let Some((_, first)) = new.peek_mut() {
                first.warning = changed_reading(&earlier, source, sources).or(first.warning.take());
            }
            readings.extend(new.map(|(file, _)| (source.file_name(file), source.reading())));
            source.limit(own);
        }
        for log in &mut self.0 {
            log.reading = readings.get(log.name.as_str()).cloned().or(log.reading.take());
        }
        Ok(admitted)
    }
}

/// What to say if a source's new lines are read in a way that takes the place of one that counted earlier lines.
fn changed_reading(earlier: &BTreeSet<Option<String>>, source: &Source, all: &[Arc<Source>]) -> Option<String> {
    let reading = source.reading();
    let is_gone = |old: &&Option<String>| match old {
        Some(old) => all.iter().all(|source| source.reading() != *old),
        None => !source.reads_as_first_release(),
    };
    let old = earlier.iter().find(is_gone).filter(|_| !earlier.contains(&Some(reading.clone())))?;
    let old = old.as_ref().map_or("by an earlier Felucca, which detected less".into(), |old| format!("as {old}"));
    Some(format!(
        "the reading of the logs has changed: the lines counted before were read {old}, and the new ones are read as \
         {reading}. To keep the two apart, name a new store"
    ))
}

/// One run's matching of files to logs. Each pass gives a file's new part, or leaves the file to the next.
struct FileMatcher<'a> {
    logs: &'a mut Vec<Counted>,
    rewritten: Rewritten,
    /// The last log that had each name before this run.
    by_name: HashMap<String, usize>,
    by_first_record: HashMap<u64, Vec<usize>>,
    /// The logs that were found in this run, each with the file that has it.
    found: HashMap<usize, String>,
    admitted: Vec<(Content, Stamp)>,
}

impl<'a> FileMatcher<'a> {
    fn new(logs: &'a mut Vec<Counted>, rewritten: Rewritten) -> Self {
        let by_name = logs.iter().enumerate().map(|(index, log)| (log.name.clone(), index)).collect();
        let mut by_first_record: HashMap<_, Vec<_>> = HashMap::new();
        for (index, first) in logs.iter().enumerate().filter_map(|(index, log)| Some((index, log.first.first()?))) {
            by_first_record.entry(*first).or_default().push(index);
        }
        Self { logs, rewritten, by_name, by_first_record, found: HashMap::new(), admitted: Vec::new() }
    }

    fn by_stamp(&mut self, probe: &Probe) -> Result<Option<FileExtent>> {
        let content = &probe.content;
        let Some(&index) = self.by_name.get(&content.name) else { return Ok(None) };
        match self.logs[index].stamp.change(content)? {
            Change::Unknown => Ok(None),
            Change::None if !self.logs[index].waits => {
                self.found.insert(index, content.name.clone());
                Ok(Some(FileExtent::of(0..0)))
            }
            Change::None | Change::Grew => self.continued(index, probe, true),
        }
    }

    fn by_content(&mut self, probe: &Probe) -> Result<Option<FileExtent>> {
        let first = first_records(probe)?;
        for index in self.alike(probe, &first) {
            if let Some(extent) = self.continued(index, probe, false)? {
                return Ok(Some(extent));
            }
        }
        Ok(None)
    }

    /// A file that continues no log is a copy of part of one, a rewritten one, or new.
    fn by_elimination(&mut self, probe: &Probe) -> Result<Option<FileExtent>> {
        let name = &probe.content.name;
        let first = first_records(probe)?;
        let vanished = self.by_name.get(name).copied().filter(|index| !self.found.contains_key(index));
        let mut rewrites = None;
        for index in self.alike(probe, &first) {
            let log = &self.logs[index];
            let stamp = Stamp::of(&probe.content)?;
            match log.compare(probe, false)? {
                // Of a log that this same pass entered.
                FileMatch::Continues(resumed) => return self.enter(index, probe, stamp, *resumed).map(Some),
                FileMatch::Shorter if Some(index) != vanished && log.first.starts_with(&first) => {
                    let warning = format!("{name} is left out, as an earlier copy of {}", log.name);
                    return Ok(Some(FileExtent { warning: Some(warning), ..FileExtent::of(0..0) }));
                }
                _ if first.len() == EDGE && log.first == first => rewrites = Some(index),
                _ => {}
            }
        }
        if self.rewritten == Rewritten::Refuse {
            if let Some(index) = vanished.filter(|_| rewrites.is_none() && !first.is_empty()) {
                rewrites = self.logs[index].is_mostly_in(probe)?.then_some(index);
            }
            rewrites.map_or(Ok(()), |index| Err(refusal(name, &self.logs[index].name)))?;
        }
        self.logs.push(Counted::default());
        let index = self.logs.len() - 1;
        let extent = self.continued(index, probe, false)?;
        if let Some(first) = self.logs[index].first.first() {
            self.by_first_record.entry(*first).or_default().push(index);
        } else {
            // With no record, there is nothing that could count twice.
            self.logs.pop();
            self.found.remove(&index);
        }
        Ok(extent)
    }

    /// The logs that start with the file's first record, likeliest first.
    fn alike(&self, probe: &Probe, first: &[u64]) -> Vec<usize> {
        let mut alike = first.first().and_then(|record| self.by_first_record.get(record)).cloned().unwrap_or_default();
        // A few equal records do not make the file that took a rotated log's name a copy of it.
        alike.retain(|index| {
            let took_name = self.found.contains_key(index) && self.by_name.get(&probe.content.name) == Some(index);
            !took_name || first.len().min(self.logs[*index].first.len()) == EDGE
        });
        alike.sort_by_key(|index| (Reverse(self.logs[*index].length()), self.found.contains_key(index)));
        alike
    }

    fn continued(&mut self, index: usize, probe: &Probe, only_grew: bool) -> Result<Option<FileExtent>> {
        let stamp = Stamp::of(&probe.content)?;
        let FileMatch::Continues(resumed) = self.logs[index].compare(probe, only_grew)? else { return Ok(None) };
        self.enter(index, probe, stamp, *resumed).map(Some)
    }

    fn enter(&mut self, index: usize, probe: &Probe, stamp: Stamp, resumed: Resumed) -> Result<FileExtent> {
        let log = &mut self.logs[index];
        let name = &probe.content.name;
        let waited = log.waits;
        let mut extent = log.extend(resumed)?;
        if let Some(other) = self.found.get(&index) {
            extent.warning = Some(format!("the lines that {name} has in common with {other} count once"));
            if extent.bytes.is_empty() {
                log.waits = waited;
                return Ok(extent);
            }
        }
        log.name = name.clone();
        log.stamp = stamp;
        self.found.insert(index, name.clone());
        self.admitted.extend((!extent.bytes.is_empty()).then(|| (probe.content.clone(), stamp)));
        Ok(extent)
    }
}

fn refusal(name: &str, counted_as: &str) -> Error {
    let cause = if name == counted_as {
        format!("{name} was rewritten after it was counted")
    } else {
        format!("{name} is a rewritten copy of {counted_as}, which was counted")
    };
    Error::run(format!("{cause}, so its new lines cannot be told from the old"))
        .with_help("nothing was stored: restore the file, leave it out, or start a new store")
}
