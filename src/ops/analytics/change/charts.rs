//! A change: each slice before and after, and what that comes to in words.

use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, ChartRows, Figure, Scale, SeriesColor, spelling};
use crate::data::Result;
use crate::expr::syntax::parse_named;
use crate::ops::Settings;
use crate::ops::analytics::wording::{percentage, rounded};

fn measure(settings: &Settings) -> String {
    let named = settings.optional("measure").and_then(|text| parse_named(text).ok()).map(|(name, _)| name);
    let name = named.unwrap_or_else(|| if settings.flag("unique") { "Users" } else { "Events" }.into());
    match settings.text("event") {
        "*" => name,
        event => format!("{name} ({event})"),
    }
}

/// Whether the periods differ in length, so that the change is not simply that of the totals.
fn is_per_day(rows: ChartRows) -> bool {
    let [before, after] = ["total_before", "total_after"].map(|column| rows.count(0, column));
    rows.number(0, "total_change").is_some_and(|change| (change - 100.0 * (after - before) / before.abs()).abs() > 0.01)
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["condition", "before", "after", "share"])?;
    let bars = |name: &str, column: &'static str, color| {
        let share = |row| rows.number(row, "share").map(|share| format!("{} of the change", percentage(share)));
        let bar = |row| Datum {
            x: row as f64,
            remark: share(row).filter(|_| column == "after"),
            ..rows.datum(row, "rank", column)
        };
        let days = settings.list(column).join(" to ");
        let name = if days.is_empty() { name.into() } else { format!("{name}: {days}") };
        Series::new(name, color, rows.all().map(bar).collect())
    };
    let series = vec![bars("Before", "before", SeriesColor::Neutral), bars("After", "after", SeriesColor::Series(0))];
    let plot = Plot::new(Style::Bars, slices(rows), Scale::Number, series);
    let chart =
        Chart::new("Slices", format!("{} in the slices that moved differently", measure(settings)), Figure::Plot(plot));
    let overlap = (rows.all().len() > 1).then_some("Slices may overlap, so their shares need not add up to 100%.");
    let lengths = is_per_day(rows).then_some("The periods differ in length, and the bars are their totals.");
    let mut charts = Vec::from_iter([chart.noting(overlap).noting(lengths)].into_iter().chain(mix(rows)));
    if rows.label(0, "kind") == "mix" {
        charts.reverse();
    }
    Ok(charts)
}

/// For an average or a ratio: how large a part of the whole each slice is.
fn mix(rows: ChartRows) -> Option<Chart> {
    rows.number(0, "weight_after")?;
    let bars = |name: &str, column: &'static str, weight: &str, color| {
        let y = |row| rows.number(row, weight).map(|weight| weight / 100.0);
        let bar = |row| Datum { x: row as f64, y: y(row), ..rows.datum(row, "rank", column) };
        Series::new(name, color, rows.all().map(bar).collect())
    };
    let series = vec![
        bars("Before", "before", "weight_before", SeriesColor::Neutral),
        bars("After", "after", "weight_after", SeriesColor::Series(0)),
    ];
    let plot = Plot::new(Style::Bars, slices(rows), Scale::Percent, series);
    Some(Chart::new("Mix", "Each slice as a part of the whole".to_string(), Figure::Plot(plot)))
}

fn slices(rows: ChartRows) -> Scale {
    Scale::Categories(rows.all().map(|row| rows.label(row, "condition")).collect())
}

pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    if !rows.has("total_change") {
        return None;
    }
    if rows.all().is_empty() {
        return Some("No slice moved differently from the rest by more than chance allows.".into());
    }
    let from_to = |before: &str, after: &str| {
        let [before, after] = [before, after].map(|column| rows.number(0, column).map_or("nothing".into(), rounded));
        format!("from {before} to {after}")
    };
    let moved = match rows.number(0, "total_change") {
        Some(change) if change != 0.0 => {
            let per_day = if is_per_day(rows) { " per day" } else { "" };
            format!("{} {}{per_day},", if change > 0.0 { "rose" } else { "fell" }, percentage(change.abs()))
        }
        _ => "went".into(),
    };
    let share = match rows.number(0, "share") {
        Some(share) if share > 120.0 => "accounts for more than all of that".into(),
        Some(share) if share >= 5.0 => format!("accounts for {} of that", percentage(share)),
        Some(share) if share > -5.0 => "stands out, though it adds little to that".into(),
        Some(_) => "pulled the other way".into(),
        None => "moved while the whole did not".to_string(),
    };
    let [before, after] = ["weight_before", "weight_after"].map(|column| percentage(rows.count(0, column)));
    let mix = format!("through a change of mix: it went from {before} to {after} of the whole, and its own value");
    let how = match rows.label(0, "kind").as_str() {
        "mix" => &mix,
        "rate" if settings.optional("measure").is_some() => "through a change of rate: it went",
        "rate" => "through how much each of its users did: it went",
        _ => "going",
    };
    let others = match rows.all().len() - 1 {
        0 => String::new(),
        more => format!(
            "; {} too",
            spelling::counted(more, "more slice") + if more == 1 { " stands out" } else { " stand out" }
        ),
    };
    Some(format!(
        "{} {moved} {}, and {} {share}, {how} {}{others}.",
        measure(settings),
        from_to("total_before", "total_after"),
        rows.label(0, "condition"),
        from_to("before", "after"),
    ))
}
