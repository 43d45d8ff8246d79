//! Numbers. A result that is undefined or infinite is null.

use std::sync::Arc;

use super::call::whole;
use super::{Call, Function};
use crate::data::{Column, Number, Result, Tally, Type, Value, each_present};
use crate::expr::kernels::arithmetic::overflow;
use crate::expr::{Expr, Kernel};

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "round(number[, digits])",
        help: "To the nearest whole number, or to so many decimals. Halves go away from zero.",
        examples: &[("round(-2.5)", "-3"), ("round(1.005, 2)", "1.01"), ("round(1250, -2)", "1300")],
        build: |call| {
            call.kernel(vec![call.arg(0, Type::Number)?, call.number_or(1, 0)?], Type::Number, |args, _| {
                let rows = args[0].numbers().iter().enumerate();
                let rounded = rows.map(|(row, number)| number.zip(whole(&args[1], row)).map(round).transpose());
                rounded.collect::<Result<_>>().map(Column::Number)
            })
        },
    },
    Function {
        signature: "floor(number)",
        help: "Rounded down.",
        examples: &[("floor(-1.5)", "-2")],
        build: |call| to_whole(call, f64::floor),
    },
    Function {
        signature: "ceil(number)",
        help: "Rounded up.",
        examples: &[("ceil(1.2)", "2")],
        build: |call| to_whole(call, f64::ceil),
    },
    Function {
        signature: "trunc(number)",
        help: "Without its fraction.",
        examples: &[("trunc(-1.7)", "-1")],
        build: |call| to_whole(call, f64::trunc),
    },
    Function {
        signature: "abs(number)",
        help: "Without its sign.",
        examples: &[("abs(-3)", "3")],
        build: |call| {
            each(call, |number| match number {
                Number::Int(value) => value
                    .checked_abs()
                    .map(|value| Some(Number::Int(value)))
                    .ok_or_else(|| overflow(&format!("abs({value})"))),
                Number::Float(value) => Ok(Number::from_float(value.abs())),
            })
        },
    },
    Function {
        signature: "sqrt(number)",
        help: "The square root.",
        examples: &[("sqrt(2.25)", "1.5"), ("sqrt(-1)", "null")],
        build: |call| real(call, f64::sqrt),
    },
    Function {
        signature: "power(number, exponent)",
        help: "The number raised to that power, as a float.",
        examples: &[("power(2, 10)", "1024")],
        build: |call| {
            call.kernel(call.all(Type::Number)?, Type::Number, |args, _| {
                let raise = |(base, exponent): (&Option<Number>, &Option<Number>)| {
                    Number::from_float((*base)?.as_float().powf((*exponent)?.as_float()))
                };
                Ok(Column::Number(args[0].numbers().iter().zip(args[1].numbers()).map(raise).collect()))
            })
        },
    },
    Function {
        signature: "exp(number)",
        help: "The number *e* raised to that power.",
        examples: &[("exp(0)", "1")],
        build: |call| real(call, f64::exp),
    },
    Function {
        signature: "ln(number)",
        help: "The natural logarithm.",
        examples: &[("ln(1)", "0"), ("ln(0)", "null")],
        build: |call| real(call, f64::ln),
    },
    Function {
        signature: "log10(number)",
        help: "The logarithm to base 10.",
        examples: &[("log10(1000)", "3")],
        build: |call| real(call, f64::log10),
    },
    Function {
        signature: "log2(number)",
        help: "The logarithm to base 2.",
        examples: &[("log2(8)", "3")],
        build: |call| real(call, f64::log2),
    },
    Function {
        signature: "log(number[, other])",
        help: "The logarithm to base 10. With two numbers, that of the second to the base of the first.",
        examples: &[("log(100)", "2"), ("log(2, 64)", "6")],
        build: |call| call.formula(if call.args.len() == 1 { "log10(a)" } else { "log2(b) / log2(a)" }),
    },
    Function {
        signature: "mod(number, divisor)",
        help: "The remainder, as `%` gives it.",
        examples: &[("mod(30, 7)", "2")],
        build: |call| call.formula("a % b"),
    },
    Function {
        signature: "safe_divide(number, divisor)",
        help: "The quotient, as `/` gives it.",
        examples: &[("safe_divide(1, 0)", "null")],
        build: |call| call.formula("a / b"),
    },
    Function {
        signature: "div(number, divisor)",
        help: "The quotient without its fraction.",
        examples: &[("div(7, 2)", "3")],
        build: |call| call.formula("a // b"),
    },
    Function {
        signature: "sign(number)",
        help: "-1, 0 or 1.",
        examples: &[("sign(-0.5)", "-1")],
        build: |call| call.formula("CASE WHEN a > 0 THEN 1 WHEN a < 0 THEN -1 WHEN a = 0 THEN 0 END"),
    },
    Function {
        signature: "cbrt(number)",
        help: "The cube root.",
        examples: &[("cbrt(27)", "3")],
        build: |call| real(call, f64::cbrt),
    },
    Function {
        signature: "pi()",
        help: "The number π.",
        examples: &[("round(pi(), 4)", "3.1416")],
        build: |_| Ok(Expr::constant(Value::Number(Number::Float(std::f64::consts::PI)))),
    },
    Function {
        signature: "radians(degrees)",
        help: "The angle in radians.",
        examples: &[("radians(180) = pi()", "true")],
        build: |call| real(call, f64::to_radians),
    },
    Function {
        signature: "degrees(radians)",
        help: "The angle in degrees.",
        examples: &[("degrees(pi())", "180")],
        build: |call| real(call, f64::to_degrees),
    },
    Function {
        signature: "sin(radians)",
        help: "The sine.",
        examples: &[("sin(0)", "0")],
        build: |call| real(call, f64::sin),
    },
    Function {
        signature: "cos(radians)",
        help: "The cosine.",
        examples: &[("cos(0)", "1")],
        build: |call| real(call, f64::cos),
    },
    Function {
        signature: "tan(radians)",
        help: "The tangent.",
        examples: &[("tan(0)", "0")],
        build: |call| real(call, f64::tan),
    },
    Function {
        signature: "asin(number)",
        help: "The angle with that sine.",
        examples: &[("asin(0)", "0")],
        build: |call| real(call, f64::asin),
    },
    Function {
        signature: "acos(number)",
        help: "The angle with that cosine.",
        examples: &[("acos(1)", "0")],
        build: |call| real(call, f64::acos),
    },
    Function {
        signature: "atan(number)",
        help: "The angle with that tangent.",
        examples: &[("atan(0)", "0")],
        build: |call| real(call, f64::atan),
    },
];

fn each(call: &Call, change: impl Fn(Number) -> Result<Option<Number>> + Send + Sync + 'static) -> Result<Expr> {
    call.kernel(call.all(Type::Number)?, Type::Number, move |args, _| {
        let mut results = vec![None; args[0].len()];
        each_present(args[0].numbers(), |row, number| change(number).map(|changed| results[row] = changed))?;
        Ok(Column::Number(results))
    })
}

fn real(call: &Call, change: fn(f64) -> f64) -> Result<Expr> {
    each(call, move |number| Ok(Number::from_float(change(number.as_float()))))
}

fn to_whole(call: &Call, change: fn(f64) -> f64) -> Result<Expr> {
    each(call, move |number| Ok(Some(if let Number::Float(value) = number { simplest(change(value)) } else { number })))
}

fn simplest(value: f64) -> Number {
    Number::Float(value).as_int().map_or(Number::Float(value), Number::Int)
}

fn round((number, digits): (Number, i64)) -> Result<Number> {
    match number {
        Number::Int(_) if digits >= 0 => Ok(number),
        Number::Int(value) => {
            let unit = 10i128.pow(digits.unsigned_abs().min(20) as u32);
            let rounded = (i128::from(value) + unit / 2 * i128::from(value.signum())) / unit * unit;
            rounded.try_into().map(Number::Int).map_err(|_| overflow(&format!("round({value}, {digits})")))
        }
        Number::Float(value) => {
            let scale = 10f64.powi(digits.unsigned_abs().min(300) as i32);
            let scaled = if digits < 0 { value / scale } else { value * scale };
            if scaled.abs() > 1e15 {
                return Ok(number);
            }
            // 1.005 is stored a hair below what was written, yet is a half to whoever wrote it.
            let half = (scaled.trunc() + 0.5f64.copysign(scaled)) / scale;
            let rounded = if digits > 0 && value == half { scaled.trunc() + scaled.signum() } else { scaled.round() };
            Ok(simplest(if digits < 0 { rounded * scale } else { rounded / scale }))
        }
    }
}

/// `CAST` to an integer, which rounds.
pub(in crate::expr) fn to_integer(number: Expr) -> Expr {
    Expr::kernel(Represent::Integer, vec![number], Type::Number).folded()
}

pub(in crate::expr) fn to_float(number: Expr) -> Expr {
    Expr::kernel(Represent::Float, vec![number], Type::Number).folded()
}

#[derive(Debug, Hash)]
enum Represent {
    Integer,
    Float,
}

impl Kernel for Represent {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let represent = |number: &Option<Number>| match (self, (*number)?) {
            (Self::Float, number) => Some(Number::Float(number.as_float())),
            (Self::Integer, Number::Float(value)) => {
                (value.abs() < i64::MAX as f64).then(|| Number::Int(value.round() as i64))
            }
            (Self::Integer, integer) => Some(integer),
        };
        Ok(Column::Number(args[0].numbers().iter().map(represent).collect()))
    }
}
