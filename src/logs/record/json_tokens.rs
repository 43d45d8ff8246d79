//! Where JSON's strings and scalars end, and where those of a sound line are.

use std::ops::Range;

use super::free_form::FreeForm;
use super::hole::{Hole, Placed};
use super::rows::Rows;
use crate::data::Bytes32;
use crate::logs::framing::{Stops, byte_at};

/// From just after an opening quote: where the closing one is, and whether there are escapes between them.
/// `next_stop` finds a quote, a backslash or a control character.
#[inline(always)]
pub fn string_end(bytes: &[u8], mut at: usize, next_stop: impl Fn(usize) -> usize) -> Option<(usize, bool)> {
    let mut escaped = false;
    loop {
        at = next_stop(at);
        at += match *bytes.get(at..)? {
            [b'"', ..] => return Some((at, escaped)),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
        escaped = true;
    }
}

/// The end of the number or word at `at`. Python writes `NaN` and `Infinity`, so they pass too.
#[inline(always)]
pub fn scalar_end(bytes: &[u8], at: usize) -> Option<usize> {
    let digits =
        |from: usize| Some(Bytes32::find(bytes, from, |window| !window.between(b'0', b'9'))).filter(|end| *end > from);
    let first = at + usize::from(byte_at(bytes, at) == b'-');
    let mut end = match bytes.get(first)? {
        b'0' => first + 1,
        b'1'..=b'9' => digits(first)?,
        _ => {
            let words: [&[u8]; 6] = [b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"];
            return words.into_iter().find(|word| bytes[at..].starts_with(word)).map(|word| at + word.len());
        }
    };
    if byte_at(bytes, end) == b'.' {
        end = digits(end + 1)?;
    }
    if matches!(byte_at(bytes, end), b'e' | b'E') {
        end = digits(end + 1 + usize::from(matches!(byte_at(bytes, end + 1), b'+' | b'-')))?;
    }
    Some(end)
}

/// The end of the object or array at `at`, if it is sound, not deep, and spaced as programs space it.
#[inline(always)]
pub fn nested_end(bytes: &[u8], mut at: usize, stops: Stops) -> Option<usize> {
    const DEEPEST: u64 = 1 << 60;
    let after_string = |open: usize| Some(string_end(bytes, open + 1, |at| stops.next(at))?.0 + 1);
    let after_space = |at: usize| at + usize::from(byte_at(bytes, at) == b' ');
    // Under a leading one, a bit for each open bracket, which is set if it is an object's.
    let mut open: u64 = 1;
    if !matches!(byte_at(bytes, at), b'{' | b'[') {
        return None;
    }
    loop {
        match byte_at(bytes, at) {
            b'"' => at = after_string(at)?,
            bracket @ (b'{' | b'[') if byte_at(bytes, at + 1) == bracket + 2 => at += 2,
            bracket @ (b'{' | b'[') if open < DEEPEST => {
                open = open << 1 | u64::from(bracket == b'{');
                at = if bracket == b'{' { after_key(bytes, at + 1, after_string)? } else { at + 1 };
                at = after_space(at);
                continue;
            }
            _ => at = scalar_end(bytes, at)?,
        }
        while open > 1 && byte_at(bytes, at) == if open & 1 == 1 { b'}' } else { b']' } {
            open >>= 1;
            at += 1;
        }
        if open == 1 {
            return Some(at);
        }
        at = after_space(Some(at + 1).filter(|_| byte_at(bytes, at) == b',')?);
        if open & 1 == 1 {
            at = after_space(after_key(bytes, at, after_string)?);
        }
    }
}

/// From a key's opening quote to just after its colon.
#[inline(always)]
fn after_key(bytes: &[u8], at: usize, after_string: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let colon = after_string(Some(at).filter(|_| byte_at(bytes, at) == b'"')?)?;
    (byte_at(bytes, colon) == b':').then_some(colon + 1)
}

/// The text of a value without what its holes hold.
fn shape(bytes: &[u8], value: Range<usize>, holes: &[Placed]) -> Vec<u8> {
    let starts = [value.start].into_iter().chain(holes.iter().map(|(hole, ..)| hole.end));
    let ends = holes.iter().map(|(hole, ..)| hole.start).chain([value.end]);
    starts.zip(ends).flat_map(|(start, end)| &bytes[start..end]).copied().collect()
}

/// The values of a line that the parser has accepted. `None` if it has an escape in a key, or starts with padding.
pub fn holes(line: Range<usize>, rows: &Rows, free_form: &mut FreeForm) -> Option<Vec<Placed>> {
    let bytes = &rows.bytes[..line.end];
    let mut holes = Vec::new();
    let mut at = line.start;
    let mut depth = 0;
    // Of the record's key in hand: its name, its slot, where its value starts, and how many holes come before that.
    let mut name = &bytes[..0];
    let mut key = rows.unwanted_slot();
    let mut value_start = 0;
    let mut holes_before = 0;
    bytes[at..].starts_with(b"{").then_some(())?;
    while let Some(&byte) = bytes.get(at) {
        let slot = if depth == 1 { key } else { rows.unwanted_slot() };
        at += 1;
        match byte {
            b'"' => {
                let is_stop = |window: Bytes32| window.equal(b'"') | window.equal(b'\\') | window.between(0, 0x1f);
                let (end, escaped) = string_end(bytes, at, |from| Bytes32::find(bytes, from, is_stop))?;
                if !bytes[end + 1..].trim_ascii_start().starts_with(b":") {
                    holes.push((at..end, Hole::String, slot));
                } else if depth == 1 {
                    name = (!escaped).then(|| &bytes[at..end])?;
                    key = rows.slot(name);
                }
                at = end + 1;
            }
            b'{' | b'[' => {
                if depth == 1 {
                    value_start = at - 1;
                    holes_before = holes.len();
                }
                holes.extend(rows.is_wanted(slot).then_some((at..at, Hole::Opens, slot)));
                depth += 1;
            }
            b'}' | b']' => {
                depth -= 1;
                if depth == 1 && free_form.note(name, shape(bytes, value_start..at, &holes[holes_before..])) {
                    holes.truncate(holes_before);
                    holes.push((value_start..at, Hole::Nested, key));
                } else if depth == 1 && rows.is_wanted(key) {
                    holes.push((at..at, Hole::Closes, key));
                }
            }
            b':' | b',' | b' ' | b'\t' | b'\r' => {}
            _ => {
                let end = scalar_end(bytes, at - 1)?;
                holes.push((at - 1..end, Hole::Scalar, slot));
                at = end;
            }
        }
    }
    Some(holes)
}
