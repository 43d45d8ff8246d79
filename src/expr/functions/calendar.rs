//! Calendar arithmetic in the notebook's zone, shared by the time functions and by `+` and `-`.

use std::str::FromStr;

use jiff::Timestamp;

use super::Call;
use super::call::{integers, whole};
use crate::data::{Clock, Column, DAY, Error, Result, Subtype, Type, Unit, Value, Zone, days_from_civil};
use crate::expr::kernels::convert::{map, seconds};
use crate::expr::operand::Operand;
use crate::expr::syntax::Arithmetic;
use crate::expr::{Env, Expr};

/// A unit of time. Quarters and years are so many months.
#[derive(Clone, Copy)]
pub struct Period {
    unit: Unit,
    length: i64,
    /// In microseconds, with a month taken as 30 days.
    pub(super) elapsed: i64,
}

/// 1970-01-01 was this many days after a Monday.
pub const EPOCH_WEEKDAY: i64 = 3;

impl FromStr for Period {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let of = |length, unit: Unit| Self { unit, length, elapsed: length * unit.elapsed() };
        let lower = name.to_lowercase();
        Ok(match (lower.as_str(), lower.trim_end_matches('s')) {
            (_, "year" | "y") => of(12, Unit::Month),
            (_, "quarter") => of(3, Unit::Month),
            (_, "mon") => of(1, Unit::Month),
            (_, "w") => of(1, Unit::Week),
            (_, "d") => of(1, Unit::Day),
            (_, "h" | "hr") => of(1, Unit::Hour),
            ("m", _) | (_, "min") => of(1, Unit::Minute),
            ("s", _) | (_, "sec") => of(1, Unit::Second),
            ("ms", _) | (_, "millisecond") => Self { elapsed: 1000, ..of(1, Unit::Second) },
            ("us", _) | (_, "microsecond") => Self { elapsed: 1, ..of(1, Unit::Second) },
            _ => of(1, name.parse()?),
        })
    }
}

fn month_number(date: i32) -> i64 {
    let date = Zone::civil_date(date);
    i64::from(date.year()) * 12 + i64::from(date.month()) - 1
}

fn day_in_month(month: i64, day: u8) -> Option<i32> {
    let year = i32::try_from(month.div_euclid(12)).ok().filter(|year| year.abs() < 9999)?;
    (1..=day).rev().find_map(|day| days_from_civil(year, month.rem_euclid(12) as u8 + 1, day))
}

impl Period {
    pub(super) fn is_days(self) -> bool {
        self.unit >= Unit::Day
    }

    fn number_of_date(self, date: i32) -> i64 {
        match self.unit {
            Unit::Month => month_number(date).div_euclid(self.length),
            Unit::Week => (i64::from(date) + EPOCH_WEEKDAY).div_euclid(7),
            _ => date.into(),
        }
    }

    fn first_day(self, date: i32) -> Option<i32> {
        match self.unit {
            Unit::Month => day_in_month(self.number_of_date(date) * self.length, 1),
            Unit::Week => Some((self.number_of_date(date) * 7 - EPOCH_WEEKDAY) as i32),
            _ => Some(date),
        }
    }

    /// For the units shorter than a day, whose boundaries are those of the local clock.
    fn first_moment(self, time: i64, clock: &mut Clock) -> i64 {
        time - clock.local(time).rem_euclid(self.elapsed)
    }

    /// A day that the month lacks becomes its last.
    fn move_date(self, date: i32, count: i64) -> Option<i32> {
        let moved = match self.unit {
            Unit::Month => {
                let month = month_number(date).checked_add(count.checked_mul(self.length)?)?;
                day_in_month(month, Zone::civil_date(date).day() as u8)?.into()
            }
            unit => count.checked_mul(unit.elapsed() / DAY)?.checked_add(date.into())?,
        };
        in_range(moved.checked_mul(DAY)?).map(|_| moved as i32)
    }

    /// Days and longer units keep the time on the clock; shorter ones are elapsed time.
    fn move_time(self, time: i64, count: i64, clock: &mut Clock) -> Option<i64> {
        if !self.is_days() || count == 0 {
            return in_range(time.checked_add(count.checked_mul(self.elapsed)?)?);
        }
        let local = clock.local(time);
        let date = self.move_date(local.div_euclid(DAY) as i32, count)?;
        Some(clock.absolute(i64::from(date) * DAY + local.rem_euclid(DAY)))
    }
}

fn in_range(time: i64) -> Option<i64> {
    Timestamp::from_microsecond(time).ok().map(|_| time)
}

/// A date for days and longer periods, and a time for shorter ones.
pub(super) fn truncate(call: &Call, time: usize, period: Period) -> Result<Expr> {
    if period.is_days() {
        return call.rising_kernel(call.arg(time, Type::Date)?, move |args, _| {
            let mut last = None;
            let mut first_day = |date| match last {
                Some((known, first)) if known == date => first,
                _ => last.insert((date, period.first_day(date))).1,
            };
            Ok(Column::Date(args[0].dates().iter().map(|date| first_day((*date)?)).collect()))
        });
    }
    let zone = call.env.zone.clone();
    call.kernel(vec![call.arg(time, Type::Time)?], Type::Time, move |args, _| {
        let mut clock = Clock::new(&zone);
        Ok(Column::Time(map(args[0].times(), |time| period.first_moment(time, &mut clock))))
    })
}

pub(super) fn boundaries_crossed(call: &Call) -> Result<Expr> {
    let period = call.constant(0)?.parse::<Period>()?;
    let zone = call.env.zone.clone();
    let ty = if period.is_days() { Type::Date } else { Type::Time };
    call.kernel(vec![call.arg(1, ty)?, call.arg(2, ty)?], Type::Number, move |args, _| {
        let mut clock = Clock::new(&zone);
        let mut number = |column: &Column, row: usize| match column {
            Column::Date(dates) => Some(period.number_of_date(dates[row]?)),
            times => Some(period.first_moment(times.times()[row]?, &mut clock).div_euclid(period.elapsed)),
        };
        Ok(integers(args[0].len(), |row| Some(number(&args[1], row)? - number(&args[0], row)?)))
    })
}

/// `date_add(unit, count, time)`. A date stays one unless the unit is shorter than a day.
pub(super) fn add(call: &Call) -> Result<Expr> {
    let period = call.constant(0)?.parse::<Period>()?;
    let zone = call.env.zone.clone();
    let ty = if period.is_days() && call.args[2].is_whole_day(call.env) { Type::Date } else { Type::Time };
    call.kernel(vec![call.arg(2, ty)?, call.arg(1, Type::Number)?], ty, move |args, _| {
        let rows = 0..args[0].len();
        let mut clock = Clock::new(&zone);
        Ok(match &*args[0] {
            Column::Date(dates) => {
                Column::Date(rows.map(|row| period.move_date(dates[row]?, whole(&args[1], row)?)).collect())
            }
            times => Column::Time(
                rows.map(|row| period.move_time(times.times()[row]?, whole(&args[1], row)?, &mut clock)).collect(),
            ),
        })
    })
}

pub(super) fn moved(time: &Operand, unit: &str, count: Expr, backwards: bool, env: &Env) -> Result<Expr> {
    let operator = if backwards { Arithmetic::Subtract } else { Arithmetic::Add };
    let count = Expr::arithmetic(vec![operator], vec![Expr::constant(Value::int(0)), count]);
    let [unit, count] =
        [Expr::constant(Value::Text(unit.into())), count].map(|expr| Operand { expr, label: unit.into() });
    add(&Call { name: "date_add", args: vec![unit, count, time.clone()], env })
}

pub(in crate::expr) fn add_days(date: &Operand, days: &Operand, backwards: bool, env: &Env) -> Result<Expr> {
    moved(date, "day", days.to(Type::Number, env)?, backwards, env)
}

/// Days between dates, and seconds between times.
pub(in crate::expr) fn difference(later: &Operand, earlier: &Operand, env: &Env) -> Result<Expr> {
    let call = Call { name: "difference", args: vec![later.clone(), earlier.clone()], env };
    let ty = if call.args.iter().all(|arg| arg.is_whole_day(env)) { Type::Date } else { Type::Time };
    let difference = call.kernel(call.all(ty)?, Type::Number, |args, _| {
        let rows = args[0].len();
        Ok(match (&*args[0], &*args[1]) {
            (Column::Date(later), Column::Date(earlier)) => {
                integers(rows, |row| Some((later[row]? - earlier[row]?).into()))
            }
            (later, earlier) => Column::Number(
                (0..rows).map(|row| Some(seconds(later.times()[row]? - earlier.times()[row]?))).collect(),
            ),
        })
    })?;
    Ok(difference.with_subtype(Subtype::Duration(if ty == Type::Time { 1 } else { 86_400 })))
}
