//! Times in any spelling: the parts of a date, a time of day and a zone, found wherever they stand.

use jiff::tz::TimeZone;

use super::{Unread, digits, zone_names};
use crate::data::{DayOrder, SECOND, days_from_civil};

const LONGEST: usize = 100;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];

fn abbreviates(word: &[u8], name: &str) -> bool {
    word.len() >= 3 && name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

pub fn month(word: &[u8]) -> Option<u8> {
    MONTHS.iter().position(|name| abbreviates(word, name)).map(|index| index as u8 + 1)
}

pub fn is_weekday(word: &[u8]) -> bool {
    WEEKDAYS.iter().any(|name| abbreviates(word, name))
}

#[inline(always)]
pub fn offset(sign: u8, hours: u64, minutes: u64) -> Option<i64> {
    let size = (hours < 24 && minutes < 60).then(|| (hours * 60 + minutes) as i64 * 60 * SECOND)?;
    match sign {
        b'+' => Some(size),
        b'-' => Some(-size),
        _ => None,
    }
}

/// `24:00:00` ends the day, and a leap second repeats the one before it.
pub fn time_of_day(hour: u64, minute: u64, second: u64) -> Option<i64> {
    let exists = hour < 24 && minute < 60 && second <= 60 || (hour, minute, second) == (24, 0, 0);
    exists.then(|| (hour * 3600 + minute * 60 + second.min(59)) as i64 * SECOND)
}

#[derive(Clone, Copy, Debug, Default)]
enum Part {
    #[default]
    Absent,
    /// One or two digits: a day, a month or a short year.
    Short(u8),
    Year(i32),
    Month(u8),
}

#[derive(Debug, Default)]
pub struct Spelled {
    parts: [Part; 3],
    filled: usize,
    /// The byte before the second part and the byte before the third.
    separators: [u8; 2],
    has_single_digit: bool,
    pub time: Option<i64>,
    pub offset: Option<i64>,
    /// The abbreviation that the offset was taken from.
    pub zone_name: Option<&'static str>,
    /// The zone that it names in full.
    pub zone: Option<TimeZone>,
}

/// A date of three numbers that does not start with a four-digit year, and so depends on the `DayOrder`.
pub struct Numeric {
    pub first: u8,
    pub short_year: Option<u8>,
    pub dotted: bool,
}

impl Spelled {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut spelled = Self::default();
        let mut rest = text.trim_ascii();
        let mut separator = b' ';
        if rest.len() > LONGEST || !rest.first()?.is_ascii_alphanumeric() && rest[0] != b'[' {
            return None;
        }
        while let Some(&byte) = rest.first() {
            rest = match byte {
                b'0'..=b'9' => spelled.number(rest, separator)?,
                b'a'..=b'z' | b'A'..=b'Z' => spelled.word(rest, separator)?,
                b'+' | b'-' if spelled.time.is_some() => spelled.numeric_offset(rest)?,
                // The zone's name after its offset, as in `+0100 (CET)` and `+01:00[Europe/Paris]`.
                b'(' | b'[' if spelled.offset.is_some() && matches!(rest.last(), Some(b')' | b']')) => &[],
                b' ' | b',' | b'/' | b'-' | b'.' | b':' | b'_' | b'@' | b'[' | b']' | b'\t' | b'|' => &rest[1..],
                b'(' | b')' if spelled.time.is_some() => &rest[1..],
                _ => wide_space(rest)?,
            };
            separator = if byte == b' ' && separator == b'.' && spelled.filled < 3 { separator } else { byte };
        }
        let is_whole = spelled.filled == 3 || spelled.is_month();
        (is_whole && !spelled.is_version()).then_some(spelled)
    }

    /// `2026-01` and `Jan 2026`.
    fn is_month(&self) -> bool {
        match self.parts {
            _ if self.time.is_some() => false,
            [Part::Year(_), Part::Short(_), Part::Absent] => self.separators[0] == b'-' && !self.has_single_digit,
            [Part::Month(_), Part::Year(_), Part::Absent] => true,
            _ => false,
        }
    }

    /// `1.2.10`, `1 2 3` and other runs of numbers that nobody writes for a date.
    fn is_version(&self) -> bool {
        let [before_second, before_third] = self.separators;
        let separated = before_second == before_third && b"/-.".contains(&before_second);
        match self.parts {
            [Part::Short(_), Part::Short(_), Part::Short(_)] if before_second == b'.' => {
                !separated || self.has_single_digit && self.time.is_none()
            }
            [Part::Short(_) | Part::Year(_), Part::Short(_), Part::Short(_) | Part::Year(_)] => !separated,
            _ => false,
        }
    }

    fn push(&mut self, part: Part, separator: u8) -> Option<()> {
        *self.parts.get_mut(self.filled)? = part;
        self.separators[self.filled.saturating_sub(1)] = separator;
        self.filled += 1;
        Some(())
    }

    fn number<'a>(&mut self, text: &'a [u8], separator: u8) -> Option<&'a [u8]> {
        let (value, rest) = digits::leading(text);
        match text.len() - rest.len() {
            // The year of `05/Jan/26:10:00:00` is followed by a colon too.
            // `10.1.4.20` is an address, and not 8 pm on a day in 2004.
            1 | 2 if self.filled == 3 && separator == b'.' => return None,
            1 | 2 if self.filled == 3 || rest.starts_with(b":") && separator != b'/' => return self.clock(value, rest),
            length @ (1 | 2) => {
                self.has_single_digit |= length == 1;
                self.push(Part::Short(value as u8), separator)?;
            }
            4 if self.filled < 3 => self.push(Part::Year(value as i32), separator)?,
            8 if self.filled == 0 => {
                let month = Part::Month((value / 100 % 100) as u8);
                let day = Part::Short((value % 100) as u8);
                self.parts = [Part::Year((value / 10_000) as i32), month, day];
                self.filled = 3;
            }
            length @ (4 | 6) if self.filled == 3 && self.time.is_none() => {
                let value = if length == 4 { value * 100 } else { value };
                let (fraction, rest) = digits::millionths(rest);
                self.time = Some(time_of_day(value / 10_000, value / 100 % 100, value % 100)? + fraction);
                return Some(rest);
            }
            _ => return None,
        }
        Some(rest)
    }

    /// What follows the hour in `9:05`, `09.05.30,25` or `9 pm`.
    fn clock<'a>(&mut self, mut hour: u64, text: &'a [u8]) -> Option<&'a [u8]> {
        let field = |text: &'a [u8]| {
            let digits = text.strip_prefix(b":").or(text.strip_prefix(b"."))?;
            let (value, rest) = digits::leading(digits);
            (1..=2).contains(&(digits.len() - rest.len())).then_some((value, rest))
        };
        let (minute, rest) = field(text).unwrap_or((0, text));
        let (second, (fraction, mut rest)) = field(rest).map_or((0, (0, rest)), |(s, rest)| (s, millionths(rest)));
        let spaced = wide_space(rest).unwrap_or(rest).trim_ascii_start();
        let half = [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)].into_iter().find(|(name, _)| {
            spaced.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
        });
        if let Some((name, hours)) = half {
            hour = (hour <= 12).then_some(hour % 12 + hours)?;
            rest = &spaced[name.len()..];
        }
        self.time.replace(time_of_day(hour, minute, second)? + fraction).is_none().then_some(rest)
    }

    /// `+01`, `+0100` or `+01:00`, alone or after `GMT`.
    fn numeric_offset<'a>(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (value, rest) = digits::leading(&text[1..]);
        let (hours, minutes, rest) = match (text.len() - 1 - rest.len(), rest) {
            (1 | 2, [b':', tens, ones, rest @ ..]) => (value, digits::pair(*tens, *ones)?.into(), rest),
            (1 | 2, _) => (value, 0, rest),
            (4, _) => (value / 100, value % 100, rest),
            _ => return None,
        };
        let new = offset(text[0], hours, minutes)?;
        self.zone_name = None;
        self.offset.replace(new).is_none_or(|old| old == 0 || old == new).then_some(rest)
    }

    fn word<'a>(&mut self, text: &'a [u8], separator: u8) -> Option<&'a [u8]> {
        if let Some(name) = zone_names::iana_name(text) {
            self.zone = Some(TimeZone::get(name).ok()?);
            return Some(&text[name.len()..]);
        }
        let (word, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        if let Some(month) = month(word) {
            self.push(Part::Month(month), separator)?;
        } else if self.offset.is_some() && word.len() <= 5 && word.iter().all(u8::is_ascii_uppercase) {
            // The offset has been given, so its abbreviation adds nothing.
        } else if let Some((name, minutes)) = zone_names::abbreviation(word) {
            self.offset = Some(minutes * 60 * SECOND);
            self.zone_name = Some(name);
        } else if !FILLERS.into_iter().any(is) && !is_weekday(word) {
            return None;
        }
        Some(rest)
    }

    /// Whether which of its parts is which depends on the `DayOrder`.
    pub fn has_open_order(&self) -> bool {
        self.numeric().is_some() || matches!(self.parts, [Part::Short(_), Part::Month(_), Part::Short(_)])
    }

    pub fn numeric(&self) -> Option<Numeric> {
        let dotted = self.separators[0] == b'.';
        match self.parts {
            [Part::Short(first), Part::Short(_), Part::Year(_)] => Some(Numeric { first, short_year: None, dotted }),
            [Part::Short(first), Part::Short(_), Part::Short(year)] => {
                Some(Numeric { first, short_year: Some(year), dotted })
            }
            _ => None,
        }
    }

    pub fn date(&self, order: DayOrder) -> Result<i32, Unread> {
        use Part::{Absent, Month, Short, Year};
        let civil = |year: Part, month: u8, day: u8| match year {
            Year(year) => days_from_civil(year, month, day),
            // POSIX's rule for two-digit years.
            Short(year) => days_from_civil(i32::from(year) + if year < 69 { 2000 } else { 1900 }, month, day),
            Month(_) | Absent => None,
        };
        let date = match self.parts {
            [year @ Short(_), Month(month), Short(day)] if order == DayOrder::YearFirst => civil(year, month, day),
            [year @ Year(_), Short(month) | Month(month), Short(day)]
            | [Short(day), Month(month), year]
            | [Month(month), Short(day), year] => civil(year, month, day),
            [year @ Year(_), Short(month), Absent] | [Month(month), year @ Year(_), Absent] => civil(year, month, 1),
            [Short(first), Short(second), last] => {
                let day_first = civil(last, second, first);
                let month_first = civil(last, first, second);
                let year_first = if let Short(day) = last { civil(Short(first), second, day) } else { None };
                match order {
                    DayOrder::DayFirst => day_first,
                    DayOrder::MonthFirst => month_first,
                    DayOrder::YearFirst => year_first,
                    DayOrder::Unsettled => {
                        let mut readings = [day_first, month_first, year_first].into_iter().flatten();
                        let date = readings.next();
                        if readings.any(|other| Some(other) != date) {
                            return Err(Unread::Ambiguous);
                        }
                        date
                    }
                }
            }
            _ => None,
        };
        date.ok_or(Unread::Unfit)
    }
}

/// The fraction of a second. Some loggers put a colon before their milliseconds.
fn millionths(text: &[u8]) -> (i64, &[u8]) {
    match text.strip_prefix(b":").map(digits::leading) {
        Some((millis, rest)) if text.len() - rest.len() == 4 => (millis as i64 * 1000, rest),
        _ => digits::millionths(text),
    }
}

/// The text after a no-break space, which newer systems put before `PM`.
fn wide_space(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix("\u{202f}".as_bytes()).or(text.strip_prefix("\u{a0}".as_bytes()))
}
