//! Makes one step of each run of a cell's computed columns.
//!
//! The later rules and the engine do some work for every column at every step, so a step for each column would cost
//! their square.

use crate::steps::{Flow, NodeId, Step};

pub(super) fn computed_columns(flow: Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let readers = flow.readers();
    let mut merged = Flow { nodes: Vec::new(), types: flow.types };
    let mut moved: Vec<NodeId> = Vec::new();
    for mut node in flow.nodes {
        if let Step::Compute(columns) = &mut node.step
            && readers[node.inputs[0]].len() == 1
            && let before = &mut merged.nodes[moved[node.inputs[0]]]
            && before.cell == node.cell
            && let Step::Compute(earlier) = &mut before.step
        {
            earlier.append(columns);
            moved.push(moved[node.inputs[0]]);
        } else {
            let inputs = node.inputs.iter().map(|input| moved[*input]).collect();
            moved.push(merged.add(node.step, inputs, &node.cell));
        }
    }
    (merged, outputs.iter().map(|output| moved[*output]).collect())
}
