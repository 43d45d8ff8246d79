//! The charts of sessions by period.

use crate::chart::captions::{INCOMPLETE, period_name, period_prefix};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, Figure, Scale, SeriesColor};
use crate::data::Result;
use crate::ops::Settings;

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["period", "sessions", "bounce_rate"])?;
    let step = settings.read("step", str::parse)?;
    let chart = |name, title: &str, scale: Scale, columns: &[(&str, &'static str)]| {
        let whole = if scale == Scale::Percent { 100.0 } else { 1.0 };
        let line = |(index, (label, column)): (usize, &(&str, &'static str))| {
            let data = rows.all().map(|row| rows.datum(row, "period", column));
            let data = data.map(|datum| Datum { y: datum.y.map(|y| y / whole), ..datum });
            Series::new(*label, SeriesColor::Series(index), data.collect())
        };
        let plot =
            Plot::new(Style::Lines, rows.calendar("period"), scale, columns.iter().enumerate().map(line).collect());
        let figure = Figure::Plot(plot.with_prefix(period_prefix(step)));
        Chart::new(name, format!("{title} per {}", period_name(step)), figure)
            .noting(rows.any_partial().then_some(INCOMPLETE))
    };
    Ok(vec![
        chart("Chart", "Sessions", Scale::Whole, &[("Sessions", "sessions"), ("Users", "users")]),
        chart(
            "Length",
            "Seconds in a session,",
            Scale::Number,
            &[("Median", "median_seconds"), ("Mean", "avg_seconds")],
        ),
        chart("Bounces", "Sessions of one event,", Scale::Percent, &[("Bounce rate", "bounce_rate")]),
    ])
}
