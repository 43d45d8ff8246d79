//! Lines that a regular expression matches, whose named groups are the fields.

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::marks::{Marks, lines};
use super::rows::Rows;
use crate::data::{Error, Result};

/// Tried in order on each line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Regexes(Vec<Regex>);

impl TryFrom<Vec<String>> for Regexes {
    type Error = Error;

    fn try_from(patterns: Vec<String>) -> Result<Self> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| Error::usage(format!("the pattern is no regular expression: {error}")))
        };
        patterns.iter().map(compile).collect::<Result<_>>().map(Self)
    }
}

impl From<Regexes> for Vec<String> {
    fn from(regexes: Regexes) -> Self {
        regexes.0.iter().map(Regex::to_string).collect()
    }
}

impl Regexes {
    pub fn columns(&self) -> Vec<String> {
        let mut columns: Vec<String> = Vec::new();
        for name in self.0.iter().flat_map(|regex| regex.capture_names().flatten()) {
            if !columns.iter().any(|column| column == name) {
                columns.push(name.into());
            }
        }
        columns
    }

    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let prepare = |regex| {
            let groups =
                Regex::capture_names(regex).enumerate().filter_map(|(group, name)| Some((group, rows.slot(name?))));
            (regex, regex.capture_locations(), groups.filter(|(_, slot)| rows.is_wanted(*slot)).collect::<Vec<_>>())
        };
        let mut regexes: Vec<_> = self.0.iter().map(prepare).collect();
        'lines: for line in lines(bytes, marks.of(bytes, *b"\n")) {
            let text = &bytes[line.start..line.end];
            for (regex, found, groups) in regexes.iter_mut().filter(|_| !text.trim_ascii().is_empty()) {
                // Matching alone is several times quicker than finding the groups.
                if regex.is_match(text) && (groups.is_empty() || regex.captures_read(found, text).is_some()) {
                    for (group, slot) in groups {
                        if let Some((start, end)) = found.get(*group) {
                            // A pattern that matches bytes may cut a character in two.
                            match String::from_utf8_lossy(&text[start..end]) {
                                std::borrow::Cow::Borrowed(_) => {
                                    rows.set_unless_dash(*slot, line.start + start..line.start + end)
                                }
                                repaired => rows.set_with(*slot, |out| out.extend_from_slice(repaired.as_bytes())),
                            }
                        }
                    }
                    rows.accept(line.start);
                    continue 'lines;
                }
            }
            rows.turn_down(line.start..line.end, "it does not match the pattern");
        }
    }
}
