//! SQL's `SELECT`, lowered to ordinary cells.

mod grouping;
mod joins;
mod lower;
mod names;
mod parser;
mod select;
mod statement;
mod windows;

pub use lower::lower;
pub use parser::{KEYWORDS, is_select};
