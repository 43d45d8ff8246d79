//! Puts a notebook's filters at the last place where rows are still records, as each cell is expanded.

use std::collections::HashMap;

use crate::data::{Name, Result};
use crate::expr::Expr;
use crate::ops::{Body, Builder, Filtering, Inputs, Operator, Relation, Settings, is_carried_filter};
use crate::steps::{NodeId, Step};

/// The rows on a wire.
#[derive(Clone)]
pub(super) struct WireRows {
    pub relation: Relation,
    /// Whether the filters have yet to act on them.
    pub are_records: bool,
    /// Whether other filters could give other rows or fields.
    pub depend_on_filters: bool,
}

#[derive(Default)]
pub(super) struct FilterPlacer {
    /// The step that filters some rows by some condition, which all their readers share.
    placed: HashMap<(NodeId, Name), NodeId>,
}

impl FilterPlacer {
    pub fn filtered(&mut self, builder: &mut Builder, rows: WireRows) -> Result<WireRows> {
        if !rows.are_records {
            return Ok(rows);
        }
        let mut relation = rows.relation;
        let bound = builder.bind_filters(&relation, None)?;
        let input = relation.node;
        if let Some(field) = builder.filter_column(&mut relation, &bound) {
            let placed = self.placed.entry((input, field.column.clone()));
            let filter = || builder.flow.add(Step::Filter(Expr::field(&field)), vec![relation.node], builder.cell);
            relation.node = *placed.or_insert_with(filter);
        }
        builder.note_passed_over(&mut relation, &bound);
        Ok(WireRows { relation, are_records: false, depend_on_filters: true })
    }

    /// Adds a cell's steps. `is_in_statement` says that SQL or Pig made the cell.
    pub fn expand(
        &mut self,
        builder: &mut Builder,
        operator: &Operator,
        settings: &Settings,
        mut inputs: Vec<WireRows>,
        is_in_statement: bool,
    ) -> Result<Vec<WireRows>> {
        let filtering = (operator.filtering)(settings);
        let filters_inputs = match filtering {
            Filtering::Before => true,
            Filtering::Later => are_mixed(builder, operator, &inputs, is_in_statement),
            _ => false,
        };
        if filters_inputs {
            inputs = inputs.into_iter().map(|rows| self.filtered(builder, rows)).collect::<Result<_>>()?;
        }
        let are_records = inputs.first().is_none_or(|rows| rows.are_records);
        let depend_on_filters = inputs.iter().any(|rows| rows.depend_on_filters);
        let (relations, are_records, depend_on_filters) = match filtering {
            Filtering::WhereWritten => {
                // Asked for under other filters, it only passes its rows on.
                if builder.filters.warns {
                    let written = self.filtered(builder, inputs[0].clone())?;
                    run_body(builder, operator, settings, vec![written])?;
                }
                (vec![inputs.remove(0).relation], are_records, true)
            }
            Filtering::AsSettings if are_records && !builder.filters.filters.is_empty() => {
                let settings = builder.narrowed(operator, settings, &mut inputs[0].relation)?;
                (run_body(builder, operator, &settings, inputs)?, false, true)
            }
            Filtering::Before | Filtering::AsSettings | Filtering::InBody => {
                (run_body(builder, operator, settings, inputs)?, false, true)
            }
            Filtering::Never => (run_body(builder, operator, settings, inputs)?, true, false),
            Filtering::Later => {
                let carries = is_in_statement && !inputs.is_empty();
                for rows in inputs.iter_mut().filter(|rows| carries && rows.are_records) {
                    builder.carry_filters(&mut rows.relation)?;
                }
                let first = inputs.first().map(|rows| rows.relation.clone());
                let mut outputs = run_body(builder, operator, settings, inputs)?;
                for (input, output) in first.iter().zip(&mut outputs) {
                    keep_carried(builder, input, output);
                }
                (outputs, are_records, depend_on_filters || carries)
            }
        };
        Ok(relations.into_iter().map(|relation| WireRows { relation, are_records, depend_on_filters }).collect())
    }
}

fn run_body(
    builder: &mut Builder,
    operator: &Operator,
    settings: &Settings,
    inputs: Vec<WireRows>,
) -> Result<Vec<Relation>> {
    let mut inputs = Vec::from_iter(inputs.into_iter().map(|rows| rows.relation));
    match operator.body {
        Body::Map(body) => Ok(vec![body(builder, settings, inputs.remove(0))?]),
        Body::General(body) => body(builder, settings, inputs),
        Body::Cells => unreachable!("its text is translated into other cells"),
    }
}

/// Whether the rows that several inputs make are no longer records, so that the filters must act on each input.
fn are_mixed(builder: &Builder, operator: &Operator, inputs: &[WireRows], is_in_statement: bool) -> bool {
    match (operator.inputs, inputs) {
        // A record stays one whatever is joined to it. But a statement that names a table twice means the same rows.
        (Inputs::Two, [left, right]) => {
            let names_table_twice =
                || !builder.flow.shared_upstream(left.relation.node, right.relation.node).is_empty();
            !left.are_records || is_in_statement && names_table_twice()
        }
        _ => inputs.iter().any(|rows| !rows.are_records),
    }
}

/// A cell that only computes and chooses fields still has the columns of the others.
fn keep_carried(builder: &Builder, input: &Relation, output: &mut Relation) {
    let mut node = output.node;
    while node != input.node && matches!(builder.flow.nodes[node].step, Step::Compute(_)) {
        node = builder.flow.nodes[node].inputs[0];
    }
    for field in input.schema.fields.iter().filter(|field| node == input.node && is_carried_filter(field)) {
        output.schema.set(field.clone());
    }
}
