//! One item of a setting as a tree: an expression, with the name or the direction that follows it.

use std::fmt::{self, Display, Formatter};

use super::{Ast, Cursor, Dialect, Direction, Form, parse, parse_named, quote_field};
use crate::data::Result;
use crate::expr::params::escape_parameters;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub ast: Ast,
    /// Of the column that it makes, or else empty. Parameters in it are not yet replaced.
    pub name: String,
    pub direction: Direction,
    written: String,
}

impl From<Ast> for Term {
    fn from(ast: Ast) -> Self {
        Self::directed(ast, Direction::default())
    }
}

impl Term {
    /// A column with exactly this name.
    pub fn named(ast: Ast, name: &str) -> Self {
        let mut term = Self { name: escape_parameters(name), ..ast.into() };
        if !matches!(&term.ast.form, Form::Path(steps) if *steps == [&*term.name]) {
            term.written += &format!(" AS {}", quote_field(name));
        }
        term
    }

    pub fn directed(ast: Ast, direction: Direction) -> Self {
        Self { written: format!("{ast}{direction}"), ast, name: String::new(), direction }
    }

    pub fn star() -> Self {
        Ast::new(Form::Star, Vec::new(), 0..0).into()
    }

    fn parsed(ast: Ast, text: &str) -> Self {
        Self { ast, name: String::new(), direction: Direction::default(), written: text.into() }
    }

    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::parsed(parse(text)?, text))
    }

    /// `EXPR [AS NAME]`, or `*`.
    pub fn parse_column(text: &str) -> Result<Self> {
        if text.trim() == "*" {
            return Ok(Self::star());
        }
        let (name, ast) = parse_named(text)?;
        Ok(Self { name, ..Self::parsed(ast, text) })
    }

    /// `EXPR [ASC | DESC] [NULLS FIRST | NULLS LAST]`.
    pub fn parse_sort_key(text: &str) -> Result<Self> {
        let mut cursor = Cursor::new(text, Dialect::Expression)?;
        let ast = cursor.expression()?;
        let direction = cursor.direction();
        cursor.finish()?;
        Ok(Self { direction, ..Self::parsed(ast, text) })
    }

    /// Expressions with commas between them, which are the children of its tree.
    pub fn parse_row(text: &str) -> Result<Self> {
        let mut cursor = Cursor::new(text, Dialect::Expression)?;
        let values = cursor.list(Cursor::expression)?;
        cursor.finish()?;
        Ok(Self::parsed(Ast::call("row", values, 0..text.len()), text))
    }

    pub fn row(values: Vec<Ast>) -> Self {
        let written = Vec::from_iter(values.iter().map(Ast::to_string)).join(", ");
        Self::parsed(Ast::call("row", values, 0..0), &written)
    }
}

/// As a user would type it in the setting.
impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}
