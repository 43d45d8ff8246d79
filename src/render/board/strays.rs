//! Telling the few records whose clock was wrong from the rest.

use super::query::{BoardQuery, Results, days_wire, table_of};
use crate::data::{Clock, Value, Warning};
use crate::ops::READ;

/// A date, and how many records it has.
type Day = (i32, f64);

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
        let (rest, late) = days.split_at(days.len() - strays_at_end(&days));
        let (early, usual) = rest.split_at(strays_at_end(&Vec::from_iter(rest.iter().rev().copied())));
        let [first, last] = [usual.first()?.0, usual.last()?.0];

        let mut clock = Clock::new(&table.zone);
        let since = self.range.start.map(|start| clock.date(start));
        let until = self.range.end.map(|end| clock.date(end - 1));
        let range = since.unwrap_or(i32::MIN)..=until.unwrap_or(i32::MAX);
        let in_range = |days: &[Day]| days.iter().filter(|(day, _)| range.contains(day)).map(|day| day.1).sum::<f64>();
        // A range that names the strays' days, or has none of the others, asks for them.
        let leaves_out = |strays: &[Day], end: Option<i32>| {
            !strays.is_empty() && (in_range(strays) == 0.0 || end.is_none() && in_range(usual) > 0.0)
        };
        let limits = [leaves_out(early, since).then_some(first), leaves_out(late, until).then_some(last)];
        // Records before the range would tell who is new in it.
        let records = limits[0].map_or(0.0, |_| total(early)) + limits[1].map_or(0.0, |_| in_range(late));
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

fn total(days: &[Day]) -> f64 {
    days.iter().map(|(_, records)| records).sum()
}

/// How many of the last days are strays: they come after a day with no record, reach a week or more past the rest, and
/// have at most a hundredth of the records, at a hundredth of the usual rate.
fn strays_at_end(days: &[Day]) -> usize {
    const FEWEST_DAYS: u32 = 7;
    const TIMES_RARER: f64 = 100.0;
    let all = total(days);
    let mut rest = 0.0;
    let is_cut = |kept: &usize| {
        let (last, records) = days[kept - 1];
        rest += records;
        let (strays, reach) = (all - rest, days[days.len() - 1].0.abs_diff(last));
        let expected = rest / *kept as f64 * f64::from(reach);
        days[*kept].0.abs_diff(last) > 1 && reach >= FEWEST_DAYS && strays * TIMES_RARER <= rest.min(expected)
    };
    (1..days.len()).find(is_cut).map_or(0, |kept| days.len() - kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_records_long_after_the_rest_are_strays() {
        let after_a_month =
            |more: &[Day]| strays_at_end(&Vec::from_iter((0..30).map(|day| (day, 500.0)).chain(more.iter().copied())));
        assert_eq!(after_a_month(&[]), 0);
        assert_eq!(after_a_month(&[(30, 12.0), (240, 1.0)]), 1);
        assert_eq!(after_a_month(&[(32, 1.0), (35, 2.0), (60, 1.0)]), 3);
        // The first minutes after a weekend, and a log that goes on after a pause.
        assert_eq!(after_a_month(&[(32, 3.0)]), 0);
        assert_eq!(after_a_month(&[(90, 400.0)]), 0);
        assert_eq!(strays_at_end(&[(0, 3.0), (50, 1.0)]), 0);
        assert_eq!(strays_at_end(&[]), 0);
    }
}
