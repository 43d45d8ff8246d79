//! The one address that stands for a visitor or a host, out of the ways in which servers write them.

use std::ops::Range;

/// The first address of a forwarded list, without its port. Placeholders for an unknown one are passed over.
pub fn first_address(text: &[u8]) -> Option<Range<usize>> {
    let mut start = 0;
    // `for=` and `;` are those of the Forwarded header, and `/` is how Java prints a socket's address.
    for word in text.split(|byte| matches!(byte, b' ' | b',' | b'"' | b'+' | b';' | b'=' | b'/')) {
        if !matches!(word, b"" | b"-" | b"unknown" | b"for" | b"[" | b"]" | b"[]") {
            let host = without_port(word);
            return Some(start + host.start + mapping_prefix(&word[host.clone()])..start + host.end);
        }
        start += word.len() + 1;
    }
    None
}

/// The length of the `::ffff:` that a dual-stack server puts before an IPv4 address.
fn mapping_prefix(address: &[u8]) -> usize {
    let prefixes: [&[u8]; 2] = [b"::ffff:", b"0:0:0:0:0:ffff:"];
    let starts = |prefix: &&[u8]| address.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    prefixes.into_iter().find(starts).filter(|_| address.contains(&b'.')).map_or(0, <[u8]>::len)
}

fn without_port(word: &[u8]) -> Range<usize> {
    let first = |wanted: u8| word.iter().position(|byte| *byte == wanted);
    if word[0] == b'[' {
        // Only an IPv6 address is put in brackets.
        let close = first(b']').filter(|close| word[..*close].contains(&b':'));
        return close.map_or(0..word.len(), |close| 1..close);
    }
    // An IPv6 address has several colons, so all that follows its first is not a number.
    let from = mapping_prefix(word);
    let colon = word[from..].iter().position(|byte| *byte == b':').map(|at| from + at);
    let port = colon.filter(|colon| *colon > 0 && word[colon + 1..].iter().all(u8::is_ascii_digit));
    0..port.unwrap_or(word.len())
}
