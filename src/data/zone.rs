//! A notebook's time zone, over the plain integers that columns hold.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Error, Result};

/// In microseconds, the unit of every time.
pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

#[derive(Clone, PartialEq, Eq)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    pub fn named(name: &str) -> Result<Self> {
        TimeZone::get(name).map(Self).map_err(|_| {
            let known: Vec<String> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
            let same_city = |zone: &&str| zone.rsplit('/').next().is_some_and(|city| city.eq_ignore_ascii_case(name));
            let names = || known.iter().map(String::as_str);
            // `PST` is no slip for `EST`.
            let slip = || super::nearest(name, names().filter(|zone| zone.contains('/')));
            let help = match names().find(same_city).or_else(slip) {
                Some(zone) => format!("did you mean `{zone}`?"),
                None => "use an IANA name, such as America/Los_Angeles, Europe/Istanbul or UTC".into(),
            };
            Error::usage(format!("unknown time zone `{name}`")).with_help(help)
        })
    }

    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    pub fn rules(&self) -> &TimeZone {
        &self.0
    }

    /// Clamped to the years ±9999, outside which no reader makes a time.
    pub fn timestamp(micros: i64) -> Timestamp {
        Timestamp::from_microsecond(micros).unwrap_or(if micros < 0 { Timestamp::MIN } else { Timestamp::MAX })
    }

    pub fn civil_date(days: i32) -> Date {
        Date::constant(1970, 1, 1).saturating_add(SignedDuration::from_hours(24 * i64::from(days)))
    }

    /// `2026-01-05T10:00:00Z`, or with the zone's offset.
    pub fn write_time(&self, micros: i64, out: &mut String) {
        let Ok(time) = Timestamp::from_microsecond(micros) else {
            // A timestamp cannot be on 9999-12-31, which databases store for "never".
            let time_of_day = Time::MIN.saturating_add(SignedDuration::from_micros(micros.rem_euclid(DAY)));
            _ = write!(out, "{}T{time_of_day}Z", Self::civil_date(micros.div_euclid(DAY) as i32));
            return;
        };
        _ = match self.0.to_offset(time) {
            offset if offset.is_zero() => write!(out, "{time}"),
            offset => write!(out, "{}", time.display_with_offset(offset)),
        };
    }
}

impl From<TimeZone> for Zone {
    fn from(rules: TimeZone) -> Self {
        Self(rules)
    }
}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_day_is_written_as_it_is() {
        let mut text = String::new();
        Zone::UTC.write_time(253_402_225_200 * SECOND, &mut text);
        assert_eq!(text, "9999-12-31T03:00:00Z");
    }
}
