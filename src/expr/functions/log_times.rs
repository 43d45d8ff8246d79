//! Times that a log writes only in part, or in a way of its own.

use std::fmt::Write;
use std::ops::Range;

use super::call::written;
use super::{Call, Function};
use crate::data::{Clock, Column, Error, Number, Result, Type, Zone, is_weekday, month_number};
use crate::expr::{Env, Expr};

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "with_year(text, month)",
        help: "Gives a time with no year, as syslog writes it, the last year that does not put it after `month`.",
        examples: &[
            ("with_year('Dec 31 23:59:59', '2026-01')", "2025-12-31 23:59:59"),
            ("with_year('Jan  1 00:00:00', '2026-01')", "2026-01-01 00:00:00"),
            ("with_year('Mon 5 Jan 10:00 +0100', '2026-01')", "2026-01-05 10:00 +0100"),
            ("with_year('03-04 10:00:00.120', '2026-01')", "2025-03-04 10:00:00.120"),
            ("with_year('2020-05-01T10:00:00Z', '2026-01')", "2020-05-01T10:00:00Z"),
            ("with_year('Mar 3 10:00:00 2020', '2026-01')", "Mar 3 10:00:00 2020"),
        ],
        build: with_year,
    },
    Function {
        signature: "zoned_time(text, zone)",
        help: "Reads a time, in `zone` unless it names its own.",
        examples: &[
            ("zoned_time('2026-01-05 10:00', 'Asia/Tokyo')", "2026-01-05T01:00:00Z"),
            ("zoned_time('2026-01-05 10:00Z', 'Asia/Tokyo')", "2026-01-05T10:00:00Z"),
        ],
        build: |call| {
            let env = Env { zone: Zone::named(&call.constant(1)?)?, ..call.env.clone() };
            call.args[0].to(Type::Time, &env)
        },
    },
    Function {
        signature: "spreadsheet_time(days)",
        help: "The time that a spreadsheet shows as this number when its cell is not formatted as a date.",
        examples: &[("spreadsheet_time(46027.4166666667)", "2026-01-05T10:00:00Z")],
        build: spreadsheet_time,
    },
];

fn with_year(call: &Call) -> Result<Expr> {
    let latest = call.constant(1)?;
    let parsed = latest.split_once('-').and_then(|(year, month)| year.parse::<i32>().ok().zip(month.parse().ok()));
    let (year, last_month): (i32, u8) = parsed.ok_or_else(|| Error::usage("the month must be written as '2026-01'"))?;
    let named = format!("with no year, taken to be in the twelve months up to {latest}");
    let numbered = format!("{named}, and to have the month before the day");
    call.kernel(vec![call.arg(0, Type::Text)?], Type::Text, move |args, tally| {
        let mut assumed = [0, 0];
        let column = written(args[0].len(), |row, out| {
            let text = args[0].texts().str(row)?;
            let Some(Yearless { month, day, clock, is_named }) = Yearless::parse(text) else {
                return out.write_str(text).ok();
            };
            assumed[usize::from(is_named)] += 1;
            write!(out, "{}-{month:02}-{day:02} {clock}", year - i32::from(month > last_month)).ok()
        });
        tally.count(assumed[0], "time", &numbered, None);
        tally.count(assumed[1], "time", &named, None);
        Ok(column)
    })
}

struct Yearless<'a> {
    month: u8,
    day: u8,
    /// With any zone after it.
    clock: &'a str,
    /// Whether the month is a word.
    is_named: bool,
}

impl<'a> Yearless<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let hour = text[..text.find(':')?].trim_end_matches(|digit: char| digit.is_ascii_digit());
        let (date, clock) = text.split_at(hour.len());
        let words = date.split(|sign: char| !sign.is_ascii_alphanumeric());
        let mut words = words.filter(|word| !word.is_empty() && !is_weekday(word.as_bytes()));
        let (first, second, None) = (words.next()?, words.next()?, words.next()) else { return None };
        let has_year = clock.split(' ').any(|word| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit()));
        let (month, day, is_named) = match (month_number(first.as_bytes()), month_number(second.as_bytes())) {
            _ if has_year => return None,
            (Some(month), _) => (month, second, true),
            (_, Some(month)) => (month, first, true),
            _ => (first.parse().ok()?, second, false),
        };
        Some(Self { month, day: day.parse().ok()?, clock, is_named })
    }
}

fn spreadsheet_time(call: &Call) -> Result<Expr> {
    /// The numbers of 1970-01-01, and of the days from March 1900, since which they count evenly, to the year 9999.
    const EPOCH: f64 = 25_569.0;
    const DAYS: Range<f64> = 61.0..2_958_464.0;
    let zone = call.env.zone.clone();
    call.kernel(vec![call.arg(0, Type::Number)?], Type::Time, move |args, _| {
        let mut clock = Clock::new(&zone);
        let days = args[0].numbers().iter().map(|days| days.map(Number::as_float).filter(|days| DAYS.contains(days)));
        // Such a number is exact only to about a millisecond.
        let millis = days.map(|days| days.map(|days| ((days - EPOCH) * 86_400_000.0).round() as i64));
        Ok(Column::Time(millis.map(|millis| millis.map(|millis| clock.absolute(millis * 1000))).collect()))
    })
}
