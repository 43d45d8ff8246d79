//! A parsed statement.

use std::ops::Range;

use crate::expr::syntax::{Ast, Direction};

pub struct Query {
    pub with: Vec<Table>,
    /// One, or the sides of its set operations, which apply from left to right.
    pub parts: Vec<Part>,
    /// The key of `ORDER BY ALL` is a `*`.
    pub order: Vec<(Ast, Direction)>,
    /// A number or a parameter.
    pub limit: Option<String>,
    pub offset: Option<String>,
}

impl Query {
    pub fn of(parts: Vec<Part>) -> Self {
        Self { with: Vec::new(), parts, order: Vec::new(), limit: None, offset: None }
    }
}

pub struct Part {
    pub body: Body,
    /// What comes before it.
    pub operation: SetOperation,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct SetOperation {
    pub kind: SetKind,
    pub keeps_repeats: bool,
    pub by_name: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SetKind {
    #[default]
    Union,
    Except,
    Intersect,
}

pub enum Body {
    Select(Box<Select>),
    Bracketed(Query),
}

#[derive(Default)]
pub struct Select {
    /// The keys of `DISTINCT ON`, or none for `DISTINCT` alone.
    pub distinct: Option<Vec<Ast>>,
    pub items: Vec<Item>,
    pub from: Option<Table>,
    pub joins: Vec<Join>,
    pub filter: Option<Ast>,
    pub group: Group,
    pub having: Option<Ast>,
    /// Those of the `WINDOW` clause, each as an `OVER` of null.
    pub windows: Vec<(String, Ast)>,
    pub qualify: Option<Ast>,
}

pub enum Item {
    All(Star),
    Value { value: Ast, alias: Option<String> },
}

/// `*` or `table.*`.
#[derive(Default)]
pub struct Star {
    pub table: Option<String>,
    /// Each with the column that it is for.
    pub changes: Vec<(String, Change)>,
    pub span: Range<usize>,
}

pub enum Change {
    Exclude,
    Replace(Ast),
    Rename(String),
}

#[derive(Default)]
pub enum Group {
    #[default]
    None,
    /// By each of these lists of keys in turn. A plain `GROUP BY` has one.
    Sets(Vec<Vec<Ast>>),
    /// By every item that has no aggregate.
    All,
}

pub struct Table {
    pub source: Source,
    /// Empty for a subquery that has none.
    pub alias: String,
    /// New names for its first columns.
    pub columns: Vec<String>,
    pub numbering: Option<Numbering>,
    pub span: Range<usize>,
}

impl Table {
    pub fn new(source: Source, span: Range<usize>) -> Self {
        Self { source, alias: String::new(), columns: Vec::new(), numbering: None, span }
    }
}

/// A column with each element's position in an `unnest`: `WITH ORDINALITY`, or BigQuery's `WITH OFFSET`.
pub struct Numbering {
    pub name: String,
    pub starts_at_zero: bool,
}

pub enum Source {
    Named(String),
    Query(Query),
    /// A query that may name the tables before it.
    Lateral(Query),
    Values(Vec<Vec<Ast>>),
    /// A call that gives rows, such as `unnest(tags)`.
    Function(Ast),
}

pub struct Join {
    /// As the `join` cell spells it.
    pub how: &'static str,
    pub is_asof: bool,
    pub is_natural: bool,
    pub table: Table,
    pub on: Option<Ast>,
    pub using: Vec<String>,
}

impl Join {
    /// Whether it keeps the right rows with no match, and so may make the tables before it null.
    pub fn keeps_right(&self) -> bool {
        matches!(self.how, "right" | "full")
    }
}
