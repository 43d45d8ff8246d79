//! Which columns are wanted where, worked out backwards from the outputs.

use crate::steps::{Flow, Names};

/// For each node, the columns that its readers need from it.
pub(super) fn wanted_columns(flow: &Flow) -> Vec<Names> {
    let mut wanted = vec![Names::new(); flow.nodes.len()];
    for (id, node) in flow.nodes.iter().enumerate().rev() {
        for (index, input) in node.inputs.iter().enumerate() {
            let needed = node.step.needs(index, &wanted[id]);
            wanted[*input].extend(needed);
        }
    }
    wanted
}
