//! `--follow`: running again whenever a source changes, until interrupted.

use std::collections::HashSet;

use super::flags::RunFlags;
use super::{messages, results, session};
use crate::data::{Error, Fault, Field, Result};
use crate::engine::{Control, Engine, Report};
use crate::graph::{Goal, Graph};
use crate::logs::{Ledger, Rewritten};
use crate::ops::Purpose;
use crate::plan::Plan;
use crate::store::Sink;

/// Only a failure of the first run, or an interrupt, ends it.
pub fn follow(flags: &RunFlags, engine: &Engine, graph: &Graph, goal: &Goal) -> Result<Report> {
    let mut printed = Printed::default();
    let mut said = HashSet::new();
    let refresh = || {
        let mut report = Report::default();
        for goal in goal.split_into_runs(graph) {
            let control = session::control();
            let plan = engine.plan(graph, &goal, Purpose::Run, &control)?;
            if plan.sources().iter().any(|source| source.stored_bytes().is_none()) {
                return Err(
                    Error::usage("--follow needs files").with_help("a pipe or a table is read to its end without it")
                );
            }
            report.absorb(match plan.only_adds_rows() {
                true => printed.add_new_rows(engine, &plan, &control)?,
                false => session::run_plan(engine, &plan, &control)?,
            });
        }
        // Each thing is said when it first holds.
        let notes = session::notes(&report);
        notes.iter().filter(|note| !said.contains(*note)).for_each(|note| messages::note(note));
        said = notes.into_iter().collect();
        session::save_report(flags, graph, &report)
    };
    repeat(engine, refresh)
}

/// Calls `refresh` now, and after each change of the files that `engine` has read.
pub fn repeat<T>(engine: &Engine, mut refresh: impl FnMut() -> Result<()>) -> Result<T> {
    refresh()?;
    loop {
        engine.wait_for_change(&session::control().cancel)?;
        match refresh() {
            Err(error) if error.fault == Fault::Cancelled => return Err(error),
            Err(error) => messages::warning(&format!("waiting for the next change, since {}", error.unplaced())),
            Ok(()) => {}
        }
    }
}

/// What was printed of a result that only gains rows.
#[derive(Default)]
struct Printed {
    ledger: Ledger,
    /// It stays, and so prints no second header, for as long as the fields do.
    printer: Option<(Vec<Field>, Box<dyn Sink>)>,
}

impl Printed {
    fn add_new_rows(&mut self, engine: &Engine, plan: &Plan, control: &Control) -> Result<Report> {
        let mut ledger = self.ledger.clone();
        let table = plan.empty_views().remove(0);
        let admitted = ledger.admit(&plan.sources(), Rewritten::CountAgain)?;
        let spelt =
            |fields: &[Field]| Vec::from_iter(fields.iter().map(|field| (field.name.clone(), field.column.clone())));
        let is_first = self.printer.is_none();
        self.printer.take_if(|(fields, _)| spelt(fields) != spelt(&table.fields));
        let new = || (table.fields.clone(), results::printer(table.clone(), engine.options.verbatim, false));
        let printer = &mut *self.printer.get_or_insert_with(new).1;
        let report = if is_first {
            engine.run(plan, vec![printer], control)?
        } else {
            // A refresh that fails is made again, so it must have printed nothing.
            let (tables, report) = engine.collect(plan, control)?;
            admitted.confirm()?;
            tables[0].batches().iter().try_for_each(|batch| printer.write(batch))?;
            printer.finish()?;
            report
        };
        self.ledger = ledger;
        Ok(report)
    }
}
