//! From a chart's number to the `change` cell that asks about the same thing.

use crate::data::Table;
use crate::expr::syntax::{Ast, Form, Term, parse};
use crate::expr::{all_of, bracketed, equals, is_aggregate, quote_field, quote_text};
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::analytics::{ANY_EVENT, SegmentSeries};
use crate::ops::{Category, Operator, QUERY};

#[derive(Clone)]
pub struct Question {
    /// The cells that make the records, where the notebook has none that does.
    pub preparation: Vec<Cell>,
    /// It reads the records, and has no periods yet.
    pub change: Cell,
    /// Whether it measures what the chart does, and not just the activity behind it.
    pub is_exact: bool,
}

impl Question {
    /// About `column` of the table of `cell`. With a row of that table, it keeps to the row's group.
    pub fn about(graph: &Graph, cell: &Cell, column: &str, row: Option<(&Table, usize)>) -> Option<Self> {
        let summary = graph.upstream(cell).find(|cell| summarises(cell))?;
        let input = summary.from.first()?;
        let summary = lang::plain_cell(summary).unwrap_or_else(|| summary.clone());
        let text = |key: &str| summary.settings.get(key)?.as_str().filter(|text| !text.trim().is_empty());
        // A moving average is explained by the values that it smooths.
        let smoothed = || if column == "average" { Some("value") } else { column.strip_suffix("_average") };
        let own = measured(&summary, column).or_else(|| measured(&summary, smoothed()?));
        let is_exact = own.as_ref().is_some_and(|own| own.span.is_none()) && text("span").is_none();
        let counts_users = summary.operator().is_some_and(|operator| operator.setting("user").is_some());
        let event = text("event").unwrap_or(ANY_EVENT).into();
        let own = own.unwrap_or(SegmentSeries { event, unique: counts_users, ..SegmentSeries::default() });

        let (time, keys) = match counts_users {
            true => (text("time").map(String::from), Vec::from_iter(text("by").map(|by| (by.into(), "group".into())))),
            false => time_and_keys(&summary),
        };
        let groups = keys.iter().filter_map(|(key, column)| {
            let (table, row) = row?;
            Some(equals(&bracketed(key), &table.value(row, table.position(column)?), &table.zone))
        });
        let condition = all_of(text("where").map(String::from).into_iter().chain(own.condition).chain(groups));
        let mut change = Cell::new("why", "change").reading(input);
        let user = text("user").map(String::from);
        let event = Some(own.event).filter(|event| event != ANY_EVENT);
        for (key, value) in
            [("event", event), ("where", condition), ("measure", own.measure), ("user", user), ("time", time)]
        {
            change.settings.extend(value.map(|value| (key.into(), value.into())));
        }
        Some(Self {
            preparation: Vec::new(),
            change: if own.unique { change.with("unique", true) } else { change },
            is_exact,
        })
    }
}

fn summarises(cell: &Cell) -> bool {
    let is_summary = |operator: &Operator| {
        operator.charts.is_some() || operator.category == Category::Summarise && operator.setting("by").is_some()
    };
    cell.is(&QUERY) || cell.operator().is_some_and(is_summary)
}

/// For a summary by keys: the time that its periods are made of, and each other key with its column.
fn time_and_keys(summary: &Cell) -> (Option<String>, Vec<(String, String)>) {
    let is_period = |ast: &Ast| ["date", "week", "month", "date_trunc", "time_bucket"].iter().any(|it| ast.is_call(it));
    let mut keys = summary.terms("by");
    if keys.is_empty() {
        return (None, Vec::new());
    }
    let period = keys.remove(keys.iter().position(|key| is_period(&key.ast)).unwrap_or(0)).ast;
    let time = period.children.last().filter(|_| is_period(&period)).unwrap_or(&period).to_string();
    (Some(time).filter(|time| time != "time"), keys.into_iter().map(|key| (key.ast.to_string(), key.name)).collect())
}

/// What a column of a summary measures, if its settings say so.
fn measured(summary: &Cell, column: &str) -> Option<SegmentSeries> {
    let entry = |key: &str, name: &str| summary.settings.get(key)?.get(name)?.as_str();
    let of_measure =
        |measure: String| SegmentSeries { event: ANY_EVENT.into(), measure: Some(measure), ..SegmentSeries::default() };
    let named = |ast: &Ast| format!("{ast} AS {}", quote_field(column));
    let text = |key: &str| summary.settings.get(key)?.as_str().filter(|text| !text.trim().is_empty());
    let series = |name: &str| match entry("series", name) {
        Some(series) => series.parse().ok(),
        None if name == "value" && summary.operator()?.setting("unique").is_some() => Some(SegmentSeries {
            event: text("event").unwrap_or(ANY_EVENT).into(),
            unique: summary.is_on("unique"),
            measure: text("measure").map(String::from),
            ..SegmentSeries::default()
        }),
        None => None,
    };
    if let Some(formula) = entry("formulas", column) {
        let user = text("user").unwrap_or("user");
        return Some(of_measure(named(&with_aggregates(&parse(formula).ok()?, &series, user)?)));
    }
    let is_plain = summary.operator().is_some_and(|operator| operator.charts.is_none());
    let computed = summary.terms("compute").into_iter().find(|term| is_plain && term.name == column);
    computed.map(|term| of_measure(named(&term.ast))).or_else(|| series(column))
}

/// A formula with each series' name replaced by one aggregate that gives its value.
fn with_aggregates(formula: &Ast, series: &dyn Fn(&str) -> Option<SegmentSeries>, user: &str) -> Option<Ast> {
    let Form::Path(steps) = &formula.form else {
        return formula.map_children(|child| with_aggregates(child, series, user).ok_or(())).ok();
    };
    let own = series(&steps[0]).filter(|own| own.span.is_none())?;
    let count = if own.unique { format!("count(DISTINCT {user}\n)") } else { "count(*)".into() };
    let aggregate = Term::parse_column(&own.measure.unwrap_or(count)).ok().filter(|term| is_aggregate(&term.ast))?.ast;
    let event = (own.event != ANY_EVENT).then(|| format!("event = {}", quote_text(&own.event)));
    match all_of(event.into_iter().chain(own.condition)) {
        Some(condition) => parse(&format!("{aggregate} FILTER (WHERE {})", bracketed(&condition))).ok(),
        None => Some(aggregate),
    }
}
