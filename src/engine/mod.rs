//! Running plans: tasks on threads, shuffles between stages, progress and cancelling.

mod block;
mod cache;
mod control;
mod follow;
mod options;
mod pipeline;
mod planning;
mod precedence;
mod queue;
mod report;
mod resident;
mod run;
mod schedule;
mod share;
mod sinks;
mod source_columns;
mod stage;
mod tallies;
#[cfg(test)]
pub mod tests;
mod threads;
mod turns;
mod views;

use std::sync::Arc;

pub use block::{PARTITIONS_PER_BUCKET, ShuffleBlock};
pub use control::Control;
#[cfg(feature = "gui")]
pub use control::OnPartial;
pub use options::Options;
pub use report::{Report, StageReport};
pub use resident::Resident;
pub use share::{Cluster, Gathered, Share, TaskResults, runs_on_driver};
pub use stage::TaskRange;

use crate::data::{Error, Result, Table};
use crate::graph::{Goal, Graph};
use crate::logs::Catalog;
use crate::ops::{Closures, Purpose};
use crate::plan::Plan;
use crate::store::{Destination, Sink};

/// Checks, plans and runs graphs. Clones share what was learnt about files.
#[derive(Clone)]
pub struct Engine {
    pub options: Options,
    pub catalog: Arc<Catalog>,
    /// Where plans run, if not on this machine.
    pub cluster: Option<Arc<dyn Cluster>>,
    pub closures: Closures,
    /// Where records are kept in memory between runs, if they are.
    pub resident: Option<Arc<Resident>>,
}

impl Engine {
    pub fn new(options: Options) -> Self {
        Self { options, catalog: Arc::default(), cluster: None, closures: Closures::new(), resident: None }
    }

    /// Runs a plan, with a sink for each of its views.
    pub fn run(&self, plan: &Plan, views: Vec<&mut dyn Sink>, control: &Control) -> Result<Report> {
        if let Some((cell, command)) = plan.commands().first().filter(|_| !self.options.trusted) {
            let error = Error::usage(format!("it runs the command `{command}`"));
            return Err(error.with_help("if you trust this notebook, run it with --trust").in_cell(cell));
        }
        let Options { threads, memory, cache, .. } = self.options;
        tracing::info!(stages = plan.stages.len(), threads, memory, cache, cluster = self.cluster.is_some(), "running");
        let mut report = schedule::to_completion(self, plan, views, control).inspect_err(|error| {
            tracing::info!(fault = ?error.fault, cell = error.cell, "run failed");
        })?;
        tracing::info!(seconds = report.seconds, counts = ?report.tally.counts, "run finished");
        plan.each_destination().flat_map(Destination::warnings).for_each(|warning| report.tally.warn(warning));
        Ok(report)
    }

    /// Runs a plan, and gives its views as tables.
    pub fn collect(&self, plan: &Plan, control: &Control) -> Result<(Vec<Table>, Report)> {
        let mut tables = plan.empty_views();
        let report = self.run(plan, tables.iter_mut().map(|table| table as &mut dyn Sink).collect(), control)?;
        Ok((tables, report))
    }

    /// The whole result of one cell.
    pub fn show(&self, graph: &Graph, wire: &str, control: &Control) -> Result<(Table, Report)> {
        let (mut tables, report) =
            self.collect(&self.plan(graph, &Goal::show(wire), Purpose::Run, control)?, control)?;
        Ok((tables.remove(0), report))
    }
}
