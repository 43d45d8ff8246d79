//! `top`: the values that most users have.

use std::sync::Arc;

use super::{Body, Builder, Category, DrillDown, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Field, Result, Schema, Type};
use crate::expr::{Expr, Measure};
use crate::monoid::SumOfCounts;

pub static TOP: Operator = Operator {
    icon: Some("RANKING"),
    help: "Gives `value,users,events` for the values that most users have, then most events. Null is a value like any \
           other. With no user, `users` is null.",
    settings: &[
        Setting::new("by", "Rank", Kind::Expression, "What to rank, such as `path`.").or("event"),
        Setting::new("where", "Where", Kind::Condition, "Only rows that meet this condition count."),
        Setting::new("rows", "Rows", Kind::Count, "How many values to keep.").or("10"),
        Setting::new(
            "count_users",
            "Count users",
            Kind::Flag,
            "Without it, values are ranked by events alone, which is faster.",
        )
        .or("true")
        .advanced(),
        Setting::new(
            "per_user",
            "List users",
            Kind::Flag,
            "Gives `value,user,events` for every value, instead of totals.",
        )
        .advanced(),
        Setting::new("user", "User", Kind::Expression, "Whose row it is, if not the `user` role.").advanced(),
    ],
    drill_down: |_, _| Some(DrillDown::by(&["value"])),
    ..Operator::new("top", "Top values", Category::Summarise, Body::Map(expand))
};

/// Both shuffles spill, so the counts are exact and memory is bounded however many values there are.
fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let conditions = settings.read_optional("where", |text| builder.scope(&rows).bind_conditions(text))?;
    builder.filter(&mut rows, conditions.unwrap_or_default());
    let value = settings.read("by", |text| builder.scope(&rows).bind(text))?;
    let value = builder.compute(&mut rows, "value", value);
    let mut totals = match user(builder, settings, &mut rows)? {
        Some(user) => {
            let mut pairs = summarise(builder, rows, &[value.clone(), user.clone()], &["count(*) AS events"])?;
            if settings.flag("per_user") {
                builder.filter(&mut pairs, [Expr::field(&user).present()]);
                return Ok(pairs);
            }
            builder.cluster(&pairs);
            let keys = std::slice::from_ref(&value);
            let users = builder.measure(&pairs, keys, "count(user) AS users")?;
            let of_pairs = vec![Expr::field(&pairs.schema.resolve("events")?)];
            let (call, events) = builder.call("#events", Arc::new(SumOfCounts), of_pairs);
            let events = Measure { name: "events".into(), calls: vec![call], value: Expr::field(&events) };
            builder.aggregate(pairs, keys, vec![users, events])
        }
        None => {
            let mut totals = summarise(builder, rows, std::slice::from_ref(&value), &["count(*) AS events"])?;
            let users = builder.compute(&mut totals, "users", Expr::null(Type::Number));
            totals.schema = Schema::closed(vec![value.clone(), users, totals.schema.resolve("events")?]);
            totals
        }
    };
    let mut keys = Vec::new();
    for name in ["users", "events"] {
        keys.push(Expr::field(&totals.schema.resolve(name)?).sort_key(true, builder.env()));
    }
    keys.extend(builder.key_order(&[value]));
    builder.reorder(&mut totals, keys);
    builder.put_in_order(&mut totals, settings.number("rows"));
    Ok(totals)
}

fn user(builder: &mut Builder, settings: &Settings, rows: &mut Relation) -> Result<Option<Field>> {
    if !settings.flag("count_users") && !settings.flag("per_user") {
        return Ok(None);
    }
    let schema = &rows.schema;
    let has_role = schema.find("user").is_some() && schema.check_role("user").is_ok();
    let user = match settings.read_optional("user", |text| builder.scope(rows).bind(text))? {
        Some(own) if own.ty == Type::Text => Expr::call("clean_id", vec![own], builder.env())?,
        Some(own) => own,
        None if has_role || settings.flag("per_user") => {
            schema.check_role("user").and_then(|()| builder.scope(rows).bind("user"))?
        }
        None => return Ok(None),
    };
    Ok(Some(builder.compute(rows, "user", user)))
}

fn summarise(builder: &mut Builder, rows: Relation, keys: &[Field], measures: &[&str]) -> Result<Relation> {
    let measures = measures.iter().map(|text| builder.measure(&rows, keys, text)).collect::<Result<_>>()?;
    Ok(builder.aggregate(rows, keys, measures))
}
