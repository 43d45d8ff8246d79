//! Expressions as text: tokens, syntax trees, and the way from each to the other. Nothing here knows a schema.

mod ast;
mod calls;
mod cursor;
mod dialects;
mod intervals;
mod lexer;
mod parser;
mod print;
mod subqueries;
mod term;
mod windows;

pub use ast::{
    Arithmetic, Ast, Bound, Comparison, Direction, Form, Frame, NESTING_LIMIT, SIZE_LIMIT, Subquery, SubqueryUse,
    WindowSpec, too_large,
};
pub use cursor::Cursor;
pub use lexer::{Dialect, Token, TokenKind, tokenize};
pub use parser::{KEYWORDS, parse, parse_named};
pub use print::{all_of, bracketed, equals, quote_field, quote_text};
pub use term::Term;
