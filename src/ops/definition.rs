//! What defines an operator. Its checks, form, palette entry and reference page all come from this.

use super::{Builder, Relation, Settings};
use crate::data::Result;

pub struct Operator {
    /// Its `op` in a notebook.
    pub name: &'static str,
    pub title: &'static str,
    pub category: Category,
    pub help: &'static str,
    pub inputs: Inputs,
    /// The names of its outputs. The usual single one is unnamed.
    pub outputs: &'static [&'static str],
    pub settings: &'static [Setting],
    /// Whether it changes something outside the notebook, and so runs only when asked.
    pub is_sink: bool,
    pub body: Body,
}

impl Operator {
    /// An operator with one input and one output, for a definition to start from.
    pub const fn new(name: &'static str, title: &'static str, category: Category, body: Body) -> Self {
        let (inputs, outputs) = (Inputs::One, &[""]);
        Self { name, title, category, help: "", inputs, outputs, settings: &[], is_sink: false, body }
    }

    pub fn setting(&self, key: &str) -> Option<&'static Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }
}

/// How an operator becomes steps.
#[derive(Clone, Copy)]
pub enum Body {
    /// From its one input to its one output.
    Map(fn(&mut Builder, &Settings, Relation) -> Result<Relation>),
    /// From any inputs to a relation for each of its outputs.
    General(fn(&mut Builder, &Settings, Vec<Relation>) -> Result<Vec<Relation>>),
    /// It holds text in a language, which `lang` turns into other cells.
    Cells,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Source,
    Rows,
    Summarise,
    Combine,
    Analytics,
    Code,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    None,
    One,
    /// Left, then right.
    Two,
    /// One or more.
    Many,
    /// Any number, or none.
    Any,
}

pub struct Setting {
    pub key: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    pub required: bool,
    /// What its absence means, as a user would type it.
    pub default: Option<&'static str>,
    /// Whether a form keeps it folded away until it is set.
    pub advanced: bool,
}

impl Setting {
    pub const fn new(key: &'static str, label: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { key, label, kind, help, required: false, default: None, advanced: false }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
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
    /// A date, `today`, `yesterday` or `3 days ago`.
    Day,
    Command,
    Query,
    Pig,
    /// Any number of another kind. One alone needs no brackets.
    List(&'static Kind),
    /// A table from names to expressions.
    NamedExpressions,
}
