//! The times that `since` and `until` select.

use std::sync::Arc;

use crate::data::{Bounds, Type, Unread, Value};
use crate::data::{Calendar, Clock, Column, DayOrder, Error, Field, Interval, Periods, Result, Tally, TimeReader};
use crate::expr::{Env, Expr, Kernel};
use crate::ops::Settings;

#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct TimeRange {
    pub start: Option<i64>,
    /// Not included.
    pub end: Option<i64>,
}

impl TimeRange {
    pub fn read(settings: &Settings, env: &Env) -> Result<Self> {
        Self::between(settings.optional("since"), settings.optional("until"), env)
    }

    pub fn between(since: Option<&str>, until: Option<&str>, env: &Env) -> Result<Self> {
        let read = |key, text: Option<&str>| text.map(|text| day(text, env).map_err(|error| error.in_setting(key)));
        let start = read("since", since).transpose()?.map(|(start, _)| start);
        let end = read("until", until).transpose()?.map(|(_, end)| end);
        if start.zip(end).is_some_and(|(start, end)| start >= end) {
            let [since, until] = [since, until].map(Option::unwrap_or_default);
            let error = Error::usage(format!("the time range ends ({until}) before it starts ({since})"));
            return Err(error.with_help("swap its ends").in_setting("until"));
        }
        Ok(Self { start, end })
    }

    /// A condition that `time` is in the range, unless every time is.
    pub fn condition(self, time: &Field) -> Option<Expr> {
        self.is_bounded().then(|| Expr::kernel(self, vec![Expr::field(time)], Type::Bool))
    }

    pub fn is_bounded(self) -> bool {
        self.start.or(self.end).is_some()
    }

    pub fn without_start(self) -> Self {
        Self { start: None, ..self }
    }

    pub fn earlier_by(self, interval: Interval, calendar: &mut Calendar) -> Self {
        let [start, end] = [self.start, self.end].map(|time| time.map(|time| calendar.before(time, interval)));
        Self { start, end }
    }
}

impl Kernel for TimeRange {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let range = self.start.unwrap_or(i64::MIN)..self.end.unwrap_or(i64::MAX);
        Ok(Column::Bool(args[0].times().iter().map(|time| time.map(|time| range.contains(&time))).collect()))
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        let Bounds { least: Value::Time(first), greatest: Value::Time(last), .. } = args[0].as_ref()? else {
            return None;
        };
        Some(Bounds::of_condition(
            self.start.is_none_or(|start| start <= *last) && self.end.is_none_or(|end| *first < end),
        ))
    }
}

/// The start and end of a day. With a time of day, it is that moment alone.
pub fn day(text: &str, env: &Env) -> Result<(i64, i64)> {
    const SHORTEST_DATE: usize = "1/1/26".len();
    let mut clock = Clock::new(&env.zone);
    let words = text.trim().to_lowercase();
    let date = match words.as_str() {
        "today" => clock.date(env.now),
        "yesterday" => clock.date(env.now) - 1,
        _ if let Some(interval) = words.strip_suffix("ago") => {
            let step = interval.parse()?;
            clock.date(Periods { step, zone: env.zone.clone() }.calendar().before(env.now, step))
        }
        _ => match TimeReader::new(&env.zone, DayOrder::Unsettled).read(text.as_bytes()) {
            Ok(time) if words.contains(':') => return Ok((time, time + 1)),
            Ok(time) if words.len() >= SHORTEST_DATE && names_a_day(&words) => clock.date(time),
            Err(Unread::Ambiguous) => {
                let error = Error::usage(format!("in `{text}`, either number could be the month"));
                return Err(error.with_help("write the year first, as in 2026-01-31"));
            }
            _ => {
                return Err(Error::usage(format!("`{text}` is not a day"))
                    .with_help("write a date such as 2026-01-31, `today`, `yesterday` or `30 days ago`"));
            }
        },
    };
    Ok((clock.start_of(date), clock.start_of(date + 1)))
}

/// `2026-01` reads as a time, but a range up to it would end on the first of that month.
fn names_a_day(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() != 2
}
