//! Words that the titles and notes of many charts share.

pub use super::wording::{condition_words, plain_words};
use super::{Dashed, Note, spelling};
use crate::data::{Interval, Unit};

/// A breakdown draws this many groups, the largest.
pub const MOST_GROUPS: usize = 20;
pub const OTHER: &str = "(other)";
pub const INCOMPLETE: Dashed = Dashed("the data covers only part of the period.");

/// What a period is called: `week`, or `3 days`.
pub fn period_name(step: Interval) -> String {
    if step.count == 1 { step.unit.name().into() } else { step.to_string() }
}

/// What goes before a period's start to name it.
pub fn period_prefix(step: Interval) -> String {
    if step == (Interval { count: 1, unit: Unit::Day }) {
        String::new()
    } else {
        capitalised(&period_name(step)) + " from"
    }
}

pub fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// A field's name or an expression in plain words, to start a title or to head a column.
pub fn heading(text: &str) -> String {
    let words = plain_words(text);
    // A capital would spoil `iPhone` or `example.com`.
    let first = words.split(' ').next().unwrap_or_default().trim_end_matches(',');
    if first.chars().all(|letter| letter.is_lowercase() || letter.is_numeric()) { capitalised(&words) } else { words }
}

/// A note about what a chart has no room for, if anything.
pub fn left_out(shown: usize, all: usize, noun: &str) -> Option<Note> {
    let text =
        || format!("{} of {} are drawn. The table has them all.", spelling::count(shown), spelling::counted(all, noun));
    (all > shown).then(text).map(Note::left_out)
}

/// The same, where the largest were kept.
pub fn smallest_left_out(shown: usize, all: usize, noun: &str) -> Option<Note> {
    let text = || format!("The {} largest of {} are drawn.", spelling::count(shown), spelling::counted(all, noun));
    (all > shown).then(text).map(Note::left_out)
}

pub fn pooled_note(groups: usize) -> Option<Note> {
    let pooled = groups.checked_sub(MOST_GROUPS).filter(|pooled| *pooled > 0)?;
    Some(format!("{OTHER} holds the {} after the {MOST_GROUPS} largest.", spelling::counted(pooled, "group")).into())
}
