//! A `SELECT` whose names have been resolved.

use super::outputs::Output;
use crate::expr::syntax::{Ast, Direction};

/// The clauses of a `SELECT`, resolved. Grouping, windows and subqueries each replace their own parts with columns.
pub struct Clauses {
    pub filter: Vec<Ast>,
    /// The keys of each grouping set. There are none unless it groups.
    pub sets: Vec<Vec<Ast>>,
    pub items: Vec<Output>,
    pub having: Option<Ast>,
    pub qualify: Option<Ast>,
    pub distinct_on: Vec<Ast>,
    pub order: Vec<(Ast, Direction)>,
}

impl Clauses {
    /// The expressions that are evaluated after grouping.
    pub fn each(&mut self) -> impl Iterator<Item = &mut Ast> {
        let items = self.items.iter_mut().map(|item| &mut item.value);
        let order = self.order.iter_mut().map(|(key, _)| key);
        items.chain(&mut self.having).chain(&mut self.qualify).chain(&mut self.distinct_on).chain(order)
    }
}
