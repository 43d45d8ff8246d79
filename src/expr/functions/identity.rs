//! One value for one visitor, however a log spells it, and none for the words that stand for nobody.

use std::fmt::Write;
use std::net::{IpAddr, Ipv6Addr};
use std::ops::Range;

use super::call::{parts, range_in, whole};
use super::{Call, Function};
use crate::data::{Bytes32, Column, Result, Span, Tally, Texts, Type, first_address};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "clean_id(text)",
        help: "An id in one spelling, as the `user` role has it. Placeholders such as `-`, `NULL`, `undefined` and \
               `anonymous` are null.",
        examples: &[
            ("clean_id(' 17.0')", "17"),
            ("clean_id('2001:DB8:0:0:0:0:0:05')", "2001:db8::5"),
            ("clean_id('::ffff:192.0.2.1')", "192.0.2.1"),
            ("clean_id('NULL')", "null"),
            ("clean_id('10.0.0.0')", "10.0.0.0"),
        ],
        build: |call| {
            let id = call.arg(0, Type::Text)?;
            let reading = id.reading;
            let cleaned = call.kernel(vec![id], Type::Text, |args, tally| Ok(clean_ids(args[0].texts(), tally)))?;
            Ok(cleaned.read_as(reading))
        },
    },
    Function {
        signature: "find_address(text[, position])",
        help: "The first IP address in any text, or the one at `position`, without its port.",
        examples: &[
            ("find_address('v1.2 from /192.0.2.1:50002 via [2001:db8::5]:80')", "192.0.2.1"),
            ("find_address('v1.2 from 192.0.2.1. Via [2001:db8::5]:80', 2)", "2001:db8::5"),
            ("find_address('Chrome/120.0.0.0 at 10:00:00')", "null"),
        ],
        build: find_address,
    },
];

fn clean_ids(ids: &Texts, tally: &mut Tally) -> Column {
    let spans = ids.spans();
    let is_odd = |id: Option<(&[u8], usize)>| id.is_some_and(|(bytes, len)| !is_ordinary(bytes, len));
    let odd_rows = Vec::from_iter(ids.iter_onward().enumerate().filter(|(_, id)| is_odd(*id)).map(|(row, _)| row));
    if odd_rows.is_empty() {
        return Column::Text(ids.clone());
    }
    let mut cleaned = ids.emptied();
    let mut suspects = SuspectIds::default();
    for row in odd_rows {
        cleaned.push_spans(&spans[cleaned.len()..row]);
        suspects.push(ids.get(row).unwrap_or_default(), spans[row], &mut cleaned);
    }
    cleaned.push_spans(&spans[cleaned.len()..]);
    for (examples, description) in [
        (suspects.placeholders, "with a placeholder for the user, taken to have none"),
        (
            suspects.rounded,
            "whose user a spreadsheet has rounded to scientific notation, so that different users may count as one: \
             export the ids again as text",
        ),
    ] {
        tally.count(examples.len() as u64, "record", description, examples.into_iter().min());
    }
    Column::Text(cleaned)
}

/// True for most ids that need no cleaning, with no branch on their bytes.
#[inline(always)]
fn is_ordinary(bytes: &[u8], len: usize) -> bool {
    let [first, .., third_last, before_last, last] = bytes[..len] else {
        return len > 0 && bytes[..len].iter().all(u8::is_ascii_digit);
    };
    // Only the placeholders made of zeros have a digit, and an IPv6 address has a colon among its first five bytes.
    let window = Bytes32::of(bytes);
    let start = u32::from(u16::MAX >> 16usize.saturating_sub(len));
    let has_digit = window.between(b'0', b'9') & start != 0;
    let has_colon = window.equal(b':') & 0x1f != 0;
    let is_zeros = window.0[0] == u64::from_le_bytes(*b"00000000");
    let has_plain_end = (last > b' ') & ([before_last, last] != *b".0") & (third_last != b'+');
    has_digit & !has_colon & !is_zeros & (first > b' ') & has_plain_end
}

#[derive(Default)]
struct SuspectIds<'a> {
    placeholders: Vec<&'a [u8]>,
    rounded: Vec<&'a [u8]>,
    respelled: String,
}

impl<'a> SuspectIds<'a> {
    fn push(&mut self, written: &'a [u8], span: Span, cleaned: &mut Texts) {
        let mut id = written.trim_ascii();
        let is_number = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        match id {
            b"" | b"-" | b"NULL" | b"\\N" | b"\"\"" => return cleaned.push_span(Span::NULL),
            _ if is_placeholder(id) => {
                self.placeholders.push(id);
                return cleaned.push_span(Span::NULL);
            }
            [digits @ .., b'.', b'0'] if is_number(digits) => id = digits,
            [b'1'..=b'9', b'.' | b',', digits @ .., b'E' | b'e', b'+', _, _] if is_number(digits) => {
                self.rounded.push(id)
            }
            _ => {
                if let Some(address) = uncanonical_ipv6(id) {
                    self.respelled.clear();
                    _ = write!(self.respelled, "{}", address.to_canonical());
                    return cleaned.push(Some(self.respelled.as_bytes()));
                }
            }
        }
        let Range { start, end } = range_in(written, id);
        cleaned.push_span(span.part(start, end));
    }
}

/// What programs write where they have no id.
#[rustfmt::skip]
fn is_placeholder(id: &[u8]) -> bool {
    matches!(
        id,
        b"null" | b"Null" | b"(null)" | b"<null>" | b"nil" | b"<nil>" | b"None" | b"none" | b"(none)" | b"undefined"
            | b"[object Object]" | b"NaN" | b"nan" | b"N/A" | b"n/a" | b"#N/A" | b"<NA>" | b"(not set)" | b"(empty)"
            | b"unknown" | b"Unknown" | b"UNKNOWN" | b"[unknown]" | b"anonymous" | b"Anonymous" | b"ANONYMOUS"
            | b"anonymousUser" | b"AnonymousUser" | b"guest" | b"not_authenticated" | b"{}" | b"[]" | b"0.0.0.0"
            | b"00000000-0000-0000-0000-000000000000"
    )
}

/// An IPv6 address that has capitals, zeros that could be left out, or an IPv4 address in it.
fn uncanonical_ipv6(id: &[u8]) -> Option<Ipv6Addr> {
    let is_padded = id.starts_with(b"0") || id.windows(2).any(|pair| pair == b":0");
    let may_differ = is_padded || id.starts_with(b"::f") || id.iter().any(u8::is_ascii_uppercase);
    str::from_utf8(id).ok().filter(|_| may_differ && id.contains(&b':'))?.parse().ok()
}

fn find_address(call: &Call) -> Result<Expr> {
    call.kernel(vec![call.arg(0, Type::Text)?, call.number_or(1, 1)?], Type::Text, |args, _| {
        let find = |row, text: &[u8]| addresses(text).nth(usize::try_from(whole(&args[1], row)? - 1).ok()?);
        Ok(parts(&args[0], |row, text| may_hold_address(text).then(|| find(row, text))?))
    })
}

/// A quick test, since most text has none: an address has two points or colons with at most four digits between them.
fn may_hold_address(text: &[u8]) -> bool {
    let mut last = None;
    memchr::memchr2_iter(b'.', b':', text).any(|at| last.replace(at).is_some_and(|last| at - last <= 5))
}

fn addresses(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric() && !b".:".contains(byte));
    words.filter(|word| word.len() > 2).filter_map(|word| {
        // `Chrome/120.0.0.0` is a version.
        let is_version = matches!(text[..range_in(text, word).start], [.., b'a'..=b'z' | b'A'..=b'Z', b'/']);
        let word = word.strip_suffix(b".").or(word.strip_suffix(b":")).unwrap_or(word);
        let labelled = word.splitn(2, |byte| *byte == b':').nth(1).filter(|rest| rest.contains(&b'.'));
        let address = [Some(word), labelled].into_iter().flatten().find_map(|word| {
            let address = &word[first_address(word)?];
            str::from_utf8(address).ok()?.parse::<IpAddr>().ok().map(|_| address)
        })?;
        (!is_version && address.iter().any(u8::is_ascii_digit)).then(|| range_in(text, address))
    })
}
