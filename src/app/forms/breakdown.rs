//! What an analysis can be broken down by: a value of each event, or each user's first or last value.
//!
//! The list gives the latter as `first(…)` or `last(…)`, which whoever shows the form turns into a `property` cell.

use super::picker::Offer;
use super::{FormContext, offers};
use crate::app::theme::icon;
use crate::data::ROLES;
use crate::expr::syntax::parse;
use crate::notebook::templates::UserValue;

const ENDS: [(UserValue, &str, &str); 2] = [(UserValue::First, "first", "First"), (UserValue::Last, "last", "Last")];

/// A field that most events lack would give one large "(null)" group, so the user's first value of it comes first.
pub fn offers(context: &FormContext) -> Vec<Offer> {
    let of_events = offers::expressions(context, false);
    if !context.schema().is_some_and(|schema| ["user", "time"].iter().all(|role| schema.get(role).is_some())) {
        return of_events;
    }
    let is_sparse = |offer: &Offer| context.profile.is_some_and(|profile| profile.is_sparse(&offer.value));
    let mut leading = Vec::new();
    let mut trailing = Vec::new();
    for offer in of_events.iter().filter(|offer| !ROLES[..2].contains(&offer.value.as_str())) {
        for (end, function, word) in ENDS {
            let of_user =
                Offer::new(format!("{function}({})", offer.value)).labelled(format!("{word} {}", offer.label));
            let list = if end == UserValue::First && is_sparse(offer) { &mut leading } else { &mut trailing };
            list.push(of_user.with_icon(icon::USER).with_detail("of each user"));
        }
    }
    let marked = |offer: Offer| if is_sparse(&offer) { offer.with_detail("mostly empty") } else { offer };
    leading.into_iter().chain(of_events.into_iter().map(marked)).chain(trailing).collect()
}

/// The expression and the end, if `text` asks for a user's first or last value.
pub fn user_value(text: &str) -> Option<(String, UserValue)> {
    let call = parse(text).ok()?;
    let (end, ..) = ENDS.into_iter().find(|(_, function, _)| call.is_call(function))?;
    let [value] = &call.children[..] else { return None };
    Some((value.to_string(), end))
}
