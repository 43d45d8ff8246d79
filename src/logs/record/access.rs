//! Apache and nginx access logs: `[vhost] client ident user [time] "request" status bytes ["referer" "agent"] …`.

use std::net::IpAddr;
use std::ops::Range;

use super::rows::Rows;
use crate::data::{Bytes32, first_address};
use crate::logs::framing::{Marks, Stops, after_padding, before_return};

pub const COLUMNS: [&str; 10] =
    ["ip", "remote_user", "time", "request", "status", "bytes", "referer", "agent", "vhost", "extra"];

/// What is wrong with a line.
type Flaw = &'static str;

struct Slots {
    ip: usize,
    remote_user: usize,
    time: usize,
    request: usize,
    status: usize,
    size: usize,
    referer: usize,
    agent: usize,
    vhost: usize,
    extra: usize,
}

pub fn scan(marks: &mut Marks, rows: &mut Rows) {
    let bytes = rows.bytes;
    let [ip, remote_user, time, request, status, size, referer, agent, vhost, extra] =
        COLUMNS.map(|name| rows.slot(name));
    let slots = Slots { ip, remote_user, time, request, status, size, referer, agent, vhost, extra };
    let mut next = 0;
    let (line_feeds, stops) = marks.lines_and_stops::<3, false>(bytes, *b"\"\\\n");
    for &line_feed in line_feeds {
        if next >= bytes.len() {
            break;
        }
        let start = after_padding(bytes, next);
        let line = start..before_return(bytes, start, line_feed as usize);
        next = line_feed as usize + 1;
        match record(line.clone(), stops, &slots, rows) {
            Ok(()) => rows.accept_line(start, next),
            Err(flaw) => rows.reject_line(line, flaw),
        }
    }
    rows.is_ascii = marks.saw_only_ascii;
}

/// The unescaped quotes of a line, found as they are asked for.
struct Quotes<'a> {
    bytes: &'a [u8],
    stops: Stops<'a>,
    left: Range<usize>,
    /// Whether a backslash was passed.
    escaped: bool,
}

impl Quotes<'_> {
    /// The next one that passes `test`.
    #[inline(always)]
    fn next_with<T>(&mut self, test: impl Fn(usize) -> Option<T>) -> Option<(usize, T)> {
        loop {
            let at = self.stops.next(self.left.start);
            if at >= self.left.end {
                return None;
            }
            self.left.start = at + 1;
            if self.bytes[at] == b'\\' {
                self.left.start = at + 2;
                self.escaped = true;
            } else if let Some(found) = test(at) {
                return Some((at, found));
            }
        }
    }
}

#[inline(always)]
fn record(line: Range<usize>, stops: Stops, slots: &Slots, rows: &mut Rows) -> Result<(), Flaw> {
    let block = rows.bytes;
    let bytes = &rows.bytes[..line.end];
    let mut quotes = Quotes { bytes: block, stops, left: line.clone(), escaped: false };
    let follows_time = |quote| matches!(bytes[line.start..quote], [.., b']', b' ']).then_some(());
    let (open, ()) = quotes.next_with(follows_time).ok_or("no [time] before a quoted request")?;
    if !usual_head(line.start..open - 2, slots, rows) {
        any_head(line.start..open - 2, slots, rows)?;
    }
    // Old servers did not escape the quotes in a request, so only what follows shows which quote closes it.
    let (close, (status, size)) = quotes
        .next_with(|quote| status_and_size(block, quote + 1..line.end))
        .ok_or("no status and size after the request")?;
    set_text(slots.request, open + 1..close, quotes.escaped, rows);
    rows.set_unless_dash(slots.status, status);
    rows.set_unless_dash(slots.size, size.clone());
    if rows.is_wanted(slots.referer) || rows.is_wanted(slots.agent) || rows.is_wanted(slots.extra) {
        let mut at = size.end;
        for slot in [slots.referer, slots.agent] {
            match bytes.get(at..) {
                Some([b' ', b'"', ..]) => {
                    let closes =
                        |quote: usize| quote > at + 1 && bytes.get(quote + 1).is_none_or(u8::is_ascii_whitespace);
                    let close =
                        quotes.next_with(|quote| closes(quote).then_some(())).map_or(line.end, |(close, ())| close);
                    set_text(slot, at + 2..close, quotes.escaped, rows);
                    at = close + 1;
                }
                Some([b' ', b'-', b' ', ..]) => at += 2,
                _ => break,
            }
        }
        if at + 1 < line.end {
            rows.set(slots.extra, at + 1..line.end);
        }
    }
    Ok(())
}

#[inline(always)]
fn set_text(slot: usize, value: Range<usize>, escaped: bool, rows: &mut Rows) {
    if escaped && &rows.bytes[value.clone()] != b"-" {
        rows.set_escaped(slot, value, true)
    } else {
        rows.set_unless_dash(slot, value)
    }
}

#[inline(always)]
fn status_and_size(block: &[u8], rest: Range<usize>) -> Option<(Range<usize>, Range<usize>)> {
    let bytes = &block[..rest.end];
    let at = rest.start;
    let size = match bytes[at..] {
        [b' ', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', ..] => at + 5,
        [b' ', b'-' | b'0', b' ', ..] => at + 3,
        _ => return None,
    };
    let digits = Bytes32::find(block, size, |window| !window.between(b'0', b'9')) - size;
    let length = digits + usize::from(*bytes.get(size)? == b'-');
    let ends = bytes.get(size + length).is_none_or(u8::is_ascii_whitespace);
    (length > 0 && ends).then_some((at + 1..size - 1, size..size + length))
}

/// Reads `192.0.2.1 - - [05/Jan/2026:10:00:00 +0000`, which most lines start with, at fixed offsets.
#[inline(always)]
fn usual_head(head: Range<usize>, slots: &Slots, rows: &mut Rows) -> bool {
    const TIME: usize = "05/Jan/2026:10:00:00 +0000".len();
    const BETWEEN: &[u8] = b" - - [";
    let text = &rows.bytes[head.clone()];
    let length = text.len().wrapping_sub(TIME + BETWEEN.len());
    if !(2..Bytes32::BYTES).contains(&length) || !text[length..].starts_with(BETWEEN) {
        return false;
    }
    // With a point, a colon is a port's or a prefix's. An IPv6 address has several.
    let window = Bytes32::of(&rows.bytes[head.start..]);
    let address = (1 << length) - 1;
    let colons = window.equal(b':') & address;
    let dotted = window.between(b'.', b'9');
    let has_port = (colons != 0) & ((colons & colons.wrapping_sub(1) == 0) | (window.equal(b'.') & address != 0));
    if has_port | ((dotted | colons | window.between(b'a', b'f')) & address != address) {
        return false;
    }
    rows.set(slots.ip, head.start..head.start + length);
    rows.set(slots.time, head.end - TIME..head.end);
    true
}

fn any_head(head: Range<usize>, slots: &Slots, rows: &mut Rows) -> Result<(), Flaw> {
    const FLAW: Flaw = "no client, identity and user before the time";
    let text = &rows.bytes[head.clone()];
    let bracket = memchr::memrchr(b'[', text).ok_or(FLAW)?;
    let names = text[..bracket].strip_suffix(b" ").ok_or(FLAW)?;
    // The identity is all but always a dash, which tells a user with spaces from a list of clients.
    let (clients, user) = match names.windows(3).position(|window| window == b" - ") {
        Some(dash) => (dash, dash + 3),
        None => {
            let last = memchr::memrchr(b' ', names).ok_or(FLAW)?;
            (memchr::memrchr(b' ', &names[..last]).ok_or(FLAW)?, last + 1)
        }
    };
    if names[user..].windows(2).any(|pair| pair == b" [") {
        return Err("the start of another line is joined to it");
    }
    let (vhost, client) = vhost_and_client(&names[..clients]).ok_or(FLAW)?;
    for (slot, part) in [(slots.vhost, vhost), (slots.ip, client)] {
        let start = head.start + part.start;
        if let Some(address) = first_address(&names[part]) {
            rows.set(slot, start + address.start..start + address.end);
        }
    }
    if &names[user..] != b"\"\"" {
        let user = head.start + user..head.start + names.len();
        set_text(slots.remote_user, user.clone(), rows.bytes[user].contains(&b'\\'), rows);
    }
    rows.set_unless_dash(slots.time, head.start + bracket + 1..head.end);
    Ok(())
}

/// Tells `vhost client` from `client vhost` and from a forwarded list. An absent vhost is empty.
fn vhost_and_client(text: &[u8]) -> Option<(Range<usize>, Range<usize>)> {
    let is_ip = |word: &[u8]| str::from_utf8(word).is_ok_and(|word| word.parse::<IpAddr>().is_ok());
    let Some(space) = text.iter().position(|byte| *byte == b' ') else {
        return (!matches!(text, [] | [b'#', ..])).then_some((0..0, 0..text.len()));
    };
    let first = &text[..space];
    let rest = &text[space + 1..];
    let is_list = |text: &[u8]| {
        text.starts_with(b"\"") || text.split(|byte| *byte == b' ').next().is_some_and(|word| word.contains(&b','))
    };
    if is_list(first) {
        Some((0..0, 0..text.len()))
    } else if is_ip(first) {
        let names_host = !rest.contains(&b' ') && !rest.contains(&b',') && !is_ip(rest);
        Some((if names_host { space + 1..text.len() } else { 0..0 }, 0..space))
    } else {
        let is_time = matches!(first, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
        (first != b"#" && !is_time && (!rest.contains(&b' ') || is_list(rest)))
            .then_some((0..space, space + 1..text.len()))
    }
}
