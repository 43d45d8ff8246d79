//! Stickiness: a bar for each number of active days.

use super::rows::Rows;
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, Figure, Ink, Scale, spelling};
use crate::data::Result;

pub fn chart(rows: Rows) -> Result<Chart> {
    rows.require(&["days", "users"])?;
    let everyone: f64 = rows.all().map(|row| rows.count(row, "users")).sum();
    let bar = |row| Datum {
        remark: Some(spelling::percent(rows.count(row, "users") / everyone)),
        ..rows.datum(row, "days", "users")
    };
    let series = Series::new("Users", Ink::Series(0), rows.all().map(bar).collect());
    let plot = Plot::new(Style::Bars, Scale::Whole, Scale::Whole, vec![series]).titled("Days active", "Users");
    let plot = plot.with_slot(1.0).with_prefix("Days active:".into());
    Ok(Chart::new("Chart", "Users by how many days they were active", Figure::Plot(plot)))
}
