//! Writes a regular expression for a log from the pieces that a user marked in one of its lines.
//!
//! The line is cut into the marked values and the gaps between them. Each part can be written in a few ways, and the
//! sample decides: the way that matches the most lines wins, as long as the marked line still gives what was marked.

mod gaps;
mod marks;
mod preview;
mod sample;
mod saving;
#[cfg(test)]
mod tests;
mod values;

pub use marks::{Mark, field_name, snapped, word_at};
pub use preview::Preview;
use regex::Regex;
pub use sample::{SampledFiles, typical_line};
pub use saving::{Saved, save_format};

/// The marked line among the others.
struct Example<'a> {
    line: &'a str,
    sample: &'a [String],
    /// What stands between its cells, if it is a row of a table.
    separator: Option<char>,
}

impl Example<'_> {
    /// Whether some line has a space before the sign, as where values are padded to one width.
    fn has_space_before(&self, sign: char) -> bool {
        self.sample.iter().any(|line| line.contains(&format!(" {sign}")))
    }

    fn has_space_after(&self, sign: char) -> bool {
        self.sample.iter().any(|line| line.contains(&format!("{sign} ")))
    }
}

struct Part {
    /// From the strictest to the loosest.
    ways: Vec<String>,
    is_gap: bool,
}

/// `marks` are in `line`, in its order, and do not overlap.
pub fn write(sample: &[String], line: &str, marks: &[Mark]) -> String {
    let starts = [0].into_iter().chain(marks.iter().map(|mark| mark.range.end));
    let ends = marks.iter().map(|mark| mark.range.start).chain([line.len()]);
    let gaps: Vec<&str> = starts.zip(ends).map(|(start, end)| &line[start..end]).collect();
    let example = Example { line, sample, separator: separator(&gaps) };

    let mut parts = Vec::new();
    for (index, mark) in marks.iter().enumerate() {
        parts.push(Part { ways: gaps::before(&example, gaps[index], mark, index == 0), is_gap: true });
        let after = gaps[index + 1];
        // With nothing marked after it, a dash may stand for a missing value.
        let is_doubtful =
            index + 1 == marks.len() && after.starts_with(" - ") && !line[mark.range.clone()].contains(' ');
        let ways = values::ways(&example, mark, !is_doubtful && gaps::starts_with_landmark(&example, after));
        parts.push(Part { ways: ways.iter().map(|way| format!("(?<{}>{way})", mark.name)).collect(), is_gap: false });
    }
    parts.push(Part { ways: gaps::after_last(&example, gaps[marks.len()]), is_gap: false });
    format!("^{}", best(&parts, |pattern| score(&format!("^{pattern}"), &example, marks)))
}

/// A comma or a semicolon may also be part of a sentence.
fn separator(gaps: &[&str]) -> Option<char> {
    let count = |text: &str| gaps.iter().map(|gap| gap.matches(text).count()).sum::<usize>();
    ['\t', '|', ';', ','].into_iter().find(|sign| match sign {
        '\t' | '|' => count(&sign.to_string()) > 0,
        _ => count(&sign.to_string()) > count(&format!("{sign} ")) + 1 || gaps.contains(&sign.to_string().as_str()),
    })
}

/// All parts start at their loosest, so that one strict part cannot hide what another would gain. Then each in turn takes
/// its strictest way that scores best. The values go first, since a loose one would take in what a gap should skip.
fn best<S: Ord>(parts: &[Part], score: impl Fn(&str) -> S) -> String {
    let mut chosen: Vec<&str> = parts.iter().map(|part| part.ways.last().map_or("", String::as_str)).collect();
    for with_gaps in [false, true, true] {
        let is_open = |part: &Part| part.ways.len() > 1 && (with_gaps || !part.is_gap);
        for (index, Part { ways, .. }) in parts.iter().enumerate().filter(|(_, part)| is_open(part)) {
            let with =
                |way: &&String| score(&[&chosen[..index], &[way.as_str()], &chosen[index + 1..]].concat().concat());
            chosen[index] = ways.iter().rev().max_by_key(with).map_or("", String::as_str);
        }
    }
    chosen.concat()
}

/// How many of the marks the pattern finds as they were made, and then how many lines it matches.
fn score(pattern: &str, example: &Example, marks: &[Mark]) -> (usize, usize) {
    let Ok(regex) = Regex::new(pattern) else { return (0, 0) };
    let found = preview::marks_in(&regex, example.line).unwrap_or_default();
    let matched = example.sample.iter().filter(|line| regex.is_match(line)).count();
    (marks.iter().filter(|mark| found.contains(mark)).count(), matched)
}

/// Text that matches itself. `regex::escape` also escapes signs that need it only in a class, which is hard to read.
fn literal(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '\t' => r"\t".into(),
        '-' | '#' | '&' | '~' => letter.to_string(),
        _ => regex::escape(&letter.to_string()),
    };
    text.chars().map(escaped).collect()
}

/// The class of all characters but one.
fn all_but(sign: char) -> String {
    format!("[^{}]", if sign == '|' { "|".into() } else { literal(&sign.to_string()) })
}
