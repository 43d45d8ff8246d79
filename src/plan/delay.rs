//! Computes each column as late as possible, and not at all if nothing reads it.
//!
//! Filters thereby move down to their source: a filter's own fields are extracted first, and the rest only for the
//! rows that pass.

use super::demand::wanted_columns;
use crate::data::Field;
use crate::expr::Expr;
use crate::steps::{Flow, Names, NodeId, Step};

/// Rows in the new flow, and the columns that are still owed to them, in order, each with its cell.
#[derive(Clone)]
struct Pending<'a> {
    node: NodeId,
    owed: Vec<(&'a (Field, Expr), &'a str)>,
}

impl Pending<'_> {
    /// Adds the steps that make `columns`, and those that they read.
    fn settle(&mut self, columns: Names, flow: &mut Flow) {
        let columns = self.sources_of(columns);
        let due: Vec<_> = self.owed.extract_if(.., |((field, _), _)| columns.contains(&field.column)).collect();
        for of_cell in due.chunk_by(|(_, left), (_, right)| left == right) {
            let step = Step::Compute(of_cell.iter().map(|(column, _)| (*column).clone()).collect());
            self.node = flow.add(step, vec![self.node], of_cell[0].1);
        }
    }

    /// `columns`, and the owed columns that they are made from.
    fn sources_of(&self, mut columns: Names) -> Names {
        for ((field, value), _) in self.owed.iter().rev() {
            if columns.contains(&field.column) {
                columns.extend(value.columns());
            }
        }
        columns
    }
}

pub(super) fn computed_columns(flow: &Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let wanted = wanted_columns(flow);
    let readers = flow.readers();
    let mut delayed = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved: Vec<Pending> = Vec::new();
    for (id, node) in flow.nodes.iter().enumerate() {
        let mut inputs: Vec<Pending> = node.inputs.iter().map(|input| moved[*input].clone()).collect();
        let mut rows = match &node.step {
            Step::Compute(columns) => {
                inputs[0].owed.extend(columns.iter().map(|column| (column, node.cell.as_str())));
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
            let mut seen = Names::new();
            let mut shared = Names::new();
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
