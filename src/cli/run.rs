//! `felucca run`.

use super::flags::{NotebookFlags, RunFlags};
use super::session;
use crate::data::{Error, Result};
use crate::graph::{Goal, Graph};

/// Run a notebook's sinks, or print one of its cells
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    notebook: NotebookFlags,
    /// Let the notebook run its commands
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let graph = self.notebook.graph()?;
        let goal = goal(&graph, self.notebook.show.as_deref())?;
        session::run_with(&self.flags, self.trust, &graph, &goal).map(drop)
    }
}

/// The cell to show, or else the sinks, or else the last cell that has rows.
pub fn goal(graph: &Graph, show: Option<&str>) -> Result<Goal> {
    let sinks = graph.sinks();
    if show.is_none() && !sinks.is_empty() {
        return Ok(Goal { sinks, views: Vec::new() });
    }
    let last = || graph.cells.iter().rfind(|cell| cell.op != "note").map(|cell| cell.id.as_str());
    show.or_else(last).map(Goal::show).ok_or_else(|| Error::usage("the notebook has no cell to run"))
}
