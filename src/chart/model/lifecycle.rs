//! A lifecycle: stacked bars of active users, with the dormant below the axis.

use super::rows::Rows;
use super::{INCOMPLETE, period_name, period_prefix};
use crate::chart::figure::{Plot, Series, Style};
use crate::chart::{Chart, Figure, Ink, Scale};
use crate::data::Result;
use crate::ops::Settings;

/// From the axis outwards, each with its colour.
const STATUSES: [(&str, usize); 4] = [("returning", 0), ("resurrected", 1), ("new", 2), ("dormant", 3)];

pub fn chart(settings: &Settings, rows: Rows) -> Result<Chart> {
    rows.require(&STATUSES.map(|(status, _)| status))?;
    let step = settings.read("step", str::parse)?;
    let series = STATUSES.map(|(status, color)| {
        let data = rows.all().map(|row| rows.datum(row, "period", status)).collect();
        Series { is_downward: status == "dormant", ..Series::new(status, Ink::Series(color), data) }
    });
    let plot = Plot::new(Style::StackedBars, rows.calendar("period"), Scale::Whole, series.into());
    let title = format!("Lifecycle of users per {}", period_name(step));
    let chart = Chart::new("Chart", title, Figure::Plot(plot.with_prefix(period_prefix(step))));
    Ok(chart.noting(rows.any_partial().then_some(INCOMPLETE)))
}
