//! What lists offer: the input's fields, what is usually made from them, and the commonest values.

use super::FormContext;
use super::picker::Offer;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::{Field, Schema};
use crate::expr::quote_field;
pub use crate::notebook::profile::{apparent_type, derived, visible};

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
    if let Some(full_counts) = profile.full_counts.as_ref().filter(|_| expression == "event") {
        return full_counts
            .events
            .iter()
            .map(|(name, rows)| Offer::new(name).with_detail(widgets::count(*rows)))
            .collect();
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
