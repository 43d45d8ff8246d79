//! Reads times. The three spellings that fill logs have paths of their own; `spelled_time` takes the rest.

use super::spelled_time::{self, Spelled};
use super::{Unread, digits, read_number};
use crate::data::{Clock, DAY, DayOrder, DecimalMark, Number, SECOND, Zone, days_from_civil};

/// The years 1 to 9999, less a margin for offsets.
const TIMES: std::ops::Range<i64> = -719_160 * DAY..2_932_894 * DAY;

/// Reads times in any spelling. It remembers the last one, since neighbouring lines share most of theirs.
pub struct TimeReader {
    clock: Clock,
    order: DayOrder,
    /// The last date of each spelling, and its midnight.
    iso_date: ([u8; 10], i64),
    access_date: ([u8; 12], i64),
}

impl TimeReader {
    pub fn new(zone: &Zone, order: DayOrder) -> Self {
        Self { clock: Clock::new(zone), order, iso_date: (*b"1970-01-01", 0), access_date: (*b"01/Jan/1970:", 0) }
    }

    #[inline]
    pub fn read(&mut self, text: &[u8]) -> Result<i64, Unread> {
        let time = match text {
            [_, _, _, _, b'-', ..] => self.iso(text),
            [_, _, b'/', ..] => self.access_log(text),
            _ => self.plain_epoch(text),
        };
        match time {
            Some(time) => Ok(time),
            None => self.any_spelling(text),
        }
    }

    /// An epoch in any unit, or a date such as 20260105.
    #[inline]
    pub fn read_number(&mut self, number: Number) -> Result<i64, Unread> {
        let time = match number {
            Number::Int(whole) => self.epoch(whole, 0),
            Number::Float(float) if float.abs() < i64::MAX as f64 => {
                self.epoch(float.floor() as i64, ((float - float.floor()) * 1e6).round() as i64)
            }
            Number::Float(_) => None,
        };
        time.ok_or(Unread::Unfit)
    }

    /// `2026-01-05T10:00:00.123Z`
    #[inline(always)]
    fn iso(&mut self, text: &[u8]) -> Option<i64> {
        let (date, rest) = text.split_first_chunk::<10>()?;
        if *date != self.iso_date.0 {
            let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *date else { return None };
            self.iso_date = (*date, midnight([y1, y2, y3, y4], digits::pair(m1, m2)?, digits::pair(d1, d2)?)?);
        }
        match rest {
            [] => Some(self.clock.absolute(self.iso_date.1)),
            [b'T' | b' ', rest @ ..] => self.on_day(self.iso_date.1, rest),
            _ => None,
        }
    }

    /// `05/Jan/2026:10:00:00 +0100`
    #[inline(always)]
    fn access_log(&mut self, text: &[u8]) -> Option<i64> {
        let (date, rest) = text.split_first_chunk::<12>()?;
        if *date != self.access_date.0 {
            let [d1, d2, b'/', m1, m2, m3, b'/', y1, y2, y3, y4, b':'] = *date else { return None };
            let month = spelled_time::month(&[m1, m2, m3])?;
            self.access_date = (*date, midnight([y1, y2, y3, y4], month, digits::pair(d1, d2)?)?);
        }
        self.on_day(self.access_date.1, rest)
    }

    #[inline(always)]
    fn on_day(&mut self, midnight: i64, text: &[u8]) -> Option<i64> {
        let (clock, rest) = text.split_first_chunk()?;
        let (fraction, rest) = digits::millionths(rest);
        let local = midnight + digits::seconds_of_day(*clock)? * SECOND + fraction;
        match *rest {
            [b'Z'] => Some(local),
            [] => Some(self.clock.absolute(local)),
            [b' ', sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] | [sign, h1, h2, m1, m2] => {
                Some(local - spelled_time::offset(sign, digits::pair(h1, h2)?.into(), digits::pair(m1, m2)?.into())?)
            }
            [sign, h1, h2] => Some(local - spelled_time::offset(sign, digits::pair(h1, h2)?.into(), 0)?),
            _ => None,
        }
    }

    /// `1767607200.123`, without the rounding of a float.
    #[inline(always)]
    fn plain_epoch(&mut self, text: &[u8]) -> Option<i64> {
        let (whole, rest) = digits::leading(text);
        let (fraction, []) = digits::millionths(rest) else { return None };
        let whole = i64::try_from(whole).ok().filter(|_| (8..=19).contains(&(text.len() - rest.len())))?;
        self.epoch(whole, fraction)
    }

    /// The unit is the one that puts the time between 1973 and 5138. Smaller numbers are seconds.
    #[inline(always)]
    fn epoch(&mut self, whole: i64, millionths: i64) -> Option<i64> {
        let time = match whole {
            19_000_101..=21_991_231 if millionths == 0 => self.compact(whole * 1_000_000)?,
            199_001_010_000..=219_912_312_359 if millionths == 0 => self.compact(whole * 100)?,
            19_000_101_000_000..=21_991_231_235_959 => self.compact(whole)? + millionths,
            _ => match whole.unsigned_abs() {
                ..100_000_000_000 => whole * SECOND + millionths,
                100_000_000_000..100_000_000_000_000 => whole * 1000 + millionths / 1000,
                100_000_000_000_000..100_000_000_000_000_000 => whole,
                _ => whole.div_euclid(1000),
            },
        };
        TIMES.contains(&time).then_some(time)
    }

    /// `20260105100000`
    fn compact(&mut self, digits: i64) -> Option<i64> {
        let pair = |place: u32| digits / 100i64.pow(place) % 100;
        let date = days_from_civil((digits / 100i64.pow(5)) as i32, pair(4) as u8, pair(3) as u8)?;
        let time = spelled_time::time_of_day(pair(2) as u64, pair(1) as u64, pair(0) as u64)?;
        Some(self.clock.absolute(i64::from(date) * DAY + time))
    }

    #[inline(never)]
    fn any_spelling(&mut self, text: &[u8]) -> Result<i64, Unread> {
        // As .NET writes JSON. An offset after the milliseconds only says how to show them.
        if let Some(inner) = text.strip_prefix(b"/Date(").and_then(|rest| rest.strip_suffix(b")/")) {
            let (millis, rest) = digits::leading(inner);
            let is_whole =
                matches!(rest, [] | [b'+' | b'-', _, _, _, _]) && (1..=15).contains(&(inner.len() - rest.len()));
            return is_whole.then(|| millis as i64 * 1000).filter(|time| TIMES.contains(time)).ok_or(Unread::Unfit);
        }
        let Some(spelled) = Spelled::parse(text) else {
            return self.read_number(read_number(text, DecimalMark::Point)?);
        };
        let local = i64::from(spelled.date(self.order)?) * DAY + spelled.time.unwrap_or(0);
        // `CST` is Chicago's, unless the notebook is in Shanghai.
        let offset =
            spelled.offset.filter(|_| !spelled.zone_name.is_some_and(|name| self.clock.is_called(name, local)));
        let time = match (offset, spelled.zone) {
            (Some(offset), _) => local - offset,
            (None, Some(zone)) => Clock::new(&zone.into()).absolute(local),
            (None, None) => self.clock.absolute(local),
        };
        if TIMES.contains(&time) { Ok(time) } else { Err(Unread::Unfit) }
    }
}

#[inline]
fn midnight([y1, y2, y3, y4]: [u8; 4], month: u8, day: u8) -> Option<i64> {
    let year = i32::from(digits::pair(y1, y2)?) * 100 + i32::from(digits::pair(y3, y4)?);
    Some(i64::from(days_from_civil(year, month, day)?) * DAY).filter(|time| TIMES.contains(time))
}
