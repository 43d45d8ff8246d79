//! Keeps the fields that were parsed from a split, so that a new question about them parses nothing.
//!
//! Each split has a file for its counts and warnings, one for its records' positions, and one for each field.

use std::sync::Arc;

use parking_lot::Mutex;

use super::folder::{Folder, Key};
use super::key;
use crate::data::{BATCH_ROWS, Batch, Column, Name, Packed, Packer, Result, Tally, Type};
use crate::engine::pipeline::{Emit, Supply};
use crate::engine::source_columns::{SourceColumn, SourceColumns};
use crate::logs::{POSITION, Split};
use crate::steps::Names;

/// A smaller split is parsed in less time than its files are opened.
pub const FEWEST_BYTES: u64 = 256 << 10;
/// Text that hardly repeats takes as long to read back as to parse.
const MOST_DICTIONARY_BYTES: usize = 4 << 20;
/// Bounds the memory of a task that reads a wide table whole.
const MOST_COLUMNS: usize = 32;
/// No block of the file shares the processor's cache with them, and a filter may leave few.
const SUPPLIED_ROWS: usize = 4 * BATCH_ROWS;

/// What a split's columns are found by.
#[derive(Clone, Copy)]
pub struct SplitKeys {
    pub content: Key,
    /// Positions also depend on where the content is.
    pub place: Key,
}

pub struct ColumnCache<'a> {
    columns: SourceColumns<'a>,
}

impl<'a> ColumnCache<'a> {
    pub fn of(columns: SourceColumns<'a>) -> Option<Self> {
        (columns.all.len() <= MOST_COLUMNS).then_some(Self { columns })
    }

    /// `None` unless all that the stage uses is there, or can be computed from what is.
    pub fn load(&self, folder: &Folder, keys: SplitKeys) -> Option<StoredSplit> {
        let (rows, tally) = postcard::from_bytes(&folder.read(keys.content)?.take()?).ok()?;
        let mut columns = Vec::new();
        let mut warnings = Vec::new();
        let mut add = |name: &Name, ty, key| {
            let mut frames = folder.read(key)?;
            let own = postcard::from_bytes(&frames.take()?).ok()?;
            columns.push((name.clone(), ty, frames.take()?));
            warnings.push((name.clone(), own));
            Some(())
        };
        let skipped = self
            .columns
            .supplied(|_, column| add(&column.name, column.ty, key::of((keys.content, column.key))).is_some())?;
        if let Some(name) = &self.columns.position {
            add(name, Type::Number, keys.place)?;
        }
        Some(StoredSplit { rows, tally, warnings, columns: Mutex::new(columns), skipped })
    }

    /// `None` if the split is not worth keeping.
    pub fn recorder<'s>(&'s self, split: &'s Split) -> Option<Recorder<'s>> {
        let is_worth = self.columns.source.is_text(split.file) && split.decoded_bytes() >= FEWEST_BYTES;
        let start = |column: &SourceColumn| Progress {
            packer: column.is_used.then(Packer::default),
            warnings: Some(Tally::default()),
        };
        let state = Recorded { columns: self.columns.all.iter().map(start).collect(), ..Recorded::default() };
        is_worth.then(|| Recorder { cache: self, split, state: Mutex::new(state) })
    }
}

/// A split as the cache gave it.
pub struct StoredSplit {
    rows: usize,
    tally: Tally,
    /// Those of each column and of all that it is made from.
    warnings: Vec<(Name, Tally)>,
    /// Its task takes them.
    columns: Mutex<Vec<(Name, Type, Vec<u8>)>>,
    skipped: Names,
}

impl Supply for StoredSplit {
    fn warnings(&self) -> &[(Name, Tally)] {
        &self.warnings
    }

    fn skips(&self, column: &Name) -> bool {
        self.skipped.contains(column)
    }

    fn supplies(&self, column: &Name) -> bool {
        self.skipped.contains(column)
    }

    fn read(&self, tally: &mut Tally, emit: Emit) -> Result<()> {
        let columns = std::mem::take(&mut *self.columns.lock());
        let columns = Vec::from_iter(columns.into_iter().map(|(name, ty, bytes)| (name, Packed::new(ty, bytes))));
        tally.merge(self.tally.clone());
        for start in (0..self.rows).step_by(SUPPLIED_ROWS) {
            let rows = start..self.rows.min(start + SUPPLIED_ROWS);
            let columns = columns.iter().map(|(name, packed)| (name.clone(), packed.column(rows.clone())));
            emit(Batch::from_columns(rows.len(), columns), tally)?;
        }
        Ok(())
    }
}

/// Scans a split for its task, and packs its columns on the way.
pub struct Recorder<'a> {
    cache: &'a ColumnCache<'a>,
    split: &'a Split,
    state: Mutex<Recorded>,
}

#[derive(Default)]
struct Recorded {
    rows: usize,
    tally: Tally,
    positions: Packer,
    columns: Vec<Progress>,
}

struct Progress {
    /// `None` if it is not to be kept.
    packer: Option<Packer>,
    /// `None` once it has failed or counted rows, since the question's filters decide which rows may do that.
    warnings: Option<Tally>,
}

impl Supply for Recorder<'_> {
    fn skips(&self, _: &Name) -> bool {
        false
    }

    fn supplies(&self, name: &Name) -> bool {
        self.cache.columns.all.iter().any(|column| column.name == *name && column.value.is_some())
    }

    fn read(&self, tally: &mut Tally, emit: Emit) -> Result<()> {
        let SourceColumns { source, scanned, position, .. } = &self.cache.columns;
        let mut fields = Vec::from_iter(scanned.iter().map(|field| field.name.clone()));
        fields.extend(position.is_none().then(|| POSITION.into()));
        let position = fields.iter().position(|field| field == POSITION).expect("it was just added");
        let mut state = self.state.lock();
        let mut own = Tally::default();
        source.scan(self.split, &fields, &mut own, &mut |rows, columns, _| {
            state.rows += rows;
            state.positions.push(&columns[position]);
            let batch = Batch::from_columns(rows, scanned.iter().map(|field| field.column.clone()).zip(columns));
            emit(self.record(batch, &mut state.columns), tally)
        })?;
        tally.merge(own.clone());
        own.counts.bytes_read = 0;
        state.tally = own;
        Ok(())
    }
}

impl Recorder<'_> {
    /// Computes the source's columns for every row. Those that warn of nothing stay in the batch, and so are not
    /// computed again.
    fn record(&self, mut batch: Batch, progress: &mut [Progress]) -> Batch {
        let mut loud = Names::new();
        for (index, column) in self.cache.columns.all.iter().enumerate() {
            let inputs = column.inputs.iter().map(|input| progress[*input].warnings.clone());
            let inherited: Option<Vec<Tally>> = inputs.collect();
            let mut noticed = Tally::default();
            let values: Option<Arc<Column>> = match column.value {
                _ if inherited.is_none() || progress[index].warnings.is_none() => None,
                Some(value) => value.evaluate(&batch, &mut noticed).ok().filter(|_| noticed.counts_nothing()),
                None => Some(batch.column(&column.name).clone()),
            };
            let Progress { packer, warnings } = &mut progress[index];
            let Some((values, warnings)) = values.zip(warnings.as_mut()) else {
                progress[index] = Progress { packer: None, warnings: None };
                continue;
            };
            loud.extend((noticed != Tally::default()).then(|| column.name.clone()));
            inherited.into_iter().flatten().chain([noticed]).for_each(|tally| warnings.merge(tally));
            packer.iter_mut().for_each(|packer| packer.push(&values));
            packer.take_if(|packer| packer.dictionary_bytes() > MOST_DICTIONARY_BYTES);
            if column.value.is_some() {
                batch = batch.with(column.name.clone(), values);
            }
        }
        batch.retain(|name| !loud.contains(name));
        batch
    }

    pub fn save(self, folder: &Folder, keys: SplitKeys) {
        let Recorded { rows, tally, positions, columns } = self.state.into_inner();
        let Ok(header) = postcard::to_stdvec(&(rows, tally)) else { return };
        folder.write_spare(keys.content, &[&header]);
        let save = |key, packer: Packer, warnings: &Tally| {
            let Ok(warnings) = postcard::to_stdvec(warnings) else { return };
            folder.write_spare(key, &[&warnings, &packer.finish()]);
        };
        save(keys.place, positions, &Tally::default());
        for (column, progress) in self.cache.columns.all.iter().zip(columns) {
            if let Progress { packer: Some(packer), warnings: Some(warnings) } = progress {
                save(key::of((keys.content, column.key)), packer, &warnings);
            }
        }
    }
}
