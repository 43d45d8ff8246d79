//! SQL's `SELECT`, lowered to ordinary cells.

mod classify;
mod clauses;
mod correlation;
mod domain;
mod from;
mod grouping;
mod items;
mod join_clause;
mod joins;
mod lowering;
mod names;
mod outputs;
mod parser;
mod query;
mod select;
mod set_operations;
mod statement;
mod subqueries;
mod summary;
mod unnest;
mod windows;
mod wire;

pub use parser::{KEYWORDS, instead_of_statement, is_select};
pub use query::lower;
pub use summary::as_aggregate;
