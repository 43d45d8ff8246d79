//! The fields whose values divide the rows most tellingly, each as a ranked list.

use super::draft::{Draft, map_and_list, top};
use super::sample::Sample;
use crate::chart::Country;
use crate::data::{ROLES, Type};
use crate::notebook::profile::FieldProfile;

const MOST_PROPERTIES: usize = 6;
/// A field of numbers with more values than this measures something, and does not name it.
const MOST_NUMBERS: u64 = 12;

/// `noun` says what the rows on the wire `rows` are.
pub fn add_tiles(draft: &mut Draft, rows: &str, noun: &str) {
    let sample = draft.sample;
    let mut fields = Vec::from_iter(sample.fields().filter_map(|field| Some((field, score(sample, field)?))));
    fields.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    for (field, _) in fields.into_iter().take(MOST_PROPERTIES) {
        let by = &field.expression;
        let title = by.replace('`', "").replace("$$", "$");
        let id = format!("by_{}", title.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
        let cell = top(&id, rows, by).with("where", format!("{by} IS NOT NULL"));
        let cell = if sample.is_of_users() || !sample.has("user") { cell } else { cell.with("count_users", false) };
        let headings = ["Value", "Users", noun];
        if title.to_lowercase().contains("country") && holds_countries(field) {
            let list = draft.list(cell.with("rows", 250), &title, &headings);
            draft.card(map_and_list(list));
        } else {
            let list = draft.list(cell, &title, &headings);
            draft.card([Some(list)]);
        }
    }
}

fn holds_countries(field: &FieldProfile) -> bool {
    field.commonest.iter().all(|(value, _)| value.len() < 2 || Country::named(value).is_some())
}

/// Highest for a field that most rows have, whose ten commonest values cover them and share them out evenly. `None` for
/// one that is no property, such as an id, an amount or a role.
fn score(sample: &Sample, field: &FieldProfile) -> Option<f64> {
    let sampled = sample.profile.sampled;
    let filled = sampled - field.nulls;
    let name = field.expression.as_str();
    let same_values = |role: &FieldProfile| ROLES.contains(&&*role.expression) && role.commonest == field.commonest;
    let is_shown_already = sample.fields().any(same_values) || ["level", "message", "msg", "line"].contains(&name);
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
