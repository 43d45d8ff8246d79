//! The parts of what servers log, which the formats in `assets/formats` build their fields from.

use std::fmt::Write;
use std::hint::select_unpredictable;
use std::ops::Range;

use memchr::{memmem, memrchr};

use super::call::{parts, written};
use super::{Call, Function};
use crate::data::{Clock, Column, Error, Number, Result, Type, Window, first_address};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "request_method(request)",
        help: "The method of an HTTP request line. Null if the line is malformed, as are its other parts.",
        examples: &[("request_method('GET /a HTTP/1.1')", "GET"), ("request_method('hello there')", "null")],
        build: |call| call.part(|request| Some(0..url(request)?.start - 1)),
    },
    Function {
        signature: "request_url(request)",
        help: "The URL of an HTTP request line.",
        examples: &[("request_url('GET /my notes.pdf HTTP/1.1')", "/my notes.pdf"), ("request_url('GET /a')", "/a")],
        build: |call| call.part(url),
    },
    Function {
        signature: "request_protocol(request)",
        help: "The protocol of an HTTP request line.",
        examples: &[("request_protocol('OPTIONS * HTTP/2.0')", "HTTP/2.0"), ("request_protocol('GET /a')", "null")],
        build: |call| call.part(|request| Some(url(request)?.end + 1..request.len()).filter(|rest| !rest.is_empty())),
    },
    Function {
        signature: "url_target(url)",
        help: "The path and the query, without the scheme and the host.",
        examples: &[("url_target('https://example.org:443/a?b=c')", "/a?b=c")],
        build: |call| call.part(|url| Some(super::web::path(url).start..url.len())),
    },
    Function {
        signature: "first_address(text)",
        help: "The first address or host of a forwarded list, without its port.",
        examples: &[
            ("first_address('192.0.2.1:50002, 198.51.100.7')", "192.0.2.1"),
            ("first_address('[2001:db8::5]:443')", "2001:db8::5"),
            ("first_address('2001:db8::5')", "2001:db8::5"),
        ],
        build: |call| call.part(first_address),
    },
    Function {
        signature: "address_before_port(text)",
        help: "The address of text that always ends in a port, even after an IPv6 address with no brackets.",
        examples: &[("address_before_port('2001:db8::5:443')", "2001:db8::5")],
        build: |call| call.part(|text| first_address(&text[..memrchr(b':', text)?])),
    },
    Function {
        signature: "text_before(text, part)",
        help: "What comes before the first `part`, or all of the text if there is none.",
        examples: &[("text_before('/a?b?c', '?')", "/a"), ("text_before('/a', '?')", "/a")],
        build: |call| around_first(call, |found, _, len| Some(0..found.unwrap_or(len))),
    },
    Function {
        signature: "text_after(text, part)",
        help: "What comes after the first `part`. Null if there is none.",
        examples: &[("text_after('/a?b?c', '?')", "b?c"), ("text_after('/a', '?')", "null")],
        build: |call| around_first(call, |found, part, len| Some(found? + part..len)),
    },
    Function {
        signature: "with_year(text, month)",
        help: "Gives a time with no year, as syslog writes it, the last year that does not put it after `month`.",
        examples: &[
            ("with_year('Dec 31 23:59:59', '2026-01')", "2025-12-31 23:59:59"),
            ("with_year('Jan  1 00:00:00', '2026-01')", "2026-01-01 00:00:00"),
            ("with_year('2020-05-01T10:00:00Z', '2026-01')", "2020-05-01T10:00:00Z"),
        ],
        build: with_year,
    },
    Function {
        signature: "spreadsheet_time(days)",
        help: "The time that a spreadsheet shows as this number when its cell is not formatted as a date.",
        examples: &[("spreadsheet_time(46027.4166666667)", "2026-01-05T10:00:00Z")],
        build: spreadsheet_time,
    },
];

/// The piece that `choose` picks from where the part first is, its length and the text's.
fn around_first(
    call: &Call,
    choose: impl Fn(Option<usize>, usize, usize) -> Option<Range<usize>> + Send + Sync + 'static,
) -> Result<Expr> {
    let finder = memmem::Finder::new(&call.constant(1)?).into_owned();
    call.kernel(vec![call.arg(0, Type::Text)?], Type::Text, move |args, _| {
        let texts = args[0].texts();
        Ok(parts(&args[0], |row, text| {
            let found = match *finder.needle() {
                [byte] if text.len() <= 2 * Window::BYTES => {
                    let (onward, len) = texts.onward(texts.spans()[row])?;
                    let half = |from| u64::from(Window::of(onward.get(from..).unwrap_or_default()).equal(byte));
                    let at = (half(0) | half(Window::BYTES) << Window::BYTES).trailing_zeros() as usize;
                    select_unpredictable(at < len, Some(at), None)
                }
                _ => finder.find(text),
            };
            choose(found, finder.needle().len(), text.len())
        }))
    })
}

/// Where the URL is in `METHOD URL [PROTOCOL]`.
#[inline(always)]
fn url(request: &[u8]) -> Option<Range<usize>> {
    let method = request.iter().take_while(|byte| byte.is_ascii_uppercase() || matches!(byte, b'-' | b'_')).count();
    let (start, rest) = (method + 1, request[method..].strip_prefix(b" ").filter(|_| request[0].is_ascii_uppercase())?);
    let length = match rest {
        [url @ .., b' ', b'H', b'T', b'T', b'P', b'/', _, b'.', _] => url.len(),
        _ => match memrchr(b' ', rest) {
            Some(space) if rest[space..].starts_with(b" HTTP/") => space,
            // HTTP/0.9 has no protocol, and a line that was too long has lost it.
            _ if rest.starts_with(b"/") => rest.len(),
            _ => return None,
        },
    };
    (length > 0).then_some(start..start + length)
}

fn with_year(call: &Call) -> Result<Expr> {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let latest = call.constant(1)?;
    let parsed =
        latest.split_once('-').and_then(|(year, month)| year.parse::<i32>().ok().zip(month.parse::<usize>().ok()));
    let (year, last_month) = parsed.ok_or_else(|| Error::usage("the month must be written as '2026-01'"))?;
    let description = format!("with no year, taken to be in the twelve months up to {latest}");
    call.kernel(vec![call.arg(0, Type::Text)?], Type::Text, move |args, tally| {
        let mut assumed = 0;
        let column = written(args[0].len(), |row, out| {
            let text = args[0].texts().str(row)?;
            let mut words = text.split_ascii_whitespace();
            let month = words.next().and_then(|word| MONTHS.iter().position(|month| *month == word));
            let (Some(month), Some(day), Some(clock), None) = (month, words.next(), words.next(), words.next()) else {
                return out.write_str(text).ok();
            };
            assumed += 1;
            write!(out, "{}-{:02}-{day:0>2} {clock}", year - i32::from(month >= last_month), month + 1).ok()
        });
        tally.count(assumed, "time", &description, None);
        Ok(column)
    })
}

fn spreadsheet_time(call: &Call) -> Result<Expr> {
    /// The numbers of 1970-01-01, and of the days from March 1900, since which they count evenly, to the year 9999.
    const EPOCH: f64 = 25_569.0;
    const DAYS: Range<f64> = 61.0..2_958_464.0;
    let zone = call.env.zone.clone();
    call.kernel(vec![call.arg(0, Type::Number)?], Type::Time, move |args, _| {
        let mut clock = Clock::new(&zone);
        let days = args[0].numbers().iter().map(|days| days.map(Number::as_float).filter(|days| DAYS.contains(days)));
        // Such a number is exact only to about a millisecond.
        let millis = days.map(|days| days.map(|days| ((days - EPOCH) * 86_400_000.0).round() as i64));
        Ok(Column::Time(millis.map(|millis| millis.map(|millis| clock.absolute(millis * 1000))).collect()))
    })
}
