//! Comparisons with a constant that the other side can never be, such as `weekday(time) = 0`.
//!
//! They are answered as written, with a warning. Each function that gives only some values has a `Domain`.

use std::ops::RangeInclusive;

use super::bind::Binder;
use super::functions::agents;
use super::operand::Operand;
use super::syntax::{Ast, Comparison, Form};
use super::{Env, Expr, Function, operators, quote_text};
use crate::data::{Type, Value, nearest};

const WEEKDAYS: RangeInclusive<i64> = 1..=7;

/// The values that an expression can have.
enum Domain {
    Integers(RangeInclusive<i64>),
    AgentNames,
    /// Those that a function leaves as they are, since applying it twice is the same as once.
    Unchanged {
        function: &'static Function,
        before: Vec<Operand>,
        after: Vec<Operand>,
    },
}

impl Binder<'_, '_> {
    /// `bound` is what `ast` was bound to, and `operands` are its children.
    pub fn noting_impossible(&self, bound: Expr, ast: &Ast, operands: &[Operand]) -> Expr {
        let is_comparison = matches!(
            ast.form,
            Form::Compare(_) | Form::In | Form::Between | Form::Like { .. } | Form::Case { subject: true }
        );
        let Some(subject) = operands.iter().position(|operand| operand.expr.as_constant().is_none()) else {
            return bound;
        };
        if !is_comparison || subject > usize::from(matches!(ast.form, Form::Compare(_))) {
            return bound;
        }
        let value = &operands[subject];
        let test = Test { value, domain: self.domain(&ast.children[subject], value), env: self.scope.env };
        let warning = match ast.form {
            Form::Compare(comparison) if subject == 0 => test.comparison(comparison, &operands[1]),
            Form::Compare(comparison) => test.comparison(comparison.mirrored(), &operands[0]),
            Form::In => operands[1..].iter().find_map(|item| test.equality(item)),
            Form::Case { .. } => operands[1..].chunks_exact(2).find_map(|arm| test.equality(&arm[0])),
            Form::Between => test.between(&operands[1], &operands[2]),
            Form::Like { ignore_case: false, escape: None } => test.like(&operands[1]),
            _ => None,
        };
        match warning {
            Some(warning) => operators::with_warning(bound, warning),
            None => bound.noting_other_spellings(&value.label),
        }
    }

    fn domain(&self, ast: &Ast, value: &Operand) -> Option<Domain> {
        let constants = |args: &[Ast]| -> Option<Vec<Operand>> {
            let is_literal = |arg: &&Ast| matches!(arg.form, Form::Text(_) | Form::Number(_));
            let bound = |arg| self.scope.bind_ast(self.text, Some(arg).filter(is_literal)?).ok();
            args.iter().map(|arg| Some(Operand { expr: bound(arg)?, label: self.source(arg).into() })).collect()
        };
        let unchanged = |name, before, after| {
            let function = Function::named(name).ok()?;
            Some(Domain::Unchanged { function, before: constants(before)?, after: constants(after)? })
        };
        let name = if let Form::Call { name, .. } = &ast.form { Function::named(name).ok() } else { None };
        let args = &ast.children[..];
        match name.map_or("", Function::name) {
            name @ ("hour" | "weekday") => part_of_time(name),
            "date_part" => part_of_time(&constant_text(&constants(&args[..1])?[0], self.scope.env)?.to_lowercase()),
            "browser" | "os" => Some(Domain::AgentNames),
            "date_trunc" => unchanged("date_trunc", &args[..1], &[]),
            name @ ("lower" | "upper" | "normalize" | "trim" | "ltrim" | "rtrim" | "url_host" | "week" | "month"
            | "round" | "floor" | "ceil" | "abs") => unchanged(name, &[], &args[1..]),
            _ if value.expr.ty == Type::Date => unchanged("date", &[], &[]),
            _ => None,
        }
    }
}

fn part_of_time(name: &str) -> Option<Domain> {
    Some(Domain::Integers(match name {
        "quarter" => 1..=4,
        "month" => 1..=12,
        "week" => 1..=53,
        "day" => 1..=31,
        "weekday" | "isodow" => WEEKDAYS,
        "hour" => 0..=23,
        "minute" | "second" => 0..=59,
        _ => return None,
    }))
}

fn constant_text(operand: &Operand, env: &Env) -> Option<String> {
    operand.expr.as_constant().filter(|value| **value != Value::Null).map(|value| value.to_text(&env.zone))
}

/// A value that is compared with constants. Each method gives the warning for one kind of comparison.
struct Test<'a> {
    value: &'a Operand,
    domain: Option<Domain>,
    env: &'a Env,
}

impl Test<'_> {
    fn comparison(&self, comparison: Comparison, other: &Operand) -> Option<String> {
        if matches!(comparison, Comparison::Equal | Comparison::NotEqual) || other.expr.is_null_constant() {
            return self.equality(other);
        }
        let Some(Domain::Integers(range)) = &self.domain else { return None };
        let fails = |end| self.holds(&integer(end), comparison, other) == Some(false);
        let side = match comparison {
            Comparison::Less => "below",
            Comparison::LessOrEqual => "at or below",
            Comparison::Greater => "above",
            _ => "at or above",
        };
        let is_never = fails(*range.start()) && fails(*range.end());
        is_never.then(|| format!("`{}` is never {side} {}: {}", self.value.label, other.label, span(range)))
    }

    fn equality(&self, other: &Operand) -> Option<String> {
        let label = &self.value.label;
        if other.expr.is_null_constant() {
            return Some(format!("a comparison of `{label}` with NULL is never true: write IS NULL or IS NOT NULL"));
        }
        let text = constant_text(other, self.env)?;
        let reason = match self.domain.as_ref()? {
            Domain::Integers(range) => {
                let Value::Number(number) = *other.to(Type::Number, self.env).ok()?.as_constant()? else { return None };
                (!number.as_int().is_some_and(|number| range.contains(&number))).then(|| span(range))?
            }
            Domain::AgentNames => unknown_agent(&text)?,
            Domain::Unchanged { .. } => format!("did you mean {}?", self.changed(other)?),
        };
        Some(format!("`{label}` is never {}: {reason}", other.label))
    }

    fn between(&self, low: &Operand, high: &Operand) -> Option<String> {
        let typed = |limit: &Operand| {
            let ty = [Type::Number, Type::Time].into_iter().find(|ty| limit.to(*ty, self.env).is_ok());
            let ty = if self.value.expr.ty == Type::Text { ty? } else { self.value.expr.ty };
            limit.to(ty, self.env).ok()?.as_constant().filter(|value| **value != Value::Null).cloned()
        };
        if typed(low).zip(typed(high)).is_some_and(|(low, high)| low.ty() == high.ty() && low > high) {
            let limits = format!("{} and {}", low.label, high.label);
            return Some(format!("`{}` is never between {limits}: the lower limit comes first", self.value.label));
        }
        // A period that starts before the lower limit is left out whole. One that the upper limit cuts is kept.
        let is_period = matches!(self.value.expr.ty, Type::Date | Type::Time);
        let is_integer = matches!(self.domain, Some(Domain::Integers(_)));
        let limits = [(low, is_integer || is_period), (high, is_integer)].into_iter();
        limits
            .filter(|(limit, matters)| *matters || limit.expr.is_null_constant())
            .find_map(|(it, _)| self.equality(it))
    }

    fn like(&self, pattern: &Operand) -> Option<String> {
        let Some(Domain::Unchanged { function, .. }) = &self.domain else { return None };
        let changed = self.changed(pattern).filter(|_| matches!(function.name(), "lower" | "upper"))?;
        Some(format!("`{}` is never like {}: did you mean {changed}?", self.value.label, pattern.label))
    }

    /// What the function makes of a constant, as it would be written, unless that is the same value.
    fn changed(&self, constant: &Operand) -> Option<String> {
        let Some(Domain::Unchanged { function, before, after }) = &self.domain else { return None };
        let args = before.iter().chain([constant]).chain(after).cloned().collect();
        let result = Operand { expr: function.apply(args, self.env).ok()?, label: String::new() };
        let text = constant_text(&result, self.env)?;
        let is_changed = self.holds(&result, Comparison::Equal, constant) == Some(false);
        is_changed.then(|| if result.expr.ty == Type::Number { text } else { quote_text(&text) })
    }

    fn holds(&self, left: &Operand, comparison: Comparison, right: &Operand) -> Option<bool> {
        let test = operators::compare(comparison, &[left.clone(), right.clone()], self.env).ok()?;
        if let Value::Bool(holds) = test.as_constant()? { Some(*holds) } else { None }
    }
}

fn span(range: &RangeInclusive<i64>) -> String {
    let days = if *range == WEEKDAYS { ", with 1 for Monday and 7 for Sunday" } else { "" };
    format!("it goes from {} to {}{days}", range.start(), range.end())
}

fn integer(value: i64) -> Operand {
    Operand { expr: Expr::constant(Value::int(value)), label: value.to_string() }
}

fn unknown_agent(name: &str) -> Option<String> {
    let names = agents::names();
    if names.contains(name) {
        return None;
    }
    let lower = name.to_lowercase();
    let alike = names.iter().copied().find(|known| known.to_lowercase() == lower);
    let within = || names.iter().copied().find(|known| lower.split(' ').any(|word| word == known.to_lowercase()));
    Some(match alike.or_else(within).or_else(|| nearest(name, names.iter().copied())) {
        Some(known) => format!("did you mean {}?", quote_text(known)),
        None => "it knows no such name, and gives 'Other' for agents that it does not know".into(),
    })
}
