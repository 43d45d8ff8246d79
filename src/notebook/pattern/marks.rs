//! Named pieces of a line, and making whole values of what a pointer roughly covered.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub name: String,
    /// Bytes of the line.
    pub range: Range<usize>,
}

impl Mark {
    /// Adds a mark to those of `line`, in place of any that it overlaps or that has its name.
    pub fn add(marks: &mut Vec<Self>, line: &str, name: &str, mut range: Range<usize>) {
        if name == "time" {
            range = whole_time(line, range);
        }
        marks.retain(|mark| mark.name != name && (mark.range.end <= range.start || range.end <= mark.range.start));
        marks.push(Self { name: name.into(), range });
        marks.sort_by_key(|mark| mark.range.start);
    }
}

/// A time without its hour or its offset would be read as another time.
fn whole_time(line: &str, range: Range<usize>) -> Range<usize> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(?:\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}[ T:_])?";
        let clock = r"\d\d?:\d\d(?::\d\d(?:\.\d+|,\d{3}\b)?)?(?: ?[AP]M\b)?";
        let zone = r"(?:Z\b| ?[+-]\d\d:?\d\d\b|[+-]\d\d\b| (?:UTC|GMT|[CEMPW][SD]T|[CEW]ES?T)\b)?";
        Regex::new(&[date, clock, zone].concat()).expect("the pattern is valid")
    });
    let Some(time) = TIME.find_iter(line).find(|time| time.start() < range.end && range.start < time.end()) else {
        return range;
    };
    // Between commas, three digits are the next cell and no milliseconds.
    let is_cell = line[time.end()..].starts_with(',');
    let end = time.start() + time.as_str().find(',').filter(|_| is_cell).unwrap_or(time.len());
    range.start.min(time.start())..range.end.max(end)
}

/// A typed name as one that a group may have. `None` if nothing is left of it.
pub fn field_name(typed: &str) -> Option<String> {
    let words = typed.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_").to_lowercase();
    Some(if name.chars().next()?.is_alphabetic() { name } else { format!("field_{name}") })
}

/// What was dragged over, without spaces at its ends, and cutting no word or number in two.
pub fn snapped(line: &str, range: Range<usize>) -> Range<usize> {
    let text = line[range.clone()].trim_start();
    let start = range.end - text.len();
    let text = text.trim_end();
    let (Some(first), Some(last)) = (text.chars().next(), text.chars().next_back()) else { return start..start };
    let are_alike =
        |one: char, other: char| one.is_alphabetic() && other.is_alphabetic() || one.is_numeric() && other.is_numeric();
    let before = line[..start].trim_end_matches(|letter| are_alike(letter, first));
    let after = line[start + text.len()..].trim_start_matches(|letter| are_alike(letter, last));
    before.len()..line.len() - after.len()
}

/// The value that a click is on.
pub fn word_at(line: &str, at: usize) -> Range<usize> {
    let is_within = |letter: char| !letter.is_whitespace() && !"|;,=\"'[](){}<>".contains(letter);
    let start = line[..at].trim_end_matches(is_within).len();
    let end = line.len() - line[at..].trim_start_matches(is_within).len();
    start..start + line[start..end].trim_end_matches([':', '.']).len()
}
