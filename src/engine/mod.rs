//! Running plans: tasks on threads, shuffles between stages, progress and cancelling.

mod control;
mod options;
mod partial;
mod pipeline;
mod queue;
mod report;
mod run;
mod stage;
#[cfg(test)]
pub mod tests;
mod turns;

use std::sync::Arc;

pub use control::Control;
pub use options::Options;
pub use report::{Report, StageReport};

use crate::data::{Error, Result, Table, Zone};
use crate::expr::Env;
use crate::graph::{self, Checked, Goal, Graph, Translate};
use crate::logs::Catalog;
use crate::ops::{Purpose, Surroundings};
use crate::plan::Plan;
use crate::steps::{Flow, NodeId};
use crate::store::Sink;

/// Checks, plans and runs graphs. Clones share what was learnt about files.
#[derive(Clone)]
pub struct Engine {
    pub options: Options,
    pub catalog: Arc<Catalog>,
    translate: Translate,
}

impl Engine {
    pub fn new(options: Options, translate: Translate) -> Self {
        Self { options, catalog: Arc::default(), translate }
    }

    /// The graph's zone and parameters, as the options override them.
    pub fn env(&self, graph: &Graph) -> Result<Env> {
        let zone = self.options.timezone.as_ref().or(graph.timezone.as_ref());
        let params = graph.params.iter().chain(&self.options.params);
        Ok(Env {
            zone: zone.map_or(Ok(Zone::UTC), |name| Zone::named(name))?,
            now: self.options.now.unwrap_or_else(|| jiff::Timestamp::now().as_microsecond()),
            params: params.map(|(name, value)| (name.clone(), value.clone())).collect(),
        })
    }

    fn surround<T>(
        &self,
        graph: &Graph,
        purpose: Purpose,
        control: &Control,
        work: impl FnOnce(&Surroundings) -> T,
    ) -> Result<T> {
        let env = self.env(graph)?;
        let zone = env.zone.clone();
        let evaluate = |flow: &Flow, output: NodeId| {
            let plan = Plan::new(flow, &[output], zone.clone(), self.options.rules);
            Ok(self.collect(&plan, &Control::cancelled_by(&control.cancel))?.0.remove(0))
        };
        let Options { verbatim, trusted, .. } = self.options;
        let (folder, catalog) = (graph.folder.as_path(), &*self.catalog);
        Ok(work(&Surroundings { env, folder, catalog, purpose, verbatim, trusted, evaluate: &evaluate }))
    }

    /// Every cell's schemas or error. It reads no more than a sample of each source.
    pub fn check(&self, graph: &Graph) -> Result<Checked> {
        self.surround(graph, Purpose::Check, &Control::default(), |around| graph::check(graph, around, self.translate))
    }

    /// Only a plan made for `Purpose::Run` is sure to have every column of an open source.
    pub fn plan(&self, graph: &Graph, goal: &Goal, purpose: Purpose, control: &Control) -> Result<Plan> {
        self.surround(graph, purpose, control, |around| {
            let expanded = graph::expand(graph, goal, around, self.translate)?;
            Ok(Plan::new(&expanded.flow, &expanded.outputs, around.env.zone.clone(), self.options.rules))
        })?
    }

    /// Runs a plan, with a sink for each of its views.
    pub fn run(&self, plan: &Plan, views: Vec<&mut dyn Sink>, control: &Control) -> Result<Report> {
        if let Some((cell, command)) = plan.commands().first().filter(|_| !self.options.trusted) {
            let error = Error::usage(format!("it runs the command `{command}`"));
            return Err(error.with_help("if you trust this notebook, run it with --trust").in_cell(cell));
        }
        run::to_completion(plan, views, &self.options, control)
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
