//! Lines of fields between fixed pieces of text, as a server's log format describes them.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::escapes::unescape;
use super::rows::Rows;
use crate::logs::framing::{Marks, is_escaped, lines};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub prefix: String,
    pub parts: Vec<Part>,
    pub time_layout: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub shape: Shape,
    /// The text after the field. Only the last field may have none.
    pub suffix: String,
}

/// What is known of a field's text, which decides where it ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Any,
    /// Digits, or a dash.
    Count,
    /// One word, or several with `, ` or ` : ` between them.
    List,
    /// Text with this many spaces of its own.
    Spaces(usize),
}

impl Template {
    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let parts: Vec<_> =
            self.parts.iter().map(|part| (part, rows.slot(&part.name), Finder::new(&part.suffix))).collect();
        'lines: for line in lines(bytes, marks.of(bytes, *b"\\\n")) {
            let text = &bytes[line.start..line.end];
            if !text.starts_with(self.prefix.as_bytes()) || text.trim_ascii().is_empty() {
                rows.turn_down(line.start..line.end, &format!("it does not start with `{}`", self.prefix));
                continue;
            }
            let mut at = line.start + self.prefix.len();
            for (part, slot, suffix) in &parts {
                let Some(length) = part.length(&bytes[at..line.end], suffix) else {
                    rows.turn_down(line.start..line.end, &format!("it does not fit the pattern at `{}`", part.name));
                    continue 'lines;
                };
                let raw = &bytes[at..at + length];
                if !line.marks.is_empty() && raw.contains(&b'\\') {
                    rows.set_with(*slot, |out| unescape(raw, out));
                } else {
                    rows.set_unless_dash(*slot, at..at + length);
                }
                at += length + part.suffix.len();
            }
            rows.accept(line.start);
        }
    }
}

impl Part {
    /// The length of this field, with which `rest` starts.
    #[inline]
    fn length(&self, rest: &[u8], suffix: &Finder) -> Option<usize> {
        let least = match self.shape {
            Shape::Any | Shape::Spaces(0) => 0,
            Shape::Count => {
                let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let length = if rest.starts_with(b"-") { 1 } else { digits };
                let ends = match suffix.needle() {
                    [] => rest.get(length).is_none_or(u8::is_ascii_whitespace),
                    suffix => rest[length..].starts_with(suffix),
                };
                return (length > 0 && ends).then_some(length);
            }
            Shape::Spaces(count) if self.suffix.starts_with(' ') => memchr::memchr_iter(b' ', rest).nth(count - 1)? + 1,
            Shape::Spaces(_) => 0,
            Shape::List if self.suffix == " " || self.suffix.is_empty() => {
                let joins = |at: usize| {
                    rest[..at].ends_with(b",") || rest[..at].ends_with(b" :") || rest[at..].starts_with(b" : ")
                };
                let end = memchr::memchr_iter(b' ', rest).find(|space| !joins(*space));
                return end.or(self.suffix.is_empty().then_some(rest.len()));
            }
            Shape::List => 0,
        };
        if self.suffix.is_empty() {
            return Some(rest.len());
        }
        let mut ends = suffix.find_iter(&rest[least..]).map(|at| least + at);
        ends.find(|end| !self.suffix.starts_with('"') || !is_escaped(rest, *end))
    }
}
