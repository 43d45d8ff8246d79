//! A headline number, and its change.

use super::content::spelt;
use super::query::{BoardQuery, Results, is_total};
use super::trend::{Point, Trend, mean, period_name};
use super::{Change, Headline};
use crate::chart::{ChartRows, Target};
use crate::data::{Error, Result, Table};
use crate::notebook::{Tile, TileUnit};

impl BoardQuery {
    /// A table with a row for each period gives its latest complete one, and is its own trend.
    pub(super) fn headline(&self, tile: &Tile, wire: &str, table: &Table, results: &Results) -> Result<Headline> {
        let rows = ChartRows(table);
        let position = column_of(tile, table)?;
        let column = &table.fields[position].name;
        let is_series = rows.has("period") && (table.rows() > 1 || !self.graph.source_of(wire).is_some_and(is_total));
        if rows.has("group") || table.rows() > 1 && !is_series {
            let message = format!("a headline is one number, and `{}` has one for each of several values", tile.cell);
            return Err(Error::usage(message).with_help("show it as a list or a chart"));
        }
        let own_trend = || Some(self.wire_for(tile.trend.as_ref()?, true)?.as_str());
        let trend = if is_series { Some(wire) } else { own_trend() };
        let trend = trend.and_then(|trend| self.trend(trend, column, results)).unwrap_or_default();
        let row = if is_series { trend.latest.unwrap_or(table.rows() - 1) } else { 0 };

        let change = match self.table_before(results, wire) {
            _ if !self.graph.filters.compare => None,
            // What its period is compared with may lie before the range.
            _ if is_series && self.range.start.is_some() => {
                let last = |trend: &Trend| trend.complete.last().map(|point| point.name.clone());
                let history = self.history(wire, column, results).filter(|history| last(history) == last(&trend));
                history.and_then(|history| latest_change(tile, &history))
            }
            _ if is_series => latest_change(tile, &trend),
            Some(before) if before.rows() == 1 => {
                let [against, detail] = match self.covers_range(results) {
                    true => ["vs period before", "The change from the period of the same length before this range."],
                    false => {
                        ["so far", "The change from the whole period before. The data ends before this range does."]
                    }
                };
                change(tile, [rows, ChartRows(before)].map(|rows| rows.number(0, column)), against, detail.into())
            }
            _ => recent_change(tile, &trend, self.counts_users(tile)),
        };
        let caption = match is_series.then(|| period_name(&rows.value(row, "period"), &table.zone)) {
            Some(period) if trend.complete.is_empty() => format!("{period}, incomplete"),
            period => period.unwrap_or_default(),
        };
        let [value, exact] = spelt(&table.value(row, position), &table.fields[position], tile.unit);
        Ok(Headline { value, exact, caption, change, spark: trend.spark, target: Target::new(row, column) })
    }

    fn counts_users(&self, tile: &Tile) -> bool {
        let trend = tile.trend.as_ref().and_then(|trend| self.graph.source_of(trend));
        trend.and_then(|cell| cell.settings.get("unique")?.as_bool()).unwrap_or(false)
    }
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

/// The last complete period against the same one a week or a day before, or else against the one before it.
fn latest_change(tile: &Tile, trend: &Trend) -> Option<Change> {
    let (last, earlier) = trend.complete.split_last()?;
    let cycle_before = earlier.iter().rfind(|point| Some(last.row - point.row) == trend.cycle);
    let other = cycle_before.or(earlier.last())?;
    let detail = format!("The change from {} to {}.", other.name, last.name);
    change(tile, [last.value, other.value], &format!("vs {}", other.name), detail)
}

/// For a total with no period before it: its last days against the same weekdays a week earlier, or its last hours
/// against the same hours a day earlier. With too few days for that, the last one against the one before.
fn recent_change(tile: &Tile, trend: &Trend, counts_users: bool) -> Option<Change> {
    let points = &trend.complete[..];
    let (lag, against, unit) = match trend.cycle.filter(|_| !trend.ends_early)? {
        7 if points.len() > 7 => (7, "week on week", "daily"),
        7 if points.len() > 1 => (1, "day on day", "daily"),
        24 if points.len() >= 48 => (24, "day on day", "hourly"),
        _ => return None,
    };
    let count = lag.min(points.len() - lag);
    let runs = [points.len(), points.len() - lag].map(|end| &points[end - count..end]);
    let [now, before] = runs.map(|run: &[Point]| match run {
        [first, .., last] => format!("{} – {}", first.name, last.name),
        _ => run[0].name.clone(),
    });
    let measure = if count > 1 { format!(" of the {unit} mean") } else { String::new() };
    let detail = format!("The change{measure} from {before} to {now}.");
    // A week's distinct users may fall while those of its days rise.
    let against = if counts_users && count > 1 { format!("{unit}, {against}") } else { against.into() };
    change(tile, runs.map(|run| mean(run.iter().map(|point| point.value))), &against, detail)
}

fn change(tile: &Tile, [now, before]: [Option<f64>; 2], against: &str, detail: String) -> Option<Change> {
    let (now, before) = now.zip(before).filter(|(_, before)| *before != 0.0)?;
    let ratio = (now - before) / before.abs();
    let signed = |number: f64| if number.abs() < 9.95 { format!("{number:+.1}") } else { format!("{number:+.0}") };
    // A percentage of a percentage is misread.
    let (shown, unit) = if tile.unit == TileUnit::Percent { (now - before, " pts") } else { (ratio * 100.0, "%") };
    // A change that is too small to show gets no arrow and no colour.
    let (ratio, text) = match shown.abs() {
        0.0 => (0.0, "no change".into()),
        ..0.05 => (0.0, format!("±0.0{unit}")),
        _ => (ratio, signed(shown) + unit),
    };
    let is_good = tile.lower_is_better.filter(|_| ratio != 0.0).map(|lower_is_better| lower_is_better == (ratio < 0.0));
    Some(Change { ratio, text, against: against.into(), detail, is_good })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_rounds_to_nothing_is_neither_good_nor_bad() {
        let tile = Tile { unit: TileUnit::Percent, lower_is_better: Some(true), ..Tile::default() };
        let to = |now| change(&tile, [Some(now), Some(27.7)], "", String::new()).map(|it| (it.text, it.is_good));
        assert_eq!(to(27.72), Some(("±0.0 pts".into(), None)));
        assert_eq!(to(27.7), Some(("no change".into(), None)));
        assert_eq!(to(27.8), Some(("+0.1 pts".into(), Some(false))));
    }
}
