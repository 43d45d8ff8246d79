//! Which records with a wrong clock a board leaves out, and the warning about them.

use super::query::{BoardQuery, Results, days_wire, table_of};
use crate::data::{Clock, DayCount, Value, Warning, usual_days};
use crate::ops::READ;

pub(super) struct Strays {
    /// The first and the last day of the other records.
    days: [i32; 2],
    /// The first and the last day to keep, each only if there are strays beyond it.
    pub limits: [Option<i32>; 2],
    /// Those that are left out, or 0 if nothing would count them anyway.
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
        let is_in_range = |(day, _): &DayCount| range.contains(day);
        // A range asks for the strays that it names, and for all that it holds if it has no other records.
        let has_usual = usual.iter().any(is_in_range);
        let is_asked = |day: &&DayCount, end: Option<i32>| is_in_range(day) && (end.is_some() || !has_usual);
        let start = early.iter().find(|day| is_asked(day, since)).map_or(first, |day| day.0);
        let end = late.iter().rfind(|day| is_asked(day, until)).map_or(last, |day| day.0);
        let before = &early[..early.partition_point(|day| day.0 < start)];
        let after = &late[late.partition_point(|day| day.0 <= end)..];
        let limits = [(!before.is_empty()).then_some(start), (!after.is_empty()).then_some(end)];
        // Records before the range would tell who is new in it.
        let matters = !before.is_empty() || after.iter().any(is_in_range);
        let records = if matters { before.iter().chain(after).map(|day| day.1).sum() } else { 0.0 };
        Some(Strays { days: [first, last], limits, records })
    }

    /// Whether they are left out of totals too, as they are under a range, since a total then goes by time.
    pub(super) fn drops_all_strays(&self) -> bool {
        (self.range.start.is_some() || self.range.end.is_some()) && !self.has_several_sources()
    }

    fn has_several_sources(&self) -> bool {
        self.graph.cells.iter().filter(|cell| cell.is(&READ)).count() > 1
    }

    pub(super) fn stray_warnings(&self, results: &Results) -> impl Iterator<Item = Warning> {
        self.timed_sources.iter().filter_map(|source| {
            let Strays { days, records, .. } = self.strays(source, results).filter(|strays| strays.records > 0.0)?;
            let [first, last] = days.map(|day| Value::Date(day).to_text(&self.env.zone));
            let of = if self.has_several_sources() { format!(" of `{source}`") } else { String::new() };
            let subject = if records == 1.0 { format!("record{of} lies") } else { format!("records{of} lie") };
            let effect = match self.drops_all_strays() {
                true => "Such records are left out",
                false => "Totals and lists count such records, but all that goes by time leaves them out",
            };
            Some(Warning::new(format!(
                "{records} {subject} far from the rest, which are from {first} to {last}, as if a clock was wrong. \
                 {effect}, unless the range names their days"
            )))
        })
    }
}
