//! What defines one setting of an operator.

pub struct Setting {
    pub key: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    pub required: bool,
    /// What its absence means, as a user would type it.
    pub default: Option<&'static str>,
    /// What a form shows while it is absent and has no default.
    pub unset: Option<&'static str>,
    /// What a new cell gets, where the default must stay as released but would mislead.
    pub initial: Option<&'static str>,
    /// Whether a form keeps it folded away until it is set.
    pub advanced: bool,
    /// Whether a list may be written as a table, whose entries are then its items, each as `NAME = VALUE`.
    pub may_be_table: bool,
    /// The key of another setting, whose expression has the values that a form offers for this one.
    pub values_of: Option<&'static str>,
}

impl Setting {
    pub const fn new(key: &'static str, label: &'static str, kind: Kind, help: &'static str) -> Self {
        Self {
            key,
            label,
            kind,
            help,
            required: false,
            default: None,
            unset: None,
            initial: None,
            advanced: false,
            may_be_table: false,
            values_of: None,
        }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn when_unset(self, meaning: &'static str) -> Self {
        Self { unset: Some(meaning), ..self }
    }

    pub const fn starting_as(self, value: &'static str) -> Self {
        Self { initial: Some(value), ..self }
    }

    pub const fn or_table(self) -> Self {
        Self { may_be_table: true, ..self }
    }

    pub const fn among_values_of(self, key: &'static str) -> Self {
        Self { values_of: Some(key), ..self }
    }

    pub const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    /// Whether it divides an analysis into groups.
    pub fn is_breakdown(&self) -> bool {
        self.key == "by" && self.kind == Kind::Expression
    }
}

/// What a setting holds, which decides its check and its widget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Markdown,
    Flag,
    /// A whole number, 0 or more.
    Count,
    Number,
    Choice(&'static [&'static str]),
    /// A file, folder or glob to read.
    InputPath,
    OutputPath,
    /// The name of one of the input's fields.
    Field,
    Expression,
    Condition,
    /// `EXPR [AS NAME]`.
    Column,
    /// `EXPR [AS NAME]`, with aggregates.
    Measure,
    /// `EXPR [AS NAME]`, with window functions.
    WindowMeasure,
    /// `EXPR [DESC]`.
    SortKey,
    /// `NAME` or `LEFT = RIGHT`.
    JoinKey,
    /// An event's name, or `*`.
    Event,
    /// An event, perhaps with a condition of its own.
    FunnelStep,
    /// Such as `30 minutes`.
    Interval,
    /// An interval, or `all` for the whole time range.
    Period,
    /// A date, `today`, `yesterday` or `3 days ago`.
    Day,
    Command,
    Query,
    Pig,
    /// Any number of another kind. One alone needs no brackets.
    List(&'static Kind),
    /// A table from names to expressions.
    NamedExpressions,
    /// A table from names to what a segment counts, such as `"view" UNIQUE`.
    Series,
    /// A table from names to expressions over the cell's series.
    Formulas,
    /// The name of one of the cell's series or formulas.
    SeriesName,
    /// A table from dates to texts.
    Annotations,
}

impl Kind {
    /// For a kind that holds a table, an entry as a user would type it.
    pub fn example_entry(self) -> Option<&'static str> {
        match self {
            Self::NamedExpressions | Self::Formulas => Some("name = \"expression\""),
            Self::Series => Some("viewers = '\"view\" UNIQUE'"),
            Self::Annotations => Some("2026-01-31 = \"Launch\""),
            _ => None,
        }
    }
}
