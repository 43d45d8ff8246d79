//! An application's log in any layout: a time near the start of a line, perhaps a level, and a message.
//!
//! The lines that follow, up to the next with a time, are part of the message.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::levels::{find_level, is_level};
use super::multiline::{self, Lines, set_lines};
use super::rows::Rows;
use crate::data::{find_clock, find_time};
use crate::logs::framing::{Marks, lines};

pub const COLUMNS: [&str; 5] = ["time", "level", "context", "message", "line"];
/// How far into a line its time is looked for.
const REACH: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LeadingTime {
    Dated,
    /// Seconds or a smaller unit since 1970, at the very start.
    Epoch,
    /// A time of day alone.
    Clock,
    /// The time is a wrapper's. Every line starts a record, unless it looks like part of a stack trace.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Messages {
    pub stamp: LeadingTime,
    /// How many words come before most records' times. `None` if that varies, and nearly every line is a record.
    lead: Option<usize>,
    is_indented: bool,
    /// Whether most records have a level, which then need not come first or stand out.
    pub has_levels: bool,
}

impl Messages {
    /// Lines that have nothing but tags before their time.
    pub const TIME_FIRST: Self =
        Self { stamp: LeadingTime::Dated, lead: Some(0), is_indented: false, has_levels: false };

    /// The layout of some whole lines, if enough of them have such a stamp.
    pub fn learn(bytes: &[u8], stamp: LeadingTime) -> Option<Self> {
        const LEARNT_FROM: usize = 400;
        let mut marks = Marks::default();
        let texts = lines(bytes, marks.of(bytes, *b"\n")).map(|line| &bytes[line.start..line.end]);
        let texts: Vec<&[u8]> = texts.filter(|text| !super::is_remark(text)).take(LEARNT_FROM).collect();
        let mut layout = Self { stamp, is_indented: texts.iter().all(|text| is_indented(text)), ..Self::TIME_FIRST };
        let unindented: Vec<&[u8]> = texts.iter().copied().filter(|text| layout.is_at_margin(text)).collect();
        let mut leads = BTreeMap::<usize, usize>::new();
        for text in &unindented {
            stamp
                .find(text)
                .into_iter()
                .for_each(|time| *leads.entry(words(&text[..time.start]).count()).or_default() += 1);
        }
        let stamped: usize = leads.values().sum();
        let (usual, count) = leads.into_iter().rev().max_by_key(|(_, count)| *count).unwrap_or_default();
        let varies = usual > 0 && 10 * count < 9 * stamped && 10 * stamped >= 9 * unindented.len();
        layout.lead = (!varies).then_some(usual);
        let records: Vec<_> = texts.iter().filter_map(|text| Some((*text, layout.time_in(text)?))).collect();
        let with_level = Self { has_levels: true, ..layout };
        let levelled = records.iter().filter(|(text, time)| with_level.level_in(text, time).is_some()).count();
        layout.has_levels = 10 * levelled >= 6 * records.len();
        // Prose has a time now and then, but seldom at the start of a line.
        let others = unindented.iter().filter(|text| !is_trace(text)).count().saturating_sub(records.len());
        let is_log = records.len() >= others || usual == 0 && (layout.has_levels || 10 * records.len() >= others);
        (stamp == LeadingTime::Absent || !records.is_empty() && is_log).then_some(layout)
    }

    fn is_at_margin(&self, line: &[u8]) -> bool {
        let starts_with_level = || words(line).next().is_some_and(is_level);
        self.is_indented || !is_indented(line) || line.starts_with(b" ") && starts_with_level()
    }

    /// Where the time is, if the line starts a record.
    pub fn time_in(&self, line: &[u8]) -> Option<Range<usize>> {
        if self.stamp == LeadingTime::Absent {
            return (self.is_at_margin(line) && !is_trace(line)).then_some(0..0);
        }
        let time = self.is_at_margin(line).then(|| self.stamp.find(line))??;
        let lead = &line[..time.start];
        self.lead.is_none_or(|usual| words(lead).all(is_tag) || words(lead).count() == usual).then_some(time)
    }

    fn level_in(&self, line: &[u8], time: &Range<usize>) -> Option<Range<usize>> {
        let after = || find_level(&line[time.end..], self.has_levels).map(|at| time.end + at.start..time.end + at.end);
        find_level(&line[..time.start], self.has_levels).or_else(after)
    }

    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let [time_slot, level_slot, context_slot, message_slot, line_slot] = COLUMNS.map(|name| rows.slot(name));
        let wants_parts = [level_slot, context_slot, message_slot].iter().any(|slot| rows.is_wanted(*slot));
        let start = |line: &[u8], is_open: bool, rows: &mut Rows| {
            let time = self.time_in(line).or((self.stamp == LeadingTime::Absent && !is_open).then_some(0..0));
            if time.is_none() && is_open && !is_indented(line) && !is_trace(line) && self.stamp.find(line).is_some() {
                let description = "with a time in an unusual place, taken as part of the message above";
                rows.tally.count(1, "line", description, Some(line));
            }
            time
        };
        let finish = |time: Range<usize>, Lines { first, end }: Lines, rows: &mut Rows| {
            let line = &bytes[first.clone()];
            let placed = |part: &Range<usize>| first.start + part.start..first.start + part.end;
            if !time.is_empty() {
                rows.set(time_slot, placed(&time));
                if matches!(line[time.end..], [b'+' | b'-', b'0'..=b'9', ..]) {
                    let description = "with a signed number straight after the time, which is not read as its zone";
                    rows.tally.count(1, "line", description, Some(line));
                }
            }
            set_lines(line_slot, first.start..end, rows);
            if wants_parts {
                let level = self.level_in(line, &time);
                level.iter().for_each(|level| rows.set(level_slot, placed(level)));
                let Parts { context, message } = Parts::of(line, time, level);
                if context.iter().any(|piece| !piece.is_empty()) {
                    rows.set_with(context_slot, |out| join(&context, out));
                }
                let message = bytes[first.start + message..end].trim_ascii_start();
                set_lines(message_slot, end - message.len()..end, rows);
            }
            rows.accept(first.start);
        };
        multiline::scan(marks, rows, start, finish);
    }
}

impl LeadingTime {
    fn find(self, line: &[u8]) -> Option<Range<usize>> {
        let line = &line[..line.len().min(REACH)];
        match self {
            Self::Dated => find_time(line),
            Self::Clock => find_clock(line),
            Self::Absent => None,
            Self::Epoch => {
                let start = usize::from(line.starts_with(b"["));
                let digits = |from: usize| from + line[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let whole = digits(start);
                let end = if line.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
                let ends = line.get(end).is_some_and(|byte| b" \t]:".contains(byte));
                (ends && line[start] == b'1' && matches!(whole - start, 10 | 13 | 16 | 19)).then_some(start..end)
            }
        }
    }
}

/// What is left of a first line besides its time and level.
struct Parts<'a> {
    /// What stands before them, and between them.
    context: [&'a [u8]; 2],
    /// Where the message starts.
    message: usize,
}

impl<'a> Parts<'a> {
    fn of(line: &'a [u8], time: Range<usize>, level: Option<Range<usize>>) -> Self {
        let level = level.unwrap_or(time.end..time.end);
        let (first, last) = if level.start < time.start { (level, time) } else { (time, level) };
        if last.end == 0 {
            return Self { context: [b"", b""], message: 0 };
        }
        let context = [trimmed(&line[..first.start]), trimmed(&line[first.end..last.start])];
        let start = line.len() - after_separators(&line[last.end..]).len();
        // A line that ends in its time has its message first.
        let is_time_last = start == line.len() && last.is_empty();
        Self { context, message: if is_time_last && !context[0].is_empty() { 0 } else { start } }
    }
}

/// Without the signs that only part it from its neighbours, or enclose those.
fn trimmed(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'-' | b'|' | b':' | b',' | b']' | b')' | b'>' | b'"', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t' | b'-' | b'|' | b':' | b',' | b'.' | b'[' | b'(' | b'<' | b'/' | b'='] = text {
        text = rest;
    }
    text
}

fn after_separators(text: &[u8]) -> &[u8] {
    let signs: [&[&[u8]]; 3] = [&[b"]", b">", b")"], &[b":", b"|", b","], &[b"-- :", b"- ", b"-- "]];
    let rest = signs.iter().fold(text, |text, signs| {
        let text = text.trim_ascii_start();
        signs.iter().find_map(|sign| text.strip_prefix(*sign)).unwrap_or(text)
    });
    rest.trim_ascii_start()
}

fn join(pieces: &[&[u8]; 2], out: &mut Vec<u8>) {
    out.extend_from_slice(pieces[0]);
    out.extend(pieces.iter().all(|piece| !piece.is_empty()).then_some(b' '));
    out.extend_from_slice(pieces[1]);
}

fn is_indented(line: &[u8]) -> bool {
    matches!(line, [b' ' | b'\t', ..])
}

/// Whether a line is one that Java, Python, Go, .NET, PHP or Node.js writes in a stack trace without indenting it.
fn is_trace(line: &[u8]) -> bool {
    const STARTS: [&str; 9] = [
        "Caused by:",
        "Traceback (",
        "During handling of the above",
        "The above exception",
        "Stack trace:",
        "goroutine ",
        "created by ",
        "--- End of",
        "at ",
    ];
    let name = line.split(|byte| matches!(byte, b':' | b' ')).next().unwrap_or_default();
    let is_exception = |ending: &str| name.len() > ending.len() && name.ends_with(ending.as_bytes());
    STARTS.iter().any(|start| line.starts_with(start.as_bytes()))
        || is_exception("Error")
        || is_exception("Exception")
        || matches!(line, [b'#', b'0'..=b'9', ..] | [b'}' | b']' | b')'])
}

/// The words of a text. What is in square brackets is one word, and a last bracket or quote that opens is none.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut depth = 0usize;
    let words = text.split(move |byte| {
        depth = if *byte == b'[' { depth + 1 } else { depth.saturating_sub(usize::from(*byte == b']')) };
        depth == 0 && byte.is_ascii_whitespace()
    });
    words.filter(|word| !matches!(word, [] | [b'[' | b'(' | b'<' | b'"' | b'|']))
}

/// Whether a word is a level, a number, an address or in brackets, and so no part of a sentence.
fn is_tag(word: &[u8]) -> bool {
    let is_address = word.iter().all(|byte| byte.is_ascii_hexdigit() || b".:".contains(byte)) && word.contains(&b':');
    word.starts_with(b"[") || is_address || !word.iter().any(u8::is_ascii_alphabetic) || is_level(trimmed(word))
}
