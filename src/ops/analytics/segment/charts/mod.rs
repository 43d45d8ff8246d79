//! A segment's charts: lines over time, or ranked bars for the whole range.

mod bars;
mod lines;
mod reading;
mod titles;

pub use lines::other_groups;
pub use reading::reading;

use super::metrics::Metrics;
use super::whole_range::is_whole;
use crate::chart::{Chart, ChartData};
use crate::data::Result;
use crate::ops::Settings;

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let metrics = Metrics::read(settings)?;
    let names = metrics.all.iter().map(|metric| metric.name.as_str());
    let rows = numbers.rows(&Vec::from_iter(names.chain(["period"])))?;
    if is_whole(settings) {
        Ok(vec![bars::draw(settings, &metrics, rows)])
    } else {
        lines::draw(settings, &metrics, numbers)
    }
}
