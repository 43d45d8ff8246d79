//! `series`: a row for each number or time in a range. SQL's `generate_series` lowers to it.

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Column, Error, Name, Number, Result, Schema, Type, Value};
use crate::expr::{Env, Expr, Scope, quote_text};
use crate::steps::{Downstream, Transform, Worker};

pub static SERIES: Operator = Operator {
    help: "Repeats each row for every number, date or time from `first` to `last`, such as each day of a subscription.",
    settings: &[
        Setting::new("first", "From", Kind::Expression, "The first value.").required(),
        Setting::new("last", "To", Kind::Expression, "The last value, if a step lands on it.").required(),
        Setting::new(
            "step",
            "Step",
            Kind::Expression,
            "A constant number, or as in `INTERVAL 1 DAY`. It may be negative.",
        )
        .or("1"),
        Setting::new("name", "New field", Kind::Text, "The name of the new field.").or("value"),
    ],
    ..Operator::new("series", "Series", Category::Rows, Body::Map(expand))
};

const MOST_STEPS: f64 = 1e9;

/// Expressions over the fields `first`, `last` and `index`.
struct Formulas {
    /// No fewer than fit.
    steps: String,
    value: String,
    rises: bool,
}

impl Formulas {
    fn for_step(step: &str, env: &Env) -> Result<Self> {
        let (size, steps, value) = match step.parse::<f64>() {
            Ok(size) if size.fract() == 0.0 => {
                (size, format!("(last - first) / {step}"), format!("first + index * {step}"))
            }
            // Unrounded, three steps of 0.1 would pass 0.3.
            Ok(size) => (size, format!("(last - first) / {step}"), format!("round(first + index * {step}, 12)")),
            Err(_) => {
                let length = format!("INTERVAL {}", quote_text(step));
                let seconds = Scope { schema: &Schema::default(), env }.bind(&format!("epoch({length})")).ok();
                let size =
                    seconds.and_then(|seconds| seconds.as_constant()?.to_text(&env.zone).parse().ok()).unwrap_or(0.0);
                // A month or a day may be shorter than usual.
                let steps = format!("(epoch(last) - epoch(first)) / epoch({length}) * 1.1");
                (size, steps, format!("add_intervals(first, {length}, index)"))
            }
        };
        if size == 0.0 {
            let error = Error::usage("the step must be a constant that is not zero");
            return Err(error.with_help("write a number, or as in INTERVAL 1 DAY"));
        }
        Ok(Self { steps: steps + " + 1", value, rises: size > 0.0 })
    }
}

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let env = builder.env();
    let mut schema = Schema::default();
    for key in ["first", "last"] {
        let value = settings.read_tree(key, |text, ast| builder.scope(&rows).bind_ast(text, ast))?;
        schema.set(builder.compute(&mut rows, key, value));
    }
    let Formulas { steps, value, rises } = settings.read_tree("step", |text, ast| {
        let step = builder.scope(&rows).bind_ast(text, ast)?;
        let step = step.as_constant().unwrap_or(&Value::Null).to_text(&env.zone);
        Formulas::for_step(&step, env).map_err(|error| error.at(text, ast.span.clone()))
    })?;
    let bind = |schema: &Schema, text: &str| {
        Scope { schema, env }.bind(text).map_err(|error| {
            let help = "numbers take a number as their step, and times an INTERVAL";
            Error::usage(error.message.clone()).with_help(help).in_setting("step")
        })
    };
    let steps = builder.compute(&mut rows, "#steps", bind(&schema, &steps)?);
    let index = builder.column("#index", Type::Number);
    builder.transform(&mut rows, Repeat { steps: steps.column, index: index.column.clone() });
    let order = Expr::joined_keys(vec![Expr::field(&rows.order), Expr::field(&index)]);
    rows.order = builder.compute(&mut rows, "#order", order);
    schema.set(index.renamed("index"));
    let value = builder.compute(&mut rows, settings.text("name"), bind(&schema, &value)?);
    schema.set(value.renamed("value"));
    builder.filter(&mut rows, [bind(&schema, if rises { "value <= last" } else { "value >= last" })?]);
    rows.schema.set(value);
    Ok(rows)
}

/// Gives each row once for every index from 0 to its steps.
#[derive(Debug, Hash)]
struct Repeat {
    steps: Name,
    index: Name,
}

impl Transform for Repeat {
    fn reads(&self) -> Vec<Name> {
        vec![self.steps.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.index.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Repeat {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let steps = batch.column(&self.steps).numbers().iter().map(|steps| steps.map_or(-1.0, Number::as_float));
        if steps.clone().any(|steps| steps > MOST_STEPS) {
            return Err(Error::run("a series would have more than a billion rows").with_help("use a longer step"));
        }
        let mut repeats = (0..).zip(steps).flat_map(|(row, steps)| (0..=steps as i64).map(move |index| (row, index)));
        let most = batch.most_repeats();
        loop {
            let (rows, indices): (Vec<u32>, Vec<_>) =
                repeats.by_ref().take(most).map(|(row, index)| (row, Some(Number::Int(index)))).unzip();
            if rows.is_empty() {
                return Ok(());
            }
            out.emit(batch.take(&rows).with(self.index.clone(), Column::Number(indices)))?;
        }
    }
}
