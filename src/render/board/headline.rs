//! A headline number, its sparkline and its change.

use super::content::spelt;
use super::{Change, Headline};
use crate::chart::{ChartRows, Target};
use crate::data::{DAY, Error, Result, Table, Value, Zone};
use crate::notebook::{Tile, TileUnit};

pub(super) struct Numbers<'a> {
    pub table: &'a Table,
    pub trend: Option<&'a Table>,
    /// The same as `table` for the period before, and whether the data covers all of the present one.
    pub before: Option<(&'a Table, bool)>,
}

/// A table with a row for each period gives its latest complete one, and is its own trend.
pub(super) fn headline(tile: &Tile, numbers: &Numbers, compares: bool) -> Result<Headline> {
    let table = numbers.table;
    let rows = ChartRows(table);
    let position = column_of(tile, table)?;
    let column = &table.fields[position].name;
    let is_series = rows.has("period") && table.rows() > 1;
    if rows.has("group") || table.rows() > 1 && !is_series {
        let error =
            Error::usage(format!("a headline is one number, and `{}` has one for each of several values", tile.cell));
        return Err(error.with_help("show it as a list or a chart"));
    }
    let trend = if is_series { Some(table) } else { numbers.trend };
    let trend = trend.map(|trend| Trend::of(trend, column)).unwrap_or_default();
    let row = if is_series { trend.complete.last().map_or(table.rows() - 1, |point| point.row) } else { 0 };

    let change = match numbers.before {
        _ if !compares => None,
        _ if is_series => trend.latest_change(tile),
        Some((before, is_complete)) if before.rows() == 1 => {
            let against = if is_complete { "vs the period before" } else { "so far, vs the period before" };
            change(tile, rows.number(0, column), ChartRows(before).number(0, column), against.into())
        }
        _ => trend.recent_change(tile),
    };
    let caption = match is_series.then(|| period_name(&rows.value(row, "period"), &table.zone)) {
        Some(period) if rows.flag(row, "partial") => format!("{period}, incomplete"),
        period => period.unwrap_or_default(),
    };
    let [value, exact] = spelt(&table.value(row, position), &table.fields[position], tile.unit);
    Ok(Headline { value, exact, caption, change, spark: trend.spark, target: Target::new(row, column) })
}

/// The tile's own, or else `value`, or else the first that has numbers.
fn column_of(tile: &Tile, table: &Table) -> Result<usize> {
    let names = table.fields.iter().map(|field| field.name.as_str());
    match &tile.column {
        Some(name) => table
            .position(name)
            .ok_or_else(|| Error::usage(format!("there is no column `{name}`")).suggesting(name, names)),
        None => (table.position("value").or_else(|| table.fields.iter().position(|field| field.holds_numbers())))
            .ok_or_else(|| Error::usage(format!("`{}` has no number to show", tile.cell))),
    }
}

#[derive(Default)]
struct Trend {
    spark: Vec<Option<f64>>,
    /// The periods that the data covers in full.
    complete: Vec<Point>,
}

struct Point {
    row: usize,
    name: String,
    day: Option<i32>,
    value: Option<f64>,
}

impl Trend {
    fn of(table: &Table, column: &str) -> Self {
        const FEWEST_POINTS: usize = 3;
        let rows = ChartRows(table);
        let column = if rows.has(column) { column } else { "value" };
        let point = |row| {
            let period = rows.value(row, "period");
            let day = if let Value::Date(day) = period { Some(day) } else { None };
            Point { row, name: period_name(&period, &table.zone), day, value: rows.number(row, column) }
        };
        let complete = Vec::from_iter(rows.all().filter(|row| !rows.flag(*row, "partial")).map(point));
        // An incomplete period at either end would look like a fall.
        let spark = match complete.len() {
            FEWEST_POINTS.. => complete.iter().map(|point| point.value).collect(),
            _ => rows.all().map(|row| rows.number(row, column)).collect(),
        };
        Self { spark, complete }
    }

    /// The last complete day against the same day a week before, if there is one, or else against the period before it.
    fn latest_change(&self, tile: &Tile) -> Option<Change> {
        let (last, earlier) = self.complete.split_last()?;
        let week_before =
            earlier.iter().rfind(|point| point.day.zip(last.day).is_some_and(|(day, last)| last - day == 7));
        let other = week_before.or(earlier.last())?;
        change(tile, last.value, other.value, format!("vs {}", other.name))
    }

    /// For a total with no period before it: how its last days went.
    fn recent_change(&self, tile: &Tile) -> Option<Change> {
        let mean = |points: &[Point]| {
            let values = Vec::from_iter(points.iter().filter_map(|point| point.value));
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        let points = &self.complete[self.complete.len().saturating_sub(14)..];
        let [.., other, last] = points else { return None };
        if last.day? - points[0].day? == 13 && points.len() == 14 {
            return change(tile, mean(&points[7..]), mean(&points[..7]), "a day, last 7 days vs the 7 before".into());
        }
        change(tile, last.value, other.value, format!("on {} vs {}", last.name, other.name))
    }
}

fn change(tile: &Tile, now: Option<f64>, before: Option<f64>, against: String) -> Option<Change> {
    let (now, before) = now.zip(before).filter(|(_, before)| *before != 0.0)?;
    let ratio = (now - before) / before.abs();
    let signed = |number: f64| if number.abs() < 9.95 { format!("{number:+.1}") } else { format!("{number:+.0}") };
    // A percentage of a percentage is misread.
    let text = match tile.unit {
        _ if ratio == 0.0 => "no change".into(),
        TileUnit::Percent => signed(now - before) + " points",
        _ => signed(ratio * 100.0) + "%",
    };
    let is_good = tile.lower_is_better.filter(|_| ratio != 0.0).map(|lower_is_better| lower_is_better == (ratio < 0.0));
    Some(Change { ratio, text, against, is_good })
}

fn period_name(period: &Value, zone: &Zone) -> String {
    let spell =
        |time, zone: &Zone, pattern| zone.rules().to_datetime(Zone::timestamp(time)).strftime(pattern).to_string();
    match period {
        Value::Date(day) => spell(i64::from(*day) * DAY, &Zone::UTC, "%-d %b"),
        Value::Time(time) => spell(*time, zone, "%-d %b, %H:%M"),
        other => other.to_text(zone),
    }
}
