//! A measure over time, as a headline needs it: its sparkline, and which of its periods can be compared.

use std::ops::Range;

use super::query::{BoardQuery, Results, history_wire, slack, table_of};
use crate::chart::ChartRows;
use crate::data::{Clock, DAY, Periods, Table, Value, Zone};
use crate::lang;

const HOUR: i64 = DAY / 24;

#[derive(Default)]
pub(super) struct Trend {
    pub spark: Vec<Option<f64>>,
    /// The periods that the data covers in full.
    pub complete: Vec<Point>,
    /// How many periods make a week of days, or a day of hours. `None` for any other step.
    pub cycle: Option<usize>,
    /// Whether its rows end before the data does, as those of visits may under a narrow filter.
    pub ends_early: bool,
    /// The row that stands for now: the last complete one, or else the nearest to that.
    pub latest: Option<usize>,
}

pub(super) struct Point {
    pub row: usize,
    pub name: String,
    pub value: Option<f64>,
}

impl BoardQuery {
    /// Of `column`, or else of `value`. `None` while the result is not there.
    pub(super) fn trend(&self, wire: &str, column: &str, results: &Results) -> Option<Trend> {
        Some(self.trend_in(table_of(results, wire)?, wire, column, results))
    }

    /// The same from the start of the data, if the range leaves that out.
    pub(super) fn history(&self, wire: &str, column: &str, results: &Results) -> Option<Trend> {
        Some(self.trend_in(table_of(results, &history_wire(wire))?, wire, column, results))
    }

    fn trend_in(&self, table: &Table, wire: &str, column: &str, results: &Results) -> Trend {
        const FEWEST_POINTS: usize = 3;
        let rows = ChartRows(table);
        let column = if rows.has(column) { column } else { "value" };
        let cell = self.graph.source_of(wire).and_then(lang::plain_cell);
        let step = cell.as_ref().and_then(|cell| {
            let own = cell.settings.get("step").and_then(toml::Value::as_str);
            own.or(cell.operator()?.setting("step")?.default)?.parse().ok()
        });
        let times_of = |row: usize, later: i64| {
            let start = match rows.value(row, "period") {
                Value::Date(date) => Clock::new(&table.zone).start_of(date),
                Value::Time(time) => time,
                _ => return None,
            };
            let mut calendar = Periods { step: step?, zone: table.zone.clone() }.calendar();
            let period = calendar.period(start);
            Some(calendar.times(period + later))
        };
        // A series of visits knows only when they began, but every headline is to compare the same days.
        let is_trailing = cell.as_ref().is_some_and(|cell| cell.settings.contains_key("span"));
        let is_covered = |row, later| times_of(row, later).is_some_and(|times| self.covers(results, &times));
        let is_complete = |row: &usize| !rows.flag(*row, "partial") || !is_trailing && is_covered(*row, 0);
        let point = |row| Point {
            row,
            name: period_name(&rows.value(row, "period"), &table.zone),
            value: rows.number(row, column),
        };
        let complete = Vec::from_iter(rows.all().filter(is_complete).map(point));
        let length = rows.all().next().and_then(|row| times_of(row, 0)).map(|times| times.end - times.start);
        let cycle = length.and_then(|length| match length {
            HOUR => Some(24),
            length if (length - DAY).abs() <= HOUR => Some(7),
            _ => None,
        });
        // An incomplete period at either end would look like a fall.
        let values = match complete.len() {
            FEWEST_POINTS.. => Vec::from_iter(complete.iter().map(|point| point.value)),
            _ => rows.all().map(|row| rows.number(row, column)).collect(),
        };
        let ends_early = complete.last().is_some_and(|last| is_covered(last.row, 1));
        let last_covered = || rows.all().rfind(|row| is_covered(*row, 0)).or(rows.all().next_back());
        let latest = complete.last().map(|point| point.row).or_else(last_covered);
        Trend { spark: thinned(values, cycle), complete, cycle, ends_early, latest }
    }

    /// Whether these times lie within both the data and the range.
    fn covers(&self, results: &Results, times: &Range<i64>) -> bool {
        let slack = slack(times.end - times.start);
        self.span(results).is_some_and(|[first, last]| first <= times.start + slack && times.end - slack <= last + 1)
            && self.range.start.is_none_or(|start| start <= times.start)
            && self.range.end.is_none_or(|end| times.end <= end)
    }
}

/// A long series as the means of its runs. Runs of days are whole weeks, so that weekends make no ripple.
fn thinned(values: Vec<Option<f64>>, cycle: Option<usize>) -> Vec<Option<f64>> {
    const MOST_POINTS: usize = 100;
    if values.len() <= MOST_POINTS {
        return values;
    }
    let run = values.len().div_ceil(MOST_POINTS).next_multiple_of(if cycle == Some(7) { 7 } else { 1 });
    values.rchunks_exact(run).rev().map(|run| mean(run.iter().copied())).collect()
}

pub(super) fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values = Vec::from_iter(values.flatten());
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub(super) fn period_name(period: &Value, zone: &Zone) -> String {
    let spell =
        |time, zone: &Zone, pattern| zone.rules().to_datetime(Zone::timestamp(time)).strftime(pattern).to_string();
    match period {
        Value::Date(day) => spell(i64::from(*day) * DAY, &Zone::UTC, "%-d %b"),
        Value::Time(time) => spell(*time, zone, "%-d %b, %H:%M"),
        other => other.to_text(zone),
    }
}
