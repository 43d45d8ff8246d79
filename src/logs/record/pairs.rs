//! Lines of `key=value` pairs: TSKV, with tabs between them, and logfmt, with spaces and quotes.

use std::ops::Range;

use super::escapes::unescape;
use super::hole::{Hole, Placed};
use super::rows::Rows;
use super::shapes::Shapes;
use crate::logs::framing::{Line, Marks, after_padding, before_return, is_escaped};

type Flaw = &'static str;

pub fn scan_tskv(shapes: &mut Shapes, marks: &mut Marks, rows: &mut Rows) {
    let parse = |line: Range<usize>, rows: &mut Rows| {
        let bytes = rows.bytes;
        let start = after_padding(rows.bytes, line.start);
        let end = before_return(bytes, start, line.end);
        let marks = marks.in_line::<2, false>(bytes, start..end, *b"\t=");
        let verdict =
            tskv(&Line { start, end, marks: &marks[..marks.len() - 1] }, bytes[start..end].contains(&b'\\'), rows);
        match verdict {
            Ok(()) => rows.accept(start),
            Err(flaw) => rows.reject_line(start..end, flaw),
        }
        verdict.is_ok()
    };
    shapes.scan(rows, *b"\\", parse, |line, rows, _| tskv_holes(line, rows));
}

/// The values of an accepted line, unless it has escapes or starts with padding.
fn tskv_holes(line: Range<usize>, rows: &Rows) -> Option<Vec<Placed>> {
    let text = &rows.bytes[line.start..before_return(rows.bytes, line.start, line.end)];
    let mut holes = Vec::new();
    let mut start = line.start;
    for part in text.split(|byte| *byte == b'\t') {
        if let Some(equals) = part.iter().position(|byte| *byte == b'=') {
            holes.push((start + equals + 1..start + part.len(), Hole::Plain, rows.slot(&part[..equals])));
        }
        start += part.len() + 1;
    }
    (!text.contains(&b'\\') && after_padding(text, 0) == 0).then_some(holes)
}

#[inline(always)]
fn tskv(line: &Line, has_escapes: bool, rows: &mut Rows) -> Result<(), Flaw> {
    let bytes = rows.bytes;
    let mut marks = line.marks.iter().map(|mark| *mark as usize);
    let mut start = line.start;
    let mut parts = 0;
    if bytes[line.start..line.end].starts_with(b"tskv\t") {
        marks.next();
        start += 5;
        parts = 1;
    }
    while start < line.end {
        let equals = marks.find(|mark| !has_escapes || bytes[*mark] == b'\t' || !is_escaped(bytes, *mark));
        let equals = match equals {
            Some(at) if bytes[at] == b'=' => at,
            Some(tab) if tab == start => {
                start += 1;
                continue;
            }
            _ => return Err("a part has no `=`"),
        };
        let end = marks.find(|mark| bytes[*mark] == b'\t').unwrap_or(line.end);
        let key = &bytes[start..equals];
        let value = &bytes[equals + 1..end];
        let slot = if has_escapes && key.contains(&b'\\') { rows.key(&unescaped(key)) } else { rows.key(key) };
        match slot {
            None => {}
            Some(slot) if !has_escapes || !value.contains(&b'\\') => rows.set(slot, equals + 1..end),
            Some(slot) if value == b"\\N" => rows.set_null(slot),
            Some(slot) => rows.set_with(slot, |out| unescape(value, out)),
        }
        start = end + 1;
        parts += 1;
    }
    if parts > 1 { Ok(()) } else { Err("no tab-separated key=value pairs") }
}

#[cold]
fn unescaped(raw: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    unescape(raw, &mut text);
    text
}

pub fn scan_logfmt(shapes: &mut Shapes, marks: &mut Marks, rows: &mut Rows) {
    let parse = |line: Range<usize>, rows: &mut Rows| {
        let bytes = rows.bytes;
        let start = after_padding(bytes, line.start);
        let end = before_return(bytes, start, line.end);
        let marks = marks.in_line::<3, false>(bytes, start..end, *b" =\"");
        let verdict = logfmt(&Line { start, end, marks: &marks[..marks.len() - 1] }, rows);
        match verdict {
            Ok(()) => rows.accept(start),
            Err(flaw) => rows.reject_line(start..end, flaw),
        }
        verdict.is_ok()
    };
    shapes.scan(rows, *b"\"\\", parse, |line, rows, _| logfmt_holes(line, rows));
}

/// The values of an accepted line, unless it has escapes, flags or padding.
fn logfmt_holes(line: Range<usize>, rows: &Rows) -> Option<Vec<Placed>> {
    let bytes = &rows.bytes[..before_return(rows.bytes, line.start, line.end)];
    if bytes[line.start..].contains(&b'\\') || after_padding(bytes, line.start) > line.start {
        return None;
    }
    let mut holes = Vec::new();
    let mut at = line.start;
    while at < bytes.len() {
        let equals = at + memchr::memchr(b'=', &bytes[at..])?;
        let key = Some(&bytes[at..equals]).filter(|key| is_name(key))?;
        if bytes.get(equals + 1) == Some(&b'"') {
            let close = equals + 2 + memchr::memchr(b'"', &bytes[equals + 2..])?;
            holes.push((equals + 2..close, Hole::Plain, rows.slot(key)));
            at = Some(close + 2).filter(|_| bytes.get(close + 1).is_none_or(|byte| *byte == b' '))?;
        } else {
            let end = memchr::memchr(b' ', &bytes[equals..]).map_or(bytes.len(), |space| equals + space);
            holes.push((equals + 1..end, Hole::Word, rows.slot(key)));
            at = end + 1;
        }
    }
    Some(holes)
}

#[inline(always)]
fn logfmt(line: &Line, rows: &mut Rows) -> Result<(), Flaw> {
    const NO_PAIR: Flaw = "it does not start with key=value";
    let bytes = &rows.bytes[..line.end];
    let mut marks = line.marks.iter().map(|mark| *mark as usize);
    let mut start = line.start;
    let mut has_pair = false;
    while start < line.end {
        let key_end = marks.next().unwrap_or(line.end);
        let key = &bytes[start..key_end];
        start = key_end + 1;
        match bytes.get(key_end) {
            Some(b' ') if key.is_empty() => continue,
            Some(b'=') if has_pair && !key.is_empty() || is_name(key) => has_pair = true,
            _ if !has_pair => return Err(NO_PAIR),
            Some(b'"' | b'=') => return Err("a quote or `=` where a key should be"),
            _ => {
                // A key by itself is a flag.
                if let Some(slot) = rows.key(key) {
                    rows.set_with(slot, |out| out.extend_from_slice(b"true"));
                }
                continue;
            }
        }
        let quoted = bytes.get(start) == Some(&b'"');
        let value = if quoted {
            let closes = |mark: &usize| *mark > start && bytes[*mark] == b'"' && !is_escaped(bytes, *mark);
            start + 1..marks.find(closes).ok_or("a quote is not closed")?
        } else {
            start..marks.find(|mark| bytes[*mark] == b' ').unwrap_or(line.end)
        };
        start = value.end + 1;
        let raw = &bytes[value.clone()];
        match rows.key(key) {
            None => {}
            Some(slot) if quoted && raw.contains(&b'\\') => rows.set_with(slot, |out| unescape(raw, out)),
            Some(slot) if !quoted && raw.is_empty() => rows.set_null(slot),
            Some(slot) => rows.set(slot, value),
        }
    }
    if has_pair { Ok(()) } else { Err(NO_PAIR) }
}

/// Stricter than logfmt is, so that a CSV row with a URL in it does not pass for a record.
fn is_name(key: &[u8]) -> bool {
    !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.-@".contains(byte))
}
