//! What is known of a graph without running it: each cell's schemas or error, and the stages of the whole.

use std::sync::Arc;

use crate::app::job::Job;
use crate::app::outline::Outline;
use crate::data::{Error, Schema};
use crate::engine::{Control, Engine};
use crate::graph::{Goal, Graph, View};
use crate::ops::Purpose;
use crate::plan::{Checked, StageSummary};

/// While a newer graph is being checked it keeps the last answers, so that nothing flickers.
#[derive(Default)]
pub struct GraphCheck {
    /// The graph without the cells that may not be looked at yet.
    pub graph: Arc<Graph>,
    pub stages: Vec<StageSummary>,
    /// What stops every cell, such as an unknown time zone.
    pub failure: Option<Error>,
    checked: Checked,
    checking: Option<Job<Checked>>,
    needs_plan: bool,
    planning: Option<Job<Vec<StageSummary>>>,
}

impl GraphCheck {
    pub fn start(&mut self, ctx: &egui::Context, engine: &Engine, graph: Arc<Graph>) {
        let engine = engine.clone();
        self.graph = graph.clone();
        self.needs_plan = false;
        self.planning = None;
        self.checking =
            Some(Job::spawn_for_one_frame(ctx, move |cancel| engine.check(&graph, &Control::cancelled_by(cancel))));
    }

    pub fn poll(&mut self) {
        if let Some(checked) = Job::finished(&mut self.checking) {
            self.failure = checked.as_ref().err().cloned();
            self.checked = checked.unwrap_or_default();
            self.needs_plan = true;
        }
        if let Some(stages) = Job::finished(&mut self.planning) {
            self.stages = stages.unwrap_or_default();
        }
    }

    /// Starts to find the stages, if the graph has been checked since they were found.
    pub fn plan(&mut self, ctx: &egui::Context, engine: &Engine, outline: &Outline) {
        if std::mem::take(&mut self.needs_plan) {
            let engine = engine.clone();
            let graph = self.graph.clone();
            let goal = self.everything(outline);
            self.planning = Some(Job::spawn(ctx, move |cancel| {
                Ok(engine.plan(&graph, &goal, Purpose::Check, &Control::cancelled_by(cancel))?.summary())
            }));
        }
    }

    /// The sinks and loose ends among the cells that are sound.
    fn everything(&self, outline: &Outline) -> Goal {
        let cells = &outline.graph.cells;
        let mut goal = Goal::default();
        for (cell, readers) in cells.iter().zip(&outline.readers).filter(|(cell, _)| self.is_valid(&cell.id)) {
            if cell.is_sink() {
                goal.sinks.push(cell.id.clone());
            } else if !readers.iter().any(|reader| self.is_valid(&cells[*reader].id)) {
                goal.views.extend(cell.output_wires().into_iter().map(|wire| View { wire, limit: None }));
            }
        }
        goal
    }

    pub fn is_checking(&self) -> bool {
        self.checking.is_some()
    }

    pub fn is_planning(&self) -> bool {
        self.planning.is_some()
    }

    pub fn is_valid(&self, id: &str) -> bool {
        self.checked.get(id).is_some_and(Result::is_ok)
    }

    /// What stops a cell, which may be an upstream cell's error.
    pub fn error(&self, id: &str) -> Option<&Error> {
        self.checked.get(id)?.as_ref().err()
    }

    pub fn schema(&self, outline: &Outline, wire: &str) -> Option<&Schema> {
        let cell = outline.cell(wire)?;
        self.checked.get(&cell.id)?.as_ref().ok()?.get(cell.output_wires().iter().position(|own| own == wire)?)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::app::tests::driver::{EVENTS, Folder};
    use crate::graph::Cell;

    #[test]
    fn a_check_that_a_newer_one_supersedes_opens_no_more_files() {
        let folder = Folder::new();
        let pipes = ["first", "second"].map(|name| (name, folder.pipe(name)));
        let cells = pipes.iter().map(|(name, path)| Cell::new(*name, "read").with("path", path.to_str().unwrap()));
        let graph = Arc::new(Graph::of(cells.collect()));
        let ctx = egui::Context::default();
        let engine = Engine::new(Default::default());
        let mut graph_check = GraphCheck::default();

        graph_check.start(&ctx, &engine, graph.clone());
        let mut first = std::fs::File::options().write(true).open(&pipes[0].1).unwrap();
        graph_check.start(&ctx, &engine, Arc::default());
        _ = std::io::Write::write_all(&mut first, EVENTS.as_bytes());
        drop(first);

        // Nobody writes to the second pipe, so a check that went on would hold the graph for ever.
        let started = Instant::now();
        while Arc::strong_count(&graph) > 1 {
            assert!(started.elapsed() < Duration::from_secs(20), "the first check is still running");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
