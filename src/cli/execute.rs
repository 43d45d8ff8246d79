//! Running a graph as a command's flags say: once, or again as its files change.

use super::flags::RunFlags;
use super::follow;
use super::session::{run, save_report};
use crate::data::Result;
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
