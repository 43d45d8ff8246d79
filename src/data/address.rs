//! The one address that stands for a visitor or a host, out of the ways in which servers write them.

use std::ops::Range;

/// The first address of a forwarded list, without its port. Placeholders for an unknown one are passed over.
pub fn first_address(text: &[u8]) -> Option<Range<usize>> {
    let mut start = 0;
    for word in text.split(|byte| matches!(byte, b' ' | b',' | b'"' | b'+')) {
        if !matches!(word, b"" | b"-" | b"unknown") {
            let host = without_port(word);
            return Some(start + host.start..start + host.end);
        }
        start += word.len() + 1;
    }
    None
}

fn without_port(word: &[u8]) -> Range<usize> {
    let first = |wanted: u8| word.iter().position(|byte| *byte == wanted);
    if word[0] == b'[' {
        // Only an IPv6 address is put in brackets.
        let close = first(b']').filter(|close| word[..*close].contains(&b':'));
        return close.map_or(0..word.len(), |close| 1..close);
    }
    // An IPv6 address has several colons, so all that follows its first is not a number.
    let port = first(b':').filter(|colon| *colon > 0 && word[colon + 1..].iter().all(u8::is_ascii_digit));
    0..port.unwrap_or(word.len())
}
