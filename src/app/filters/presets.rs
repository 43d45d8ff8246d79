//! The time ranges that the picker offers. They end where the log does, since a log is often old.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::data::{Clock, DAY, SECOND, Value, Zone};
use crate::expr::Env;

const MINUTE: i64 = 60 * SECOND;

/// The values of `since` and `until`.
pub type Ends = [String; 2];

pub fn date_of(time: i64, zone: &Zone) -> Date {
    Zone::civil_date(Clock::new(zone).date(time))
}

/// Each with its name, for data from the first to the last time of `span`. None is as long as all of the data.
/// A log that reaches today gets ranges that move on with it.
pub fn presets(span: [i64; 2], env: &Env) -> Vec<(String, Ends)> {
    let [first, last] = span.map(|time| date_of(time, &env.zone));
    let is_live = last == date_of(env.now, &env.zone);
    let day = |back: i32| match back {
        0 if is_live => "today".into(),
        1 if is_live => "yesterday".into(),
        _ if is_live => format!("{back} days ago"),
        _ => last.saturating_sub(back.days()).to_string(),
    };
    let reaches = |back: i32| last.saturating_sub(back.days()) >= first;
    let mut offered = Vec::new();
    let length = span[1] - span[0];
    let end = (span[1].div_euclid(MINUTE) + 1) * MINUTE;
    for (name, minutes) in [("Last 15 minutes", 15), ("Last hour", 60), ("Last 6 hours", 360)] {
        if (minutes * MINUTE..3 * DAY).contains(&length) {
            let ends = [end - minutes * MINUTE, end - 1].map(|time| Value::Time(time).to_text(&env.zone));
            offered.push((name.into(), ends));
        }
    }
    if reaches(1) {
        let names = if is_live { ["Today", "Yesterday"] } else { ["Last day", "The day before"] };
        offered.extend((0..).zip(names).map(|(back, name)| (name.into(), [day(back), day(back)])));
    }
    for days in [7, 30, 90, 365].into_iter().filter(|days| reaches(*days)) {
        offered.push((format!("Last {days} days"), [day(days - 1), day(0)]));
    }
    if first < last.first_of_month() {
        for month in [last, last.first_of_month().saturating_sub(1.day())] {
            let ends = [month.first_of_month(), month.last_of_month()].map(|date| date.to_string());
            offered.push((month.strftime("%B %Y").to_string(), ends));
        }
    }
    offered
}

/// The first and last day of the times from `start` up to `end`, if those are whole days.
pub fn whole_days([start, end]: [i64; 2], zone: &Zone) -> Option<[Date; 2]> {
    let starts_a_day = |time: i64| date_of(time - 1, zone) != date_of(time, zone);
    (starts_a_day(start) && starts_a_day(end)).then(|| [start, end - 1].map(|time| date_of(time, zone)))
}

/// The range of the same length just before this one, or with `steps` 1 just after. Months stay whole.
pub fn shifted(range: [i64; 2], steps: i32, zone: &Zone) -> Ends {
    let Some([first, last]) = whole_days(range, zone) else {
        let shift = (range[1] - range[0]) * i64::from(steps);
        return [range[0] + shift, range[1] + shift - 1].map(|time| Value::Time(time).to_text(zone));
    };
    let month = |date: Date| i32::from(date.year()) * 12 + i32::from(date.month());
    let moved = if first == first.first_of_month() && last == last.last_of_month() {
        let shift = ((month(last) - month(first) + 1) * steps).months();
        [first.saturating_add(shift), last.saturating_add(shift).last_of_month()]
    } else {
        let shift = (((last - first).get_days() + 1) * steps).days();
        [first, last].map(|date| date.saturating_add(shift))
    };
    moved.map(|date| date.to_string())
}

/// As in "17 – 20 May 2015".
pub fn days_in_words([first, last]: [Date; 2]) -> String {
    let start = match () {
        () if first == last => return last.strftime("%-d %b %Y").to_string(),
        () if first.year() != last.year() => "%-d %b %Y",
        () if first.month() != last.month() => "%-d %b",
        () => "%-d",
    };
    format!("{} – {}", first.strftime(start), last.strftime("%-d %b %Y"))
}

/// The times from `start` up to `end`, either of which may be open.
pub fn in_words(start: Option<i64>, end: Option<i64>, zone: &Zone) -> String {
    let starts_a_day = |time: i64| date_of(time - 1, zone) != date_of(time, zone);
    let spell = |time: i64, format: &str| zone.rules().to_datetime(Zone::timestamp(time)).strftime(format).to_string();
    let moment = |time: i64| spell(time, "%-d %b %Y, %H:%M");
    match (start, end) {
        (None, None) => "All time".into(),
        (Some(start), None) if starts_a_day(start) => spell(start, "Since %-d %b %Y"),
        (Some(start), None) => format!("Since {}", moment(start)),
        (None, Some(end)) if starts_a_day(end) => spell(end - 1, "Until %-d %b %Y"),
        (None, Some(end)) => format!("Until {}", moment(end)),
        (Some(start), Some(end)) => match whole_days([start, end], zone) {
            Some(days) => days_in_words(days),
            None if date_of(start, zone) == date_of(end - 1, zone) => moment(start) + &spell(end, " – %H:%M"),
            None => format!("{} – {}", spell(start, "%-d %b, %H:%M"), moment(end)),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> i64 {
        text.parse::<jiff::Timestamp>().unwrap().as_microsecond()
    }

    fn offered(first: &str, last: &str, now: &str) -> Vec<String> {
        let env = Env { zone: Zone::UTC, now: time(now), params: Default::default() };
        let line = |(name, ends): (String, Ends)| format!("{name}: {}", ends.join(" to "));
        presets([time(first), time(last)], &env).into_iter().map(line).collect()
    }

    #[test]
    fn an_old_log_gets_ranges_that_end_with_it() {
        assert_eq!(
            offered("2015-04-28T10:00Z", "2015-05-20T21:00Z", "2026-01-01T00:00Z"),
            [
                "Last day: 2015-05-20 to 2015-05-20",
                "The day before: 2015-05-19 to 2015-05-19",
                "Last 7 days: 2015-05-14 to 2015-05-20",
                "May 2015: 2015-05-01 to 2015-05-31",
                "April 2015: 2015-04-01 to 2015-04-30",
            ]
        );
        assert_eq!(
            offered("2015-05-20T10:00Z", "2015-05-20T10:40:30Z", "2026-01-01T00:00Z"),
            ["Last 15 minutes: 2015-05-20T10:26:00Z to 2015-05-20T10:40:59.999999Z"]
        );
    }

    #[test]
    fn a_log_that_reaches_today_gets_ranges_that_move_on() {
        assert_eq!(
            offered("2026-01-02T10:00Z", "2026-01-20T09:00Z", "2026-01-20T12:00Z"),
            ["Today: today to today", "Yesterday: yesterday to yesterday", "Last 7 days: 6 days ago to today"]
        );
    }

    #[test]
    fn a_range_steps_by_its_days_or_months_across_a_change_of_offset() {
        let zone = Zone::named("America/New_York").unwrap();
        let march = [time("2026-03-01T05:00Z"), time("2026-04-01T04:00Z")];
        assert_eq!(shifted(march, -1, &zone), ["2026-02-01", "2026-02-28"]);
        let week = [time("2026-03-02T05:00Z"), time("2026-03-09T04:00Z")];
        assert_eq!(shifted(week, 1, &zone), ["2026-03-09", "2026-03-15"]);
        assert_eq!(in_words(Some(week[0]), Some(week[1]), &zone), "2 – 8 Mar 2026");
        assert_eq!(in_words(Some(week[0]), Some(week[0] + 90 * MINUTE), &zone), "2 Mar 2026, 00:00 – 01:30");
    }
}
