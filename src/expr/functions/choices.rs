//! Functions that pick one of their arguments.

use super::{Call, Function};
use crate::data::{Column, Error, Result, Type};
use crate::expr::kernels::compare::compare;
use crate::expr::operand::long_ids;
use crate::expr::operand::{for_choice, for_equality, for_ordering, shared_reading};
use crate::expr::syntax::Comparison;
use crate::expr::{Expr, operators};

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "coalesce(value, …)",
        help: "The first value that is not null.",
        examples: &[("coalesce(NULL, 'direct')", "direct")],
        build: |call| {
            let (values, ty, reading) = for_choice(&call.args, call.env)?;
            Ok(Expr::coalesce(values, ty).read_as(reading))
        },
    },
    Function {
        signature: "nullif(value, other)",
        help: "Null where the two are equal, else the first.",
        examples: &[("nullif('-', '-')", "null"), ("nullif(5, NULL)", "5")],
        build: |call| {
            Ok(call.args[0].expr.clone().only_where(Expr::same(for_equality(&call.args, call.env)?).negated()))
        },
    },
    Function {
        signature: "if(condition, then, otherwise)",
        help: "The second argument where the condition is true, else the third.",
        examples: &[("if(404 >= 400, 'error', 'fine')", "error"), ("if(NULL, 1, 2)", "2")],
        build: |call| operators::case(None, &call.args, call.env),
    },
    Function {
        signature: "least(value, …)",
        help: "The least of the values that are not null.",
        examples: &[("least(3, NULL, 2.5)", "2.5")],
        build: |call| extreme(call, Comparison::Less),
    },
    Function {
        signature: "greatest(value, …)",
        help: "The greatest of the values that are not null.",
        examples: &[("greatest('9', '10')", "10"), ("greatest(today(), '2026-03-01')", "2026-03-01")],
        build: |call| extreme(call, Comparison::Greater),
    },
    Function {
        signature: "error(message)",
        help: "Fails the run with the message, for a row that reaches it.",
        examples: &[("if(1 < 2, 'fine', error('no order'))", "fine")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Text, |args, _| match args[0].len() {
                0 => Ok(Column::empty(Type::Text)),
                _ => Err(Error::run(args[0].texts().str(0).unwrap_or_default())),
            })
        },
    },
];

fn extreme(call: &Call, beats: Comparison) -> Result<Expr> {
    let values = match long_ids::are_among(&call.args) {
        true => call.args.iter().map(|arg| long_ids::text(arg, call.env)).collect::<Result<_>>()?,
        false => for_equality(&call.args, call.env)?,
    };
    let keys = for_ordering(&call.args, call.env)?;
    let ty = values[0].ty;
    let count = values.len();
    // Only text has keys apart from its values.
    let args = if keys[0].ty == ty { values } else { [values, keys].concat() };
    let reading = shared_reading(&call.args).filter(|_| ty == Type::Text).unwrap_or_default();
    let best = call.kernel(args, ty, move |args, _| {
        let values = &args[..count];
        let keys = &args[args.len() - count..];
        let mut best = [Column::clone(&values[0]), Column::clone(&keys[0])];
        for (value, key) in values.iter().zip(keys).skip(1) {
            let wins = compare(key, beats, &best[1]);
            let wins: Vec<bool> =
                wins.iter().enumerate().map(|(row, wins)| wins.unwrap_or(best[1].is_null(row))).collect();
            for (old, new) in best.iter_mut().zip([value, key]) {
                let mut merged = Column::empty(old.ty());
                wins.iter().enumerate().for_each(|(row, wins)| merged.push_from(if *wins { new } else { old }, row));
                *old = merged;
            }
        }
        let [value, _] = best;
        Ok(value)
    })?;
    Ok(best.read_as(reading))
}
