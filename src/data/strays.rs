//! Telling the few records whose clock was wrong from the rest.

use std::ops::Range;

/// A date, and how many records it has.
pub type DayCount = (i32, f64);

/// Which of some days, in order, are not those of strays.
pub fn usual_days(days: &[DayCount]) -> Range<usize> {
    let end = days.len() - strays_at_end(days);
    strays_at_end(&Vec::from_iter(days[..end].iter().rev().copied()))..end
}

/// How many of the last days are strays: they come after a day with no record, reach a week or more past the rest, and
/// have at most a hundredth of the records, at a hundredth of the usual rate. Those within that week are none, since
/// they may be the first hours after a weekend.
fn strays_at_end(days: &[DayCount]) -> usize {
    const FEWEST_DAYS: u32 = 7;
    const TIMES_RARER: f64 = 100.0;
    let all = days.iter().map(|(_, records)| records).sum::<f64>();
    let mut rest = 0.0;
    let is_cut = |kept: &usize| {
        let (last, records) = days[kept - 1];
        rest += records;
        let (strays, reach) = (all - rest, days[days.len() - 1].0.abs_diff(last));
        let expected = rest / *kept as f64 * f64::from(reach);
        days[*kept].0.abs_diff(last) > 1 && reach >= FEWEST_DAYS && strays * TIMES_RARER <= rest.min(expected)
    };
    let Some(kept) = (1..days.len()).find(is_cut) else { return 0 };
    days[kept..].iter().filter(|(day, _)| day.abs_diff(days[kept - 1].0) >= FEWEST_DAYS).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_records_long_after_the_rest_are_strays() {
        let after_a_month = |more: &[DayCount]| {
            strays_at_end(&Vec::from_iter((0..30).map(|day| (day, 500.0)).chain(more.iter().copied())))
        };
        assert_eq!(after_a_month(&[]), 0);
        assert_eq!(after_a_month(&[(30, 12.0), (240, 1.0)]), 1);
        assert_eq!(after_a_month(&[(32, 1.0), (35, 2.0), (60, 1.0)]), 1);
        assert_eq!(after_a_month(&[(32, 120.0), (26_000, 1.0)]), 1);
        assert_eq!(after_a_month(&[(36, 1.0), (37, 2.0), (60, 1.0)]), 3);
        // The first minutes after a weekend, and a log that goes on after a pause.
        assert_eq!(after_a_month(&[(32, 3.0)]), 0);
        assert_eq!(after_a_month(&[(90, 400.0)]), 0);
        assert_eq!(strays_at_end(&[(0, 3.0), (50, 1.0)]), 0);
        assert_eq!(strays_at_end(&[]), 0);
    }
}
