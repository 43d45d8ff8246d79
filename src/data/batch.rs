//! Rows in columns: a batch is the unit of work, a table a finished result.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Column, Field, Name, Value, Zone, rows_where};

/// How many rows a step that makes batches puts in one, so that its columns stay in the processor's cache.
pub const BATCH_ROWS: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    rows: usize,
    columns: Vec<(Name, Arc<Column>)>,
    /// The columns' positions, once one was looked for among many.
    positions: OnceLock<Arc<foldhash::HashMap<Name, usize>>>,
}

impl Batch {
    /// Rows with no columns yet.
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn from_columns(rows: usize, columns: impl IntoIterator<Item = (Name, impl Into<Arc<Column>>)>) -> Self {
        columns.into_iter().fold(Self::new(rows), |batch, (name, column)| batch.with(name, column))
    }

    pub fn with(mut self, name: Name, column: impl Into<Arc<Column>>) -> Self {
        let column = column.into();
        debug_assert_eq!(column.len(), self.rows, "column {name}");
        if let Some(positions) = self.positions.get_mut() {
            Arc::make_mut(positions).entry(name.clone()).or_insert(self.columns.len());
        }
        self.columns.push((name, column));
        self
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> &[(Name, Arc<Column>)] {
        &self.columns
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Column>> {
        const FEW: usize = 64;
        if self.columns.len() <= FEW {
            return self.columns.iter().find(|(own, _)| **own == *name).map(|(_, column)| column);
        }
        let positions = || self.columns.iter().enumerate().rev().map(|(position, (name, _))| (name.clone(), position));
        let position = self.positions.get_or_init(|| Arc::new(positions().collect())).get(name)?;
        Some(&self.columns[*position].1)
    }

    /// Panics if it is absent, which means that a step did not declare a column that it reads.
    #[track_caller]
    pub fn column(&self, name: &str) -> &Arc<Column> {
        self.get(name).unwrap_or_else(|| panic!("the plan does not carry the column {name}"))
    }

    pub fn retain(&mut self, keep: impl Fn(&Name) -> bool) {
        self.positions.take();
        self.columns.retain(|(name, _)| keep(name));
    }

    fn map(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Self {
        Self::from_columns(rows, self.columns.iter().map(|(name, column)| (name.clone(), change(column))))
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        self.map(rows.len(), |column| column.take(rows))
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        self.map(rows.len(), |column| column.gather(rows.clone().map(Some)))
    }

    /// The rows for which `keep` is true, not false or null.
    pub fn filter(self, keep: &[Option<bool>]) -> Self {
        if keep.iter().fold(true, |all, keep| all & (*keep == Some(true))) {
            return self;
        }
        self.take(&rows_where(keep, |keep| *keep == Some(true)))
    }

    /// A copy to hold on to: it no longer keeps an input block alive.
    pub fn detached(&self) -> Self {
        self.map(self.rows, Column::detached)
    }

    /// How many rows a batch made by repeating any of these may have, so that long texts do not make it huge.
    pub fn most_repeats(&self) -> usize {
        const MOST_BYTES: usize = 4 << 20;
        let longest = |(_, column): &(Name, Arc<Column>)| match &**column {
            Column::Text(texts) | Column::Bytes(texts) => Some(texts.longest()),
            _ => None,
        };
        (MOST_BYTES / self.columns.iter().filter_map(longest).sum::<usize>().max(1)).clamp(1, BATCH_ROWS)
    }

    pub fn memory(&self) -> usize {
        self.columns.iter().map(|(_, column)| column.memory()).sum()
    }
}

/// A result held in memory.
#[derive(Clone, Debug)]
pub struct Table {
    pub fields: Vec<Field>,
    pub zone: Zone,
    batches: Vec<Batch>,
    /// How many rows there are up to the end of each batch.
    ends: Vec<usize>,
}

impl Table {
    pub fn new(fields: Vec<Field>, zone: Zone) -> Self {
        Self { fields, zone, batches: Vec::new(), ends: Vec::new() }
    }

    /// Adds a batch that has a column for each field.
    pub fn push(&mut self, batch: &Batch) {
        self.ends.push(self.rows() + batch.rows());
        self.batches.push(batch.detached());
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        let last = self.ends.partition_point(|end| *end < rows);
        if let Some((batch, end)) = self.batches.get_mut(last).zip(self.ends.get_mut(last)) {
            *batch = batch.slice(0..batch.rows() - (*end - rows));
            *end = rows;
        }
        self.batches.truncate(last + 1);
        self.ends.truncate(last + 1);
    }

    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|own| own.name == field)
    }

    pub fn value(&self, row: usize, field: usize) -> Value {
        let index = self.ends.partition_point(|end| *end <= row);
        let batch = &self.batches[index];
        batch.column(&self.fields[field].column).value(row + batch.rows() - self.ends[index])
    }

    pub fn row(&self, row: usize) -> Vec<Value> {
        (0..self.fields.len()).map(|field| self.value(row, field)).collect()
    }
}
