//! The records in memory as the input of a stage's tasks.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::table::ResidentTable;
use crate::data::{Batch, Name, Packed, Result, Tally};
use crate::engine::pipeline::{Emit, Supply, TaskInput};
use crate::engine::source_columns::SourceColumns;
use crate::plan::{Clustering, Plan, Stage};
use crate::steps::{Names, NodeId};

pub struct ResidentScan {
    /// The scan that it stands in for.
    pub node: NodeId,
    /// What that would have noticed, with the steps that are skipped.
    pub tally: Tally,
    stored_bytes: u64,
    records: Arc<Records>,
}

struct Records {
    table: Arc<ResidentTable>,
    columns: Vec<(Name, Packed)>,
    skipped: Names,
}

impl ResidentScan {
    /// With the stage's names for the table's order. `None` unless the stage gets the same from it as from the files.
    pub(super) fn of(table: &Arc<ResidentTable>, plan: &Plan, stage: &Stage) -> Option<(Self, Clustering)> {
        let wanted = SourceColumns::of(&plan.flow, stage)?;
        let name_of = |key| wanted.all.iter().find(|column| column.key == key).map(|column| column.name.clone());
        let clustering = Clustering { user: name_of(table.user)?, time: table.time.and_then(name_of) };
        if !plan.allows(stage, &clustering) || !table.files.are_those_of(wanted.source) {
            return None;
        }
        let counts_rows =
            |index: usize| table.warnings.get(&wanted.all[index].key).is_some_and(|it| !it.counts_nothing());
        let can_stand_in = wanted.with_the_same_warnings(counts_rows);
        let mut columns = Vec::new();
        let skipped = wanted.supplied(|index, column| {
            let packed = table.columns.get(&column.key).filter(|_| can_stand_in[index]);
            columns.extend(packed.map(|packed| (column.name.clone(), packed.for_new_run())));
            packed.is_some()
        })?;
        if let Some(name) = &wanted.position {
            columns.push((name.clone(), table.positions.as_ref()?.for_new_run()));
        }
        let mut tally = table.tally.clone();
        let not_computed = wanted.all.iter().filter(|column| skipped.contains(&column.name));
        // A column that only copies another has the same key.
        for key in BTreeSet::from_iter(not_computed.map(|column| column.key)) {
            tally.merge(table.warnings.get(&key).cloned().unwrap_or_default());
        }
        let records = Arc::new(Records { table: table.clone(), columns, skipped });
        Some((Self { node: stage.root(), tally, stored_bytes: wanted.source.stored_bytes()?, records }, clustering))
    }

    /// At most so many, each with whole users. They are few, since each has to sum up and shuffle every page anew.
    pub fn tasks(&self, most: usize) -> impl Iterator<Item = TaskInput> {
        let table = &self.records.table;
        // They take turns, since users lie in the order they first came, and a range may keep only the late ones.
        let mut parts = vec![Vec::new(); most];
        let (mut start, mut turn) = (0, 0);
        for &(end, ends_user) in &table.batch_ends {
            parts[turn % most].push(start..end);
            (start, turn) = (end, turn + usize::from(ends_user));
        }
        // An empty log has one all the same.
        parts.truncate(turn.max(1));
        parts.into_iter().map(|batches| {
            let share = batches.iter().map(Range::len).sum::<usize>() as f64 / table.rows.max(1) as f64;
            let stored_bytes = (self.stored_bytes as f64 * share) as u64;
            TaskInput::Columns(Box::new(Part { records: self.records.clone(), batches }), stored_bytes)
        })
    }
}

struct Part {
    records: Arc<Records>,
    batches: Vec<Range<usize>>,
}

impl Supply for Part {
    fn skips(&self, column: &Name) -> bool {
        self.records.skipped.contains(column)
    }

    fn supplies(&self, column: &Name) -> bool {
        self.records.skipped.contains(column)
    }

    fn read(&self, tally: &mut Tally, emit: Emit) -> Result<()> {
        for rows in &self.batches {
            let columns = self.records.columns.iter().map(|(name, packed)| (name.clone(), packed.column(rows.clone())));
            emit(Batch::from_columns(rows.len(), columns), tally)?;
        }
        Ok(())
    }
}
