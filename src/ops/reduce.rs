//! `reduce`: pipes rows through a command, with equal keys together.

use super::script::{self, ATTEMPTS, COLUMNS, COMMAND, TIMEOUT};
use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;
use crate::expr::Expr;

pub static REDUCE: Operator = Operator {
    icon: Some("TERMINAL_WINDOW"),
    help: "Pipes the rows through a command as TSV, with the keys first and equal keys adjacent. \
           It runs once for each share of the keys.",
    settings: &[
        Setting::new("by", "Group by", Kind::List(&Kind::Column), "The keys. With none, one run gets all the rows."),
        COMMAND,
        COLUMNS,
        ATTEMPTS,
        TIMEOUT,
    ],
    filtering: |_| Filtering::Before,
    ..Operator::new("reduce", "Reduce with a command", Category::Code, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let keys = settings.each("by", |text| {
        let (name, value) = builder.scope(&rows).bind_named(text)?;
        Ok(builder.compute(&mut rows, &name, value))
    })?;
    let others = rows.schema.every_listed().into_iter().filter(|field| keys.iter().all(|key| key.name != field.name));
    let inputs = keys.iter().cloned().chain(others).collect();
    let order = vec![Expr::field(&rows.order)];
    let starts = builder.sort_groups(&mut rows, keys.iter().map(Expr::field).collect(), order);
    let mut rows = script::run(builder, settings, rows, inputs, Some(starts))?;
    // Reducers print their keys first, so this order does not depend on how the keys were shared out.
    let mut order = builder.key_order(&rows.schema.fields[..keys.len().min(rows.schema.fields.len())]);
    order.push(Expr::field(&rows.order));
    builder.reorder(&mut rows, order);
    Ok(rows)
}
