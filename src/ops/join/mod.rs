//! `join`. A small side is broadcast and all else is shuffled; either way the rows, their order and the warnings agree.

mod adaptive;
mod broadcast;
mod condition;
mod conditional;
mod gate;
mod keys;
mod lookup;
mod pairs;
mod schema;
mod search;
mod shuffle;

use std::collections::HashMap;

use super::{Body, Builder, Category, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Field, Name, Result, Type, Value};
use crate::expr::Expr;
use crate::expr::syntax::Term;
use crate::steps::{Names, Step};
use condition::Condition;
use keys::Key;
use pairs::{How, JoinRules};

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
            "`lookup` gives each left row once, beside the first right row that matches it. \
             `left`, `right` and `full` also keep those sides' rows with no match; `semi` and `anti` keep the left \
             rows with and without one; `cross` pairs all rows.",
        )
        .or("inner"),
        Setting::new(
            "where",
            "Only pairs where",
            Kind::Condition,
            "What else a match must meet, such as `time < time_right`. With it, `on` may be left out.",
        ),
        Setting::new(
            "matches",
            "Matches",
            Kind::Choice(&["all", "any", "nearest"]),
            "`any` pairs a left row with one match at most, and `nearest` with the closest by the inequality in `where`.",
        )
        .or("all")
        .advanced(),
        Setting::new("warn", "Warn", Kind::Flag, "Whether to count the rows with no match, or with several.")
            .or("true")
            .advanced(),
    ],
    ..Operator::new("join", "Join", Category::Combine, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    let how = How::named(settings.text("how"));
    let right = inputs.remove(1);
    let left = inputs.remove(0);
    let keys = settings.each_term("on", Term::parse, |text, key| {
        Key::bind(text, &key.ast, [builder.scope(&left), builder.scope(&right)])
    })?;
    let is_conditional = settings.optional("where").is_some() || settings.text("matches") != "all";
    let lacks_keys = keys.is_empty() && how != How::Cross && settings.optional("where").is_none();
    if lacks_keys || how == How::Cross && !keys.is_empty() {
        return Err(misplaced_keys(how, &left, &right).in_setting("on"));
    }
    let rules = JoinRules { how, cell: builder.cell.into(), warns: settings.flag("warn"), is_conditional };
    let (right, right_key) = match how {
        How::Lookup if is_conditional => return Err(lookup::has_condition(settings)),
        How::Lookup => lookup::first_of_each_key(builder, &rules, right, keys::joined(&keys, 1)),
        _ => (right, keys::joined(&keys, 1)),
    };
    let mut sides = [Side::new(builder, left, keys::joined(&keys, 0)), Side::new(builder, right, right_key)];
    let mut rows = if is_conditional {
        let condition = Condition::read(builder.env(), settings, &sides)?;
        conditional::join(builder, rules, &sides, condition)
    } else if let Some(small) = broadcast::small_side(builder, how, &sides) {
        broadcast::join(builder, rules, &sides, small)
    } else if let Some(small) = adaptive::small_side(builder, how, &mut sides) {
        adaptive::join(builder, rules, sides.clone(), small)
    } else {
        shuffle::join(builder, rules, &sides)
    };
    let orders = sides[..1 + usize::from(how.pairs_rows() && how != How::Lookup)]
        .iter()
        .map(|side| Expr::field(&side.rows.order));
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
    /// The rows of both sides, each with nulls for the other's columns, with `is_left`, and with its own `columns`.
    fn union(
        builder: &mut Builder,
        sides: &[Self; 2],
        is_left: &Field,
        columns: impl Fn(usize) -> Vec<(Field, Expr)>,
    ) -> Relation {
        let branches = [0, 1].map(|own| {
            let mut rows = sides[own].rows.clone();
            let absent = sides[1 - own].columns.iter().map(|field| (field.clone(), Expr::null(field.ty)));
            let side = (is_left.clone(), Expr::constant(Value::Bool(own == 0)));
            builder.add(&mut rows, Step::Compute(absent.chain(columns(own)).chain([side]).collect()));
            rows.node
        });
        Relation { node: builder.flow.add(Step::Union, branches.into(), builder.cell), ..sides[0].rows.clone() }
    }

    fn new(builder: &mut Builder, mut rows: Relation, key: Expr) -> Self {
        let mut schema = rows.schema.clone();
        let mut order = rows.order.clone();
        let mut copies = HashMap::<Name, Name>::new();
        let mut columns = Vec::new();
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
