//! The fields whose values divide the rows most tellingly, each as a ranked list.

use std::cmp::Reverse;

use super::draft::{Draft, LIST_HEIGHT, map_and_list, top};
use super::sample::Sample;
use crate::chart::Country;
use crate::chart::captions::heading;
use crate::data::{ROLES, Type};
use crate::notebook::profile::FieldProfile;
use crate::notebook::{BOARD_COLUMNS, Tile};

const MOST_PROPERTIES: usize = 6;
const LONG_LIST: u64 = 10;
/// A field of numbers with more values than this measures something, and does not name it.
pub const MOST_NUMBERS: u64 = 12;

/// `noun` says what the rows on the wire `rows` are. Fields with the same values as those `shown` are left out.
pub fn add_tiles(draft: &mut Draft, rows: &str, noun: &str, shown: &[&str]) {
    let sample = draft.sample;
    let mut fields = Vec::from_iter(sample.fields().filter_map(|field| Some((field, score(sample, field, shown)?))));
    fields.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    fields.truncate(MOST_PROPERTIES);
    // Lists of a like length then share a row.
    fields.sort_by_key(|(field, _)| (!holds_countries(field), Reverse(field.distinct.min(LONG_LIST))));
    for (field, _) in fields {
        let by = &field.expression;
        let title = by.replace('`', "").replace("$$", "$");
        let id = format!("by_{}", title.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
        let cell = top(&id, rows, by).with("where", format!("{by} IS NOT NULL"));
        let cell = if sample.is_of_users() || !sample.has("user") { cell } else { cell.with("count_users", false) };
        let headings = ["Value", "Users", noun];
        let title = heading(&title);
        if holds_countries(field) {
            let list = draft.list(cell.with("rows", 250), &title, &headings);
            draft.card(map_and_list(Tile { height: 7, ..sized(list, LONG_LIST) }));
        } else {
            let list = draft.list(cell, &title, &headings);
            draft.card([Some(sized(list, field.distinct))]);
        }
    }
}

/// A third of the board wide, and as high as so many values need.
pub fn sized(list: Tile, values: u64) -> Tile {
    let height = (values.min(LONG_LIST) as u8 * 6 + 20).div_ceil(10).clamp(4, LIST_HEIGHT);
    Tile { width: BOARD_COLUMNS / 3, height, ..list }
}

fn holds_countries(field: &FieldProfile) -> bool {
    field.expression.to_lowercase().contains("country")
        && field.commonest.iter().all(|(value, _)| value.len() < 2 || Country::named(value).is_some())
}

/// Highest for a field that most rows have, whose ten commonest values cover them and share them out evenly. `None` for
/// one that is no property, such as an id, an amount or a role.
fn score(sample: &Sample, field: &FieldProfile, shown: &[&str]) -> Option<f64> {
    let sampled = sample.profile.sampled;
    let filled = sampled - field.nulls;
    let name = field.expression.as_str();
    let same_values = |other: &FieldProfile| shown.contains(&&*other.expression) && other.commonest == field.commonest;
    let is_shown_already = sample.fields().any(same_values)
        || ROLES.contains(&name)
        || ["level", "message", "msg", "line"].contains(&name);
    let is_nested = field.commonest.iter().any(|(value, _)| value.starts_with(['{', '[']));
    let is_measure =
        field.ty == Type::Number && (field.distinct > MOST_NUMBERS || sample.input().amount().as_deref() == Some(name));
    let repeats = field.distinct >= 2 && field.distinct * 3 <= filled * 2;
    if is_shown_already || is_nested || is_measure || !repeats || matches!(field.ty, Type::Time | Type::Date) {
        return None;
    }
    let shown = Vec::from_iter(field.commonest.iter().take(10).map(|(_, rows)| *rows as f64 / filled as f64));
    let covered: f64 = shown.iter().sum();
    let evenness = 1.0 - shown.iter().map(|share| (share / covered).powi(2)).sum::<f64>();
    (covered >= 0.1).then(|| (filled as f64 / sampled as f64).sqrt() * covered * evenness)
}
