//! Which records with a wrong clock a board leaves out, and the warning about them.

use super::query::{BoardQuery, Results, days_wire, table_of};
use crate::data::{Clock, DayCount, Value, Warning, usual_days};
use crate::ops::READ;

pub(super) struct Strays {
    /// The first and the last day of the other records.
    days: [i32; 2],
    /// The same, each only if there are strays beyond it to leave out.
    pub limits: [Option<i32>; 2],
    /// Those that are left out of something that would otherwise count them.
    records: f64,
}

impl BoardQuery {
    /// `None` while the source's days are not known.
    pub(super) fn strays(&self, source: &str, results: &Results) -> Option<Strays> {
        let table = table_of(results, &days_wire(source))?;
        let day = |row| match (table.value(row, 0), table.value(row, 1)) {
            (Value::Date(date), Value::Number(records)) => Some((date, records.as_float())),
            _ => None,
        };
        let days = Vec::from_iter((0..table.rows()).filter_map(day));
        let kept = usual_days(&days);
        let [early, usual, late] = [&days[..kept.start], &days[kept.clone()], &days[kept.end..]];
        let [first, last] = [usual.first()?.0, usual.last()?.0];

        let mut clock = Clock::new(&table.zone);
        let since = self.range.start.map(|start| clock.date(start));
        let until = self.range.end.map(|end| clock.date(end - 1));
        let range = since.unwrap_or(i32::MIN)..=until.unwrap_or(i32::MAX);
        let in_range =
            |days: &[DayCount]| days.iter().filter(|(day, _)| range.contains(day)).map(|day| day.1).sum::<f64>();
        // A range that names the strays' days, or has none of the others, asks for them.
        let leaves_out = |strays: &[DayCount], end: Option<i32>| {
            !strays.is_empty() && (in_range(strays) == 0.0 || end.is_none() && in_range(usual) > 0.0)
        };
        let limits = [leaves_out(early, since).then_some(first), leaves_out(late, until).then_some(last)];
        // Records before the range would tell who is new in it.
        let records =
            limits[0].map_or(0.0, |_| early.iter().map(|day| day.1).sum()) + limits[1].map_or(0.0, |_| in_range(late));
        Some(Strays { days: [first, last], limits, records })
    }

    pub(super) fn stray_warnings(&self, results: &Results) -> impl Iterator<Item = Warning> {
        self.timed_sources.iter().filter_map(|source| {
            let Strays { days, records, .. } = self.strays(source, results).filter(|strays| strays.records > 0.0)?;
            let [first, last] = days.map(|day| Value::Date(day).to_text(&self.env.zone));
            let has_several = self.graph.cells.iter().filter(|cell| cell.is(&READ)).count() > 1;
            let of = if has_several { format!(" of `{source}`") } else { String::new() };
            let subject = if records == 1.0 { format!("record{of} lies") } else { format!("records{of} lie") };
            Some(Warning::new(format!(
                "{records} {subject} far from the rest, which are from {first} to {last}, as if a clock was wrong. \
                 Totals and lists count such records, but all that goes by time leaves them out, unless the range \
                 names their days"
            )))
        })
    }
}
