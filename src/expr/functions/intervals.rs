//! Lengths of time: intervals such as `1 hour 30 minutes`, and the durations between two times, which are numbers.

use std::sync::LazyLock;

use regex::Regex;

use super::Call;
use super::calendar::{Period, moved};
use crate::data::{DAY, Error, Number, Result, SECOND, Subtype, Type, Value};
use crate::expr::operand::Operand;
use crate::expr::syntax::Arithmetic;
use crate::expr::{Env, Expr};

static PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*([-+]?[0-9]+(?:\.[0-9]+)?)\s*([A-Za-z]+)\s*").expect("the pattern is valid"));

/// One count and unit of an interval.
struct Part {
    count: f64,
    unit: String,
    period: Period,
}

impl Part {
    /// In microseconds.
    fn elapsed(&self) -> f64 {
        self.count * self.period.elapsed as f64
    }
}

fn parts(interval: &Operand, env: &Env) -> Result<Vec<Part>> {
    let words = interval.expr.as_constant().map(|words| words.to_text(&env.zone)).unwrap_or_default();
    let wrong = || {
        Error::usage(format!("`{}` is not a length of time", interval.label))
            .with_help("write a whole number and a unit, such as INTERVAL '7 days'")
    };
    let mut rest = words.as_str();
    let mut parts = Vec::new();
    while parts.is_empty() || !rest.is_empty() {
        let (whole, [count, unit]) = PART.captures(rest).ok_or_else(wrong)?.extract();
        let part = Part { count: count.parse().map_err(|_| wrong())?, unit: unit.into(), period: unit.parse()? };
        if part.period.is_days() && part.count.fract() != 0.0 || parts.len() == 8 {
            return Err(wrong());
        }
        parts.push(part);
        rest = &rest[whole.len()..];
    }
    Ok(parts)
}

fn constant(number: f64) -> Expr {
    let number = Number::Float(number);
    Expr::constant(Value::Number(number.as_int().map_or(number, Number::Int)))
}

/// `interval` is text such as `7 days`.
pub(in crate::expr) fn add_interval(time: &Operand, interval: &Operand, backwards: bool, env: &Env) -> Result<Expr> {
    add_multiple(time, interval, constant(if backwards { -1.0 } else { 1.0 }), env)
}

/// `add_intervals(time, interval, count)`. Days and months differ in length, so there is no fraction of one.
pub(super) fn add_intervals(call: &Call) -> Result<Expr> {
    let count = match parts(&call.args[1], call.env)?.iter().any(|part| part.period.is_days()) {
        true => call.formula(
            "if(if(c % 1 != 0, error('an interval of days or months can be multiplied only by a whole number') IS NULL, true), c, NULL)",
        )?,
        false => call.args[2].expr.clone(),
    };
    add_multiple(&call.args[0], &call.args[1], count.convert(Type::Number, &call.args[2].label, call.env)?, call.env)
}

fn add_multiple(time: &Operand, interval: &Operand, factor: Expr, env: &Env) -> Result<Expr> {
    let times = |count| Expr::arithmetic(vec![Arithmetic::Multiply], vec![factor.clone(), constant(count)]);
    let mut time = time.clone();
    for Part { count, unit, period } in parts(interval, env)? {
        time.expr = match period.is_days() {
            true => moved(&time, &unit, times(count), false, env)?,
            false => {
                let count = Expr::call("round", vec![times(count * period.elapsed as f64)], env)?;
                moved(&time, "microsecond", count, false, env)?
            }
        };
    }
    Ok(time.expr)
}

pub(super) fn time_bucket(call: &Call) -> Result<Expr> {
    let parts = parts(&call.args[0], call.env)?;
    let elapsed = parts.iter().map(Part::elapsed).sum::<f64>().round() as i64;
    let monday = "DATE '2000-01-03'";
    let (unit, count, origin) = match &parts[..] {
        _ if elapsed <= 0 => return Err(Error::usage("the length must be above zero")),
        [only] if only.period.elapsed > 7 * DAY => (only.unit.as_str(), only.count as i64, "DATE '2000-01-01'"),
        [only] if only.period.is_days() => (only.unit.as_str(), only.count as i64, monday),
        _ if parts.iter().any(|part| part.period.is_days()) => {
            return Err(Error::usage("the length must be in one unit").with_help("write as in INTERVAL 36 HOURS"));
        }
        // Periods that divide a day count from the local midnight, whatever the clocks did since 2000.
        _ => ("microsecond", elapsed, if DAY % elapsed == 0 { "date(b)" } else { monday }),
    };
    call.formula(&format!("date_add('{unit}', floor(date_diff('{unit}', {origin}, b) / {count}) * {count}, {origin})"))
}

/// The sides of a comparison, in which an interval beside a duration is a number in that one's unit.
pub(in crate::expr) fn beside_durations(sides: &[Operand], env: &Env) -> Result<Vec<Operand>> {
    let unit = sides.iter().find_map(Operand::duration_unit);
    let comparable = |side: &Operand| match unit.filter(|_| side.is(Subtype::Interval)) {
        Some(unit) => Ok(Operand { expr: constant(seconds(side, env)? / f64::from(unit)), ..side.clone() }),
        None => Ok(side.clone()),
    };
    sides.iter().map(comparable).collect()
}

fn seconds(interval: &Operand, env: &Env) -> Result<f64> {
    let elapsed: f64 = parts(interval, env)?.iter().map(Part::elapsed).sum();
    Ok(elapsed / SECOND as f64)
}

/// `date_part` of a length of time, split into days, hours, minutes and seconds. `None` for any other argument.
pub(super) fn part_of_length(call: &Call, length: usize, name: &str) -> Option<Result<Expr>> {
    let length = &call.args[length];
    if length.is(Subtype::Interval) && name == "epoch" {
        return Some(seconds(length, call.env).map(constant));
    }
    let formula = match name {
        "epoch" => "a * b",
        "day" => "trunc(a * b / 86400)",
        "hour" => "trunc(a * b / 3600) % 24",
        "minute" => "trunc(a * b / 60) % 60",
        "second" => "trunc(a * b) % 60",
        _ => return None,
    };
    let unit = Operand { expr: constant(length.duration_unit()?.into()), label: String::new() };
    Some(Call { name: call.name, args: vec![length.clone(), unit], env: call.env }.formula(formula))
}
