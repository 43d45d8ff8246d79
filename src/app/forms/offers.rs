//! What lists offer: the input's fields, what is usually made from them, and the commonest values.

use super::FormContext;
use super::picker::Offer;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::{Field, Looks, ROLES, Schema, Type};
use crate::expr::quote_field;

/// For a field with one of the names, an expression with `{}` in its place, and a name for the result.
const DERIVED: &[(&[&str], &str, &str)] = &[
    (&["time"], "date({})", "day"),
    (&["time"], "week({})", "week"),
    (&["time"], "month({})", "month"),
    (&["time"], "hour({})", "hour"),
    (&["time"], "weekday({})", "weekday"),
    (&["path"], "route({})", "route"),
    (&["path"], "is_asset({})", "is_asset"),
    (&["url"], "url_param({}, 'utm_source')", "utm_source"),
    (&["url"], "url_param({}, 'utm_medium')", "utm_medium"),
    (&["url"], "url_param({}, 'utm_campaign')", "utm_campaign"),
    (&["referer", "referrer"], "url_host({})", "referer_host"),
    (AGENTS, "browser({})", "browser"),
    (AGENTS, "os({})", "os"),
    (AGENTS, "is_bot({})", "is_bot"),
];
const AGENTS: &[&str] = &["agent", "user_agent"];

/// The type that a field's values seem to have, although it may hold them as text.
pub fn apparent_type(field: &Field) -> Type {
    match (field.ty, field.reading.looks) {
        (Type::Text, Looks::Number) => Type::Number,
        (Type::Text, Looks::Time) => Type::Time,
        (ty, _) => ty,
    }
}

/// The fields that a user may name, roles first.
pub fn visible(schema: &Schema) -> Vec<&Field> {
    // An open source has an unlisted field for every name that is asked of it, even a half-typed one.
    let is_known = |field: &Field| field.listed || schema.open.is_empty() || ROLES.contains(&field.name.as_str());
    let mut fields =
        Vec::from_iter(schema.fields.iter().filter(|field| !field.name.starts_with('#') && is_known(field)));
    fields.sort_by_key(|field| ROLES.iter().position(|role| *role == field.name).unwrap_or(ROLES.len()));
    fields
}

/// Expressions that are often wanted of these fields, each with a name.
pub fn derived(schema: &Schema) -> Vec<(String, &'static str)> {
    let filled = DERIVED.iter().filter_map(|(sources, template, name)| {
        let suits = |field: &&Field| field.ty == if field.name == "time" { Type::Time } else { Type::Text };
        let source = sources.iter().find_map(|source| schema.get(source).filter(suits))?;
        Some((template.replace("{}", &source.name), *name))
    });
    filled.collect()
}

/// Fields, for a setting that takes a name.
pub fn names(schema: Option<&Schema>) -> Vec<Offer> {
    let offer = |field: &Field| Offer::new(&field.name).with_icon(theme::type_icon(apparent_type(field)));
    schema.map(visible).unwrap_or_default().into_iter().map(offer).collect()
}

/// Fields and the members of their objects, as expressions, each with its commonest value.
pub fn fields(context: &FormContext) -> Vec<Offer> {
    let quoted = |offer: Offer| Offer { value: quote_field(&offer.value), ..offer };
    let members = context.profile.iter().flat_map(|profile| &profile.members);
    let members = members.map(|member| Offer::new(&member.expression).with_icon(theme::type_icon(member.ty)));
    let with_example = |offer: Offer| {
        let example = context.profile.and_then(|profile| profile.of(&offer.value)?.commonest.first());
        offer.with_detail(example.map_or("", |(value, _)| value))
    };
    names(context.schema()).into_iter().map(quoted).chain(members).map(with_example).collect()
}

/// Fields, then what is derived from them, as `EXPR AS NAME` if `named`.
pub fn expressions(context: &FormContext, named: bool) -> Vec<Offer> {
    let is_always_null = |expression: &str| {
        context.profile.and_then(|profile| profile.of(expression)).is_some_and(|field| field.commonest.is_empty())
    };
    let derived = context.schema().map(derived).unwrap_or_default();
    let derived =
        derived.into_iter().filter(|(expression, _)| !is_always_null(expression)).map(|(expression, name)| {
            let value = if named { format!("{expression} AS {name}") } else { expression.clone() };
            Offer::new(value).labelled(expression).with_icon(icon::FUNCTION)
        });
    fields(context).into_iter().chain(derived).collect()
}

/// The commonest values of an expression, as plain text.
pub fn values(context: &FormContext, expression: &str) -> Vec<Offer> {
    let Some(profile) = context.profile else { return Vec::new() };
    if let Some(census) = profile.census.as_ref().filter(|_| expression == "event") {
        return census.events.iter().map(|(name, rows)| Offer::new(name).with_detail(widgets::count(*rows))).collect();
    }
    let commonest = profile.of(expression).map_or(&[][..], |field| &field.commonest);
    commonest.iter().map(|(value, rows)| Offer::new(value).with_detail(profile.share(*rows))).collect()
}

/// The conditions that leave out bots and static assets, as far as the fields can tell.
pub fn humans_only(schema: &Schema) -> Option<String> {
    let conditions = derived(schema).into_iter().rev().filter_map(|(test, name)| match name {
        "is_bot" => Some(format!("NOT {test}")),
        // A row with no path is no asset.
        "is_asset" => Some(format!("NOT coalesce({test}, false)")),
        _ => None,
    });
    let conditions: Vec<String> = conditions.collect();
    (!conditions.is_empty()).then(|| conditions.join(" AND "))
}
