//! `random`: a sample that depends on the seed and on each row's place, and on nothing about the run.

use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Column, Error, Number, Result, Tally, Type, Value};
use crate::expr::syntax::Comparison;
use crate::expr::{Expr, Kernel};
use crate::steps::{Node, Sort, Step};

pub static RANDOM: Operator = Operator {
    icon: Some("DICE_FIVE"),
    help: "Keeps a random sample of the rows, in the order they came. The same seed gives the same rows.",
    settings: &[
        Setting::new("fraction", "Fraction", Kind::Number, "Each row's chance of being kept, from 0 to 1."),
        Setting::new("rows", "Rows", Kind::Count, "How many rows to keep, in place of a fraction."),
        Setting::new("seed", "Seed", Kind::Count, "Another seed gives another sample.").or("0"),
    ],
    filtering: |_| Filtering::Before,
    ..Operator::new("random", "Random sample", Category::Rows, Body::Map(expand))
};

const DRAW: &str = "#draw";

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let draw = draw(builder, &mut rows, settings.number("seed").unwrap_or_default());
    match (settings.number::<f64>("fraction"), settings.number("rows")) {
        (Some(fraction @ 0.0..=1.0), None) => {
            let fraction = Expr::constant(Value::Number(Number::Float(fraction)));
            builder.filter(&mut rows, [draw.compare(Comparison::Less, fraction)]);
        }
        (Some(fraction), None) => {
            let error = Error::usage(format!("`fraction` must be from 0 to 1, not {fraction}"));
            return Err(error.with_help("one row in ten is 0.1").in_setting("fraction"));
        }
        (None, limit @ Some(_)) => {
            let key = Expr::joined_keys(vec![draw, Expr::field(&rows.order)]);
            let key = vec![Expr::field(&builder.compute(&mut rows, "#key", key))];
            builder.add(&mut rows, Step::Sort(Sort { key, limit, ..Sort::default() }));
            rows.in_order = false;
        }
        _ => return Err(Error::usage("set either `fraction` or `rows`").in_setting("fraction")),
    }
    Ok(rows)
}

fn draw(builder: &mut Builder, rows: &mut Relation, seed: u64) -> Expr {
    let upstream = builder.flow.upstream(rows.node);
    let draws = |node: &&&Node| node.step.computed().iter().any(|(field, _)| field.name == DRAW);
    let runs_command = |node: &&Node| matches!(&node.step, Step::Transform(step) if step.command().is_some());
    // A sample of a sample must not favour the rows that the first one did.
    let seed = XxHash3_64::oneshot_with_seed(seed, &(upstream.iter().filter(draws).count() as u64).to_le_bytes());
    // The order keys of a command's output depend on where its tasks began, though the order itself does not.
    let place = if upstream.iter().any(runs_command) { builder.row_numbers(rows) } else { rows.order.clone() };
    let place = Expr::joined_keys(vec![Expr::field(&place)]);
    Expr::field(&builder.compute(rows, DRAW, Expr::kernel(Draw { seed }, vec![place], Type::Number)))
}

/// A number from 0 up to 1 for each key.
#[derive(Debug, Hash)]
struct Draw {
    seed: u64,
}

impl Kernel for Draw {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let draw = |key: Option<&[u8]>| {
            let bits = XxHash3_64::oneshot_with_seed(self.seed, key?) >> (u64::BITS - f64::MANTISSA_DIGITS);
            Some(Number::Float(bits as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64))
        };
        Ok(Column::Number(args[0].texts().iter().map(draw).collect()))
    }
}
