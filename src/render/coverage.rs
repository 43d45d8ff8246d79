//! The days that a result covers, and their time zone.

use super::lineage::Lineage;
use crate::data::{Clock, Table, Type, Value, Zone};
use crate::expr::Env;
use crate::graph::Cell;
use crate::ops::FILTER;
use crate::ops::analytics::TimeRange;
use crate::plan::Checked;

/// The cell that finds the first and last time of a result's source, or of the last filter that looks at times.
pub fn extent_cell(lineage: &Lineage, checked: &Checked) -> Option<Cell> {
    let has_time = |cell: &&Cell| {
        let schema =
            checked.get(&cell.id).and_then(|outputs| outputs.as_ref().ok().filter(|outputs| outputs.len() == 1));
        schema.and_then(|outputs| outputs[0].get("time")).is_some_and(|time| time.ty == Type::Time)
    };
    let narrows_time = |cell: &&Cell| {
        cell.is(&FILTER) && cell.settings.get("where").is_some_and(|text| text.to_string().contains("time"))
    };
    let mut timed = lineage.cells().iter().filter(has_time);
    let records = timed.clone().find(narrows_time).or_else(|| timed.next_back())?;
    let extent = Cell::new(format!("{} (times)", records.id), "aggregate").reading(&records.id);
    Some(extent.with("compute", vec!["min(time)", "max(time)"]))
}

/// Such as `17 to 20 May 2015 · Time zone: UTC`. `extent` is the result of `extent_cell`.
pub fn context(lineage: &Lineage, extent: Option<&Table>, env: &Env) -> String {
    let zone = format!("Time zone: {}", env.zone.name().replace('_', " "));
    let Some([Value::Time(mut first), Value::Time(mut last)]) =
        extent.filter(|extent| extent.rows() == 1).and_then(|extent| <[Value; 2]>::try_from(extent.row(0)).ok())
    else {
        return zone;
    };
    for cell in lineage.cells() {
        let settings = cell.operator().and_then(|operator| operator.read_settings(&cell.settings, env).ok());
        let range = settings.and_then(|settings| TimeRange::read(&settings, env).ok()).unwrap_or_default();
        first = range.start.map_or(first, |start| start.max(first));
        last = range.end.map_or(last, |end| (end - 1).min(last));
    }
    if first > last { zone } else { format!("{} · {zone}", days(first, last, &env.zone)) }
}

fn days(first: i64, last: i64, zone: &Zone) -> String {
    let mut clock = Clock::new(zone);
    let [first, last] = [first, last].map(|time| Zone::civil_date(clock.date(time)));
    let end = last.strftime("%-d %b %Y");
    let start = match (first.year() == last.year(), first.month() == last.month()) {
        _ if first == last => return end.to_string(),
        (true, true) => "%-d",
        (true, false) => "%-d %b",
        (false, _) => "%-d %b %Y",
    };
    format!("{} to {end}", first.strftime(start))
}
