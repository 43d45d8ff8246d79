//! Where JSON's strings and scalars end, and where those of a sound line are.

use std::ops::Range;

use super::rows::Rows;
use super::shapes::{Hole, Placed};
use crate::data::Window;
use crate::logs::framing::byte_at;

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
        |from: usize| Some(Window::find(bytes, from, |window| !window.between(b'0', b'9'))).filter(|end| *end > from);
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

/// The values of a line that the parser has accepted. `None` if it has an escape in a key, or starts with padding.
pub fn holes(line: Range<usize>, rows: &Rows) -> Option<Vec<Placed>> {
    let bytes = &rows.bytes[..line.end];
    let (mut holes, mut at, mut depth, mut key) = (Vec::new(), line.start, 0, rows.unwanted_slot());
    bytes[at..].starts_with(b"{").then_some(())?;
    while let Some(&byte) = bytes.get(at) {
        let slot = if depth == 1 { key } else { rows.unwanted_slot() };
        at += 1;
        match byte {
            b'"' => {
                let is_stop = |window: Window| window.equal(b'"') | window.equal(b'\\') | window.between(0, 0x1f);
                let (end, escaped) = string_end(bytes, at, |from| Window::find(bytes, from, is_stop))?;
                if !bytes[end + 1..].trim_ascii_start().starts_with(b":") {
                    holes.push((at..end, Hole::String, slot));
                } else if depth == 1 {
                    key = (!escaped).then(|| rows.slot(&bytes[at..end]))?;
                }
                at = end + 1;
            }
            b'{' | b'[' => {
                holes.extend(rows.is_wanted(slot).then_some((at..at, Hole::Opens, slot)));
                depth += 1;
            }
            b'}' | b']' => {
                depth -= 1;
                holes.extend((depth == 1 && rows.is_wanted(key)).then_some((at..at, Hole::Closes, key)));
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
