//! What a pattern makes of the sample.

use regex::Regex;

use super::Mark;
use crate::data::{DayOrder, Error, Result, TimeReader, Unread, Zone};

#[derive(Clone, Debug, Default)]
pub struct Preview {
    pub pattern: String,
    pub fields: Vec<String>,
    /// For each line, what was found in it, or `None` if it does not match.
    pub lines: Vec<Option<Vec<Mark>>>,
    /// A value of `time` that cannot be read as one.
    pub unread_time: Option<String>,
}

impl Preview {
    pub fn of(pattern: String, sample: &[String]) -> Result<Self> {
        let regex = Regex::new(&pattern).map_err(|cause| {
            let cause = cause.to_string();
            let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::usage(format!("this is no regular expression: {reason}"))
        })?;
        let fields: Vec<String> = regex.capture_names().flatten().map(String::from).collect();
        if fields.is_empty() {
            return Err(Error::usage("the pattern names no field").with_help("write a field as (?<name>…)"));
        }
        let lines: Vec<_> = sample.iter().map(|line| marks_in(&regex, line)).collect();
        let mut reader = TimeReader::new(&Zone::UTC, DayOrder::Unsettled);
        let mut times = sample.iter().filter_map(|line| Some(regex.captures(line)?.name("time")?.as_str()));
        let unread_time =
            times.find(|time| matches!(reader.read(time.as_bytes()), Err(Unread::Unfit))).map(String::from);
        Ok(Self { pattern, fields, lines, unread_time })
    }

    pub fn matched(&self) -> usize {
        self.lines.iter().flatten().count()
    }
}

/// In the order of the line. Of groups within each other, only the outer one is given.
pub(super) fn marks_in(regex: &Regex, line: &str) -> Option<Vec<Mark>> {
    let found = regex.captures(line)?;
    let mark = |name: &str| Some(Mark { name: name.into(), range: found.name(name)?.range() });
    let mut marks: Vec<Mark> = regex.capture_names().flatten().filter_map(mark).collect();
    marks.sort_by_key(|mark| mark.range.start);
    marks.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    Some(marks)
}
