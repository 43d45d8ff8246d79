//! Telling the few records whose clock was wrong from the rest, so that "the latest day" is not one of theirs.

use std::ops::Range;

use super::query::{BoardQuery, DAYS, Results, table_of};
use crate::data::{Clock, Value, Warning};

/// A date, and how many records it has.
type Day = (i32, f64);

pub(super) struct Strays {
    /// The days of the other records.
    days: [i32; 2],
    /// Their times, with no limit at an end that has no strays.
    pub usual: Range<i64>,
    /// The same without a day next to strays, of which it is not known how much the data covers.
    pub whole: Range<i64>,
    records: f64,
}

impl BoardQuery {
    pub(super) fn strays(&self, results: &Results) -> Option<Strays> {
        let table = table_of(results, DAYS)?;
        let day = |row| match (table.value(row, 0), table.value(row, 1)) {
            (Value::Date(date), Value::Number(records)) => Some((date, records.as_float())),
            _ => None,
        };
        let days = Vec::from_iter((0..table.rows()).filter_map(day));
        let late = strays_at_end(&days);
        let early = strays_at_end(&Vec::from_iter(days[..days.len() - late].iter().rev().copied()));
        let usual = days.get(early..days.len() - late).filter(|usual| usual.len() < days.len())?;
        let [first, last] = [usual.first()?.0, usual.last()?.0];
        let mut clock = Clock::new(&table.zone);
        let mut times = |first, end| {
            let start = if early > 0 { clock.start_of(first) } else { i64::MIN };
            start..if late > 0 { clock.start_of(end) } else { i64::MAX }
        };
        let records = total(&days) - total(usual);
        Some(Strays { days: [first, last], usual: times(first, last + 1), whole: times(first + 1, last), records })
    }

    /// `None` if there are none, or the range leaves them out.
    pub(super) fn stray_warning(&self, results: &Results) -> Option<Warning> {
        let Strays { days, usual, records, .. } = self.strays(results)?;
        let is_in_range =
            self.range.start.unwrap_or(i64::MIN) < usual.start || usual.end < self.range.end.unwrap_or(i64::MAX);
        let [first, last] = days.map(|day| Value::Date(day).to_text(&self.env.zone));
        let subject = if records == 1.0 { "record lies" } else { "records lie" };
        is_in_range.then(|| {
            Warning::new(format!(
                "{records} {subject} far from the rest, which are from {first} to {last}, as if a clock was wrong. \
                 Totals and charts count such records unless you set that range, but a headline's latest days do not"
            ))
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
