//! Rows between two of a statement's cells, and the pieces of expression that lowering writes itself.

use std::collections::HashMap;

use super::lower::Lowering;
use crate::expr::syntax::{Ast, Comparison, Form, Term};
use crate::graph::Cell;
use crate::lang::cells::{Names, column};

#[derive(Clone, Default)]
pub struct Wire {
    /// Of the cell that it leads from.
    pub id: String,
    /// Of its columns.
    pub names: Names,
    /// By their text, the subqueries and lists whose values it has, each with what reads that value.
    pub expanded: HashMap<String, Ast>,
    pub is_unnested: bool,
    /// Whether a `project` has listed all its columns, the hidden roles too.
    pub lists_all: bool,
}

impl Wire {
    pub fn new(id: String, names: Names) -> Self {
        Self { id, names, ..Self::default() }
    }
}

impl Lowering<'_> {
    /// Adds a cell that reads the wire, which then leads from it.
    pub fn extend(&mut self, wire: &mut Wire, cell: Cell) {
        wire.id = self.cells.add(cell.reading(&wire.id));
    }

    /// Adds a cell with one setting after the cell `id`, which then names the new one.
    pub fn then(&mut self, id: &mut String, op: &str, key: &'static str, terms: Vec<Term>) {
        *id = self.cells.add(Cell::new(op, op).reading(id.as_str()).with_terms(key, terms));
    }

    pub fn keep_where(&mut self, wire: &mut Wire, conditions: Vec<Ast>) {
        if !conditions.is_empty() {
            self.then(&mut wire.id, "filter", "where", vec![node(Form::And, conditions).into()]);
        }
    }

    /// Adds a column with about this name, and gives its name.
    pub fn add_column(&mut self, wire: &mut Wire, name: &str, value: &Ast) -> String {
        let name = wire.names.fresh(name);
        self.then(&mut wire.id, "project", "columns", vec![Term::star(), named(value, &name)]);
        name
    }

    /// Numbers the rows of each key from 1, in their order.
    pub fn row_number(&mut self, wire: &mut Wire, keys: &[Ast]) -> Ast {
        let name = wire.names.fresh("#row");
        let compute = named(&call("row_number", Vec::new()), &name);
        self.extend(
            wire,
            Cell::new("window", "window").with_terms("by", terms(keys)).with_terms("compute", vec![compute]),
        );
        column(&name)
    }
}

pub fn aggregate_cell(by: Vec<Term>, compute: Vec<Term>) -> Cell {
    Cell::new("aggregate", "aggregate").with_terms("by", by).with_terms("compute", compute)
}

pub fn terms<'a>(values: impl IntoIterator<Item = &'a Ast>) -> Vec<Term> {
    values.into_iter().cloned().map(Term::from).collect()
}

pub fn named(value: &Ast, name: &str) -> Term {
    Term::named(value.clone(), name)
}

/// The columns with these names, each keeping its own.
pub fn kept(names: &Names) -> Vec<Term> {
    names.list.iter().map(|name| Term::named(column(name), name)).collect()
}

pub fn node(form: Form, children: Vec<Ast>) -> Ast {
    Ast::new(form, children, 0..0)
}

pub fn call(name: &str, args: Vec<Ast>) -> Ast {
    Ast::call(name, args, 0..0)
}

pub fn count_rows() -> Ast {
    call("count", vec![node(Form::Star, Vec::new())])
}

pub fn number(value: impl ToString) -> Ast {
    node(Form::Number(value.to_string()), Vec::new())
}

pub fn text(value: &str) -> Ast {
    node(Form::Text(crate::expr::escape_parameters(value)), Vec::new())
}

pub fn truth(value: bool) -> Ast {
    node(Form::Bool(value), Vec::new())
}

pub fn compared(left: &Ast, comparison: Comparison, right: &Ast) -> Ast {
    node(Form::Compare(comparison), vec![left.clone(), right.clone()])
}

pub fn is_null(value: &Ast) -> Ast {
    node(Form::IsNull, vec![value.clone()])
}

pub fn is_present(value: &Ast) -> Ast {
    node(Form::Not, vec![is_null(value)])
}
