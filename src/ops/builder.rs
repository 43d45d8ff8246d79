//! What an operator uses to add its steps to a flow.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{ActiveFilters, Closures, Facts};
use crate::data::{Field, Name, OpenFields, Result, Schema, Type, Value};
use crate::expr::{Env, Expr, Scope};
use crate::steps::{Flow, Names, NodeId, Sort, Step, Transform};
use crate::store::Destination;

/// Rows at one point of a flow.
#[derive(Clone, Debug)]
pub struct Relation {
    pub node: NodeId,
    pub schema: Schema,
    /// A column of sort keys, different in every row, that says what order the rows are in. Rows need not flow in
    /// that order, and the column is computed only if something depends on it.
    pub order: Field,
    /// Whether the rows do flow in that order, task after task.
    pub in_order: bool,
    /// The cell that set the order, which a sort for it is credited to.
    pub ordered_by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Purpose {
    /// Only schemas and errors are wanted, so no more than a sample may be read.
    Check,
    /// Rows are wanted soon, and fields that no sample has shown may be left out.
    Preview,
    Run,
}

/// What all the cells of a graph share.
pub struct PlanContext<'a> {
    pub env: Env,
    /// What relative paths start from.
    pub folder: &'a Path,
    pub facts: &'a Facts,
    pub purpose: Purpose,
    /// Whether every export leaves text that a spreadsheet would run as it is.
    pub verbatim: bool,
    /// Whether the user agreed to run the notebook's commands.
    pub trusted: bool,
    /// The run's memory budget, in bytes.
    pub memory: usize,
    pub threads: usize,
    pub is_on_cluster: bool,
    pub closures: &'a Closures,
}

pub struct Builder<'a> {
    pub flow: &'a mut Flow,
    pub context: &'a PlanContext<'a>,
    /// The cell that the user sees.
    pub cell: &'a str,
    /// Starts the names of new columns. It differs from `cell` inside a query.
    pub prefix: &'a str,
    /// What the graph asked of this cell's source, if it is an open one.
    pub open_fields: Arc<OpenFields>,
    /// By id, the operator and the settings of each cell expanded so far.
    pub cells: &'a HashMap<String, (&'static str, toml::Table)>,
    pub filters: ActiveFilters<'a>,
}

impl<'a> Builder<'a> {
    pub fn env(&self) -> &'a Env {
        &self.context.env
    }

    pub fn scope<'r>(&self, rows: &'r Relation) -> Scope<'r>
    where
        'a: 'r,
    {
        Scope { schema: &rows.schema, env: self.env() }
    }

    /// Declares a column. Its name depends on this cell alone, so that editing another leaves cache keys as they were.
    pub fn column(&mut self, name: &str, ty: Type) -> Field {
        let numbered = |number: usize| -> Name {
            let suffix = if number == 1 { String::new() } else { format!("'{number}") };
            format!("{}:{name}{suffix}", self.prefix).into()
        };
        // Numbers are taken in turn, so the first free one can be found by doubling and then halving.
        let is_taken = |number| self.flow.types.contains_key(&numbered(number));
        let mut free = 1;
        while is_taken(free) {
            free *= 2;
        }
        let mut taken = free / 2;
        while free - taken > 1 {
            let middle = taken.midpoint(free);
            *(if is_taken(middle) { &mut taken } else { &mut free }) = middle;
        }
        let column = numbered(free);
        self.flow.types.insert(column.clone(), ty);
        Field::new(name, column, ty)
    }

    /// Adds a step that reads `rows`, and moves them past it.
    pub fn add(&mut self, rows: &mut Relation, step: Step) {
        rows.node = self.flow.add(step, vec![rows.node], self.cell);
    }

    /// Starts a relation at a step that makes its own rows. `order` reads that step's columns.
    pub fn start(&mut self, step: Step, inputs: Vec<NodeId>, schema: Schema, order: Expr) -> Relation {
        let field = self.column("#order", Type::Bytes);
        let node = self.flow.add(step, inputs, self.cell);
        let mut rows = Relation { node, schema, order: field.clone(), in_order: false, ordered_by: self.cell.into() };
        self.add(&mut rows, Step::compute(field, order));
        rows
    }

    /// A column with the value. It is not in the schema until it is `set` there.
    pub fn compute(&mut self, rows: &mut Relation, name: &str, value: Expr) -> Field {
        let reading = value.reading;
        if let Some(column) = value.as_column() {
            return Field { reading, ..Field::new(name, column.clone(), value.ty) };
        }
        let field = Field { reading, ..self.column(name, value.ty) };
        self.add(rows, Step::compute(field.clone(), value));
        field
    }

    /// Keeps the rows that meet every condition. Each is evaluated only on the rows that passed those before it.
    pub fn filter(&mut self, rows: &mut Relation, conditions: impl IntoIterator<Item = Expr>) {
        conditions.into_iter().for_each(|condition| self.add(rows, Step::Filter(condition)));
    }

    pub fn transform(&mut self, rows: &mut Relation, transform: impl Transform + 'static) {
        self.add(rows, Step::Transform(Arc::new(transform)));
    }

    /// Says that the rows are now ordered by `keys`, which must tell any two apart. Nothing is sorted yet.
    pub fn reorder(&mut self, rows: &mut Relation, keys: Vec<Expr>) {
        rows.order = self.compute(rows, "#order", Expr::joined_keys(keys));
        rows.in_order = false;
        rows.ordered_by = self.cell.into();
    }

    /// Makes the rows flow in their order, and keeps the first `limit`.
    pub fn put_in_order(&mut self, rows: &mut Relation, limit: Option<usize>) {
        if rows.in_order && limit.is_none() {
            return;
        }
        let key = if rows.in_order { Vec::new() } else { self.key_parts(rows.node, Expr::field(&rows.order)) };
        let cell = if rows.in_order { self.cell } else { &rows.ordered_by };
        let sort = Sort { key, limit, presorted: rows.in_order, ..Sort::default() };
        rows.node = self.flow.add(Step::Sort(sort), vec![rows.node], cell);
        rows.in_order = true;
    }

    /// What a column of sort keys is made of, so that a top-N computes the later parts only for rows that tie.
    fn key_parts(&self, node: NodeId, key: Expr) -> Vec<Expr> {
        let mut node = &self.flow.nodes[node];
        let mut parts = vec![key];
        while matches!(node.step, Step::Compute(_) | Step::Filter(_) | Step::Mark(_)) {
            for (field, value) in node.step.computed().iter().rev() {
                if let Some(inner) = value.as_infallible_keys()
                    && let Some(at) = parts.iter().position(|part| part.as_column() == Some(&field.column))
                {
                    parts.splice(at..=at, inner.iter().cloned());
                }
            }
            node = &self.flow.nodes[node.inputs[0]];
        }
        parts
    }

    /// Makes the rows of each group flow together in one task, ordered by `key`, for a transform to reduce.
    ///
    /// Returns a boolean column that is true on each group's first row. With no group, one task gets all rows.
    pub fn sort_groups(&mut self, rows: &mut Relation, group: Vec<Expr>, mut key: Vec<Expr>) -> Name {
        let group = group.into_iter().map(|value| self.compute(rows, "#group", value).column).collect();
        // Rows that tie stay in the order they flow in.
        key.pop_if(|last| rows.in_order && last.as_column() == Some(&rows.order.column));
        let key = key.into_iter().map(|value| Expr::field(&self.compute(rows, "#key", value))).collect();
        let starts = self.column("#starts", Type::Bool).column;
        self.add(rows, Step::Sort(Sort { group, key, starts: Some(starts.clone()), ..Sort::default() }));
        rows.in_order = false;
        starts
    }

    /// Straight after `sort_groups` with a group: a column of numbers that rise in the order that a group's rows came in.
    pub fn number_arrivals(&mut self, rows: &Relation) -> Name {
        let column = self.column("#arrival", Type::Number).column;
        let Step::Sort(sort) = &mut self.flow.nodes[rows.node].step else { unreachable!("the rows were just sorted") };
        sort.arrival.insert(column).clone()
    }

    /// Delivers `fields` of the rows as they flow: `put_in_order` first if their order matters.
    pub fn output(&mut self, rows: &Relation, fields: Vec<Field>, destination: Option<Arc<dyn Destination>>) -> NodeId {
        self.flow.add(Step::Output { fields, destination }, vec![rows.node], self.cell)
    }

    /// The first rows of the flow so far, for an operator whose columns depend on the data. `None` while only checking.
    pub fn evaluate(&mut self, mut rows: Relation, limit: usize) -> Result<Option<&'a [Vec<Value>]>> {
        if self.context.purpose == Purpose::Check {
            return Ok(None);
        }
        self.put_in_order(&mut rows, Some(limit));
        let output = self.output(&rows, rows.schema.listed().cloned().collect(), None);
        // A field that an open source has only just been asked for exists from the next expansion on.
        let known: Names = self.flow.types.keys().cloned().collect();
        let reads_known = |step: &Step| match step {
            Step::Compute(columns) => columns.iter().all(|(_, value)| value.columns().is_subset(&known)),
            step => step.needs(0, &known).is_subset(&known),
        };
        if !self.flow.upstream(output).iter().all(|node| reads_known(&node.step)) {
            return Ok(None);
        }
        self.context.facts.rows(self.flow, output).map(Some)
    }
}
