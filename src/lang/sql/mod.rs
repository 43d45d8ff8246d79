//! SQL's `SELECT`, lowered to ordinary cells.

mod correlation;
mod from;
mod grouping;
mod items;
mod joins;
mod lower;
mod names;
mod outputs;
mod parser;
mod select;
mod set_operations;
mod statement;
mod subqueries;
mod unnest;
mod windows;
mod wire;

pub use lower::lower;
pub use parser::{KEYWORDS, instead_of_statement, is_select};
