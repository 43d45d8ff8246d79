//! URLs, cookies and addresses. Logs hold URLs that no strict parser accepts, so these only cut at delimiters.

use std::fmt::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};
use percent_encoding::percent_decode;

use super::call::{parts, range_in, written};
use super::referrers::{bare_host, write_source};
use super::{Call, Function};
use crate::data::{Column, Result, Span, Type};
use crate::expr::Expr;
use crate::expr::once_per_value::OncePerValue;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "url_param(url, name)",
        help: "The first query parameter with that name, decoded, with `+` as a space. A bare query string works too.",
        examples: &[
            ("url_param('/search?text=%C3%A7ay+evi&page=2#top', 'text')", "çay evi"),
            ("url_param('page=2&ids%5B%5D=7', 'ids[]')", "7"),
            ("url_param('/search?subtext=a', 'text')", "null"),
        ],
        build: url_param,
    },
    Function {
        signature: "url_host(url)",
        help: "The host, in lower case and without a port. Null if the URL names none.",
        examples: &[
            ("url_host('https://ana@Example.org:8443/a?b')", "example.org"),
            ("url_host('http://[2001:db8::1]:80/')", "2001:db8::1"),
            ("url_host('/go?to=http://example.org')", "null"),
        ],
        build: |call| Expr::call("lower", vec![call.part(host)?], call.env),
    },
    Function {
        signature: "referrer_source(url, [own_host])",
        help: "Where a visitor came from: `Direct` with no referrer, `Internal` for `own_host` with or without `www.`, \
               the name of a known search engine, network, mail service or assistant in any of its countries or as an \
               app, and otherwise the host without `www.`. Text that names no host is `Unknown`.",
        examples: &[
            ("referrer_source('https://www.google.co.uk/search?q=a')", "Google"),
            ("referrer_source('https://www.example.org/prices', 'example.org')", "Internal"),
            ("referrer_source('https://www.blog.test/post')", "blog.test"),
            ("referrer_source(NULL)", "Direct"),
        ],
        build: referrer_source,
    },
    Function {
        signature: "url_path(url)",
        help: "The path, without the host, query or fragment. Percent-escapes are kept.",
        examples: &[("url_path('https://example.org/a%20b?c=d')", "/a%20b"), ("url_path('//a/b#c')", "//a/b")],
        build: |call| call.part(|url| Some(path(url))),
    },
    Function {
        signature: "url_decode(text)",
        help: "With percent-escapes undone.",
        examples: &[("url_decode('/%C3%A7ay+100%')", "/çay+100%")],
        build: |call| call.rewrite(|text, out| out.push_str(&percent_decode(text.as_bytes()).decode_utf8_lossy())),
    },
    Function {
        signature: "route(path)",
        help: "The path with `:id` for each segment that is a number, a UUID or a long run of letters and digits.",
        examples: &[
            ("route('/v2/users/42/orders?page=3')", "/v2/users/:id/orders"),
            ("route('/files/3f2504e0-4f89-11d3-9a0c-0305e82c3301/html5-guide')", "/files/:id/html5-guide"),
        ],
        build: |call| {
            call.rewrite(|url, out| {
                for (index, segment) in url[path(url.as_bytes())].split('/').enumerate() {
                    out.extend([if index == 0 { "" } else { "/" }, if is_id(segment) { ":id" } else { segment }]);
                }
            })
        },
    },
    Function {
        signature: "is_asset(path)",
        help: "Whether the path names a style sheet, script, image, video, font, manifest or source map, by its extension.",
        examples: &[("is_asset('/static/App.CSS?v=3')", "true"), ("is_asset('/blog/node.js/intro')", "false")],
        build: |call| {
            #[rustfmt::skip]
            const EXTENSIONS: [&str; 28] = [
                "css", "js", "mjs", "map", "wasm", "png", "jpg", "jpeg", "gif", "svg", "ico", "webp", "avif", "bmp",
                "xbm", "tif", "tiff", "woff", "woff2", "ttf", "otf", "eot", "mp4", "webm", "m3u8", "m4s", "vtt",
                "webmanifest",
            ];
            call.test(|url| {
                if memchr(b'.', url).is_none() {
                    return false;
                }
                let path = &url[path(url)];
                let is_known =
                    |found: &[u8]| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known.as_bytes()));
                memchr::memrchr(b'.', path).is_some_and(|dot| is_known(&path[dot + 1..]))
            })
        },
    },
    Function {
        signature: "cookie(text, name)",
        help: "The first cookie with that name in a `Cookie` header, without quotes.",
        examples: &[("cookie('xuid=1; uid=\"a=b\"', 'uid')", "a=b"), ("cookie('xuid=1', 'uid')", "null")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                Ok(parts(&args[0], |row, header| cookie(header, args[1].texts().get(row)?)))
            })
        },
    },
    Function {
        signature: "mask_ip(ip)",
        help: "The network alone: the first 24 bits of an IPv4 address, or 48 of an IPv6 one. Null for other text.",
        examples: &[("mask_ip('192.0.2.77')", "192.0.2.0"), ("mask_ip('2001:db8:1:2::9')", "2001:db8:1::")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    match args[0].texts().str(row)?.trim().parse::<IpAddr>().ok()?.to_canonical() {
                        IpAddr::V4(address) => write!(out, "{}", Ipv4Addr::from_bits(address.to_bits() & !0 << 8)).ok(),
                        IpAddr::V6(address) => {
                            write!(out, "{}", Ipv6Addr::from_bits(address.to_bits() & !0 << 80)).ok()
                        }
                    }
                }))
            })
        },
    },
];

/// What lies between `scheme://` and the path.
#[inline]
fn authority(url: &[u8]) -> Option<Range<usize>> {
    let scheme = url.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    let rest = url[scheme..].strip_prefix(b"://").filter(|_| scheme > 0)?;
    Some(range_in(url, &rest[..memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len())]))
}

fn host(url: &[u8]) -> Option<Range<usize>> {
    let with_port = url[authority(url)?].rsplit(|byte| *byte == b'@').next()?;
    let (host, end) = with_port.strip_prefix(b"[").map_or((with_port, b':'), |bracketed| (bracketed, b']'));
    Some(range_in(url, &host[..memchr(end, host).unwrap_or(host.len())])).filter(|host| !host.is_empty())
}

#[inline]
pub(super) fn path(url: &[u8]) -> Range<usize> {
    let start = authority(url).map_or(0, |authority| authority.end);
    start..memchr2(b'?', b'#', &url[start..]).map_or(url.len(), |end| start + end)
}

fn is_id(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    let is_hexadecimal = segment.len() >= 8 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_token = segment.len() >= 16 && digits >= 3 && segment.bytes().all(|byte| byte.is_ascii_alphanumeric());
    digits > 0 && (digits == segment.len() || is_hexadecimal || is_token)
}

fn split_pair(pair: &[u8]) -> (&[u8], &[u8]) {
    memchr(b'=', pair).map_or((pair, &pair[pair.len()..]), |at| (&pair[..at], &pair[at + 1..]))
}

fn cookie(header: &[u8], name: &[u8]) -> Option<Range<usize>> {
    // IIS logs the space after each semicolon as a plus.
    let is_wanted = |key: &[u8]| key.strip_prefix(b"+").unwrap_or(key).trim_ascii() == name;
    let (_, value) = header.split(|byte| *byte == b';').map(split_pair).find(|(key, _)| is_wanted(key))?;
    Some(match value.trim_ascii() {
        [b'"', inner @ .., b'"'] => range_in(header, inner),
        bare => range_in(header, bare),
    })
}

fn referrer_source(call: &Call) -> Result<Expr> {
    let sources = |urls: &Column, own_host: Option<&str>| {
        written(urls.len(), |row, out| {
            write_source(urls.texts().str(row), own_host, out);
            Some(())
        })
    };
    if call.args.len() == 1 || call.args[1].expr.as_constant().is_some() {
        let own_host = (call.args.len() > 1).then(|| call.constant(1).ok()).flatten();
        return call.slow_kernel(Type::Text, move |urls| sources(urls, own_host.as_deref()));
    }
    let sources = OncePerValue::new(move |urls: &Column| sources(urls, None));
    let hosts = OncePerValue::new(|urls: &Column| {
        written(urls.len(), |row, out| bare_host(urls.texts().str(row)?).map(|host| out.push_str(&host)))
    });
    call.kernel(call.all(Type::Text)?, Type::Text, move |args, _| {
        let sources = sources.call(&args[0]);
        if args[1].present_rows().is_empty() {
            return Ok(sources);
        }
        let [referring, own] = [&args[0], &args[1]].map(|urls| hosts.call(urls));
        let is_internal = |row| own.texts().get(row).is_some_and(|own| referring.texts().get(row) == Some(own));
        let source = |row| if is_internal(row) { Some("Internal") } else { sources.texts().str(row) };
        Ok(Column::Text((0..sources.len()).map(source).collect()))
    })
}

fn url_param(call: &Call) -> Result<Expr> {
    call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
        let urls = args[0].texts();
        let names = args[1].texts();
        let mut values = urls.emptied();
        let mut decoded = Vec::new();
        for (row, span) in urls.spans().iter().enumerate() {
            match urls.get(row).zip(names.get(row)).and_then(|(url, name)| Some((url, parameter(url, name)?))) {
                Some((url, value)) if is_encoded(&url[value.clone()]) => {
                    decoded.clear();
                    decoded.extend(form_decode(&url[value]));
                    values.push(Some(String::from_utf8_lossy(&decoded).as_bytes()));
                }
                Some((_, value)) => values.push_span(span.part(value.start, value.end)),
                None => values.push_span(Span::NULL),
            }
        }
        Ok(Column::Text(values))
    })
}

fn parameter(url: &[u8], name: &[u8]) -> Option<Range<usize>> {
    let url = &url[..memchr(b'#', url).unwrap_or(url.len())];
    let has_path = url.starts_with(b"/") || authority(url).is_some();
    let query = match memchr2(b'?', if has_path { b'?' } else { b'=' }, url) {
        Some(mark) if url[mark] == b'?' => &url[mark + 1..],
        _ if has_path => return None,
        _ => url,
    };
    let is_wanted = |key: &[u8]| key == name || is_encoded(key) && form_decode(key).eq(name.iter().copied());
    let (_, value) = query.split(|byte| *byte == b'&').map(split_pair).find(|(key, _)| is_wanted(key))?;
    Some(range_in(url, value))
}

fn is_encoded(text: &[u8]) -> bool {
    text.iter().any(|byte| matches!(byte, b'%' | b'+'))
}

fn form_decode(text: &[u8]) -> impl Iterator<Item = u8> {
    let words = text.split(|byte| *byte == b'+').enumerate();
    words.flat_map(|(index, word)| (index > 0).then_some(b' ').into_iter().chain(percent_decode(word)))
}
