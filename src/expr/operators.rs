//! What each operator does with the types that it meets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::functions::{self, calendar, intervals};
use super::kernels::like::Like;
use super::operand::{FIRST_DATE, Operand, equality_type, for_choice, for_equality, for_ordering};
use super::syntax::{Arithmetic, Comparison, NESTING_LIMIT};
use super::{Env, Expr, Function, Kernel};
use crate::data::{Column, Error, Looks, Reading, Result, Subtype, Tally, Type, Value};

impl Expr {
    /// Two values in the one type in which `comparison` takes them, wherever it is written.
    pub fn comparable(values: [Self; 2], labels: [&str; 2], comparison: Comparison, env: &Env) -> Result<[Self; 2]> {
        let sides = [0, 1].map(|side| Operand { expr: values[side].clone(), label: labels[side].into() });
        typed_for(comparison, &sides, env)
    }
}

fn typed_for(comparison: Comparison, sides: &[Operand], env: &Env) -> Result<[Expr; 2]> {
    let sides = &intervals::beside_durations(sides, env)?;
    let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    let typed = if is_equality { for_equality(sides, env)? } else { for_ordering(sides, env)? };
    Ok([typed[0].clone(), typed[1].clone()])
}

pub(super) fn compare(comparison: Comparison, sides: &[Operand], env: &Env) -> Result<Expr> {
    let [left, right] = typed_for(comparison, sides, env)?;
    let test = left.compare(comparison, right);
    Ok(match comparison {
        Comparison::Less | Comparison::GreaterOrEqual => test,
        _ => noting_midnight(test, &sides[0], &sides[1], env),
    })
}

pub(super) fn between(operands: &[Operand], env: &Env) -> Result<Expr> {
    let operands = &intervals::beside_durations(operands, env)?;
    Ok(noting_midnight(Expr::between(for_ordering(operands, env)?), &operands[0], &operands[2], env))
}

/// As in SQL, `time <= '2026-01-31'` leaves out nearly all of that day, which is seldom what was meant.
fn noting_midnight(test: Expr, time: &Operand, day: &Operand, env: &Env) -> Expr {
    let is_date_beside_epochs = time.expr.reading.looks == Looks::Number && day.to(Type::Number, env).is_err();
    let has_time_of_day = (is_date_beside_epochs || time.is_temporal()) && !time.is_whole_day(env);
    if !has_time_of_day || day.expr.as_constant().is_none() || !day.is_whole_day(env) {
        return test;
    }
    let time = &time.label;
    let day = &day.label;
    let warning = format!("beside `{time}`, {day} means the midnight that starts it: for whole days, use date({time})");
    with_warning(test, warning)
}

pub(super) fn with_warning(value: Expr, warning: String) -> Expr {
    match value.as_constant() {
        Some(_) => value,
        None => Expr::kernel(Warn(warning), vec![value.clone()], value.ty).read_as(value.reading),
    }
}

#[derive(Debug, Hash)]
struct Warn(String);

impl Kernel for Warn {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        tally.warn(&self.0);
        Ok(Column::clone(&args[0]))
    }
}

/// Each item is compared as `=` would, but all the constants of one type in one look-up.
pub(super) fn is_in(value: &Operand, list: &[Operand], env: &Env) -> Result<Expr> {
    let mut tests = Vec::new();
    let mut constants: BTreeMap<u8, (Type, Vec<Value>)> = BTreeMap::new();
    for item in list {
        let pair = [value.clone(), item.clone()];
        let ty = equality_type(&pair, env)?;
        match item.to(ty, env)?.as_constant() {
            Some(constant) => constants.entry(ty as u8).or_insert((ty, Vec::new())).1.push(constant.clone()),
            None => tests.push(compare(Comparison::Equal, &pair, env)?),
        }
    }
    for (ty, values) in constants.into_values() {
        tests.push(value.to(ty, env)?.among(values));
    }
    let day = list.iter().find(|item| item.expr.as_constant().is_some() && is_spelt_day(item, env));
    Ok(day.into_iter().fold(Expr::any(tests), |test, day| noting_midnight(test, value, day, env)))
}

fn is_spelt_day(constant: &Operand, env: &Env) -> bool {
    constant.to(Type::Number, env).is_err() && constant.is_whole_day(env)
}

pub(super) fn like(
    value: &Operand,
    pattern: &Operand,
    ignore_case: bool,
    escape: Option<char>,
    env: &Env,
) -> Result<Expr> {
    let is_foreign = |letter: char| !letter.is_ascii_digit() && !"%_-+:.TZtz".contains(letter);
    if matches!(value.expr.ty, Type::Time | Type::Date)
        && matches!(pattern.expr.as_constant(), Some(Value::Text(text)) if text.contains(is_foreign))
    {
        let label = &value.label;
        let error = Error::usage(format!("this can never match `{label}`, which is spelt as in 2026-01-05T10:00:00Z"));
        return Err(error.with_help(format!("compare it instead, as in date({label}) = '2026-01-05'")));
    }
    Like::build(value.to(Type::Text, env)?, pattern.to(Type::Text, env)?, ignore_case, escape)
}

pub(super) fn case(subject: Option<&Operand>, parts: &[Operand], env: &Env) -> Result<Expr> {
    let condition = |arm: &[Operand]| match subject {
        Some(subject) => compare(Comparison::Equal, &[subject.clone(), arm[0].clone()], env),
        None => arm[0].to(Type::Bool, env),
    };
    let conditions = parts.chunks_exact(2).map(condition).collect::<Result<Vec<_>>>()?;
    let results: Vec<Operand> = parts.chunks(2).filter_map(<[_]>::last).cloned().collect();
    let (mut values, ty, reading) = for_choice(&results, env)?;
    let otherwise = values.pop().unwrap_or(Expr::null(ty));
    Ok(Expr::case(conditions.into_iter().zip(values).collect(), otherwise).read_as(reading))
}

/// `json[key]`, which messages call `label`.
pub(super) fn member(json: &Operand, key: &Operand, may_count_from_one: bool, label: &str, env: &Env) -> Result<Expr> {
    if json.is(Subtype::List) {
        return Function::named("list_extract")?.apply(vec![json.clone(), key.clone()], env);
    }
    let help = "for a position that varies, use list_extract(list, position), which counts from 1";
    let constant =
        key.expr.as_constant().ok_or_else(|| Error::usage("a key in [ ] must be a constant").with_help(help))?;
    let member = json.to(Type::Text, env)?.member(&constant.to_text(&env.zone), label);
    if may_count_from_one {
        let advice = "write [ORDINAL(n)] to count from 1, as DuckDB and Postgres do, or [OFFSET(n)] to count from 0";
        return Ok(with_warning(member, format!("`{label}` counts from 0: {advice}")));
    }
    Ok(member)
}

pub(super) fn chain(operators: &[Arithmetic], operands: &[Operand], env: &Env) -> Result<Expr> {
    let mut left = operands[0].clone();
    let mut done = 0;
    while let Some(operator @ (Arithmetic::Add | Arithmetic::Subtract)) = operators.get(done) {
        let right = &operands[done + 1];
        let backwards = *operator == Arithmetic::Subtract;
        let is_date = matches!(right.expr.as_constant(), Some(Value::Text(_)))
            || left.is_whole_day(env) && right.as_whole_number(env).is_some_and(|number| number >= FIRST_DATE);
        left.expr = match (left.is_temporal(), right.is_temporal()) {
            _ if done == NESTING_LIMIT => return Err(Error::usage("a time is moved too many times in one expression")),
            _ if right.is(Subtype::Interval) => intervals::add_interval(&left, right, backwards, env)?,
            (true, _) if backwards && (right.is_temporal() || is_date) => calendar::difference(&left, right, env)?,
            (true, false) if left.expr.ty != Type::Time => calendar::add_days(&left, right, backwards, env)?,
            (true, false) => {
                let help = format!("give the unit, as in {} {} INTERVAL '1 day'", left.label, operator.symbol());
                return Err(Error::usage("a plain number cannot be added to a time").with_help(help));
            }
            _ => break,
        };
        done += 1;
    }
    if done == operators.len() {
        return Ok(left.expr);
    }
    let numbers = [&left].into_iter().chain(&operands[done + 1..]).map(|operand| operand.to(Type::Number, env));
    Ok(Expr::arithmetic(operators[done..].to_vec(), numbers.collect::<Result<_>>()?))
}

pub(super) fn cast(value: &Operand, type_name: &str, env: &Env) -> Result<Expr> {
    let (name, sizes) = type_name.split_once('(').unwrap_or((type_name, ""));
    let to = |ty| value.expr.clone().cast(ty, &value.label, env);
    let scale = sizes.trim_end_matches(')').split(',').nth(1).and_then(|scale| scale.parse().ok());
    match name {
        "text" | "varchar" | "string" | "char" | "character" | "json" | "jsonb" | "uuid" => {
            Ok(to(Type::Text)?.read_as(Reading { looks: Looks::Words, subtype: Subtype::None, ..value.expr.reading }))
        }
        "interval" if value.expr.as_constant().is_some() => Ok(to(Type::Text)?.with_subtype(Subtype::Interval)),
        "interval" => {
            Err(Error::usage("only a constant can be cast to an interval").with_help("write as in n * INTERVAL 1 DAY"))
        }
        "boolean" | "bool" => to(Type::Bool),
        "date" => to(Type::Date),
        "timestamp" | "timestamptz" | "datetime" | "time" => to(Type::Time),
        "integer" | "int" | "bigint" | "smallint" | "long" | "tinyint" | "hugeint" | "int2" | "int4" | "int8"
        | "int64" | "utinyint" | "usmallint" | "uinteger" | "ubigint" => {
            Ok(functions::to_integer(number_or_truth(value, env)?))
        }
        "double" | "float" | "real" | "float4" | "float8" | "float64" => Ok(functions::to_float(to(Type::Number)?)),
        "number" | "numeric" | "decimal" if sizes.is_empty() => to(Type::Number),
        "number" | "numeric" | "decimal" => {
            Expr::call("round", vec![to(Type::Number)?, Expr::constant(Value::int(scale.unwrap_or(0)))], env)
        }
        _ => {
            let known = ["text", "integer", "double", "number", "boolean", "date", "timestamp"];
            Err(Error::usage(format!("there is no type `{name}`")).suggesting(name, known))
        }
    }
}

/// A file's `true` and `false` are text, and are 1 and 0 as integers.
fn number_or_truth(value: &Operand, env: &Env) -> Result<Expr> {
    let number = value.expr.clone().cast(Type::Number, &value.label, env)?;
    if value.expr.ty != Type::Text || value.expr.reading.looks != Looks::Words {
        return Ok(number);
    }
    let arm = |word: &str, number| {
        let spellings = [word.to_lowercase(), word.into(), word.to_uppercase()].map(Value::Text);
        (value.expr.clone().among(spellings.into()), Expr::constant(Value::int(number)))
    };
    Ok(Expr::case(vec![arm("True", 1), arm("False", 0)], number))
}
