//! Running a graph as a command's flags say: once, or again as its files change.

use super::flags::RunFlags;
use super::follow;
use super::session::{run, save_report};
use crate::data::{Error, Result};
use crate::engine::Report;
use crate::graph::{Goal, Graph};

pub fn run_with(flags: &RunFlags, trusted: bool, graph: &Graph, goal: &Goal) -> Result<Report> {
    let engine = flags.engine(graph, trusted)?;
    if flags.follow {
        return follow::follow(flags, &engine, graph, goal);
    }
    let report = run(&engine, graph, goal)?;
    save_report(flags, graph, &report).map(|()| report)
}

/// Runs cells that were made from flags, and prints the last. Errors do not name them, since the user never saw them.
pub fn print_last(flags: &RunFlags, graph: &Graph) -> Result<Report> {
    let last = &graph.cells[graph.cells.len() - 1];
    run_with(flags, false, graph, &Goal::show(&last.id)).map_err(Error::unplaced)
}
