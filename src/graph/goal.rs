//! What is asked of a graph.

use super::Graph;
use crate::ops::{RECALL, ROLLUP};

/// What a run is for.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Goal {
    /// The sink cells to run.
    pub sinks: Vec<String>,
    pub views: Vec<View>,
}

/// Rows that are delivered to whoever runs the graph.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct View {
    /// A cell's id, or `ID.OUTPUT`.
    pub wire: String,
    pub limit: Option<usize>,
}

impl Goal {
    pub fn show(wire: &str) -> Self {
        Self { sinks: Vec::new(), views: vec![View { wire: wire.into(), limit: None }] }
    }

    /// The runs that it takes: rollups go first if a cell may recall them.
    pub fn split_into_runs(&self, graph: &Graph) -> Vec<Self> {
        let is_rollup = |id: &String| graph.cell(id).is_some_and(|cell| cell.is(&ROLLUP));
        let (rollups, sinks): (Vec<_>, Vec<_>) = self.sinks.iter().cloned().partition(is_rollup);
        let is_all = sinks.is_empty() && self.views.is_empty();
        if rollups.is_empty() || is_all || !graph.cells.iter().any(|cell| cell.is(&RECALL)) {
            return vec![self.clone()];
        }
        vec![Self { sinks: rollups, views: Vec::new() }, Self { sinks, views: self.views.clone() }]
    }
}
