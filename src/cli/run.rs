//! `felucca run`.

use std::path::PathBuf;

use super::execute;
use super::flags::{FilterFlags, NotebookFlags, RunFlags, no_notebook};
use super::output::OutputFlag;
use super::{results, session};
use crate::data::{Error, Result};
use crate::graph::{Goal, Graph};
use crate::lang::pig::{Backticks, Shown};
use crate::notebook;
use crate::ops::NOTE;

/// Run a notebook's sinks, or print one of its cells
#[derive(clap::Args)]
#[command(mut_arg("output", |output| output.requires("show")))]
pub struct RunCommand {
    #[command(flatten)]
    notebook: NotebookFlags,
    #[command(flatten)]
    output: OutputFlag,
    /// Also write the notebook's notes, charts and final tables as one HTML page
    #[arg(long, value_name = "FILE", value_parser = no_notebook, conflicts_with_all = ["show", "follow"])]
    html: Option<PathBuf>,
    /// Also write the results that --html shows as one workbook, with a sheet for each
    #[arg(long, value_name = "FILE", value_parser = no_notebook, conflicts_with_all = ["show", "follow"])]
    xlsx: Option<PathBuf>,
    /// Let the notebook run its commands
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    flags: RunFlags,
}

impl RunCommand {
    pub fn run(mut self) -> Result<()> {
        self.flags.output.clone_from(&self.html);
        self.flags.workbook.clone_from(&self.xlsx);
        let (mut graph, shown) = self.notebook.load(if self.trust { Backticks::Run } else { Backticks::Refuse })?;
        self.filters.apply_to(&mut graph.filters);
        if let Some(path) = &self.xlsx {
            // With a page too, the sinks run once, in the page's plan.
            let sinks = if self.html.is_some() { Vec::new() } else { graph.sinks() };
            session::run_to_workbook(&self.flags, self.trust, &graph, sinks, path)?;
            if self.html.is_none() {
                return Ok(());
            }
        }
        if let Some(path) = &self.html {
            return session::run_to_page(
                &self.flags,
                self.trust,
                &graph,
                &notebook::title_of(&self.notebook.path),
                path,
            );
        }
        if self.notebook.show.is_none() && !shown.is_empty() {
            return self.run_script(&graph, shown);
        }
        let goal = goal(&graph, self.notebook.show.as_deref())?;
        match goal.views.first() {
            Some(view) => self.output.deliver(&self.flags, self.trust, graph, &view.wire),
            None => execute::run_with(&self.flags, self.trust, &graph, &goal).map(drop),
        }
    }

    /// Each `DUMP` is a run of its own, so that their rows do not mix. The stores share the first.
    fn run_script(&self, graph: &Graph, shown: Vec<Shown>) -> Result<()> {
        let run = |goal: Goal| execute::run_with(&self.flags, self.trust, graph, &goal).map(drop);
        let mut sinks = graph.sinks();
        for shown in shown {
            match shown {
                Shown::Schema(schema) => results::print(format!("{schema}\n").as_bytes())?,
                Shown::Rows(wire) => run(Goal { sinks: std::mem::take(&mut sinks), ..Goal::show(&wire) })?,
            }
        }
        if sinks.is_empty() { Ok(()) } else { run(Goal { sinks, views: Vec::new() }) }
    }
}

/// The cell to show, or else the sinks, or else the last cell that has rows.
pub fn goal(graph: &Graph, show: Option<&str>) -> Result<Goal> {
    let sinks = graph.sinks();
    if show.is_none() && !sinks.is_empty() {
        return Ok(Goal { sinks, views: Vec::new() });
    }
    let last = || graph.cells.iter().rfind(|cell| !cell.is(&NOTE)).map(|cell| cell.id.as_str());
    show.or_else(last).map(Goal::show).ok_or_else(|| Error::usage("the notebook has no cell to run"))
}
