//! Computes each column as late as possible, and not at all if nothing reads it.
//!
//! Filters thereby move down to their source: a filter's own fields are extracted first, and the rest only for the
//! rows that pass.

use super::demand::wanted_columns;
use crate::data::Name;
use crate::steps::{Flow, Names, Node, NodeId, Step};

/// Rows in the new flow, and the `Compute` nodes that are still owed to them, in order.
#[derive(Clone)]
struct Pending<'a> {
    node: NodeId,
    owed: Vec<&'a Node>,
}

impl Pending<'_> {
    /// Adds the steps that make `columns`, and those that they read.
    fn settle(&mut self, mut columns: Names, flow: &mut Flow) {
        for node in self.owed.iter().rev() {
            if let Step::Compute { field, value } = &node.step
                && columns.contains(&field.column)
            {
                columns.extend(value.columns());
            }
        }
        let is_due = |node: &mut &Node| made_column(node).is_some_and(|column| columns.contains(column));
        for node in self.owed.extract_if(.., is_due) {
            self.node = flow.add(node.step.clone(), vec![self.node], &node.cell);
        }
    }

    /// `columns`, and the owed columns that they are made from.
    fn sources_of(&self, columns: Names) -> Names {
        self.owed.iter().rev().fold(columns, |columns, node| &columns | &node.step.needs(0, &columns))
    }
}

fn made_column(node: &Node) -> Option<&Name> {
    if let Step::Compute { field, .. } = &node.step { Some(&field.column) } else { None }
}

pub(super) fn computed_columns(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let (wanted, readers) = (wanted_columns(flow), flow.readers());
    let mut delayed = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved: Vec<Pending> = Vec::new();
    for (id, node) in flow.nodes.iter().enumerate() {
        let mut inputs: Vec<Pending> = node.inputs.iter().map(|input| moved[*input].clone()).collect();
        let mut rows = match &node.step {
            Step::Compute { field, .. } => {
                inputs[0].owed.extend(wanted[id].contains(&field.column).then_some(node));
                inputs.remove(0)
            }
            Step::Filter(_) | Step::Mark(_) => {
                let mut rows = inputs.remove(0);
                rows.settle(node.step.needs(0, &Names::new()), &mut delayed);
                Pending { node: delayed.add(node.step.clone(), vec![rows.node], &node.cell), ..rows }
            }
            step => {
                for (index, input) in inputs.iter_mut().enumerate() {
                    input.settle(step.needs(index, &wanted[id]), &mut delayed);
                }
                let inputs = inputs.iter().map(|input| input.node).collect();
                Pending { node: delayed.add(step.clone(), inputs, &node.cell), owed: Vec::new() }
            }
        };
        // What several branches need is computed once, before they part.
        if readers[id].len() > 1 {
            let (mut seen, mut shared) = (Names::new(), Names::new());
            for (reader, index) in &readers[id] {
                let needed = rows.sources_of(flow.nodes[*reader].step.needs(*index, &wanted[*reader]));
                shared.extend(needed.into_iter().filter(|column| !seen.insert(column.clone())));
            }
            rows.settle(shared, &mut delayed);
        }
        moved.push(rows);
    }
    (delayed, outputs.iter().map(|output| moved[*output].node).collect())
}
