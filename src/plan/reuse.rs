//! Filters once where several cells filter the same rows by the same condition, as a board's tiles do. The column that
//! says which rows meet a notebook's filters is computed once too.

use std::collections::HashMap;

use crate::data::fingerprint;
use crate::steps::{Flow, NodeId, Step};

pub(super) fn repeated_filters(flow: Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let mut kept = Flow { nodes: Vec::new(), types: flow.types };
    let mut moved: Vec<NodeId> = Vec::new();
    let mut filters = HashMap::new();
    for node in flow.nodes {
        let inputs = Vec::from_iter(node.inputs.iter().map(|input| moved[*input]));
        let filter =
            matches!(node.step, Step::Filter(_) | Step::Compute(_)).then(|| (inputs[0], fingerprint(&node.step)));
        let add = || kept.add(node.step, inputs, &node.cell);
        moved.push(match filter {
            Some(filter) => *filters.entry(filter).or_insert_with(add),
            None => add(),
        });
    }
    (kept, outputs.iter().map(|output| moved[*output]).collect())
}
