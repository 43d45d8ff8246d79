//! The *domain* of a correlated subquery: a table of the different outer values that it names.

use super::wire::Wire;
use crate::expr::syntax::{Ast, Form};

/// The column that tells the rows of a domain apart. Unlike the values, it is never null, and equals only itself.
pub const DOMAIN_KEY: &str = "#outer";

#[derive(Default)]
pub struct Correlation {
    /// `None` if it names nothing, or while that is being found out.
    pub domain: Option<Wire>,
    /// Whether all that matters is if it has a row.
    pub tests_existence: bool,
}

/// Whether this very node reads a column of a domain.
pub fn is_outer_column(ast: &Ast) -> bool {
    matches!(&ast.form, Form::Path(steps) if steps[0].starts_with(DOMAIN_KEY))
}

/// The column of the outer value with this number.
pub fn value_name(index: usize) -> String {
    format!("{DOMAIN_KEY} {index}")
}
