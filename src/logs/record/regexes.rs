//! Records that a regular expression matches, whose named groups are the fields.

use std::ops::Range;

use regex::bytes::{CaptureLocations, Regex};
use serde::{Deserialize, Serialize};

use super::messages::Messages;
use super::multiline::{self, Lines, set_lines};
use super::rows::Rows;
use crate::data::{Error, Result};
use crate::logs::framing::{Marks, lines};

const MISMATCH: &str = "it does not match the pattern";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Regexes {
    /// Tried in order.
    pub patterns: Vec<Pattern>,
    pub extent: RecordLines,
}

/// Which lines make one record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RecordLines {
    One,
    /// One that matches, and those after it that neither match nor start with a time.
    Continued,
    /// From one that this matches up to the next. They are matched as one text.
    From(Pattern),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    written: String,
    regex: Regex,
    /// A last group that takes the rest of the line. The regex stops where that rest starts, which is much quicker.
    rest_group: Option<usize>,
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        let before_rest = written.strip_suffix('$').unwrap_or(&written).strip_suffix(".*)").filter(|before| {
            let group = before.rfind("(?<").max(before.rfind("(?P<"));
            !before.ends_with('\\') && group.is_some_and(|group| !before[group + 1..].contains(['(', ')', '|']))
        });
        let regex = Regex::new(&before_rest.map_or(written.clone(), |before| format!("{before})")))
            .map_err(|error| Error::usage(format!("the pattern is no regular expression: {error}")))?;
        let rest_group = before_rest.map(|_| regex.captures_len() - 1);
        Ok(Self { written, regex, rest_group })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.written
    }
}

impl Regexes {
    pub fn columns(&self) -> Vec<String> {
        let mut columns: Vec<String> = Vec::new();
        for name in self.patterns.iter().flat_map(|pattern| pattern.regex.capture_names().flatten()) {
            if !columns.iter().any(|column| column == name) {
                columns.push(name.into());
            }
        }
        columns
    }

    pub fn starts_record(&self, line: &[u8]) -> bool {
        match &self.extent {
            RecordLines::One => true,
            RecordLines::From(start) => start.regex.is_match(line),
            RecordLines::Continued => {
                Messages::TIME_FIRST.time_in(line).is_some()
                    || self.patterns.iter().any(|pattern| pattern.regex.is_match(line))
            }
        }
    }

    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let mut matchers: Vec<Matcher> = self.patterns.iter().map(|pattern| Matcher::new(pattern, rows)).collect();
        let mut finish = |(), Lines { first, end }: Lines, rows: &mut Rows| {
            let matched = first.start..if matches!(self.extent, RecordLines::From(_)) { end } else { first.end };
            let is_blank = bytes[first.clone()].trim_ascii().is_empty();
            if !is_blank && matchers.iter_mut().any(|matcher| matcher.set_fields(matched.clone(), end, rows)) {
                rows.accept(first.start);
            } else {
                rows.reject_line(first.start..end, MISMATCH);
            }
        };
        if matches!(self.extent, RecordLines::One) {
            for line in lines(bytes, marks.of(bytes, *b"\n")) {
                finish((), Lines { first: line.start..line.end, end: line.end }, rows);
            }
        } else {
            multiline::scan(marks, rows, |line, _, _| self.starts_record(line).then_some(()), finish);
        }
    }
}

struct Matcher<'a> {
    pattern: &'a Pattern,
    found: CaptureLocations,
    /// The wanted groups, each with its slot.
    groups: Vec<(usize, usize)>,
}

impl<'a> Matcher<'a> {
    fn new(pattern: &'a Pattern, rows: &Rows) -> Self {
        let named =
            pattern.regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, rows.slot(name?))));
        let groups = named.filter(|(_, slot)| rows.is_wanted(*slot)).collect();
        Self { pattern, found: pattern.regex.capture_locations(), groups }
    }

    /// Whether the pattern matches. If it does, the group that ends the matched text runs on to `end`.
    fn set_fields(&mut self, matched: Range<usize>, end: usize, rows: &mut Rows) -> bool {
        let Pattern { regex, rest_group, .. } = self.pattern;
        let text = &rows.bytes[matched.clone()];
        if self.groups.is_empty() {
            // Matching alone is several times quicker than finding the groups.
            return regex.is_match(text);
        }
        if regex.captures_read(&mut self.found, text).is_none() {
            return false;
        }
        let ends_text = |group: &usize| self.found.get(*group).is_some_and(|(_, end)| end == text.len());
        let last = rest_group.or_else(|| (1..self.found.len()).rfind(ends_text).filter(|_| end > matched.end));
        for &(group, slot) in &self.groups {
            let Some((start, own_end)) = self.found.get(group) else { continue };
            let value = matched.start + start..if last == Some(group) { end } else { matched.start + own_end };
            let bytes = &rows.bytes[value.clone()];
            // A pattern that matches bytes may cut a character in two.
            let is_inside_character = |at: usize| rows.bytes.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
            if is_inside_character(value.start) || is_inside_character(value.end) {
                rows.set_with(slot, |out| out.extend_from_slice(String::from_utf8_lossy(bytes).as_bytes()));
            } else if bytes != b"-" {
                if last == Some(group) { set_lines(slot, value, rows) } else { rows.set(slot, value) }
            }
        }
        true
    }
}
