//! Times and dates, in the notebook's zone.

use jiff::fmt::strtime::{self, BrokenDownTime};

use super::calendar::{self, EPOCH_WEEKDAY};
use super::call::written;
use super::{Call, Function, intervals};
use crate::data::{Clock, Column, DAY, Error, Number, Result, SECOND, Type, Unread, Value, Zone};
use crate::expr::Expr;
use crate::expr::kernels::convert::{Misses, map, seconds};

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "date(time)",
        help: "The day.",
        examples: &[("date('2026-01-08T23:30:00-02:00')", "2026-01-09"), ("date(1767866400)", "2026-01-08")],
        build: |call| call.arg(0, Type::Date),
    },
    Function {
        signature: "week(time)",
        help: "The Monday that starts the week.",
        examples: &[("week('2026-01-04')", "2025-12-29"), ("week('1969-12-31')", "1969-12-29")],
        build: |call| calendar::truncate(call, 0, "week".parse()?),
    },
    Function {
        signature: "month(time)",
        help: "The first day of the month.",
        examples: &[("month('2024-02-29 10:00')", "2024-02-01")],
        build: |call| calendar::truncate(call, 0, "month".parse()?),
    },
    Function {
        signature: "date_trunc(unit, time)",
        help: "The start of the `second`, `minute`, `hour`, `day`, `week`, `month`, `quarter` or `year`.",
        examples: &[
            ("date_trunc('hour', '2026-05-08 10:45')", "2026-05-08T10:00:00Z"),
            ("date_trunc('quarter', '2026-05-08')", "2026-04-01"),
        ],
        build: |call| calendar::truncate(call, 1, call.constant(0)?.parse()?),
    },
    Function {
        signature: "hour(time)",
        help: "The hour of the day, from 0 to 23.",
        examples: &[("hour('2026-01-08 17:45')", "17")],
        build: |call| part(call, 0, "hour"),
    },
    Function {
        signature: "weekday(time)",
        help: "The day of the week, from 1 for Monday to 7 for Sunday.",
        examples: &[("weekday('2026-01-05')", "1"), ("weekday('2026-01-04')", "7")],
        build: |call| part(call, 0, "weekday"),
    },
    Function {
        signature: "year(time)",
        help: "The year, as a number.",
        examples: &[("year('2026-01-05')", "2026")],
        build: |call| part(call, 0, "year"),
    },
    Function {
        signature: "date_part(part, time)",
        help: "The `year`, `quarter`, `month`, `week` (ISO), `day`, `weekday`, `hour`, `minute` or `second`, as a number. \
               Also `dow` (0 for Sunday), `doy`, `isoyear` and `epoch`.",
        examples: &[("date_part('week', '2027-01-01')", "53"), ("EXTRACT(minute FROM '2026-01-08 17:45')", "45")],
        build: |call| part(call, 1, call.constant(0)?.to_lowercase().trim_end_matches('s')),
    },
    Function {
        signature: "today()",
        help: "The day on which the run started, or that of `--now`.",
        examples: &[("today()", "2026-01-08"), ("today() - 8", "2025-12-31")],
        build: |call| Ok(Expr::constant(Value::Date(Clock::new(&call.env.zone).date(call.env.now)))),
    },
    Function {
        signature: "now()",
        help: "The time at which the run started, or `--now`.",
        examples: &[("now() - INTERVAL '90 minutes'", "2026-01-08T10:30:00Z")],
        build: |call| Ok(Expr::constant(Value::Time(call.env.now))),
    },
    Function {
        signature: "date_diff(unit, from, to)",
        help: "How many starts of that unit are crossed on the way from one time to the other.",
        examples: &[
            ("date_diff('month', '2026-01-31', '2026-02-01')", "1"),
            ("date_diff('week', '2026-01-05', '2026-01-04')", "-1"),
            ("date_diff('hour', '2026-01-05 10:59', '2026-01-05 12:00')", "2"),
        ],
        build: calendar::boundaries_crossed,
    },
    Function {
        signature: "date_add(unit, count[, time])",
        help: "The time so many units later, also written `date_add(time, '7 days')`. Days and longer units keep the \
               time on the clock, and a day that the month lacks becomes its last.",
        examples: &[
            ("date_add('month', 1, '2026-01-31')", "2026-02-28"),
            ("date_add('hour', -2, '2026-01-05')", "2026-01-04T22:00:00Z"),
            ("date_add('2026-01-05 10:00', INTERVAL 1 WEEK)", "2026-01-12T10:00:00Z"),
        ],
        build: |call| match &call.args[..] {
            [time, interval] => intervals::add_interval(time, interval, false, call.env),
            _ => calendar::add(call),
        },
    },
    Function {
        signature: "add_intervals(time, length, count)",
        help: "The time so many lengths later, also written `time + count * INTERVAL 15 MINUTES`.",
        examples: &[
            ("add_intervals('2026-01-05', INTERVAL 2 DAYS, 3)", "2026-01-11"),
            ("TIMESTAMP '2026-01-05 10:00' - 1.5 * INTERVAL 1 HOUR", "2026-01-05T08:30:00Z"),
        ],
        build: intervals::add_intervals,
    },
    Function {
        signature: "epoch(time)",
        help: "Seconds since 1970-01-01 UTC, or the seconds in the difference of two times.",
        examples: &[("epoch('2026-01-08T10:00:00.5Z')", "1767866400.5"), ("epoch(now() - '2026-01-08 11:00')", "3600")],
        build: |call| {
            if let Some(seconds) = intervals::part_of_length(call, 0, "epoch") {
                return seconds;
            }
            call.kernel(call.all(Type::Time)?, Type::Number, |args, _| {
                Ok(Column::Number(map(args[0].times(), seconds)))
            })
        },
    },
    Function {
        signature: "parse_time(text, format)",
        help: "Reads a time by a `strftime` format. Text that does not match is null, and counted.",
        examples: &[
            ("parse_time('3/4/26', '%m/%d/%y')", "2026-03-04T00:00:00Z"),
            ("parse_time('04.03.2026 10:00 +0300', '%d.%m.%Y %H:%M %z')", "2026-03-04T07:00:00Z"),
            ("parse_time('Mar 2026', '%b %Y')", "2026-03-01T00:00:00Z"),
            ("parse_time('soon', '%Y')", "null"),
        ],
        build: parse_time,
    },
    Function {
        signature: "format_time(time, format)",
        help: "Writes a time by a `strftime` format.",
        examples: &[("format_time('2026-01-08 17:45', '%a %d %b, %H:%M')", "Thu 08 Jan, 17:45")],
        build: |call| {
            let format = checked_format(call)?;
            let zone = call.env.zone.clone();
            call.kernel(vec![call.arg(0, Type::Time)?], Type::Text, move |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    let time = Zone::timestamp(args[0].times()[row]?).to_zoned_datetime(zone.rules().clone());
                    BrokenDownTime::from(&time).format(&format, out).ok()
                }))
            })
        },
    },
];

fn part(call: &Call, time: usize, name: &str) -> Result<Expr> {
    fn date(local: i64) -> jiff::civil::Date {
        Zone::civil_date(local.div_euclid(DAY) as i32)
    }
    if let Some(part) = intervals::part_of_length(call, time, name) {
        return part;
    }
    let of_local: fn(i64) -> i64 = match name {
        "date" => return call.arg(time, Type::Date),
        "year" => |local| date(local).year().into(),
        "quarter" => |local| (i64::from(date(local).month()) + 2) / 3,
        "month" => |local| date(local).month().into(),
        "week" | "isoweek" => |local| date(local).iso_week_date().week().into(),
        "day" => |local| date(local).day().into(),
        // The two commonest have loops of their own, which call nothing.
        "weekday" | "isodow" => {
            return of_local_time(call, time, |local| (local.div_euclid(DAY) + EPOCH_WEEKDAY).rem_euclid(7) + 1);
        }
        "hour" => return of_local_time(call, time, |local| local.rem_euclid(DAY) / (3600 * SECOND)),
        "dow" | "dayofweek" => |local| (local.div_euclid(DAY) + EPOCH_WEEKDAY + 1).rem_euclid(7),
        "doy" | "dayofyear" => |local| date(local).day_of_year().into(),
        "isoyear" => |local| date(local).iso_week_date().year().into(),
        "epoch" => {
            let value = &call.args[time];
            if value.expr.ty == Type::Number {
                let error = Error::usage(format!("`{}` is a number, not a time", value.label));
                return Err(error.with_help("for the seconds between two times, write epoch(later) - epoch(earlier)"));
            }
            return Expr::call("epoch", vec![call.arg(time, Type::Time)?], call.env);
        }
        "minute" => |local| local.rem_euclid(3600 * SECOND) / (60 * SECOND),
        "second" => |local| local.rem_euclid(60 * SECOND) / SECOND,
        _ => {
            let known = ["year", "quarter", "month", "week", "day", "weekday", "hour", "minute", "second"];
            return Err(Error::usage(format!("`{name}` is not a part of a time")).suggesting(name, known));
        }
    };
    of_local_time(call, time, of_local)
}

fn of_local_time(call: &Call, time: usize, of_local: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<Expr> {
    let zone = call.env.zone.clone();
    call.kernel(vec![call.arg(time, Type::Time)?], Type::Number, move |args, _| {
        let mut clock = Clock::new(&zone);
        let part = |time: &Option<i64>| time.map(|time| Number::Int(of_local(clock.local(time))));
        Ok(Column::Number(args[0].times().iter().map(part).collect()))
    })
}

fn checked_format(call: &Call) -> Result<String> {
    let format = call.constant(1)?;
    let help = "write it with strftime's codes, as in '%d/%m/%Y %H:%M:%S'";
    match strtime::format(&format, &Zone::timestamp(0).to_zoned_datetime(Zone::UTC.rules().clone())) {
        Ok(_) if format.contains('%') => Ok(format),
        _ => Err(Error::usage(format!("`{format}` is not a time format")).with_help(help)),
    }
}

fn parse_time(call: &Call) -> Result<Expr> {
    let format = checked_format(call)?;
    let zone = call.env.zone.clone();
    let label = call.args[0].label.clone();
    call.kernel(vec![call.arg(0, Type::Text)?], Type::Time, move |args, tally| {
        let mut misses = Misses::default();
        let mut previous = Vec::new();
        let mut time = None;
        let times = misses.read_all(args[0].texts(), |text| {
            if text != previous {
                text.clone_into(&mut previous);
                time = read_formatted(text.trim_ascii(), &format, &zone).ok();
            }
            time.ok_or(Unread::Unfit)
        });
        misses.report(&label, Type::Time, tally)?;
        Ok(Column::Time(times))
    })
}

fn read_formatted(text: &[u8], format: &str, zone: &Zone) -> Result<i64, jiff::Error> {
    let mut parsed = strtime::parse(format, text)?;
    if let Ok(time) = parsed.to_timestamp() {
        return Ok(time.as_microsecond());
    }
    if parsed.to_date().is_err() && parsed.day().is_none() {
        parsed.set_day(Some(1))?;
        parsed.set_month(parsed.month().or(Some(1)))?;
    }
    let time = match parsed.iana_time_zone() {
        Some(_) => parsed.to_zoned_datetime()?.timestamp(),
        None => zone.rules().to_timestamp(parsed.to_datetime()?)?,
    };
    Ok(time.as_microsecond())
}
