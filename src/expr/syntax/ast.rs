//! The syntax tree. Every node keeps its children in one list, so that walking or rewriting one takes a few lines.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use crate::data::{Error, Result};

/// How deep an expression may nest. A run of one operator, such as `a + b + c`, is one level however long it is.
pub const NESTING_LIMIT: usize = 100;
/// How many values and operators an expression may have.
pub const SIZE_LIMIT: usize = 250_000;

pub(super) fn too_deep() -> Error {
    Error::usage(format!("this is nested more than {NESTING_LIMIT} deep"))
        .with_help("compute the inner part in a cell of its own")
}

pub fn too_large() -> Error {
    Error::usage(format!("this expression is too large: it comes to more than {SIZE_LIMIT} parts"))
        .with_help("put a long list in a file and join it, or compute a part in a cell of its own")
}

#[derive(Clone, Debug)]
pub struct Ast {
    pub form: Form,
    pub children: Vec<Ast>,
    /// Where it is in the text that it was parsed from. `0..0` for a node that nobody wrote.
    pub span: Range<usize>,
    depth: usize,
    size: usize,
}

/// Each comment lists the node's children.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Null,
    Bool(bool),
    /// As written, so that no digit is lost.
    Number(String),
    /// Without its quotes. Parameters in it are not yet replaced.
    Text(String),
    Parameter(String),
    /// The words after `INTERVAL`.
    Interval(String),
    /// The argument of `count(*)`.
    Star,
    /// `a.b.c`.
    Path(Vec<String>),
    /// JSON text, and a key or position in it.
    Member {
        /// Whether it is SQL that may have been written for a dialect in which positions count from 1.
        may_count_from_one: bool,
    },
    Not,
    Negate,
    And,
    Or,
    /// One more operand than operators, applied from left to right.
    Chain(Vec<Arithmetic>),
    /// The parts that `||` joins.
    Concat,
    Compare(Comparison),
    /// `IS NOT DISTINCT FROM`, for which null equals null.
    Same,
    IsNull,
    /// The value, then the list.
    In,
    /// The value, the lowest and the highest.
    Between,
    /// The text and the pattern.
    Like {
        ignore_case: bool,
        escape: Option<char>,
    },
    /// The subject if there is one, pairs of `WHEN` and `THEN`, and the `ELSE`, which is never absent.
    Case {
        subject: bool,
    },
    /// To a type, named in lower case.
    Cast(String),
    /// The arguments. The name is in lower case.
    Call {
        name: String,
        distinct: bool,
    },
    /// An aggregate call, and the keys of the `ORDER BY` in its brackets.
    Ordered(Vec<Direction>),
    /// A call, which may be `Ordered`, and its `FILTER` condition.
    Filter,
    /// A call, the keys of `PARTITION BY`, and those of `ORDER BY`.
    Over(Box<WindowSpec>),
    /// The values that it is compared with. Lowering adds the outer query's values that it names.
    Subquery(Box<Subquery>),
}

/// A query in an expression. Its grammar is SQL's, which reads it again from its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Subquery {
    /// With its brackets.
    pub text: String,
    pub start: usize,
    pub wanted: SubqueryUse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubqueryUse {
    Value,
    Exists,
    /// Whether so many values compare so with any of its rows. `IN` is `= ANY`.
    Any(Comparison, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Division that drops the fraction.
    Quotient,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WindowSpec {
    /// The named window that it adds to.
    pub base: Option<String>,
    pub order: Vec<Direction>,
    pub frame: Option<Frame>,
    /// The constants of the frame's start and end, for a `Bound::Distance`.
    pub distances: [Option<Ast>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// `ROWS` rather than `RANGE`.
    pub rows: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Unbounded,
    /// From the current row: negative for `PRECEDING`.
    Offset(i64),
    /// In a `RANGE`, so far from the current row's sort key.
    Distance {
        preceding: bool,
    },
}

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Or,
    And,
    Not,
    Test,
    Concat,
    Sum,
    Product,
    Sign,
    Suffix,
}

impl Ast {
    pub fn new(form: Form, children: Vec<Self>, span: Range<usize>) -> Self {
        let depth = children.iter().map(|child| child.depth + 1).max().unwrap_or(0);
        let size = children.iter().map(|child| child.size).sum::<usize>() + 1;
        Self { form, children, span, depth, size }
    }

    pub fn field(name: &str, span: Range<usize>) -> Self {
        Self::new(Form::Path(vec![name.into()]), Vec::new(), span)
    }

    pub fn call(name: &str, args: Vec<Self>, span: Range<usize>) -> Self {
        Self::new(Form::Call { name: name.into(), distinct: false }, args, span)
    }

    pub fn is_call(&self, function: &str) -> bool {
        matches!(&self.form, Form::Call { name, .. } if name == function)
    }

    /// How many nodes it has.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// What messages call it: its part of the text that it was parsed from.
    pub fn label<'t>(&self, text: &'t str) -> Cow<'t, str> {
        text.get(self.span.clone()).filter(|part| !part.is_empty()).map_or_else(|| self.to_string().into(), Cow::from)
    }

    pub fn spanning(self, span: Range<usize>) -> Self {
        Self { span, ..self }
    }

    /// Refuses a tree that could exhaust the stack, or that has grown by copying its own parts again and again.
    pub fn within_limits(self) -> Result<Self> {
        match self {
            Self { depth, .. } if depth > NESTING_LIMIT => Err(too_deep()),
            Self { size, .. } if size > SIZE_LIMIT => Err(too_large()),
            _ => Ok(self),
        }
    }

    /// The same node over other children.
    pub fn map_children<E>(&self, change: impl FnMut(&Self) -> Result<Self, E>) -> Result<Self, E> {
        Ok(Self::new(self.form.clone(), self.children.iter().map(change).collect::<Result<_, E>>()?, self.span.clone()))
    }

    /// Whether it, or anything in it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.contains(test))
    }

    /// The call inside `FILTER` and `ORDER BY`.
    pub fn bare_call(&self) -> &Self {
        if matches!(self.form, Form::Filter | Form::Ordered(_)) { self.children[0].bare_call() } else { self }
    }

    /// The parts that `AND` joins at its top.
    pub fn conjuncts(&self) -> Vec<&Self> {
        if self.form == Form::And { self.children.iter().flat_map(Self::conjuncts).collect() } else { vec![self] }
    }
}

/// Equal however they were spaced or bracketed.
impl PartialEq for Ast {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form && self.children == other.children
    }
}

impl Arithmetic {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let all = [Self::Add, Self::Subtract, Self::Multiply, Self::Divide, Self::Quotient, Self::Remainder];
        all.into_iter().find(|operator| operator.symbol() == symbol)
    }

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%"][self as usize]
    }
}

impl Comparison {
    pub const ALL: [Self; 6] =
        [Self::Equal, Self::NotEqual, Self::Less, Self::LessOrEqual, Self::Greater, Self::GreaterOrEqual];

    pub fn symbol(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">="][self as usize]
    }

    pub fn from_symbol(symbol: &str) -> Option<Self> {
        match symbol {
            "==" => Some(Self::Equal),
            "<>" => Some(Self::NotEqual),
            _ => Self::ALL.into_iter().find(|comparison| comparison.symbol() == symbol),
        }
    }

    /// The same test with its sides exchanged.
    pub fn mirrored(self) -> Self {
        [Self::Equal, Self::NotEqual, Self::Greater, Self::GreaterOrEqual, Self::Less, Self::LessOrEqual][self as usize]
    }

    /// The test that holds where this one fails.
    pub fn negated(self) -> Self {
        [Self::NotEqual, Self::Equal, Self::GreaterOrEqual, Self::Greater, Self::LessOrEqual, Self::Less][self as usize]
    }

    /// Whether it holds when the left side is `ordering` to the right.
    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        // A bit each for less, equal and greater, so that a loop over rows has no branch.
        let accepted: u8 = [0b010, 0b101, 0b001, 0b011, 0b100, 0b110][self as usize];
        accepted >> (ordering as i8 + 1) & 1 == 1
    }
}
