//! Parts of dates and times under the names that other dialects of SQL have for them, and times made from parts.

use super::call::whole;
use super::{Call, Function, intervals};
use crate::data::{Column, Error, Result, Type, Value, days_from_civil};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "quarter(time)",
        help: "From 1 to 4.",
        examples: &[("quarter('2026-05-08')", "2")],
        build: |call| call.formula("date_part('quarter', a)"),
    },
    Function {
        signature: "day(time)",
        help: "The day of the month.",
        examples: &[("day('2026-05-08')", "8")],
        build: |call| call.formula("date_part('day', a)"),
    },
    Function {
        signature: "minute(time)",
        help: "From 0 to 59.",
        examples: &[("minute('2026-05-08 10:45')", "45")],
        build: |call| call.formula("date_part('minute', a)"),
    },
    Function {
        signature: "second(time)",
        help: "From 0 to 59.",
        examples: &[("second('2026-05-08 10:45:07')", "7")],
        build: |call| call.formula("date_part('second', a)"),
    },
    Function {
        signature: "dayofweek(time)",
        help: "From 0 for Sunday to 6 for Saturday.",
        examples: &[("dayofweek('2026-01-04')", "0")],
        build: |call| call.formula("date_part('dow', a)"),
    },
    Function {
        signature: "dayofyear(time)",
        help: "From 1 to 366.",
        examples: &[("dayofyear('2026-02-01')", "32")],
        build: |call| call.formula("date_part('doy', a)"),
    },
    Function {
        signature: "weekofyear(time)",
        help: "The ISO week, from 1 to 53.",
        examples: &[("weekofyear('2027-01-01')", "53")],
        build: |call| call.formula("date_part('week', a)"),
    },
    Function {
        signature: "dayname(time)",
        help: "The day of the week, in English.",
        examples: &[("dayname('2026-01-06')", "Tuesday")],
        build: |call| call.formula("format_time(a, '%A')"),
    },
    Function {
        signature: "monthname(time)",
        help: "The month, in English.",
        examples: &[("monthname('2026-01-06')", "January")],
        build: |call| call.formula("format_time(a, '%B')"),
    },
    Function {
        signature: "last_day(time)",
        help: "The last day of the month.",
        examples: &[("last_day('2024-02-10')", "2024-02-29")],
        build: |call| call.formula("date_add('month', 1, month(a)) - 1"),
    },
    Function {
        signature: "make_date(year, month, day)",
        help: "That date, or null if there is none.",
        examples: &[("make_date(2026, 1, 5)", "2026-01-05"), ("make_date(2026, 2, 30)", "null")],
        build: |call| {
            call.kernel(call.all(Type::Number)?, Type::Date, |args, _| {
                let date = |row| {
                    let year = whole(&args[0], row).filter(|year| (1..=9999).contains(year))?;
                    let [month, day] = [1, 2].map(|arg| u8::try_from(whole(&args[arg], row)?).ok());
                    days_from_civil(year as i32, month?, day?)
                };
                Ok(Column::Date((0..args[0].len()).map(date).collect()))
            })
        },
    },
    Function {
        signature: "to_timestamp(seconds[, pattern])",
        help: "The time so many seconds after 1970-01-01 UTC, or else text read by a pattern of `to_char`.",
        examples: &[
            ("to_timestamp(86400)", "1970-01-02T00:00:00Z"),
            ("to_timestamp('05.01.2026 17:45', 'DD.MM.YYYY HH24:MI')", "2026-01-05T17:45:00Z"),
        ],
        build: |call| if call.args.len() == 1 { from_epoch(call, 1e6) } else { with_pattern(call, "parse_time(a, b)") },
    },
    Function {
        signature: "to_date(text, pattern)",
        help: "Reads a date by a pattern of `to_char`.",
        examples: &[("to_date('05/01/2026', 'DD/MM/YYYY')", "2026-01-05")],
        build: |call| with_pattern(call, "date(parse_time(a, b))"),
    },
    Function {
        signature: "to_char(time, pattern)",
        help: "Writes a time by a pattern of Postgres: `YYYY YY MM Mon DD Dy DDD IYYY IW HH24 HH12 MI SS AM`.",
        examples: &[("to_char('2026-01-05 17:45', 'Dy YYYY-MM HH24:MI')", "Mon 2026-01 17:45")],
        build: |call| with_pattern(call, "format_time(a, b)"),
    },
    Function {
        signature: "format_timestamp(format, time)",
        help: "`format_time`, in BigQuery's order.",
        examples: &[("format_timestamp('%Y-%m', '2026-01-05')", "2026-01")],
        build: |call| call.formula("format_time(b, a)"),
    },
    Function {
        signature: "parse_timestamp(format, text)",
        help: "`parse_time`, in BigQuery's order.",
        examples: &[("parse_timestamp('%Y%m%d %H', '20260105 10')", "2026-01-05T10:00:00Z")],
        build: |call| call.formula("parse_time(b, a)"),
    },
    Function {
        signature: "parse_date(format, text)",
        help: "The same, as a date.",
        examples: &[("parse_date('%Y%m%d', '20260105')", "2026-01-05")],
        build: |call| call.formula("date(parse_time(b, a))"),
    },
    Function {
        signature: "timestamp_millis(count)",
        help: "The time so many milliseconds after 1970-01-01 UTC.",
        examples: &[("timestamp_millis(1500)", "1970-01-01T00:00:01.5Z")],
        build: |call| from_epoch(call, 1e3),
    },
    Function {
        signature: "timestamp_micros(count)",
        help: "The time so many microseconds after 1970-01-01 UTC.",
        examples: &[("timestamp_micros(1500000)", "1970-01-01T00:00:01.5Z")],
        build: |call| from_epoch(call, 1.0),
    },
    Function {
        signature: "unix_seconds(time)",
        help: "The whole seconds since 1970-01-01 UTC.",
        examples: &[("unix_seconds('1970-01-01 00:01:00.5')", "60")],
        build: |call| call.formula("floor(epoch(a))"),
    },
    Function {
        signature: "epoch_us(time)",
        help: "The microseconds since 1970-01-01 UTC.",
        examples: &[("epoch_us('1970-01-01 00:00:01.5')", "1500000")],
        build: |call| call.formula("CAST(epoch(a) * 1000000 AS integer)"),
    },
    Function {
        signature: "epoch_ms(value)",
        help: "The milliseconds since 1970-01-01 UTC of a time, or the time of so many.",
        examples: &[("epoch_ms(1500)", "1970-01-01T00:00:01.5Z"), ("epoch_ms(DATE '1970-01-02')", "86400000")],
        build: |call| match call.args[0].is_temporal() || call.args[0].duration_unit().is_some() {
            true => call.formula("epoch_us(a) // 1000"),
            false => from_epoch(call, 1e3),
        },
    },
    Function {
        signature: "time_bucket(length, time)",
        help: "The start of the period of that length. Periods count from Monday 2000-01-03, or from January for months.",
        examples: &[
            ("time_bucket(INTERVAL 15 MINUTES, '2026-01-05 10:44')", "2026-01-05T10:30:00Z"),
            ("time_bucket('1 year', '2026-04-20')", "2026-01-01"),
            ("time_bucket(INTERVAL 2 MONTHS, '2026-04-20')", "2026-03-01"),
        ],
        build: intervals::time_bucket,
    },
];

/// The codes of `to_char` and of `strftime`. None comes after one that it starts with.
const CODES: [(&str, &str); 17] = [
    ("YYYY", "%Y"),
    ("IYYY", "%G"),
    ("YY", "%y"),
    ("MM", "%m"),
    ("FMMonth", "%B"),
    ("Mon", "%b"),
    ("DDD", "%j"),
    ("DD", "%d"),
    ("FMDay", "%A"),
    ("Dy", "%a"),
    ("IW", "%V"),
    ("HH24", "%H"),
    ("HH12", "%I"),
    ("HH", "%I"),
    ("MI", "%M"),
    ("SS", "%S"),
    ("AM", "%p"),
];

/// A formula, in which `b` is the second argument as a `strftime` format.
fn with_pattern(call: &Call, formula: &str) -> Result<Expr> {
    let pattern = call.constant(1)?;
    let mut rest = pattern.as_str();
    let mut format = String::new();
    while let Some(next) = rest.chars().next() {
        // The letter case of a name's code is that of the result.
        let fits = |code: &str| match code.contains(char::is_lowercase) || code == "AM" {
            true => rest.starts_with(code),
            false => rest.get(..code.len()).is_some_and(|start| start.eq_ignore_ascii_case(code)),
        };
        let (length, code) = match CODES.iter().find(|(code, _)| fits(code)) {
            Some((own, code)) if !rest.starts_with("Month") => (own.len(), *code),
            None if next.is_ascii_punctuation() && !"%\"".contains(next) || next == ' ' => (1, &rest[..1]),
            _ => {
                let error = Error::usage(format!("`{}` does not know the pattern `{rest}`", call.name));
                return Err(error.with_help("use format_time or parse_time with a format such as '%Y-%m', or round"));
            }
        };
        format += code;
        rest = &rest[length..];
    }
    let mut args = call.args.clone();
    args[1].expr = Expr::constant(Value::Text(format));
    Call { name: call.name, args, env: call.env }.formula(formula)
}

fn from_epoch(call: &Call, micros: f64) -> Result<Expr> {
    call.kernel(call.all(Type::Number)?, Type::Time, move |args, _| {
        let time = |count: f64| {
            Some((count * micros).round() as i64).filter(|time| jiff::Timestamp::from_microsecond(*time).is_ok())
        };
        Ok(Column::Time(args[0].numbers().iter().map(|count| time((*count)?.as_float())).collect()))
    })
}
