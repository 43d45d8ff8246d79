//! Aggregating rows whose groups already flow one after another, which needs neither a table of keys nor a shuffle.

use std::sync::Arc;

use super::{Combine, Downstream, Names, Transform, Worker};
use crate::data::{Batch, Name, Result, rows_where};

/// Gives what `combine` would, for rows in runs of equal keys. No call may be `DISTINCT`.
#[derive(Clone, Debug, Hash)]
pub struct RunAggregate {
    pub combine: Combine,
    /// A column that is true on each run's first row.
    pub starts: Name,
}

impl Transform for RunAggregate {
    fn reads(&self) -> Vec<Name> {
        self.combine.reads().into_iter().chain([self.starts.clone()]).collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.combine.calls.iter().map(|call| call.output.clone()).collect()
    }

    fn narrowed(&self, wanted: &Names) -> Option<Arc<dyn Transform>> {
        let mut narrowed = self.clone();
        narrowed.combine.calls.retain(|call| wanted.contains(&call.output));
        Some(Arc::new(narrowed))
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Aggregator { plan: self, open: None })
    }
}

struct Aggregator<'a> {
    plan: &'a RunAggregate,
    /// The last run so far, which the next batch may continue.
    open: Option<OpenRun>,
}

struct OpenRun {
    /// One row.
    keys: Batch,
    /// The state of each call in turn.
    states: Vec<u8>,
}

impl Worker for Aggregator<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        if batch.rows() == 0 {
            return Ok(());
        }
        let Combine { keys, calls } = &self.plan.combine;
        let starts = batch.column(&self.plan.starts).bools();
        if starts[0] == Some(true) {
            self.finish(out)?;
        }
        let mut first_rows = rows_where(starts, |starts| *starts == Some(true));
        if starts[0] != Some(true) {
            first_rows.insert(0, 0);
        }
        let mut runs = vec![0; batch.rows()];
        for row in 1..batch.rows() {
            runs[row] = runs[row - 1] + u32::from(starts[row] == Some(true));
        }
        let keys_at = |rows: &[u32]| {
            let columns = keys.iter().map(|key| (key.column.clone(), batch.column(&key.column).take(rows)));
            Batch::from_columns(rows.len(), columns)
        };
        let last = first_rows.len() - 1;
        let mut ended = keys_at(&first_rows[..last]);
        let mut open = OpenRun { keys: keys_at(&first_rows[last..]).detached(), states: Vec::new() };
        let continued = self.open.take();
        let mut earlier_states = continued.as_ref().map(|run| [&run.states[..]]);
        for call in calls {
            let args = call.args.iter().map(|arg| arg.evaluate(&batch, out.task().tally));
            let args = args.collect::<Result<Vec<_>>>()?;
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
        let Some(OpenRun { keys: mut ended, states: written }) = self.open.take() else { return Ok(()) };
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
