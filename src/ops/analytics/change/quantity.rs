//! What is compared, taken apart into what each record adds to it, so that any slice's value is a matter of sums.

use crate::data::{Error, Result, Type, Value};
use crate::expr::syntax::{Arithmetic, Ast, Form, Term};
use crate::expr::{Expr, is_aggregate};
use crate::monoid::Aggregate;
use crate::ops::{Builder, Relation};

/// How the sums make a value.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Shape {
    /// Whether it is a numerator over a denominator, and not a total.
    pub is_ratio: bool,
    /// Whether the numerator and the denominator count users, and not what records add.
    pub is_distinct: [bool; 2],
    /// For a quantile of the numerator's values, in millionths.
    pub quantile: Option<u32>,
}

#[derive(Default)]
pub struct Quantity {
    pub shape: Shape,
    /// What a record adds to the numerator and to the denominator. Null adds nothing, and a missing one adds 1.
    pub amounts: Vec<Expr>,
    /// What is counted once, which then stands in for the user.
    pub counted: Option<Expr>,
}

impl Quantity {
    pub fn users() -> Self {
        Self { shape: Shape { is_distinct: [true, false], ..Shape::default() }, ..Self::default() }
    }

    pub fn of_measure(builder: &mut Builder, rows: &Relation, text: &str) -> Result<Self> {
        builder.measure(rows, &[], text)?;
        let term = Term::parse_column(text)?;
        let unsupported = || {
            Error::usage(format!("a change in `{}` cannot be divided among slices", text.trim())).with_help(
                "use a count, a sum, an average, a quantile, or one count or sum divided by another, \
                 such as sum(price - cost) / count(*)",
            )
        };
        let mut calls = [Vec::new(), Vec::new()];
        factors(&term.ast, 0, &mut calls).ok_or_else(unsupported)?;
        let calls = match calls.each_ref().map(Vec::as_slice) {
            [[only], []] => vec![*only],
            [[numerator], [denominator]] => vec![*numerator, *denominator],
            _ => return Err(unsupported()),
        };
        let mut quantity = Self { shape: Shape { is_ratio: calls.len() == 2, ..Shape::default() }, ..Self::default() };
        for (part, ast) in calls.iter().enumerate() {
            let call = ast.bare_call();
            let Form::Call { name, distinct } = &call.form else { return Err(unsupported()) };
            let bound = builder.measure(rows, &[], &ast.to_string())?;
            let argument = bound.calls[0].args[0].clone();
            let name = Aggregate::named(name).map_or("", |aggregate| aggregate.name);
            let one = Expr::constant(Value::int(1)).only_where(argument.clone().present());
            let amount = match (name, distinct) {
                ("count", false) => one,
                ("count", true) | ("approx_distinct", _) => {
                    if part == 1 && quantity.counted.is_some() && calls[0].bare_call().children != call.children {
                        return Err(unsupported());
                    }
                    quantity.shape.is_distinct[part] = true;
                    quantity.counted = Some(builder.scope(rows).bind_ast(text, &call.children[0])?);
                    one
                }
                ("sum" | "count_if", false) => argument.convert(Type::Number, name, builder.env())?,
                ("avg" | "median" | "quantile" | "approx_quantile" | "quantile_disc", false) if calls.len() == 1 => {
                    let share = call.children.get(1).map(|share| builder.scope(rows).bind_ast(text, share));
                    let share = share.transpose()?.and_then(|share| match share.as_constant() {
                        Some(Value::Number(share)) => Some(share.as_float()),
                        _ => None,
                    });
                    quantity.shape.is_ratio = true;
                    quantity.shape.quantile = (name != "avg").then(|| (share.unwrap_or(0.5) * 1e6) as u32);
                    argument.convert(Type::Number, name, builder.env())?
                }
                _ => return Err(unsupported()),
            };
            quantity.amounts.push(amount);
        }
        Ok(quantity)
    }
}

/// Sorts the aggregates of a product into those above and below the line. Constants and rounding move no share.
fn factors<'a>(ast: &'a Ast, side: usize, calls: &mut [Vec<&'a Ast>; 2]) -> Option<()> {
    match &ast.form {
        _ if is_aggregate(ast) => calls[side].push(ast),
        _ if !ast.contains(&is_aggregate) => {}
        Form::Chain(operators) => {
            for (operator, operand) in [Arithmetic::Multiply].iter().chain(operators).zip(&ast.children) {
                match operator {
                    Arithmetic::Multiply => factors(operand, side, calls)?,
                    Arithmetic::Divide => factors(operand, 1 - side, calls)?,
                    _ => return None,
                }
            }
        }
        Form::Cast(_) => factors(&ast.children[0], side, calls)?,
        _ if ["round", "nullif", "coalesce"].iter().any(|name| ast.is_call(name)) => {
            ast.children.iter().try_for_each(|child| factors(child, side, calls))?;
        }
        _ => return None,
    }
    Some(())
}
