//! Several views from one plan, where a view that fails does not stop the others.

use std::collections::HashSet;

use super::{Control, Engine, Report};
use crate::data::{Fault, Result, Table};
use crate::graph::{Goal, Graph, View};
use crate::ops::Purpose;

impl Engine {
    /// Each view's table or error. After a cell fails, the views that do not depend on it are run again without it,
    /// and without partial results. It fails as a whole only if it is cancelled, or if no cell is at fault.
    pub fn run_views(
        &self,
        graph: &Graph,
        views: &[View],
        purpose: Purpose,
        control: &Control,
    ) -> Result<(Vec<Result<Table>>, Report)> {
        let mut failures = vec![None; views.len()];
        let retrying = control.for_earlier_run();
        let mut control = control;
        let (tables, report) = loop {
            let sound = views.iter().zip(&failures).filter(|(_, failure)| failure.is_none());
            let goal = Goal { sinks: Vec::new(), views: sound.map(|(view, _)| view.clone()).collect() };
            if goal.views.is_empty() {
                break Default::default();
            }
            let error = match self.run_goal(graph, &goal, purpose, control) {
                Ok(outcome) => break outcome,
                Err(error) => error,
            };
            let is_hit = |view: &View| error.cell.as_ref().is_some_and(|cell| depends_on(graph, &view.wire, cell));
            if error.fault == Fault::Cancelled || !goal.views.iter().any(is_hit) {
                return Err(error);
            }
            for (_, failure) in views.iter().zip(&mut failures).filter(|(view, _)| is_hit(view)) {
                failure.get_or_insert_with(|| error.clone());
            }
            control = &retrying;
        };
        let mut tables = tables.into_iter();
        let outcomes = failures.into_iter().filter_map(|failure| failure.map(Err).or_else(|| tables.next().map(Ok)));
        Ok((outcomes.collect(), report))
    }
}

fn depends_on(graph: &Graph, wire: &str, id: &str) -> bool {
    let mut reached = HashSet::new();
    let mut next = vec![wire];
    while let Some(wire) = next.pop() {
        if let Some(cell) = graph.source_of(wire).filter(|cell| reached.insert(cell.id.as_str())) {
            next.extend(cell.from.iter().map(String::as_str));
        }
    }
    reached.contains(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Value;
    use crate::graph::Cell;

    #[test]
    fn a_view_that_fails_in_the_plan_or_in_the_run_leaves_the_others_their_tables() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.csv"), "time,n\n2026-01-05 10:00,1\n2029-01-05 10:00,2\n").unwrap();
        let total =
            |id: &str, from: &str, measure: &str| Cell::new(id, "aggregate").reading(from).with("compute", measure);
        let cells = vec![
            Cell::new("log", "read").with("path", "a.csv"),
            total("rows", "log", "count(*)"),
            total("misspelt", "log", "sum(m)"),
            Cell::new("too_fine", "segment").reading("log").with("step", "1 second"),
            total("after", "too_fine", "count(*)"),
            total("sum", "log", "sum(n)"),
        ];
        let graph = Graph { folder: folder.path().into(), ..Graph::of(cells) };
        let views = ["rows", "misspelt", "after", "sum"].map(|wire| View { wire: wire.into(), limit: None });
        let engine = Engine::new(Default::default());
        let (outcomes, report) = engine.run_views(&graph, &views, Purpose::Run, &Control::default()).unwrap();
        let summary = |outcome: Result<Table>| outcome.map(|table| table.value(0, 0)).map_err(|it| it.cell.clone());
        assert_eq!(
            Vec::from_iter(outcomes.into_iter().map(summary)),
            [Ok(Value::int(2)), Err(Some("misspelt".into())), Err(Some("too_fine".into())), Ok(Value::int(3))]
        );
        assert_eq!(report.tally.counts.records, 2);
    }
}
