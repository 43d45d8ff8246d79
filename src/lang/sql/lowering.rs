//! The state of lowering one statement, and the small cells that every clause adds.

use std::collections::HashMap;
use std::rc::Rc;

use super::names::{Outer, Resolver, Rows};
use super::statement::Table;
use super::wire::{Wire, call, named, node, terms};
use crate::data::{Error, Result, Schema};
use crate::expr::Env;
use crate::expr::syntax::{Ast, Cursor, Form, Term};
use crate::graph::Cell;
use crate::lang::cells::{Cells, column};

/// The rows of an input or a query. Each field's `column` is its name on the wire.
#[derive(Clone)]
pub struct Relation {
    pub wire: String,
    pub schema: Schema,
}

impl Relation {
    /// Under the names in the brackets after a table's alias.
    pub fn with_column_names(mut self, table: &Table) -> Result<Self> {
        if table.columns.len() > self.schema.listed().count() {
            return Err(Error::usage("this has fewer columns than are named for it"));
        }
        self.schema.fields.retain(|field| field.listed || !table.columns.contains(&field.name));
        let listed = self.schema.fields.iter_mut().filter(|field| field.listed);
        listed.zip(&table.columns).for_each(|(field, name)| field.name = name.clone());
        Ok(self)
    }
}

pub struct Lowering<'a> {
    pub text: &'a str,
    /// For reading the subqueries in expressions.
    pub cursor: Cursor<'a>,
    pub env: &'a Env,
    pub cells: Cells,
    /// The tables in scope, innermost last.
    pub tables: Vec<(String, Relation)>,
    /// The query around the subquery being lowered.
    pub outer: Option<Rc<Outer>>,
    /// For each subquery seen so far, by where it starts.
    pub outers: HashMap<usize, Rc<Outer>>,
}

impl<'a> Lowering<'a> {
    pub fn resolver<'r>(&self, rows: &'r Rows) -> Resolver<'r>
    where
        'a: 'r,
    {
        Resolver { text: self.text, env: self.env, rows, items: None, keys: None }
    }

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
