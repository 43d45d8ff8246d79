//! The parts of what servers log, which the formats in `assets/formats` build their fields from.

use std::hint::select_unpredictable;
use std::ops::Range;

use memchr::{memmem, memrchr};

use super::call::parts;
use super::{Call, Function};
use crate::data::{Bytes32, Result, Type, first_address, is_proxy};
use crate::expr::Expr;
use crate::expr::kernels::json;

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
            ("first_address('::ffff:192.0.2.1:50002')", "192.0.2.1"),
            ("first_address('for=192.0.2.1;proto=https')", "192.0.2.1"),
        ],
        build: |call| call.part(first_address),
    },
    Function {
        signature: "is_proxy(address)",
        help: "Whether an address is private, or one that Cloudflare or a load balancer of Google Cloud connects from.",
        examples: &[
            ("is_proxy('10.0.0.2')", "true"),
            ("is_proxy('172.70.1.2')", "true"),
            ("is_proxy('8.8.8.8')", "false"),
        ],
        build: |call| call.test(|text| str::from_utf8(text).is_ok_and(is_proxy)),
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
        signature: "key_value(text, key)",
        help: "The value of the first `key=value` in any text. It ends at a space or a sign such as `,`, unless it is quoted.",
        examples: &[
            ("key_value('login old_user=bo user=ana, db=shop', 'user')", "ana"),
            ("key_value('[name=\"Ana Ruiz\"]', 'name')", "Ana Ruiz"),
            ("key_value('user= db=shop', 'user')", "null"),
        ],
        build: key_value,
    },
    Function {
        signature: "attribute(list, key)",
        help: "The value for a key in a JSON list of `key` and `value` pairs, as GA4 and OpenTelemetry write them.",
        examples: &[
            (r#"attribute('[{"key":"n","value":{"string_value":null,"int_value":"7"}}]', 'n')"#, "7"),
            (r#"attribute('[{"key":"n","value":"x"}]', 'm')"#, "null"),
        ],
        build: |call| {
            let key = call.constant(1)?;
            call.kernel(vec![call.arg(0, Type::Text)?], Type::Text, move |args, _| {
                Ok(json::attributes(args[0].texts(), &key))
            })
        },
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
                [byte] if text.len() <= 2 * Bytes32::BYTES => {
                    let (onward, len) = texts.onward(texts.span(row))?;
                    let half = |from| u64::from(Bytes32::of(onward.get(from..).unwrap_or_default()).equal(byte));
                    let at = (half(0) | half(Bytes32::BYTES) << Bytes32::BYTES).trailing_zeros() as usize;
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
    let start = method + 1;
    let rest = request[method..].strip_prefix(b" ").filter(|_| request[0].is_ascii_uppercase())?;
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

fn key_value(call: &Call) -> Result<Expr> {
    let finder = memmem::Finder::new(&format!("{}=", call.constant(1)?)).into_owned();
    call.part(move |text| {
        let starts_word =
            |at: &usize| !text[..*at].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte));
        let start = finder.find_iter(text).find(starts_word)? + finder.needle().len();
        let (start, ends): (usize, &[u8]) = match text.get(start)? {
            b'"' => (start + 1, b"\""),
            b'\'' => (start + 1, b"'"),
            _ => (start, b" \t\r\n,;&|)]}\""),
        };
        let length = text[start..].iter().take_while(|byte| !ends.contains(byte)).count();
        (length > 0).then_some(start..start + length)
    })
}
