//! Which fields could play each role, by their names and what their values look like.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::civil::DateTime;

use super::sample::SampledField;
use crate::data::{DAY, DayOrder, Error, Looks, TimeReader, Type, Zone, read_number};
use crate::expr::quote_field;

const SHORT_STAMP: &str = "%y%m%d%H%M%S";

static USUAL_NAMES: LazyLock<BTreeMap<String, Vec<String>>> = LazyLock::new(|| {
    let names: BTreeMap<String, Vec<String>> =
        toml::from_str(include_str!("../../assets/roles.toml")).expect("it is tested");
    names.into_iter().map(|(role, names)| (role, names.iter().map(|name| folded(name)).collect())).collect()
});

fn folded(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Where `name` is among the usual names for a role.
pub fn rank(role: &str, name: &str) -> Option<usize> {
    let name = folded(name);
    USUAL_NAMES[role].iter().position(|usual| *usual == name)
}

/// Expressions that could be `role`, best first. A field beats a member of one, whose own key is tried last.
pub fn candidates(role: &str, fields: &[SampledField], members: &[(Vec<String>, SampledField)]) -> Vec<String> {
    let suits = |field: &SampledField| match role {
        "time" => holds_times(field),
        _ => !field.commonest.first().is_some_and(|value| value.starts_with("{\"")),
    };
    let mut ranked = Vec::new();
    for field in fields.iter().filter(|field| rank(role, &field.name).is_some() && suits(field)) {
        let mut value = quote_field(&field.name);
        if role == "time" && holds_short_stamps(field) {
            value = format!("parse_time({value}, '{SHORT_STAMP}')");
        }
        ranked.push((false, rank(role, &field.name), field.name != role, value));
    }
    for (path, member) in members {
        let whole = rank(role, &member.name);
        // `properties.time` is when the event happened, but `properties.url` or `user.created_at` may be anything.
        let last =
            path.last().and_then(|key| rank(role, key)).filter(|rank| role != "event" && (role != "time" || *rank < 6));
        if whole.or(last).is_some() && suits(member) {
            let expression = path.iter().map(|key| quote_field(key)).collect::<Vec<_>>().join(".");
            // Mixpanel counts by this one, whatever other ids an event carries.
            let is_preferred = member.name == "properties.distinct_id";
            ranked.push((whole.is_none(), whole.or(last).filter(|_| !is_preferred), true, expression));
        }
    }
    ranked.sort();
    let mut found: Vec<String> = ranked.into_iter().map(|(.., expression)| expression).collect();
    if role == "time" {
        found.splice(..0, date_and_clock(fields));
        let mut times = fields.iter().filter(|field| is_time(field));
        if let (true, Some(only), None) = (found.is_empty(), times.next(), times.next()) {
            found.push(quote_field(&only.name));
        }
        let serials = fields.iter().filter(|field| rank(role, &field.name).is_some() && holds_day_numbers(field));
        found.extend(serials.map(|field| format!("spreadsheet_time({})", quote_field(&field.name))));
    }
    found
}

fn is_time(field: &SampledField) -> bool {
    matches!(field.ty, Type::Time | Type::Date) || field.reading.looks == Looks::Time
}

/// False for a `time` that is a duration or only a time of day.
fn holds_times(field: &SampledField) -> bool {
    let reads = |order| {
        let mut reader = TimeReader::new(&Zone::UTC, order);
        field.commonest.iter().any(|value| reader.read(value.as_bytes()).is_ok_and(|time| time.abs() > 1000 * DAY))
    };
    is_time(field)
        || field.ty != Type::Bool && field.commonest.is_empty()
        || reads(DayOrder::DayFirst)
        || reads(DayOrder::MonthFirst)
}

/// Whether all its values are how a spreadsheet counts the days from 1990 to 2050.
fn holds_day_numbers(field: &SampledField) -> bool {
    let number = |value: &String| read_number(value.as_bytes(), field.reading.decimal_mark);
    let is_day = |value| number(value).is_ok_and(|days| (32_874.0..54_789.0).contains(&days.as_float()));
    !field.commonest.is_empty() && field.commonest.iter().all(is_day)
}

/// Whether all its values are such as 970916105432. As milliseconds they would lie before 2002, and few would fit.
fn holds_short_stamps(field: &SampledField) -> bool {
    let fits = |format, value: &String| value.len() == 12 && DateTime::strptime(format, value).is_ok();
    let has_century =
        |value: &String| ["19", "20"].iter().any(|start| value.starts_with(start)) && fits("%Y%m%d%H%M", value);
    field.commonest.iter().all(|value| fits(SHORT_STAMP, value)) && !field.commonest.iter().all(has_century)
}

/// A date in one column and the time of day in another.
fn date_and_clock(fields: &[SampledField]) -> Option<String> {
    let named = |name: &str| fields.iter().find(|field| folded(&field.name) == name);
    let (date, clock) = (named("date")?, named("time")?);
    let has_colon = |field: &SampledField| field.commonest.iter().any(|value| value.contains(':'));
    let (date_name, clock_name) = (quote_field(&date.name), quote_field(&clock.name));
    (is_time(date) && !has_colon(date) && has_colon(clock) && !holds_times(clock))
        .then(|| format!("{date_name} || coalesce(' ' || {clock_name}, '')"))
}

/// What to tell a question that needs a role that none of `fields` plays.
pub fn undetected(role: &str, file: &str, fields: &[SampledField]) -> Error {
    let times: Vec<&SampledField> = fields.iter().filter(|field| role == "time" && is_time(field)).collect();
    let likely = if times.is_empty() { fields.iter().collect() } else { times };
    let names: Vec<String> = likely.iter().take(30).map(|field| quote_field(&field.name)).collect();
    Error::usage(format!("no field of {file} was recognised as the {role}"))
        .with_help(format!("set `{role}` in the read cell, or pass --{role}, to one of: {}", names.join(", ")))
}
