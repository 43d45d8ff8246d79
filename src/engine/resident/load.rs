//! Reading a source's columns into memory, from the cache or else from its files, and sorting them by user and time.

use super::table::{Files, ResidentTable};
use crate::data::{BATCH_ROWS, Batch, Cancel, Groups, Name, Packed, Packer, Result, Tally, Type};
use crate::engine::Options;
use crate::engine::cache::StageCache;
use crate::engine::pipeline::{Supply, TaskInput};
use crate::engine::source_columns::SourceColumns;
use crate::engine::tallies::add_tallies;
use crate::plan::Clustering;
use crate::steps::ShuffleStore;

/// What loading may hold, besides a share of the run's memory. The table itself takes about half of that.
const MOST_BYTES: usize = 1 << 30;
const SHARE_OF_MEMORY: usize = 2;
/// Text that hardly repeats gains little.
const MOST_DICTIONARY_BYTES: usize = 64 << 20;

/// `None` if it does not fit, or its users or times cannot be computed for every record.
pub fn table(
    columns: SourceColumns,
    clustering: &Clustering,
    files: Files,
    options: &Options,
    cancel: &Cancel,
) -> Result<Option<ResidentTable>> {
    let index_of = |name: &Name| columns.all.iter().position(|column| column.name == *name);
    let (Some(user), time) = (index_of(&clustering.user), clustering.time.as_ref().and_then(index_of)) else {
        return Ok(None);
    };
    let source = columns.source.without(Default::default());
    let mut columns = SourceColumns { source: &source, ..columns };
    [user].iter().chain(&time).for_each(|index| columns.all[*index].is_used = true);
    loop {
        let mut loader = Loader::new(&columns, user, time);
        if !loader.read(options, cancel)? {
            return Ok(None);
        }
        // A column that fails or counts rows is left to each run, which then needs what it is made from.
        let same = columns.with_the_same_warnings(|index| !loader.columns[index].warnings.counts_nothing());
        let mut needed = Vec::new();
        columns.supplied(|index, _| {
            needed.push(index);
            same[index] && !loader.columns[index].has_failed
        });
        if needed.iter().all(|index| columns.all[*index].is_used) {
            return loader.finish(files, cancel).map(Some);
        }
        drop(loader);
        needed.into_iter().for_each(|index| columns.all[index].is_used = true);
    }
}

struct Loader<'a> {
    wanted: &'a SourceColumns<'a>,
    user: usize,
    time: Option<usize>,
    columns: Vec<Progress>,
    positions: Packer,
    users: Groups,
    /// For each record, its user's number and its time. Null comes last.
    row_users: Vec<u32>,
    times: Vec<i64>,
    tally: Tally,
}

#[derive(Default)]
struct Progress {
    packer: Packer,
    warnings: Tally,
    has_failed: bool,
}

impl<'a> Loader<'a> {
    fn new(wanted: &'a SourceColumns<'a>, user: usize, time: Option<usize>) -> Self {
        Self {
            wanted,
            user,
            time,
            columns: wanted.all.iter().map(|_| Progress::default()).collect(),
            positions: Packer::default(),
            users: Groups::default(),
            row_users: Vec::new(),
            times: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// False if it gives up.
    fn read(&mut self, options: &Options, cancel: &Cancel) -> Result<bool> {
        let SourceColumns { source, scanned, all, .. } = self.wanted;
        let _current = cancel.enter();
        let store = ShuffleStore::new(0);
        let cache = options.cache.then(|| StageCache::of_columns(self.wanted.clone(), &store)).flatten();
        let fields = Vec::from_iter(scanned.iter().map(|field| field.name.clone()));
        let budget = MOST_BYTES.min(options.memory / SHARE_OF_MEMORY);
        let mut read_bytes = 0;
        let mut tallies = Vec::new();
        for file in 0..source.file_count() {
            let inputs = match &cache {
                Some(cache) => cache.feed(file, options.split_bytes)?,
                None => Box::new(source.feed(file, options.split_bytes)?.map(|split| split.map(TaskInput::Split))),
            };
            for input in inputs {
                let mut tally = Tally::default();
                read_bytes += match input? {
                    TaskInput::Split(split) => {
                        source.scan(&split, &fields, &mut tally, &mut |rows, columns, _| {
                            let names = scanned.iter().map(|field| field.column.clone());
                            self.push(Batch::from_columns(rows, names.zip(columns)), None);
                            cancel.check()
                        })?;
                        split.stored_bytes
                    }
                    TaskInput::Columns(stored, stored_bytes) => {
                        for (name, warnings) in stored.warnings() {
                            let own = all.iter().position(|column| column.name == *name);
                            own.into_iter().for_each(|index| self.columns[index].warnings.merge(warnings.clone()));
                        }
                        stored.read(&mut tally, &mut |batch, _| {
                            self.push(batch, Some(&*stored));
                            cancel.check()
                        })?;
                        stored_bytes
                    }
                    _ => unreachable!("these feeds give only splits and their columns"),
                };
                tallies.push((file, tally));
                let share_read = read_bytes.max(1) as f64 / source.stored_bytes().unwrap_or(0).max(1) as f64;
                if !self.may_go_on(share_read, budget) {
                    return Ok(false);
                }
            }
        }
        add_tallies(&mut self.tally, Some(source), tallies.into_iter());
        self.tally.counts.bytes_read = 0;
        Ok(true)
    }

    /// Judges by the part that was read, so that a log that is far too large costs no more than its first splits.
    fn may_go_on(&self, share_read: f64, budget: usize) -> bool {
        /// A record's user and time, and its place in the order.
        const SORTING_BYTES: usize = 16;
        let packers = || self.columns.iter().map(|column| &column.packer).chain([&self.positions]);
        let of_rows = packers().map(Packer::row_bytes).sum::<usize>() + self.row_users.len() * SORTING_BYTES;
        let of_texts = packers().map(Packer::distinct_bytes).sum::<usize>() + self.users.memory();
        [self.user].iter().chain(&self.time).all(|index| !self.columns[*index].has_failed)
            && packers().all(|packer| packer.dictionary_bytes() <= MOST_DICTIONARY_BYTES)
            && of_rows as f64 / share_read.clamp(0.001, 1.0) + of_texts as f64 <= budget as f64
    }

    /// Computes the columns that the batch lacks, unless `supply` made them needless.
    fn push(&mut self, mut batch: Batch, supply: Option<&dyn Supply>) {
        for (index, column) in self.wanted.all.iter().enumerate() {
            let lacks_input = column.inputs.iter().any(|input| self.columns[*input].has_failed);
            let progress = &mut self.columns[index];
            progress.has_failed |= lacks_input;
            let is_due = !progress.has_failed && !supply.is_some_and(|supply| supply.skips(&column.name));
            match column.value.filter(|_| is_due).map(|value| value.evaluate(&batch, &mut progress.warnings)) {
                Some(Ok(values)) => batch = batch.with(column.name.clone(), values),
                Some(Err(_)) => progress.has_failed = true,
                None => {}
            }
            if column.is_used && !progress.has_failed {
                progress.packer.push(batch.column(&column.name));
            }
        }
        self.wanted.position.iter().for_each(|name| self.positions.push(batch.column(name)));
        let values = |index: usize| batch.get(&self.wanted.all[index].name);
        if let Some(users) = values(self.user) {
            let mut numbers = Vec::new();
            self.users.assign_rows(&[users], batch.rows(), &mut numbers);
            self.row_users.extend(numbers);
        }
        if let Some(times) = self.time.and_then(values) {
            self.times.extend(times.times().iter().map(|time| time.unwrap_or(i64::MAX)));
        }
    }

    fn finish(self, files: Files, cancel: &Cancel) -> Result<ResidentTable> {
        let Self { wanted, user, time, columns, positions, users, row_users, times, tally } = self;
        let (order, user_ends) = sorted(row_users, users.len(), times);
        drop(users);
        let pack = |ty: Type, mut packer: Packer| {
            packer.reorder(&order);
            cancel.check().map(|()| Packed::new(ty, packer.finish()))
        };
        let mut table = ResidentTable {
            files,
            rows: order.len(),
            user: wanted.all[user].key,
            time: time.map(|time| wanted.all[time].key),
            columns: Default::default(),
            positions: wanted.position.as_ref().map(|_| pack(Type::Number, positions)).transpose()?,
            batch_ends: batch_ends(&user_ends),
            tally,
            warnings: Default::default(),
        };
        for (column, Progress { packer, warnings, has_failed }) in wanted.all.iter().zip(columns) {
            if column.is_used && !has_failed {
                table.columns.insert(column.key, pack(column.ty, packer)?);
            }
            table.warnings.entry(column.key).or_default().merge(warnings);
        }
        Ok(table)
    }
}

/// The rows by user, then by time if there are times, then as they came. Also where each user's end.
fn sorted(row_users: Vec<u32>, users: usize, times: Vec<i64>) -> (Vec<u32>, Vec<u32>) {
    let mut ends = vec![0; users];
    row_users.iter().for_each(|user| ends[*user as usize] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut order = vec![0; row_users.len()];
    for (row, user) in (0..).zip(row_users) {
        order[ends[user as usize] as usize] = row;
        ends[user as usize] += 1;
    }
    if !times.is_sorted() {
        ends.iter().fold(0, |start, end| {
            order[start..*end as usize].sort_by_key(|row| times[*row as usize]);
            *end as usize
        });
    }
    (order, ends)
}

/// Batches of whole users, but for a user who has more records than a batch does.
fn batch_ends(user_ends: &[u32]) -> Vec<(usize, bool)> {
    /// Each step has large tables of its own, and finds more of them in the processor's cache the more rows it is given.
    const BATCH: usize = if cfg!(test) { 23 } else { 8 * BATCH_ROWS };
    let mut ends = Vec::new();
    let mut start = 0;
    while user_ends.last().is_some_and(|rows| start < *rows as usize) {
        let whole = user_ends[..user_ends.partition_point(|end| *end as usize <= start + BATCH)].last();
        let whole = whole.map(|end| *end as usize).filter(|end| *end > start);
        start = whole.unwrap_or(start + BATCH);
        ends.push((start, whole.is_some()));
    }
    ends
}
