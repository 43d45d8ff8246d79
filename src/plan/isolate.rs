//! Rules that cut a stage where it would otherwise go on, by gathering its rows in a shuffle that keeps their order.

use crate::steps::{Flow, Node, NodeId, Sort, Step};

/// Fusion's opposite, for tests and measurements: every cell's rows are stored before the next cell reads them.
pub(super) fn each_cell(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    gather_before(flow, outputs, &|node| matches!(node.step, Step::Mark(_)))
}

/// Gives each output a stage of one task, which a cluster can place where that output is wanted.
pub(super) fn each_output(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let readers = flow.readers();
    let is_alone = |output: &Node| {
        let mut way = std::iter::successors(Some(output.inputs[0]), |id| flow.nodes[*id].inputs.first().copied());
        let only_leads_here = |id: &NodeId| readers[*id].len() == 1;
        let runs_anywhere = |id: &NodeId| match &flow.nodes[*id].step {
            Step::Transform(transform) => transform.is_pure(),
            step => matches!(step, Step::Compute(_) | Step::Filter(_) | Step::Mark(_)),
        };
        let root = way.find(|id| !only_leads_here(id) || !runs_anywhere(id)).filter(only_leads_here);
        root.map(|id| &flow.nodes[id].step).is_some_and(|step| step.is_shuffle() && step.partitions(usize::MAX) == 1)
    };
    gather_before(flow, outputs, &|node| matches!(node.step, Step::Output { .. }) && !is_alone(node))
}

fn gather_before(flow: &Flow, outputs: &[NodeId], is_cut: &dyn Fn(&Node) -> bool) -> (Flow, Vec<NodeId>) {
    let mut cut = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved = Vec::new();
    for node in &flow.nodes {
        let mut inputs: Vec<NodeId> = node.inputs.iter().map(|input| moved[*input]).collect();
        if is_cut(node) {
            inputs = vec![cut.add(Step::Sort(Sort::default()), inputs, &node.cell)];
        }
        moved.push(cut.add(node.step.clone(), inputs, &node.cell));
    }
    (cut, outputs.iter().map(|output| moved[*output]).collect())
}
