//! Rows between two of a statement's cells, and the pieces of expression that lowering writes itself.

use std::collections::HashMap;

use crate::data::{Field, Type};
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

/// Lowering needs no types, which are settled when the cells are expanded.
pub fn field(name: &str, column: &str) -> Field {
    Field::new(name, column.into(), Type::Text)
}
