//! The time zones to choose from.

use super::forms::Offer;

const COMMON: [&str; 13] = [
    "UTC",
    "America/New_York",
    "America/Chicago",
    "America/Los_Angeles",
    "America/Sao_Paulo",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Moscow",
    "Asia/Dubai",
    "Asia/Kolkata",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "Australia/Sydney",
];

/// This computer's zone, then the common ones, then the rest from A to Z.
pub fn offers() -> Vec<Offer> {
    let mut names = Vec::from_iter(jiff::tz::db().available().map(|name| name.to_string()));
    names.retain(|name| name.contains('/'));
    names.push("UTC".into());
    let own = jiff::tz::TimeZone::system().iana_name().filter(|name| !name.ends_with("UTC")).map(String::from);
    names.sort_by_cached_key(|name| {
        let place = COMMON.iter().position(|common| common == name).unwrap_or(COMMON.len());
        (Some(name) != own.as_ref(), place, name.clone())
    });
    names.into_iter().map(|name| Offer::new(&name).labelled(name.replace('_', " "))).collect()
}
