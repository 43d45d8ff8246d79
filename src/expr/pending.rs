//! Signatures that the rest of the crate is written against. Each moves to its own file as it is built.
#![allow(unused_variables)]

use std::sync::Arc;

use super::{Env, Expr, Scope};
use crate::data::{Name, Result, Type};
use crate::monoid::Monoid;

/// One aggregate inside a measure, such as the `sum(x)` of `sum(x) / count(*)`.
#[derive(Clone, Debug)]
pub struct AggregateCall {
    /// The column that holds its result.
    pub output: Name,
    pub monoid: Arc<dyn Monoid>,
    /// Never empty. A row whose first argument is null is ignored: `count(*)` counts a constant, and `FILTER`
    /// makes the first argument null.
    pub args: Vec<Expr>,
    /// Whether equal first arguments count once. There is then only one argument.
    pub distinct: bool,
}

/// An expression over aggregates.
#[derive(Clone, Debug)]
pub struct Measure {
    pub name: String,
    pub calls: Vec<AggregateCall>,
    /// Reads the outputs of `calls`, and keys.
    pub value: Expr,
}

/// What a measure needs besides its input's scope.
pub struct Grouping<'a> {
    /// The keys as they are after grouping, which a measure may name outside its aggregates.
    pub keys: &'a crate::data::Schema,
    /// The input's order, which breaks the ties of `first` and `last`.
    pub order: Expr,
    /// Makes a column name that the plan does not have yet.
    pub fresh: &'a mut dyn FnMut(&str) -> Name,
}

impl Scope<'_> {
    pub fn bind(&self, text: &str) -> Result<Expr> {
        todo!()
    }

    /// A condition, as the parts that `AND` joins at its top.
    pub fn bind_conditions(&self, text: &str) -> Result<Vec<Expr>> {
        todo!()
    }

    /// `EXPR [AS NAME]`. Without `AS`, the name is the field's or else the text itself.
    pub fn bind_named(&self, text: &str) -> Result<(String, Expr)> {
        todo!()
    }

    /// `EXPR [ASC | DESC] [NULLS FIRST | NULLS LAST]`, as a sort key of type `Bytes`.
    pub fn bind_sort_key(&self, text: &str) -> Result<Expr> {
        todo!()
    }

    /// `EXPR [AS NAME]`, with aggregates.
    pub fn bind_measure(&self, text: &str, grouping: &mut Grouping) -> Result<Measure> {
        todo!()
    }
}

impl Expr {
    /// A function of the language, by its name.
    pub fn call(function: &str, args: Vec<Expr>, env: &Env) -> Result<Expr> {
        todo!()
    }

    /// The value as another type, as wherever one is needed: what does not fit is null, and counted in a warning
    /// that names it by `label`.
    pub fn convert(self, ty: Type, label: &str, env: &Env) -> Result<Expr> {
        todo!()
    }

    /// True where all are. With no conditions, true.
    pub fn all(conditions: Vec<Expr>) -> Expr {
        todo!()
    }

    /// True where any is. With no conditions, false.
    pub fn any(conditions: Vec<Expr>) -> Expr {
        todo!()
    }

    pub fn is_not_null(self) -> Expr {
        todo!()
    }

    /// The value where `condition` is true, else null.
    pub fn only_where(self, condition: Expr) -> Expr {
        todo!()
    }

    /// Bytes that order as users expect the value to (text by its `Reading`), with nulls last.
    pub fn sort_key(self, descending: bool, env: &Env) -> Expr {
        todo!()
    }

    /// The values' plain ascending keys (`data::sort_key`), end to end.
    pub fn joined_keys(parts: Vec<Expr>) -> Expr {
        todo!()
    }
}

/// Replaces each `${name}` in a setting that is not an expression, such as a path.
pub fn substitute(text: &str, env: &Env) -> Result<String> {
    todo!()
}

/// `name` as an expression that names that field, in backticks where it needs them.
pub fn quote_field(name: &str) -> String {
    todo!()
}

/// `text` as a string literal.
pub fn quote_text(text: &str) -> String {
    todo!()
}
