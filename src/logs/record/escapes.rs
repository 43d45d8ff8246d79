//! Undoing the escapes that servers and exporters write. Only values that have one come here.

use std::io::Write;

/// Undoes backslash escapes: those of JSON, `\xHH` as web servers write it, and TSKV's `\=` and `\0`.
///
/// A backslash before anything else stays, and so does a `\xHH` that is no part of a character.
pub fn unescape(mut raw: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', raw) {
        out.extend_from_slice(&raw[..at]);
        raw = &raw[at..];
        let used = match raw.get(1) {
            Some(b'x') => byte_escapes(raw, out),
            Some(b'u') => unicode_escape(raw, out),
            Some(letter) => single(*letter).map(|byte| out.push(byte)).map(|()| 2),
            None => None,
        };
        if used.is_none() {
            out.push(b'\\');
        }
        raw = &raw[used.unwrap_or(1)..];
    }
    out.extend_from_slice(raw);
}

fn single(letter: u8) -> Option<u8> {
    Some(match letter {
        b'"' | b'\'' | b'\\' | b'/' | b'=' => letter,
        b'0' => 0,
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 11,
        b'f' => 12,
        b'r' => b'\r',
        _ => return None,
    })
}

fn hex(raw: &[u8], prefix: &[u8], digits: usize) -> Option<u32> {
    let digits = raw.strip_prefix(prefix)?.get(..digits)?;
    digits.iter().try_fold(0, |value, digit| Some(value * 16 + char::from(*digit).to_digit(16)?))
}

/// A whole run of them, since one character may take several.
fn byte_escapes(raw: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let bytes: Vec<u8> = raw.chunks(4).map_while(|escape| hex(escape, b"\\x", 2)).map(|byte| byte as u8).collect();
    for chunk in bytes.utf8_chunks() {
        out.extend_from_slice(chunk.valid().as_bytes());
        chunk.invalid().iter().for_each(|byte| _ = write!(out, "\\x{byte:02x}"));
    }
    (!bytes.is_empty()).then_some(4 * bytes.len())
}

fn unicode_escape(raw: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let first = hex(raw, b"\\u", 4)? as u16;
    let second = hex(&raw[6..], b"\\u", 4).map(|unit| unit as u16);
    let character = char::decode_utf16([first].into_iter().chain(second)).next()?;
    let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    Some(6 * character.len_utf16())
}

/// Turns each `""` into `"`, as CSV and W3C logs need.
pub fn undouble(raw: &[u8], out: &mut Vec<u8>) {
    let mut after_quote = false;
    for byte in raw {
        after_quote = *byte == b'"' && !after_quote;
        if after_quote || *byte != b'"' {
            out.push(*byte);
        }
    }
}

/// Undoes a backslash before a quote or a backslash, and doubled quotes too, since PHP writes both.
pub fn unquote(mut raw: &[u8], out: &mut Vec<u8>) {
    while let [first, rest @ ..] = raw {
        raw = match (first, rest) {
            (b'\\', [escaped @ (b'"' | b'\\'), rest @ ..]) | (b'"', [escaped @ b'"', rest @ ..]) => {
                out.push(*escaped);
                rest
            }
            _ => {
                out.push(*first);
                rest
            }
        };
    }
}
