//! Aggregating rows whose groups already flow one after another, which needs neither a table of keys nor a shuffle.

use std::any::Any;
use std::sync::Arc;

use super::{Combine, Downstream, Names, Transform, Worker};
use crate::data::{Batch, Column, Name, Result, fingerprint, rows_where};
use crate::expr::{AggregateCall, Expr};
use crate::monoid::{End, Pick};

/// Gives what `combine` would, for rows in runs of equal keys. No call may be `DISTINCT`.
#[derive(Clone, Debug, Hash)]
pub struct RunAggregate {
    pub combine: Combine,
    /// A column that is true on each run's first row.
    pub starts: Name,
    pub ends: Vec<RunEnd>,
}

/// The first or the last value of a run that is not null: `first` or `last`, where the rows come in their order.
#[derive(Clone, Debug, Hash)]
pub struct RunEnd {
    pub output: Name,
    pub value: Expr,
    pub end: End,
}

impl RunEnd {
    /// What a call amounts to, if anything, where each run is in the order of `sequence`.
    pub fn of(call: &AggregateCall, sequence: &[Expr]) -> Option<Self> {
        let end = (&*call.monoid as &dyn Any).downcast_ref::<Pick>()?.present_end()?;
        let is_in_order = fingerprint(&call.args[1]) == fingerprint(Expr::joined_keys(sequence.into()));
        is_in_order.then(|| Self { output: call.output.clone(), value: call.args[0].clone(), end })
    }

    /// For each run, of which `bounds` has the first rows and then the number of rows.
    fn pick(&self, values: &Column, bounds: &[u32]) -> Column {
        let has_nulls = values.has_nulls();
        let is_present = |row: &usize| !has_nulls || !values.is_null(*row);
        values.gather(bounds.array_windows().map(|[start, end]| {
            let mut rows = *start as usize..*end as usize;
            if self.end == End::Least { rows.find(is_present) } else { rows.rfind(is_present) }
        }))
    }

    /// `picked`, with its first run joined to the part of it that gave the one row of `earlier`.
    fn continuing(&self, mut earlier: Column, picked: Column) -> Column {
        if earlier.is_null(0) || self.end == End::Greatest && !picked.is_null(0) {
            return picked;
        }
        earlier.append(&picked.gather((1..picked.len()).map(Some)));
        earlier
    }
}

impl Transform for RunAggregate {
    fn reads(&self) -> Vec<Name> {
        let of_ends = self.ends.iter().flat_map(|end| end.value.columns());
        self.combine.reads().into_iter().chain(of_ends).chain([self.starts.clone()]).collect()
    }

    fn makes(&self) -> Vec<Name> {
        let of_ends = self.ends.iter().map(|end| end.output.clone());
        self.combine.calls.iter().map(|call| call.output.clone()).chain(of_ends).collect()
    }

    fn narrowed(&self, wanted: &Names) -> Option<Arc<dyn Transform>> {
        let mut narrowed = self.clone();
        narrowed.combine.calls.retain(|call| wanted.contains(&call.output));
        narrowed.combine.keys.retain(|key| wanted.contains(&key.column));
        narrowed.ends.retain(|end| wanted.contains(&end.output));
        Some(Arc::new(narrowed))
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Aggregator { plan: self, open: None })
    }
}

/// Each row's run, counted on from the run `before` the first row.
#[inline(always)]
pub(super) fn run_numbers(starts: impl Iterator<Item = bool>, before: u32) -> Vec<u32> {
    let mut run = before;
    let number = |starts| {
        run = run.wrapping_add(u32::from(starts));
        run
    };
    starts.map(number).collect()
}

struct Aggregator<'a> {
    plan: &'a RunAggregate,
    /// The last run so far, which the next batch may continue.
    open: Option<OpenRun>,
}

struct OpenRun {
    /// One row, of the keys and the ends.
    row: Batch,
    /// The state of each call in turn.
    states: Vec<u8>,
}

impl Worker for Aggregator<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        if batch.rows() == 0 {
            return Ok(());
        }
        let Combine { keys, calls, .. } = &self.plan.combine;
        let starts = batch.column(&self.plan.starts).bools();
        if starts[0] == Some(true) {
            self.finish(out)?;
        }
        let mut first_rows = rows_where(starts, |starts| *starts == Some(true));
        if starts[0] != Some(true) {
            first_rows.insert(0, 0);
        }
        let before = if starts[0] == Some(true) { u32::MAX } else { 0 };
        let runs = run_numbers(starts.iter().map(|starts| *starts == Some(true)), before);
        let keys_at = |rows: &[u32]| {
            let columns = keys.iter().map(|key| (key.column.clone(), batch.column(&key.column).take(rows)));
            Batch::from_columns(rows.len(), columns)
        };
        let last = first_rows.len() - 1;
        let mut ended = keys_at(&first_rows[..last]);
        let mut open = OpenRun { row: keys_at(&first_rows[last..]), states: Vec::new() };
        let continued = self.open.take();
        let bounds = [&first_rows[..], &[batch.rows() as u32]].concat();
        for end in &self.plan.ends {
            let mut picked = end.pick(&*end.value.evaluate(&batch, out.task().tally)?, &bounds);
            if let Some(run) = &continued {
                picked = end.continuing(Column::clone(run.row.column(&end.output)), picked);
            }
            open.row = open.row.with(end.output.clone(), picked.take(&[last as u32]));
            ended = ended.with(end.output.clone(), picked.gather((0..last).map(Some)));
        }
        open.row = open.row.detached();
        let mut earlier_states = continued.as_ref().map(|run| [&run.states[..]]);
        for call in calls {
            let args = call.arguments(&batch, out.task().tally)?;
            let mut states = call.monoid.states();
            states.grow(first_rows.len());
            earlier_states.iter_mut().try_for_each(|earlier| states.merge(&[0], earlier))?;
            states.update(&runs, &args)?;
            states.write(last, &mut open.states);
            ended = ended.with(call.output.clone(), states.finish(0..last)?);
        }
        self.open = Some(open);
        if last == 0 { Ok(()) } else { out.emit(ended) }
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Some(OpenRun { row: mut ended, states: written }) = self.open.take() else { return Ok(()) };
        let mut written = [&written[..]];
        for call in &self.plan.combine.calls {
            let mut states = call.monoid.states();
            states.grow(1);
            states.merge(&[0], &mut written)?;
            ended = ended.with(call.output.clone(), states.finish(0..1)?);
        }
        out.emit(ended)
    }
}
