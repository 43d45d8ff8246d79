//! Calendar periods, numbered so that consecutive periods have consecutive numbers.

use std::ops::Range;

use jiff::Span;

use super::{Clock, DAY, Interval, Type, Unit, Value, Zone, days_from_civil, time_bounds};

/// Monday 1970-01-05, which every step but months counts from.
const ORIGIN: i64 = 4 * DAY;

/// Stands for a boundary outside the years 1 to 9999, with room left for arithmetic.
const FAR: i64 = i64::MAX / 4;

#[derive(Clone, Debug, Hash)]
pub struct Periods {
    pub step: Interval,
    pub zone: Zone,
}

impl Periods {
    pub fn calendar(&self) -> Calendar {
        Calendar { step: self.step, clock: Clock::new(&self.zone), current: (0..0, 0) }
    }

    /// The type of a period's name.
    pub fn label_type(&self) -> Type {
        if self.step.unit < Unit::Day { Type::Time } else { Type::Date }
    }
}

/// Finds periods, remembering the last one.
pub struct Calendar {
    step: Interval,
    clock: Clock,
    current: (Range<i64>, i64),
}

impl Calendar {
    #[inline]
    pub fn period(&mut self, time: i64) -> i64 {
        if !self.current.0.contains(&time) {
            self.move_to(time);
        }
        self.current.1
    }

    /// What `period` gives for each time, made into a value. Times in no order cost no more than sorted ones.
    #[inline]
    pub fn periods<T>(&mut self, times: &[Option<i64>], value: impl Fn(i64) -> T) -> Vec<Option<T>> {
        /// Finding where a period starts costs about as much as looking up so many times.
        const TIMES_FOR_EACH: i64 = 4;
        let (least, greatest, present) = time_bounds(times);
        if present > 0
            && let [first, last] = [least, greatest].map(|time| self.period(time))
            && (1..present as i64 / TIMES_FOR_EACH).contains(&(last - first))
            && let starts = Vec::from_iter((first..=last + 1).map(|period| self.start(period)))
            && let [start, .., end] = starts[..]
            // A zone that skipped a whole day has periods out of order.
            && starts.is_sorted()
            && start <= least
            && greatest < end
        {
            // Periods for each microsecond, in units of 2^-64.
            let rate = u64::MAX / (end - start) as u64 * (starts.len() - 1) as u64;
            let find = |time: i64| {
                // Periods are about equally long, so this is seldom off.
                let mut index = ((u128::from((time - start) as u64) * u128::from(rate)) >> 64) as usize;
                while !(starts[index]..starts[index + 1]).contains(&time) {
                    index = if time < starts[index] { index - 1 } else { index + 1 };
                }
                value(first + index as i64)
            };
            return times.iter().map(|time| time.map(find)).collect();
        }
        times.iter().map(|time| time.map(|time| value(self.period(time)))).collect()
    }

    fn move_to(&mut self, time: i64) {
        let local = if self.follows_elapsed_time() { time } else { self.clock.local(time) };
        let mut period = if self.step.unit == Unit::Month {
            let date = Zone::civil_date(local.div_euclid(DAY) as i32);
            ((i64::from(date.year()) - 1970) * 12 + i64::from(date.month()) - 1).div_euclid(self.step.count)
        } else {
            (local - ORIGIN).div_euclid(self.step.elapsed())
        };
        // Near a change of offset, the wall clock is a period off.
        let mut times = self.times(period);
        while !times.contains(&time) && times.start.abs() != FAR {
            period += if time < times.start { -1 } else { 1 };
            times = self.times(period);
        }
        self.current = (times, period);
    }

    /// Steps of up to an hour do, so that the hour that happens twice is two periods, and the skipped one is none.
    fn follows_elapsed_time(&self) -> bool {
        self.step.elapsed() <= Unit::Hour.elapsed()
    }

    fn local_start(&self, period: i64) -> i64 {
        if self.step.unit != Unit::Month {
            return ORIGIN + period * self.step.elapsed();
        }
        let months = period * self.step.count;
        let first = days_from_civil((1970 + months.div_euclid(12)) as i32, months.rem_euclid(12) as u8 + 1, 1);
        first.map_or(FAR * months.signum(), |days| i64::from(days) * DAY)
    }

    pub fn start(&mut self, period: i64) -> i64 {
        match self.local_start(period) {
            start if start.abs() == FAR => start,
            start if self.follows_elapsed_time() => {
                start - (self.clock.local(start) - start).rem_euclid(self.step.elapsed())
            }
            start => self.clock.absolute(start),
        }
    }

    pub fn times(&mut self, period: i64) -> Range<i64> {
        self.start(period)..self.start(period + 1)
    }

    /// What a period is named by: its first day, or its first moment if the step is shorter than a day.
    pub fn label(&mut self, period: i64) -> Value {
        if self.step.unit < Unit::Day {
            Value::Time(self.start(period))
        } else {
            Value::Date(self.local_start(period).div_euclid(DAY) as i32)
        }
    }

    /// The time that long before on the calendar. A month before 31 March is the last day of February.
    pub fn before(&mut self, time: i64, interval: Interval) -> i64 {
        if interval.unit < Unit::Day && self.follows_elapsed_time() {
            return time - interval.elapsed();
        }
        // A day that has no midnight still starts at one, as far as counting days goes.
        let local = self.clock.local(time).min(self.clock.local(time - 1) + 1);
        if interval.unit != Unit::Month {
            return self.clock.absolute(local - interval.elapsed());
        }
        let date = Zone::civil_date(local.div_euclid(DAY) as i32).saturating_sub(Span::new().months(interval.count));
        let days = days_from_civil(date.year().into(), date.month() as u8, date.day() as u8);
        days.map_or(-FAR, |days| self.clock.absolute(i64::from(days) * DAY + local.rem_euclid(DAY)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names of three periods, from the one that holds `time`.
    fn labels(step: &str, zone: &str, time: &str) -> String {
        let periods = Periods { step: step.parse().unwrap(), zone: Zone::named(zone).unwrap() };
        let mut calendar = periods.calendar();
        let first = calendar.period(time.parse::<jiff::Timestamp>().unwrap().as_microsecond());
        [0, 1, 2].map(|later| calendar.label(first + later).to_text(&periods.zone)).join(" ")
    }

    #[test]
    fn periods_are_named_by_their_starts() {
        assert_eq!(labels("1 week", "UTC", "2024-12-29T12:00Z"), "2024-12-23 2024-12-30 2025-01-06");
        assert_eq!(labels("2 weeks", "UTC", "1970-01-04T12:00Z"), "1969-12-22 1970-01-05 1970-01-19");
        assert_eq!(labels("3 months", "Asia/Tokyo", "2025-09-30T20:00Z"), "2025-10-01 2026-01-01 2026-04-01");
        assert_eq!(
            labels("1 hour", "America/New_York", "2025-11-02T05:30Z"),
            "2025-11-02T01:00:00-04:00 2025-11-02T01:00:00-05:00 2025-11-02T02:00:00-05:00"
        );
        assert_eq!(
            labels("6 hours", "America/New_York", "2025-03-09T05:30Z"),
            "2025-03-09T00:00:00-05:00 2025-03-09T06:00:00-04:00 2025-03-09T12:00:00-04:00"
        );
        assert!(labels("1 hour", "Asia/Kathmandu", "2025-01-01T00:00Z").starts_with("2025-01-01T05:00:00+05:45"));
    }

    #[test]
    fn many_times_at_once_get_the_periods_that_each_gets_alone() {
        let mut random = fastrand::Rng::with_seed(2);
        for zone in ["UTC", "Australia/Lord_Howe", "Pacific/Apia"].map(|name| Zone::named(name).unwrap()) {
            for (step, days) in [("1 hour", 4), ("90 minutes", 6), ("1 day", 120), ("1 week", 9), ("1 month", 2000)] {
                let periods = Periods { step: step.parse().unwrap(), zone: zone.clone() };
                let changes = zone.rules().following(Zone::timestamp(41 * 365 * DAY)).take(6);
                for middle in changes.map(|change| change.timestamp().as_microsecond()).chain([0]) {
                    let time = |_| (random.u8(..9) > 0).then(|| middle + random.i64(-days * 24..days * 24) * DAY / 48);
                    let times = Vec::from_iter((0..600).map(time));
                    let alone = times.iter().map(|time| time.map(|time| periods.calendar().period(time)));
                    assert_eq!(periods.calendar().periods(&times, i64::from), Vec::from_iter(alone), "{zone:?} {step}");
                }
            }
        }
    }

    #[test]
    fn every_time_lies_in_its_period() {
        let mut random = fastrand::Rng::with_seed(1);
        for zone in ["Africa/Cairo", "Australia/Lord_Howe", "Pacific/Apia"].map(|name| Zone::named(name).unwrap()) {
            let changes: Vec<_> = zone.rules().following(Zone::timestamp(40 * 365 * DAY)).take(12).collect();
            for step in ["7 minutes", "1 hour", "90 minutes", "1 day", "5 months"] {
                let mut calendar = Periods { step: step.parse().unwrap(), zone: zone.clone() }.calendar();
                for change in changes.iter().cycle().take(500) {
                    let time = change.timestamp().as_microsecond() + random.i64(-DAY / 8..DAY / 8);
                    let period = calendar.period(time);
                    assert!(calendar.times(period).contains(&time), "{zone:?} {step} {time}");
                }
            }
        }
    }
}
