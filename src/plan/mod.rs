//! From a flow of steps to stages: a few rewrite rules, then fusion.

mod clustering;
mod delay;
mod demand;
mod describe;
mod expand;
mod filtering;
mod isolate;
mod merge;
mod prune;
mod request;
mod reuse;
mod share;
mod skip;
mod stages;

pub use clustering::Clustering;
pub use describe::{StageKind, StageSummary};
pub use expand::{Checked, check, expand};
pub use request::PlanRequest;
pub use stages::{Stage, StageStep};

use crate::data::{Table, Zone};
use crate::steps::{Flow, NodeId, Step};
use crate::store::Destination;

/// The rules that are not always applied. The first two are turned off only to test and measure them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub fuse: bool,
    pub prune_fields: bool,
    pub isolate_outputs: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { fuse: true, prune_fields: true, isolate_outputs: false }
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
    pub origin: PlanRequest,
}

impl Plan {
    pub fn new(flow: &Flow, outputs: &[NodeId], zone: Zone, rules: Rules, origin: PlanRequest) -> Self {
        let (flow, outputs) = prune::unneeded_steps(flow, outputs);
        let (mut flow, mut outputs) = merge::computed_columns(flow, &outputs);
        skip::ruled_out_sections(&mut flow);
        (flow, outputs) =
            if rules.fuse { reuse::repeated_filters(flow, &outputs) } else { isolate::each_cell(&flow, &outputs) };
        if rules.isolate_outputs {
            (flow, outputs) = isolate::each_output(&flow, &outputs);
        }
        (flow, outputs) = delay::computed_columns(&flow, &outputs);
        prune::unneeded_columns(&mut flow, rules);
        (flow, outputs) = share::repeated_expressions(flow, &outputs);
        Self { stages: stages::fuse(&flow), flow, outputs, zone, origin }
    }

    /// A table with no rows yet for each output that goes to whoever runs the plan.
    pub fn empty_views(&self) -> Vec<Table> {
        let table = |output: &NodeId| match &self.flow.nodes[*output].step {
            Step::Output { fields, destination: None } => Some(Table::new(fields.clone(), self.zone.clone())),
            _ => None,
        };
        self.outputs.iter().filter_map(table).collect()
    }

    /// What messages call each place that it writes to.
    pub fn destinations(&self) -> Vec<String> {
        self.each_destination().map(Destination::name).collect()
    }

    pub fn each_destination(&self) -> impl Iterator<Item = &dyn Destination> {
        self.outputs.iter().filter_map(|output| match &self.flow.nodes[*output].step {
            Step::Output { destination, .. } => destination.as_deref(),
            _ => None,
        })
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
