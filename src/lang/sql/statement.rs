//! A parsed statement.

use std::ops::Range;

use crate::expr::syntax::{Ast, Direction};

pub struct Query {
    pub with: Vec<Table>,
    /// One, or the sides of its unions.
    pub parts: Vec<Part>,
    pub order: Vec<(Ast, Direction)>,
    /// A number or a parameter.
    pub limit: Option<String>,
    pub offset: Option<String>,
}

pub struct Part {
    pub body: Body,
    /// Whether `UNION` without `ALL` comes before it.
    pub drops_repeats: bool,
    pub span: Range<usize>,
}

pub enum Body {
    Select(Box<Select>),
    Bracketed(Query),
}

pub struct Select {
    pub distinct: bool,
    pub items: Vec<Item>,
    pub from: Table,
    pub joins: Vec<Join>,
    pub filter: Option<Ast>,
    pub group: Group,
    pub having: Option<Ast>,
    pub qualify: Option<Ast>,
}

pub enum Item {
    /// `*` or `table.*`.
    All {
        table: Option<String>,
        span: Range<usize>,
    },
    Value {
        value: Ast,
        alias: Option<String>,
    },
}

pub enum Group {
    By(Vec<Ast>),
    /// By every item that has no aggregate.
    All,
}

pub struct Table {
    pub source: Source,
    /// Empty for a subquery that has none.
    pub alias: String,
    /// New names for its first columns.
    pub columns: Vec<String>,
    pub span: Range<usize>,
}

pub enum Source {
    Named(String),
    Query(Query),
}

pub struct Join {
    /// As the `join` cell spells it.
    pub how: &'static str,
    pub table: Table,
    pub on: Option<Ast>,
    pub using: Vec<String>,
}
