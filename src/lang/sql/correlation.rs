//! Subqueries that name values of the query around them.
//!
//! Such a subquery is run once for all of them: the different values are a table, its *domain*, which is joined to its
//! `FROM`. Its groups, windows and limit are then each kept within one row of the domain, and the result is joined back.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::domain::{Correlation, DOMAIN_KEY, value_name};
use super::lowering::{Lowering, Relation};
use super::names::{Outer, Rows};
use super::statement::Query;
use super::wire::{Wire, aggregate_cell, call, named};
use crate::data::Result;
use crate::expr::syntax::Ast;
use crate::lang::cells::column;

impl Lowering<'_> {
    /// What the subquery at a byte names of `rows`, or of a query further out. It is lowered once just to see.
    pub fn outer_names(&mut self, query: &Query, start: usize, rows: &Rows) -> Result<Vec<Ast>> {
        if let Entry::Vacant(entry) = self.outers.entry(start) {
            entry.insert(Rc::new(Outer { rows: rows.clone(), paths: RefCell::default() }));
            let cells = self.cells.list.len();
            self.subquery_at(query, start, &Correlation::default())?;
            self.cells.list.truncate(cells);
        }
        Ok(self.outers[&start].paths.borrow().clone())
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
