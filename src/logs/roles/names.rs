//! What a field's name suggests.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The lists of `assets/roles.toml`: by list and name, the name's place there.
static LISTS: LazyLock<HashMap<String, HashMap<String, usize>>> = LazyLock::new(|| {
    let lists: HashMap<String, Vec<String>> =
        toml::from_str(include_str!("../../../assets/roles.toml")).expect("it is tested");
    let places = |names: Vec<String>| {
        names.iter().map(|name| folded(name)).enumerate().rev().map(|(place, name)| (name, place)).collect()
    };
    lists.into_iter().map(|(list, names)| (list, places(names))).collect()
});

pub fn folded(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Where `name` is in one of the lists. A zone that it names is no part of it.
pub fn rank(list: &str, name: &str) -> Option<usize> {
    let find = |name: &str| LISTS[list].get(&folded(name)).copied();
    find(name).or_else(|| find(&zone_in(name).filter(|_| list == "time")?.0))
}

/// Whether `name` is in a list, and no later than `last`.
pub fn ranks_by(list: &str, name: &str, last: &str) -> bool {
    rank(list, name).is_some_and(|place| Some(place) <= rank(list, last))
}

/// Whether one of a name's words is in a list.
pub fn has_word(list: &str, name: &str) -> bool {
    words(name).iter().any(|word| LISTS[list].contains_key(word))
}

/// Whether a name's last two words are in a list.
pub fn ends_in(list: &str, name: &str) -> bool {
    words(name).last_chunk::<2>().is_some_and(|last| LISTS[list].contains_key(&last.concat()))
}

/// In lower case. `timeUnixNano` and `time_unix_nano` have the same three.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

const AMERICAN: [(&str, &str, &str); 4] = [
    ("PT", "Pacific", "America/Los_Angeles"),
    ("MT", "Mountain", "America/Denver"),
    ("CT", "Central", "America/Chicago"),
    ("ET", "Eastern", "America/New_York"),
];

/// The zone of a name such as `Eastern Time (US & Canada)`, as Rails and Windows show it.
pub fn american_zone(name: &str) -> Option<&'static str> {
    let is_named = |long: &str| name.ends_with(&format!("{long} Time (US & Canada)"));
    AMERICAN.iter().find(|(_, long, _)| is_named(long)).map(|(.., zone)| *zone)
}

/// The zone that a column's header gives its times.
#[derive(Debug, PartialEq)]
pub enum HeaderZone {
    Named(String),
    /// An abbreviation or an offset, to be put after each time.
    Suffix(String),
}

/// The rest of a name such as `Created (UTC)`, `time_utc` or `Date (GMT+2)`, and its zone.
pub fn zone_in(name: &str) -> Option<(String, HeaderZone)> {
    let name = name.trim_end_matches([')', ']', ' ']);
    let (rest, last) = name.rsplit_once(['(', '[']).or_else(|| name.rsplit_once(' ')).unwrap_or_default();
    let last = last.replace(' ', "");
    let american = AMERICAN.iter().find(|(short, ..)| *short == last).map(|(.., zone)| zone.to_string());
    let with_zone = format!("2026-01-05 10:00:00 {last}");
    if let Some(zone) =
        american.or_else(|| (last.contains('/') && crate::data::Zone::named(&last).is_ok()).then(|| last.clone()))
    {
        return Some((rest.into(), HeaderZone::Named(zone)));
    }
    let mut words = words(name);
    let is_universal = |word: &String| matches!(word.as_str(), "utc" | "gmt");
    let is_zone = last.starts_with(|letter: char| letter.is_ascii_uppercase() || "+-".contains(letter))
        && !matches!(last.as_str(), "UTC" | "GMT" | "AM" | "PM")
        && crate::data::find_time(with_zone.as_bytes()) == Some(0..with_zone.len());
    if is_zone {
        return Some((rest.into(), HeaderZone::Suffix(last)));
    }
    words.remove(words.iter().position(is_universal)?);
    Some((words.join(" "), HeaderZone::Named("UTC".into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_name_its_zone() {
        let named = |zone: &str| Some(HeaderZone::Named(zone.into()));
        for (name, zone) in [
            ("Created date (UTC)", named("UTC")),
            ("StartUTC", named("UTC")),
            ("utc_time", named("UTC")),
            ("Time (Asia/Tokyo)", named("Asia/Tokyo")),
            ("Time (ET)", named("America/New_York")),
            ("Date [GMT+02:00]", Some(HeaderZone::Suffix("GMT+02:00".into()))),
            ("Time CET", Some(HeaderZone::Suffix("CET".into()))),
            ("Time (s)", None),
            ("outcome", None),
        ] {
            assert_eq!(zone_in(name).map(|(_, zone)| zone), zone, "{name}");
        }
    }
}
