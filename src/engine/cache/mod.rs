//! Never doing the same work twice: each map task's output is kept on disk, under its stage and its split's content.
//!
//! An entry is found in one of two ways. A file's `Manifest` lists its entries, so that it need not be opened. Failing
//! that, a split is hashed before it is parsed, which finds a log again after it was renamed or compressed.
//!
//! Where a stage has no entry for a split, the `columns` that other stages parsed from it may do.

mod columns;
mod entry;
mod folder;
mod key;
mod manifest;

use std::collections::BTreeMap;

use columns::{ColumnCache, SplitKeys};
use folder::{Folder, Key};
use manifest::{Manifest, Piece};
use parking_lot::{Mutex, MutexGuard};

use super::pipeline::Shuffles;
use super::pipeline::{Deliver, Pipeline, TaskInput, TaskOutput};
use super::queue::{Feed, TaskId};
use super::source_columns::SourceColumns;
use crate::data::Result;
use crate::logs::{Chunk, Source, Split};
use crate::steps::ShuffleStore;
use crate::store::input::{Change, Stamp};

/// The cache as one scan stage sees it. Dropping it saves what was learnt of each file, even if the run was cancelled.
pub(super) struct StageCache<'a> {
    folder: Folder,
    /// `None` if only columns are wanted, and nothing is kept.
    stage: Option<Key>,
    /// Of the program and the source's format, which all stages share.
    reading: Key,
    source: &'a Source,
    reads_position: bool,
    columns: Option<ColumnCache<'a>>,
    store: &'a ShuffleStore,
    files: Mutex<BTreeMap<usize, FileRun>>,
}

/// What is known of one file while its tasks run.
struct FileRun {
    keys: FileKeys,
    stamp: Stamp,
    /// The keys of the manifests that this run has something to add to: the stage's own, and that of all stages.
    manifests: Vec<Key>,
    /// Whether its content was probably seen before, so that reading it twice is worth the chance of not parsing it.
    is_familiar: bool,
    /// By task number.
    pieces: BTreeMap<usize, Piece>,
    /// How many tasks the whole file makes, once that is known.
    tasks: Option<usize>,
}

/// Each covers all that scanning takes from a file besides its content.
#[derive(Clone, Copy)]
struct FileKeys {
    stage: Key,
    columns: Key,
    positions: Key,
}

impl FileKeys {
    fn entry(self, task: usize, chunk: Chunk, reads_position: bool) -> Key {
        key::of((self.stage, task == 0, chunk.hash, reads_position.then_some(chunk.end)))
    }

    fn columns(self, task: usize, chunk: Chunk) -> SplitKeys {
        let content = key::of((self.columns, task == 0, chunk.hash));
        SplitKeys { content, place: key::of((content, self.positions, chunk.end)) }
    }
}

impl<'a> StageCache<'a> {
    /// `None` if the stage cannot be cached, or the cache cannot be reached.
    pub fn of(pipeline: &Pipeline<'a>, shuffles: &Shuffles) -> Option<Self> {
        let columns = SourceColumns::of(pipeline.flow, pipeline.stage)?;
        columns.source.stored_bytes()?;
        Self::new(Some(key::of_stage(pipeline, shuffles)?), columns, pipeline.store)
    }

    /// Its feeds give a split's columns if they were kept, and else the split.
    pub fn of_columns(columns: SourceColumns<'a>, store: &'a ShuffleStore) -> Option<Self> {
        Self::new(None, columns, store)
    }

    fn new(stage: Option<Key>, columns: SourceColumns<'a>, store: &'a ShuffleStore) -> Option<Self> {
        Some(Self {
            stage,
            reading: key::of(columns.source),
            folder: Folder::of_user()?,
            source: columns.source,
            reads_position: columns.position.is_some(),
            columns: ColumnCache::of(columns),
            store,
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
        let mut known = known.into_iter();
        let mut tasks = 0;
        let mut resume_at = 0;
        let mut splits = None;
        let mut has_new_entries = false;
        let mut next = move || {
            if splits.is_none() {
                match known.next().map(|piece| (piece, self.load((file, tasks), piece))) {
                    Some((piece, Some(input))) => {
                        self.with_file(file, |run| run.pieces.insert(tasks, piece));
                        has_new_entries |= matches!(input, TaskInput::Columns(..));
                        tasks += 1;
                        resume_at = piece.chunk.end;
                        return Ok(Some(input));
                    }
                    None if is_complete => {
                        self.with_file(file, |run| {
                            run.tasks = Some(tasks);
                            run.manifests.truncate(usize::from(has_new_entries));
                        });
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

    /// The stage's output for a piece, or else the columns to make it from.
    fn load(&self, (file, task): TaskId, piece: Piece) -> Option<TaskInput> {
        let keys = self.with_file(file, |run| run.keys)?;
        if let Some(output) = entry::load(&self.folder, keys.entry(task, piece.chunk, self.reads_position), self.store)
        {
            return Some(TaskInput::Cached(Box::new(output), piece.stored_bytes));
        }
        let columns = self.columns.as_ref()?.load(&self.folder, keys.columns(task, piece.chunk))?;
        Some(TaskInput::Columns(Box::new(columns), piece.stored_bytes))
    }

    /// Starts on a file. Gives the pieces of it that are still valid, and whether they are all of it.
    fn recall(&self, file: usize, split_bytes: u64) -> Result<(Vec<Piece>, bool)> {
        let content = self.source.content(file);
        let extent = self.source.to_read(file).bytes;
        if extent.start > 0 || extent.is_empty() {
            return Ok((Vec::new(), false));
        }
        let keys = FileKeys {
            stage: key::of((self.stage, self.source.context(file, self.reads_position))),
            columns: key::of((self.reading, self.source.context(file, false))),
            positions: key::of(self.source.context(file, true)),
        };
        let manifests = [keys.stage, keys.columns].map(|key| key::of((key, content.address(), split_bytes)));
        let manifests = if self.source.is_text(file) { manifests.to_vec() } else { Vec::new() };
        let earlier = manifests.iter().find_map(|key| Manifest::load(&self.folder, *key));
        let change = earlier.as_ref().map_or(Ok(Change::Unknown), |earlier| earlier.stamp.change(content))?;
        let mut known = earlier.unwrap_or(Manifest { stamp: Stamp::default(), pieces: Vec::new(), is_complete: false });
        known.keep_valid(change, extent.end.min(content.plain_size().unwrap_or(u64::MAX)), split_bytes);
        let stamp = if change == Change::None { known.stamp } else { Stamp::of(content)? };
        let run = FileRun { keys, stamp, manifests, is_familiar: false, pieces: BTreeMap::new(), tasks: None };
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

    /// A task's output, which is kept for the next run.
    pub fn run(&self, id: TaskId, input: &TaskInput, pipeline: &Pipeline, deliver: Deliver) -> Result<TaskOutput> {
        let (file, task) = id;
        let Some((keys, piece)) = self.with_file(file, |run| (run.keys, run.pieces.get(&task).copied())) else {
            return pipeline.run(input, deliver);
        };
        let TaskInput::Split(split) = input else {
            let output = pipeline.run(input, deliver)?;
            // Making a large output from the columns again takes hardly longer than writing it would.
            let is_small = |piece: &&Piece| output.shuffled_bytes() <= (piece.stored_bytes / 8).max(1 << 20);
            piece.iter().filter(is_small).for_each(|piece| self.save(keys, task, piece.chunk, &output));
            return Ok(output);
        };
        let (chunk, output) = match self.find_by_content(id, keys, split) {
            (chunk, Some(output)) => (chunk, output),
            (expected, None) => {
                let recorder = self.columns.as_ref().and_then(|columns| columns.recorder(split));
                let output = match &recorder {
                    Some(recorder) => pipeline.run_supplied(recorder, deliver)?,
                    None => pipeline.run(input, deliver)?,
                };
                // The file may have changed since it was hashed, so an entry goes by the very bytes that were scanned.
                let chunk = if split.is_read_by_task() { split.scanned_chunk() } else { expected };
                if let Some(chunk) = chunk {
                    self.save(keys, task, chunk, &output);
                    recorder.into_iter().for_each(|recorder| recorder.save(&self.folder, keys.columns(task, chunk)));
                }
                (chunk, output)
            }
        };
        let piece = chunk.map(|chunk| (task, Piece { chunk, stored_bytes: split.stored_bytes }));
        self.with_file(file, |run| run.pieces.extend(piece));
        Ok(output)
    }

    /// Hashes a split if that is cheap or promising, and looks for its output.
    fn find_by_content(
        &self,
        (file, task): TaskId,
        keys: FileKeys,
        split: &Split,
    ) -> (Option<Chunk>, Option<TaskOutput>) {
        let stamp = self.with_file(file, |run| (run.is_familiar || !split.is_read_by_task()).then_some(run.stamp));
        let chunk = stamp.flatten().and_then(|stamp| split.chunk(&stamp));
        let key = chunk.map(|chunk| keys.entry(task, chunk, self.reads_position));
        let mut output = key.and_then(|key| entry::load(&self.folder, key, self.store));
        if let Some(output) = &mut output {
            output.tally.counts.bytes_read = if self.source.is_text(file) { split.stored_bytes } else { 0 };
        }
        (chunk, output)
    }

    fn save(&self, keys: FileKeys, task: usize, chunk: Chunk, output: &TaskOutput) {
        entry::save(&self.folder, keys.entry(task, chunk, self.reads_position), output);
    }
}

impl Drop for StageCache<'_> {
    fn drop(&mut self) {
        if self.stage.is_none() {
            return;
        }
        for (file, FileRun { manifests, stamp, pieces, tasks, .. }) in std::mem::take(&mut *self.files()) {
            let unbroken = pieces.into_iter().zip(0..).take_while(|((number, _), expected)| number == expected);
            let pieces: Vec<Piece> = unbroken.map(|((_, piece), _)| piece).collect();
            let is_complete = tasks == Some(pieces.len()) && self.source.to_read(file).bytes.end == u64::MAX;
            // Columns are not kept for a small file, so no other stage would gain by its manifest.
            let has_columns = pieces.last().is_some_and(|last| last.chunk.end >= columns::FEWEST_BYTES);
            let count = usize::from(!pieces.is_empty()) + usize::from(has_columns);
            let manifest = Manifest { stamp, pieces, is_complete };
            manifests.into_iter().take(count).for_each(|key| manifest.save(&self.folder, key));
        }
    }
}
