//! Lengths of time as users type them: `30 minutes`, `1 week`.

use std::fmt;
use std::str::FromStr;

use super::{DAY, Error, Result, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
}

impl Unit {
    pub const ALL: [Self; 6] = [Self::Second, Self::Minute, Self::Hour, Self::Day, Self::Week, Self::Month];

    pub fn name(self) -> &'static str {
        ["second", "minute", "hour", "day", "week", "month"][self as usize]
    }

    /// Elapsed microseconds, with a month taken as 30 days.
    pub fn elapsed(self) -> i64 {
        [SECOND, 60 * SECOND, 3600 * SECOND, DAY, 7 * DAY, 30 * DAY][self as usize]
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let singular = lower.strip_suffix('s').unwrap_or(&lower);
        Self::ALL.into_iter().find(|unit| unit.name() == singular).ok_or_else(|| {
            Error::usage(format!("`{text}` is not a unit of time")).suggesting(singular, Self::ALL.map(Self::name))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub count: i64,
    pub unit: Unit,
}

impl Interval {
    const LONGEST: i64 = 1000 * 366 * DAY;

    pub fn elapsed(self) -> i64 {
        self.count * self.unit.elapsed()
    }
}

impl FromStr for Interval {
    type Err = Error;

    /// The number may be left out: `week` is `1 week`.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let count = if digits.is_empty() { Some(1) } else { digits.trim().parse::<i64>().ok() };
        let Some(count) = count.filter(|count| *count > 0 && !unit.is_empty()) else {
            return Err(Error::usage(format!("`{text}` is not a length of time"))
                .with_help("write a whole number above zero and a unit, such as `30 minutes` or `1 week`"));
        };
        let unit: Unit = unit.parse()?;
        if count > Self::LONGEST / unit.elapsed() {
            return Err(Error::usage(format!("`{text}` is longer than 1000 years")));
        }
        Ok(Self { count, unit })
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}{}", self.count, self.unit.name(), if self.count == 1 { "" } else { "s" })
    }
}
