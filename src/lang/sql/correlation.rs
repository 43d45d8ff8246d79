//! Subqueries that name values of the query around them.
//!
//! Such a subquery is run once for all of them: the different values are a table, its *domain*, which is joined to its
//! `FROM`. Its groups, windows and limit are then each kept within one row of the domain, and the result is joined back.

use std::cell::RefCell;
use std::rc::Rc;

use super::lower::{Lowering, Relation};
use super::names::Rows;
use super::statement::Query;
use super::wire::{Wire, aggregate_cell, call, named};
use crate::data::Result;
use crate::expr::syntax::{Ast, Form};
use crate::lang::cells::column;

/// The column that tells the rows of a domain apart. Unlike the values, it is never null, and equals only itself.
pub const DOMAIN_KEY: &str = "#outer";

/// The query around a subquery.
pub struct Outer {
    pub rows: Rows,
    /// Those of its paths that the subquery names.
    paths: RefCell<Vec<Vec<String>>>,
}

impl Outer {
    /// The column of the domain that holds the value at a path.
    pub fn column_for(&self, steps: &[String]) -> Ast {
        let mut paths = self.paths.borrow_mut();
        let index = paths.iter().position(|known| known == steps).unwrap_or_else(|| {
            paths.push(steps.to_vec());
            paths.len() - 1
        });
        column(&value_name(index))
    }

    /// The columns of the domain, of which there are none if the subquery names nothing.
    pub fn domain_columns(&self) -> Vec<Ast> {
        let count = self.paths.borrow().len();
        (0..count).map(value_name).chain((count > 0).then(|| DOMAIN_KEY.into())).map(|name| column(&name)).collect()
    }
}

/// Whether this very node reads a column of a domain.
pub fn is_outer_column(ast: &Ast) -> bool {
    matches!(&ast.form, Form::Path(steps) if steps[0].starts_with(DOMAIN_KEY))
}

fn value_name(index: usize) -> String {
    format!("{DOMAIN_KEY} {index}")
}

#[derive(Default)]
pub struct Correlation {
    /// `None` if it names nothing, or while that is being found out.
    pub domain: Option<Wire>,
    /// Whether all that matters is if it has a row.
    pub tests_existence: bool,
}

impl Lowering<'_> {
    /// What the subquery at a byte names of `rows`, or of a query further out. It is lowered once just to see.
    pub fn outer_names(&mut self, query: &Query, start: usize, rows: &Rows) -> Result<Vec<Ast>> {
        if !self.outers.contains_key(&start) {
            self.outers.insert(start, Rc::new(Outer { rows: rows.clone(), paths: RefCell::default() }));
            let cells = self.cells.list.len();
            self.subquery_at(query, start, &Correlation::default())?;
            self.cells.list.truncate(cells);
        }
        let paths = self.outers[&start].paths.borrow();
        Ok(paths.iter().map(|steps| Ast::new(Form::Path(steps.clone()), Vec::new(), start..start + 1)).collect())
    }

    /// `values` are its outer names, resolved on `wire`. If there are any, the key to join on comes too: as it is on
    /// `wire`, and in the result.
    pub fn correlated(
        &mut self,
        query: &Query,
        start: usize,
        wire: &Wire,
        values: &[Ast],
        tests_existence: bool,
    ) -> Result<(Relation, Option<[Ast; 2]>)> {
        if values.is_empty() {
            return Ok((self.subquery_at(query, start, &Correlation::default())?, None));
        }
        let key = call("list_value", values.to_vec());
        let names = Vec::from_iter((0..values.len()).map(value_name).chain([DOMAIN_KEY.into()]));
        let by = values.iter().chain([&key]).zip(&names).map(|(value, name)| named(value, name));
        let mut domain = Wire::new(wire.id.clone(), names.iter().map(String::as_str).collect());
        self.extend(&mut domain, aggregate_cell(by.collect(), Vec::new()));
        let mut relation = self.subquery_at(query, start, &Correlation { domain: Some(domain), tests_existence })?;
        let own = relation.schema.fields.pop().expect("a correlated query ends with its key");
        Ok((relation, Some([key, column(&own.column)])))
    }

    fn subquery_at(&mut self, query: &Query, start: usize, correlation: &Correlation) -> Result<Relation> {
        let outer = std::mem::replace(&mut self.outer, self.outers.get(&start).cloned());
        let relation = self.query(query, true, Some(correlation));
        self.outer = outer;
        relation
    }
}
