//! What defines an operator. Its checks, form, palette entry, query, charts and reference page all come from this.

use super::{Builder, Cell, Relation, Setting, Settings, Template};
use crate::chart::{Chart, ChartData, ChartRows};
use crate::data::{Result, Table};
use crate::expr::{Env, quote_text};

pub struct Operator {
    /// Its `op` in a notebook.
    pub name: &'static str,
    pub title: &'static str,
    pub category: Category,
    /// The name of a Phosphor icon, such as `FUNNEL`. Without one, the window shows that of its category.
    pub icon: Option<&'static str>,
    pub help: &'static str,
    pub inputs: Inputs,
    /// The names of its outputs. The usual single one is unnamed.
    pub outputs: &'static [&'static str],
    pub settings: &'static [Setting],
    /// Whether it changes something outside the notebook, and so runs only when asked.
    pub is_sink: bool,
    pub body: Body,
    /// What the notebook's filters do here. Without it, they do what is usual in its category.
    pub filtering: fn(&Settings) -> Filtering,
    /// For an analysis that follows users from event to event: what it means that a filter keeps only some of those.
    pub when_filtered: Option<&'static str>,
    pub query: Option<QuerySyntax>,
    /// Without these, its result is drawn like any other table.
    pub charts: Option<Charts>,
    /// How to list the users behind a number in one column of a cell's result, if it counts a set of users.
    pub drill_down: fn(&Cell, column: &str) -> Option<DrillDown>,
    pub templates: &'static [Template],
}

impl Operator {
    /// An operator with one input and one output, for a definition to start from.
    pub const fn new(name: &'static str, title: &'static str, category: Category, body: Body) -> Self {
        Self {
            name,
            title,
            category,
            icon: None,
            help: "",
            inputs: Inputs::One,
            outputs: &[""],
            settings: &[],
            is_sink: false,
            body,
            filtering: Filtering::usual_in(category),
            when_filtered: None,
            query: None,
            charts: None,
            drill_down: |_, _| None,
            templates: &[],
        }
    }

    pub fn setting(&self, key: &str) -> Option<&'static Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }

    /// A cell as the window adds it.
    pub fn new_cell(&self) -> Cell {
        let initial = self.settings.iter().filter_map(|setting| Some((setting.key, setting.initial?)));
        initial.fold(Cell::new(self.name, self.name), |cell, (key, value)| cell.with(key, value))
    }

    pub fn read_settings(&self, given: &toml::Table, env: &Env) -> Result<Settings> {
        Settings::check(self.name, self.settings, given, env)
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

/// What the notebook's filters do at a cell whose input is still records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtering {
    /// Nothing yet, since its rows are records too.
    Later,
    /// They narrow its input.
    Before,
    /// They narrow its own `since`, `until` and `where`.
    AsSettings,
    /// Its body applies `Builder::filters`.
    InBody,
    /// They narrow what it writes, but not the rows that it passes on.
    WhereWritten,
    /// It fills a store, so neither it nor any cell before it is filtered.
    Never,
}

impl Filtering {
    const fn usual_in(category: Category) -> fn(&Settings) -> Self {
        match category {
            Category::Summarise => |_| Self::Before,
            Category::Analytics => |_| Self::AsSettings,
            _ => |_| Self::Later,
        }
    }
}

/// A query that stands for one cell: the operator's name, its subject, then clauses in any order.
#[derive(Clone, Copy)]
pub struct QuerySyntax {
    /// The setting whose value comes first, with no keyword.
    pub subject: &'static str,
    /// The settings that have a clause. Its keyword is the setting's key with spaces for underscores, except that
    /// `since` stands for `TIME FROM … TO …`. What follows the keyword depends on the setting's kind.
    pub clauses: &'static [&'static str],
    /// Two clauses that cannot both be given.
    pub exclusive: Option<[&'static str; 2]>,
}

/// How an analysis draws its result.
#[derive(Clone, Copy)]
pub struct Charts {
    pub draw: fn(&Settings, &ChartData) -> Result<Vec<Chart>>,
    /// The result in one sentence, from a table that may have no rows, and may or may not have the `details`.
    pub reading: Option<fn(&Settings, ChartRows) -> Option<String>>,
    /// Whether that sentence is the answer, and so is printed even where no person is watching, as under cron.
    pub is_reading_needed: bool,
    /// Whether these settings give the table that `draw` expects.
    pub applies: fn(&Settings) -> bool,
    /// Keys and values that add columns for the charts to show. Each is set only where the user left the default.
    pub details: fn(&Settings) -> &'static [(&'static str, &'static str)],
    /// From a cell and its result, the cell that computes `ChartData::other`, if some groups are too small to draw.
    pub other_groups: fn(Cell, &Settings, &Table) -> Option<Cell>,
}

impl Charts {
    pub const fn new(draw: fn(&Settings, &ChartData) -> Result<Vec<Chart>>) -> Self {
        Self {
            draw,
            reading: None,
            is_reading_needed: false,
            applies: |_| true,
            details: |_| &[],
            other_groups: |_, _, _| None,
        }
    }
}

/// Which rows of an analysis with `per_user` set are the users behind one of its numbers.
pub struct DrillDown {
    /// The columns that must be as in the number's row, if the result has them.
    pub keys: &'static [&'static str],
    pub condition: Option<String>,
    /// Settings to clear first, such as those that only add columns to the totals.
    pub without: Vec<&'static str>,
    /// Settings to set first.
    pub with: Vec<(&'static str, toml::Value)>,
}

impl DrillDown {
    pub fn by(keys: &'static [&'static str]) -> Self {
        Self { keys, condition: None, without: Vec::new(), with: Vec::new() }
    }

    pub fn where_text(self, column: &str, value: &str) -> Self {
        Self { condition: Some(format!("{column} = {}", quote_text(value))), ..self }
    }

    pub fn with(mut self, key: &'static str, value: impl Into<toml::Value>) -> Self {
        self.with.push((key, value.into()));
        self
    }

    pub fn without(mut self, settings: &[&'static str]) -> Self {
        self.without.extend(settings);
        self
    }
}
