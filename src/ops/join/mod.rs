//! `join`. A small side is broadcast and all else is shuffled; either way the rows, their order and the warnings agree.

mod adaptive;
mod broadcast;
mod keys;
mod pairs;
mod schema;
mod shuffle;

use std::collections::HashMap;

use super::{Body, Builder, Category, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Field, Name, Result, Type};
use crate::expr::Expr;
use crate::steps::{Names, Step};
use keys::Key;
use pairs::{How, Rules};

pub static JOIN: Operator = Operator {
    help: "Pairs the rows of two inputs whose keys are equal. Null keys match nothing. \
           Warnings count the rows with no match, and those that a repeated key multiplies.",
    inputs: Inputs::Two,
    settings: &[
        Setting::new("on", "Join on", Kind::List(&Kind::JoinKey), "The keys, each `NAME` or `LEFT = RIGHT`."),
        Setting::new(
            "how",
            "Kind",
            Kind::Choice(&How::NAMES),
            "`left`, `right` and `full` also keep those sides' rows with no match; `semi` and `anti` keep the left \
             rows with and without one; `cross` pairs all rows.",
        )
        .or("inner"),
    ],
    ..Operator::new("join", "Join", Category::Combine, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    let (how, right, left) = (How::named(settings.text("how")), inputs.remove(1), inputs.remove(0));
    let keys = settings.each("on", |text| Key::bind(text, [builder.scope(&left), builder.scope(&right)]))?;
    if keys.is_empty() != (how == How::Cross) {
        return Err(misplaced_keys(how, &left, &right).in_setting("on"));
    }
    let mut sides = [(left, 0), (right, 1)].map(|(rows, side)| Side::new(builder, rows, keys::joined(&keys, side)));
    let rules = Rules { how, cell: builder.cell.into() };
    let mut rows = if let Some(small) = broadcast::small_side(builder, how, &sides) {
        broadcast::join(builder, rules, &sides, small)
    } else if let Some(small) = adaptive::small_side(builder, how, &mut sides) {
        adaptive::join(builder, rules, sides.clone(), small)
    } else {
        shuffle::join(builder, rules, &sides)
    };
    let orders = sides[..1 + usize::from(how.pairs_rows())].iter().map(|side| Expr::field(&side.rows.order));
    rows.order = builder.compute(&mut rows, "#order", Expr::joined_keys(orders.collect()));
    rows.ordered_by = builder.cell.into();
    rows.schema = schema::joined(builder, &mut rows, how, &keys, &sides)?;
    Ok(vec![rows])
}

fn misplaced_keys(how: How, left: &Relation, right: &Relation) -> Error {
    if how == How::Cross {
        return Error::usage("a cross join has no keys").with_help("remove `on`, or choose another `how`");
    }
    let shared = left.schema.listed().find(|field| right.schema.get(&field.name).is_some());
    let example = shared.map_or("LEFT = RIGHT", |field| &field.name);
    Error::usage("`on` is not set").with_help(format!("name the keys, as in on = [\"{example}\"]"))
}

/// An input whose columns are all its own, even where both inputs come from one source.
#[derive(Clone)]
struct Side {
    rows: Relation,
    /// Null if any part of the key is.
    key: Field,
    /// The columns of its fields and its order.
    columns: Vec<Field>,
}

impl Side {
    fn new(builder: &mut Builder, mut rows: Relation, key: Expr) -> Self {
        let (mut schema, mut order) = (rows.schema.clone(), rows.order.clone());
        let (mut copies, mut columns) = (HashMap::<Name, Name>::new(), Vec::new());
        for field in schema.fields.iter_mut().chain([&mut order]) {
            let copy = copies.entry(field.column.clone()).or_insert_with(|| {
                let copy = builder.column(&field.name, field.ty);
                builder.add(&mut rows, Step::compute(copy.clone(), Expr::field(field)));
                columns.push(copy.clone());
                copy.column
            });
            field.column = copy.clone();
        }
        let field = builder.column("#key", Type::Bytes);
        builder.add(&mut rows, Step::compute(field.clone(), key));
        Self { rows: Relation { schema, order, ..rows }, key: field, columns }
    }

    fn names(&self) -> Names {
        self.columns.iter().map(|field| field.column.clone()).collect()
    }
}
