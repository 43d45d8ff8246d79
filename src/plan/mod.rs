//! From a flow of steps to stages: a few rewrite rules, then fusion.

mod delay;
mod demand;
mod describe;
mod prune;
mod stages;
mod unfuse;

pub use describe::{StageKind, StageSummary};
pub use stages::{Stage, StageStep};

use crate::data::{Table, Zone};
use crate::steps::{Flow, NodeId, Step};

/// The optimisations that can be turned off, to test them and to measure what they are worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub fuse: bool,
    pub prune_fields: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { fuse: true, prune_fields: true }
    }
}

#[derive(Debug)]
pub struct Plan {
    pub flow: Flow,
    /// Each comes after all that it waits for.
    pub stages: Vec<Stage>,
    /// The `Output` nodes, in the order they were asked for.
    pub outputs: Vec<NodeId>,
    pub zone: Zone,
}

impl Plan {
    pub fn new(flow: &Flow, outputs: &[NodeId], zone: Zone, rules: Rules) -> Self {
        let (mut flow, mut outputs) = prune::unneeded_steps(flow, outputs);
        if !rules.fuse {
            (flow, outputs) = unfuse::shuffle_after_each_cell(&flow, &outputs);
        }
        (flow, outputs) = delay::computed_columns(&flow, &outputs);
        prune::unneeded_columns(&mut flow, rules);
        Self { stages: stages::fuse(&flow), flow, outputs, zone }
    }

    /// A table with no rows yet for each output that goes to whoever runs the plan.
    pub fn empty_views(&self) -> Vec<Table> {
        let table = |output: &NodeId| match &self.flow.nodes[*output].step {
            Step::Output { fields, destination: None } => Some(Table::new(fields.clone(), self.zone.clone())),
            _ => None,
        };
        self.outputs.iter().filter_map(table).collect()
    }

    /// The programs that it would run, each with its cell.
    pub fn commands(&self) -> Vec<(&str, &str)> {
        let commands = self.flow.nodes.iter().filter_map(|node| match &node.step {
            Step::Transform(transform) => Some((node.cell.as_str(), transform.command()?)),
            _ => None,
        });
        commands.collect()
    }
}
