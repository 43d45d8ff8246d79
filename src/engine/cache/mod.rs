//! Never doing the same work twice: each map task's output is kept on disk, under its stage and its split's content.
//!
//! An entry is found in one of two ways. A file's `Manifest` lists its entries, so that it need not be opened. Failing
//! that, a split is hashed before it is parsed, which finds a log again after it was renamed or compressed.

mod entry;
mod folder;
mod key;
mod manifest;

use std::collections::BTreeMap;

use folder::{Folder, Key};
use manifest::{Manifest, Piece};
use parking_lot::{Mutex, MutexGuard};

use super::pipeline::{Pipeline, TaskInput, TaskOutput};
use super::queue::{Feed, TaskId};
use super::run::Shuffles;
use crate::data::Result;
use crate::logs::{Chunk, POSITION, Source, Split};
use crate::steps::{ShuffleStore, Step};
use crate::store::input::{Change, Stamp};

/// The cache as one scan stage sees it. Dropping it saves what was learnt of each file, even if the run was cancelled.
pub(super) struct StageCache<'a> {
    folder: Folder,
    stage: Key,
    source: &'a Source,
    reads_position: bool,
    store: &'a ShuffleStore,
    files: Mutex<BTreeMap<usize, FileRun>>,
}

/// What is known of one file while its tasks run.
struct FileRun {
    /// The stage, and all that scanning takes from the file besides its content.
    context: Key,
    stamp: Stamp,
    /// The manifest's key, if this run has something to add to it.
    manifest: Option<Key>,
    /// Whether its content was probably seen before, so that reading it twice is worth the chance of not parsing it.
    is_familiar: bool,
    /// By task number.
    pieces: BTreeMap<usize, Piece>,
    /// How many tasks the whole file makes, once that is known.
    tasks: Option<usize>,
}

impl<'a> StageCache<'a> {
    /// `None` if the stage cannot be cached, or the cache cannot be reached.
    pub fn of(pipeline: &Pipeline<'a>, shuffles: &Shuffles) -> Option<Self> {
        let Step::Scan { source, fields } = &pipeline.flow.nodes[pipeline.stage.root()].step else { return None };
        source.stored_bytes()?;
        Some(Self {
            stage: key::of_stage(pipeline, shuffles)?,
            folder: Folder::of_user()?,
            source,
            reads_position: fields.iter().any(|field| field.name == POSITION),
            store: pipeline.store,
            files: Mutex::default(),
        })
    }

    fn with_file<T>(&self, file: usize, change: impl FnOnce(&mut FileRun) -> T) -> Option<T> {
        self.files().get_mut(&file).map(change)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<usize, FileRun>> {
        self.files.lock()
    }

    /// A file's tasks: those that its manifest answers, then splits of the rest.
    pub fn feed(&self, file: usize, split_bytes: u64) -> Result<Feed<'_>> {
        if self.source.skips_all_of(file) {
            return Ok(Box::new(std::iter::empty()));
        }
        let (known, is_complete) = self.recall(file, split_bytes)?;
        let (mut known, mut tasks, mut resume_at) = (known.into_iter(), 0, 0);
        let mut splits = None;
        let mut next = move || {
            if splits.is_none() {
                match known.next().map(|piece| (piece, entry::load(&self.folder, piece.entry, self.store))) {
                    Some((piece, Some(output))) => {
                        self.with_file(file, |run| run.pieces.insert(tasks, piece));
                        (tasks, resume_at) = (tasks + 1, piece.end);
                        return Ok(Some(TaskInput::Cached(Box::new(output), piece.stored_bytes)));
                    }
                    None if is_complete => {
                        self.with_file(file, |run| run.manifest = None);
                        return Ok(None);
                    }
                    lost => {
                        let is_new = lost.is_none() && tasks > 0;
                        let is_familiar = !is_new && self.has_met(file)?;
                        self.with_file(file, |run| run.is_familiar = is_familiar);
                        splits = Some(self.source.feed_from(file, split_bytes, (tasks > 0).then_some(resume_at))?);
                    }
                }
            }
            let split = splits.as_mut().and_then(Iterator::next).transpose()?;
            match split {
                Some(_) => tasks += 1,
                None => _ = self.with_file(file, |run| run.tasks = Some(tasks)),
            }
            Ok(split.map(|split| TaskInput::Split(split.hashed_while_scanned())))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    /// Starts on a file. Gives the pieces of it that are still valid, and whether they are all of it.
    fn recall(&self, file: usize, split_bytes: u64) -> Result<(Vec<Piece>, bool)> {
        let (content, extent) = (self.source.content(file), self.source.to_read(file).bytes);
        if extent.start > 0 || extent.is_empty() {
            return Ok((Vec::new(), false));
        }
        let context = key::of((self.stage, self.source.context(file, self.reads_position)));
        let key = self.source.is_text(file).then(|| key::of((context, content.address(), split_bytes)));
        let earlier = key.and_then(|key| Manifest::load(&self.folder, key));
        let change = earlier.as_ref().map_or(Ok(Change::Unknown), |earlier| earlier.stamp.change(content))?;
        let mut known = earlier.unwrap_or(Manifest { stamp: Stamp::default(), pieces: Vec::new(), is_complete: false });
        known.keep_valid(change, extent.end.min(content.plain_size().unwrap_or(u64::MAX)), split_bytes);
        let stamp = if change == Change::None { known.stamp } else { Stamp::of(content)? };
        let run = FileRun { context, stamp, manifest: key, is_familiar: false, pieces: BTreeMap::new(), tasks: None };
        self.files().insert(file, run);
        Ok((known.pieces, known.is_complete))
    }

    /// Whether this stage has read a file that starts as this one does. From now on it has.
    fn has_met(&self, file: usize) -> Result<bool> {
        const CHEAP_TO_REREAD: u64 = 1 << 20;
        let content = self.source.content(file);
        if !self.source.is_text(file) || content.stored_bytes() < Some(CHEAP_TO_REREAD) {
            return Ok(true);
        }
        let marker = key::of((self.stage, content.head_hash()?));
        let has_met = self.folder.read(marker).is_some();
        if !has_met {
            self.folder.write(marker, 0, |_| Ok(()));
        }
        Ok(has_met)
    }

    /// A split's output: from the cache if its content is there, or else from `scan`.
    pub fn run(&self, id: TaskId, split: &Split, scan: impl FnOnce() -> Result<TaskOutput>) -> Result<TaskOutput> {
        let (file, number) = id;
        let Some((context, stamp, is_familiar)) = self.with_file(file, |run| (run.context, run.stamp, run.is_familiar))
        else {
            return scan();
        };
        let piece = |chunk: Chunk| {
            let place = self.reads_position.then_some(chunk.end);
            let entry = key::of((context, number == 0, chunk.hash, place));
            Piece { entry, end: chunk.end, is_closed: chunk.is_closed, stored_bytes: split.stored_bytes }
        };
        let expected = if is_familiar || !split.is_read_by_task() { split.chunk(&stamp).map(piece) } else { None };
        let (piece, output) = match expected.and_then(|piece| entry::load(&self.folder, piece.entry, self.store)) {
            Some(mut output) => {
                output.tally.counts.bytes_read = if self.source.is_text(file) { split.stored_bytes } else { 0 };
                (expected, output)
            }
            None => {
                let output = scan()?;
                // The file may have changed since it was hashed, so an entry goes by the very bytes that were scanned.
                let piece = if split.is_read_by_task() { split.scanned_chunk().map(piece) } else { expected };
                piece.iter().for_each(|piece| entry::save(&self.folder, piece.entry, &output));
                (piece, output)
            }
        };
        self.with_file(file, |run| run.pieces.extend(piece.map(|piece| (number, piece))));
        Ok(output)
    }
}

impl Drop for StageCache<'_> {
    fn drop(&mut self) {
        for (file, FileRun { manifest, stamp, pieces, tasks, .. }) in std::mem::take(&mut *self.files()) {
            let unbroken = pieces.into_iter().zip(0..).take_while(|((number, _), expected)| number == expected);
            let pieces: Vec<Piece> = unbroken.map(|((_, piece), _)| piece).collect();
            let is_complete = tasks == Some(pieces.len()) && self.source.to_read(file).bytes.end == u64::MAX;
            if let Some(key) = manifest.filter(|_| !pieces.is_empty()) {
                Manifest { stamp, pieces, is_complete }.save(&self.folder, key);
            }
        }
    }
}
