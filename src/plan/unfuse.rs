//! Fusion's opposite, for tests and measurements: every cell's rows are stored before the next cell reads them.

use crate::steps::{Flow, NodeId, Sort, Step};

pub(super) fn shuffle_after_each_cell(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let mut unfused = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved = Vec::new();
    for node in &flow.nodes {
        let mut id =
            unfused.add(node.step.clone(), node.inputs.iter().map(|input| moved[*input]).collect(), &node.cell);
        if matches!(node.step, Step::Mark(_)) {
            id = unfused.add(Step::Sort(Sort::default()), vec![id], &node.cell);
        }
        moved.push(id);
    }
    (unfused, outputs.iter().map(|output| moved[*output]).collect())
}
