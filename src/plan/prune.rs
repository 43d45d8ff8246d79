//! Rules that remove work whose result nothing reads.

use super::Rules;
use super::demand::wanted_columns;
use crate::steps::{Flow, NodeId, Step};

/// Keeps only the steps that lead to `outputs`.
pub(super) fn unneeded_steps(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let mut needed = vec![false; flow.nodes.len()];
    outputs.iter().for_each(|output| needed[*output] = true);
    for (id, node) in flow.nodes.iter().enumerate().rev() {
        if needed[id] {
            node.inputs.iter().for_each(|input| needed[*input] = true);
        }
    }
    let mut pruned = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved = vec![0; flow.nodes.len()];
    for (id, node) in flow.nodes.iter().enumerate().filter(|(id, _)| needed[*id]) {
        moved[id] = pruned.add(node.step.clone(), node.inputs.iter().map(|input| moved[*input]).collect(), &node.cell);
    }
    (pruned, outputs.iter().map(|output| moved[*output]).collect())
}

/// Narrows each scan to the fields that are read, and each shuffle to the columns and aggregates that are.
pub(super) fn unneeded_columns(flow: &mut Flow, rules: Rules) {
    let wanted = wanted_columns(flow);
    for (node, wanted) in flow.nodes.iter_mut().zip(wanted) {
        match &mut node.step {
            Step::Scan { fields, .. } if rules.prune_fields => fields.retain(|field| wanted.contains(&field.column)),
            Step::Combine(combine) => combine.calls.retain(|call| wanted.contains(&call.output)),
            Step::Transform(transform) if let Some(narrowed) = transform.narrowed(&wanted) => *transform = narrowed,
            Step::Sort(sort) => sort.carry(&wanted, &flow.types),
            _ => {}
        }
    }
}
