//! Local time for every row of a log, without asking the zone's rules more than once for each offset.

use std::ops::Range;

use super::{DAY, SECOND, Zone};

/// A stretch of time in which the zone keeps one offset.
#[derive(Clone)]
struct Stretch {
    times: Range<i64>,
    offset: i64,
}

/// Converts between times and local days, remembering the zone's current offset.
pub struct Clock {
    zone: Zone,
    current: Stretch,
    /// In order. Unsorted rows hop between summer and winter.
    known: Vec<Stretch>,
}

impl Clock {
    pub fn new(zone: &Zone) -> Self {
        Self { zone: zone.clone(), current: Stretch { times: 0..0, offset: 0 }, known: Vec::new() }
    }

    #[inline(always)]
    fn offset(&mut self, time: i64) -> i64 {
        if !self.current.times.contains(&time) {
            self.move_to(time);
        }
        self.current.offset
    }

    #[cold]
    fn move_to(&mut self, time: i64) {
        let index = self.known.partition_point(|stretch| stretch.times.end <= time);
        if let Some(stretch) = self.known.get(index).filter(|stretch| stretch.times.start <= time) {
            self.current = stretch.clone();
            return;
        }
        let rules = self.zone.rules();
        let second = time - time.rem_euclid(SECOND);
        let at = Zone::timestamp(second);
        let next_second = Zone::timestamp(second.saturating_add(SECOND));
        let start = rules.preceding(next_second).next().map_or(i64::MIN, |change| change.timestamp().as_microsecond());
        let end = rules.following(at).next().map_or(i64::MAX, |change| change.timestamp().as_microsecond());
        self.current = Stretch { times: start..end, offset: i64::from(rules.to_offset(at).seconds()) * SECOND };
        self.known.insert(index, self.current.clone());
    }

    /// The wall-clock time, in microseconds since 1970-01-01 00:00 on that clock.
    #[inline]
    pub fn local(&mut self, time: i64) -> i64 {
        time + self.offset(time)
    }

    /// The inverse: the earlier of a time that happens twice, and the time after a gap.
    #[inline]
    pub fn absolute(&mut self, local: i64) -> i64 {
        let before = self.offset(local - DAY);
        if self.offset(local - before) == before {
            return local - before;
        }
        let after = self.offset(local + DAY);
        if self.offset(local - after) == after { local - after } else { local - before }
    }

    /// Whether this is the zone's abbreviation at a wall-clock time.
    pub fn is_called(&mut self, abbreviation: &str, local: i64) -> bool {
        let time = Zone::timestamp(self.absolute(local));
        self.zone.rules().to_offset_info(time).abbreviation().eq_ignore_ascii_case(abbreviation)
    }

    #[inline]
    pub fn date(&mut self, time: i64) -> i32 {
        self.local(time).div_euclid(DAY) as i32
    }

    #[inline]
    pub fn start_of(&mut self, date: i32) -> i64 {
        self.absolute(i64::from(date) * DAY)
    }
}

/// Days since 1970-01-01, or `None` if there is no such date.
#[inline]
pub fn days_from_civil(year: i32, month: u8, day: u8) -> Option<i32> {
    const DAYS_BEFORE: [i32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const DAYS_BEFORE_1970: i32 = 719_162;
    if !(1..=9999).contains(&year) || !(1..=12).contains(&month) {
        return None;
    }
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let before = |month: u8| DAYS_BEFORE[usize::from(month) - 1] + i32::from(leap && month > 2);
    let day_of_year = before(month) + i32::from(day) - 1;
    let years = year - 1;
    (day > 0 && day_of_year < before(month + 1))
        .then_some(years * 365 + years / 4 - years / 100 + years / 400 + day_of_year - DAYS_BEFORE_1970)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_agree_with_jiff() {
        for days in (-719_162..2_932_896).step_by(97) {
            let date = Zone::civil_date(days);
            assert_eq!(days_from_civil(date.year().into(), date.month() as u8, date.day() as u8), Some(days));
        }
        for (year, month, day) in [(2025, 2, 29), (1900, 2, 29), (2024, 4, 31), (2024, 13, 1), (2024, 1, 0)] {
            assert_eq!(days_from_civil(year, month, day), None);
        }
    }

    #[test]
    fn clocks_agree_with_jiff_around_every_change_of_offset() {
        let mut random = fastrand::Rng::with_seed(1);
        for name in ["America/New_York", "Africa/Cairo", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Dublin"] {
            let zone = Zone::named(name).unwrap();
            let rules = zone.rules();
            let mut clock = Clock::new(&zone);
            let changes: Vec<_> = rules.following(Zone::timestamp(40 * 365 * DAY)).take(40).collect();
            for _ in 0..4000 {
                let change = changes[random.usize(..changes.len())].timestamp().as_microsecond();
                let time = change + random.i64(-60..60) * 1800 * SECOND - random.i64(0..2);
                let wall = |time| Zone::UTC.rules().to_datetime(Zone::timestamp(time));
                assert_eq!(wall(clock.local(time)), rules.to_datetime(Zone::timestamp(time)), "{name}");
                assert_eq!(clock.absolute(time), rules.to_timestamp(wall(time)).unwrap().as_microsecond(), "{name}");
            }
        }
    }
}
