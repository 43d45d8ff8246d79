//! The word that says how grave a message is.

use std::ops::Range;

/// How far into a text a level is looked for.
const REACH: usize = 160;
const MOST_WORDS: usize = 8;

/// In any letter case.
#[rustfmt::skip]
const WORDS: [&str; 20] = [
    "info", "debug", "error", "warn", "warning", "trace", "fatal", "notice", "critical", "information", "informational",
    "verbose", "severe", "emergency", "emerg", "alert", "crit", "panic", "err", "note",
];

/// Only in capitals, since they are short, or everyday words.
#[rustfmt::skip]
const CAPITALS: [&str; 27] = [
    "LOG", "INF", "DBG", "WRN", "TRC", "VRB", "FTL", "CRT", "ERRO", "DEBU", "FATA", "TRAC", "EROR", "DBUG", "TRCE",
    "CRITI", "WARNI", "FINE", "FINER", "FINEST", "CONFIG", "SUCCESS", "DETAIL", "HINT", "STATEMENT", "CONTEXT", "SYSTEM",
];

pub fn is_level(word: &[u8]) -> bool {
    (3..=13).contains(&word.len())
        && (WORDS.iter().any(|level| word.eq_ignore_ascii_case(level.as_bytes()))
            || CAPITALS.iter().any(|level| word == level.as_bytes()))
}

/// The level among the first words of a text. If it is not `expected`, only a first word that stands out is one.
pub fn find_level(text: &[u8], expected: bool) -> Option<Range<usize>> {
    let text = &text[..text.len().min(REACH)];
    let mut plain = None;
    let mut spaced_words = 0;
    let mut at = 0;
    while let Some(gap) = text[at..].iter().position(u8::is_ascii_alphanumeric) {
        spaced_words += usize::from(at == 0 || text[at..at + gap].iter().any(u8::is_ascii_whitespace));
        let start = at + gap;
        at = start + text[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        if spaced_words > if expected { MOST_WORDS } else { 1 } {
            break;
        }
        let word = &text[start..at];
        let before = &text[..start];
        let after = &text[at..];
        if !is_level(word) || matches!(after, [b'.' | b'/' | b'=', b'!'..=b'~', ..] | [b'-', b'a'..=b'z', ..]) {
            continue;
        }
        let is_enclosed = matches!(before.trim_ascii_end().last(), Some(b'[' | b'<' | b'(' | b'|' | b'='))
            && matches!(after.trim_ascii_start().first(), Some(b']' | b'>' | b')' | b'|'));
        if word.iter().all(u8::is_ascii_uppercase) || is_enclosed || spaced_words == 1 && after.starts_with(b":") {
            return Some(start..at);
        }
        let stands_alone = !matches!(before.last(), Some(b'.' | b'/' | b'_'));
        plain = plain.or((expected && stands_alone && spaced_words <= 3).then_some(start..at));
    }
    plain
}
