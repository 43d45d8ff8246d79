//! Lines as servers and people really write them, each with what it must read as.

use std::io::Read;

use super::laws::{read, stack, strings};
use crate::data::Tally;
use crate::logs::framing::{Blocks, Framing, LONGEST_RECORD};
use crate::logs::wrapper::Scanner;

/// The records' fields with `|` between them, then the reason for each rejected line.
pub(super) fn reading(name: &str, fields: &str, text: &str) -> Vec<String> {
    let reading = read(&stack(name), text.as_bytes(), &strings(&fields.split(' ').collect::<Vec<_>>()), u64::MAX);
    let row = |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().join("|");
    let rejected = reading.tally.rejected.into_iter().map(|line| format!("{}: {}", line.line, line.reason));
    reading.rows.into_iter().map(row).chain(rejected).collect()
}

#[test]
fn the_client_of_an_access_line() {
    for (head, expected) in [
        ("192.0.2.1:50002 - -", "|192.0.2.1|"),
        ("[2001:db8::1]:443 - ana ruiz", "|2001:db8::1|ana ruiz"),
        ("host.example ident ana", "|host.example|ana"),
        ("example.org:443 192.0.2.1, 198.51.100.7 - \"\"", "example.org|192.0.2.1|"),
        ("192.0.2.1 example.org - -", "example.org|192.0.2.1|"),
        ("192.0.2.1 198.51.100.7 - -", "|192.0.2.1|"),
        ("\"192.0.2.1, 198.51.100.7\" 10.0.0.1 - -", "|192.0.2.1|"),
        ("\"-\" 10.0.0.1 - -", "|10.0.0.1|"),
        ("192.0.2.9 - - [05/Jan192.0.2.1 - -", "1: the start of another line is joined to it"),
        ("Jan  5 10:00:00 web nginx: 192.0.2.1 - -", "1: no client, identity and user before the time"),
    ] {
        let line = format!(r#"{head} [05/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 12"#);
        assert_eq!(reading("access", "vhost ip remote_user", &line), [expected], "{head}");
    }
}

#[test]
fn the_rest_of_an_access_line() {
    for (rest, expected) in [
        (r#""GET /a"b" c HTTP/1.0" 200 -"#, r#"GET /a"b" c HTTP/1.0|200||"#),
        (r#""\x16\xff\xC3\xA9" 400 0 "-" "cut of"#, "\x16\\xffé|400|0|cut of"),
        (r#""-" 408 0 - "Heron/2" 13 "backend""#, "|408|0|Heron/2"),
        (r#""GET / HTTP/1.1" 20"#, "1: no status and size after the request"),
    ] {
        let line = format!("192.0.2.1 - - [05/Jan/2026:10:00:00 +0000] {rest}");
        assert_eq!(reading("access", "request status bytes agent", &line), [expected], "{rest}");
    }
}

#[test]
fn a_stray_quote_costs_at_most_its_line() {
    let text = "1,\"Big\" Joe,5\" disk\n2,\"never closed,x\n3,\"two\nlines\",y\n4,z\n";
    let expected = ["1|\"Big\" Joe|5\" disk", "3|two\nlines|y", "4|z|", "2: a quote is not closed"];
    assert_eq!(reading("csv", "a b c", text), expected);
}

#[test]
fn json_has_a_depth_limit_and_its_last_key_wins() {
    let nested = |depth| format!("{{\"a\":1,\"b\":{}{},\"a\":2}}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(reading("json", "a", &nested(127)), ["2"]);
    assert_eq!(reading("json", "a", &nested(128)), ["1: JSON nested more than 128 deep"]);
    assert_eq!(reading("json", "a", r#"{"a":"\ud83d x"}"#), ["\u{fffd} x"]);
}

#[test]
fn log_formats_as_they_are_pasted() {
    let nginx = "log_format main escape=json '$remote_addr $time_local $request $upstream_addr '\n  '$uri$is_args$args ${status}';";
    let line = "::1 05/Jan/2026:10:00:00 +0000 GET /a HTTP/2.0 a:1, b:2 : c:3 /a?b 200";
    let expected = "::1|05/Jan/2026:10:00:00 +0000|GET /a HTTP/2.0|a:1, b:2 : c:3|/a?b|200";
    assert_eq!(reading(nginx, "ip time request upstream_addr url status", line), [expected]);

    let apache = r#"LogFormat "%v:%p %{%F %T}t.%{msec_frac}t \"%r\" %>s %O %b\t%{X-Id}i" mine"#;
    let line = "example.org:80 2026-01-05 10:00:00.123 \"GET / HTTP/1.1\" 200 512 12\t7";
    let expected = "example.org|2026-01-05 10:00:00.123|512|12|7";
    assert_eq!(reading(apache, "vhost time bytes_sent bytes http_x_id", line), [expected]);
}

#[test]
fn a_line_past_the_limit_is_rejected_alone() {
    let long = std::io::repeat(b'x').take(LONGEST_RECORD as u64 + 10);
    let mut blocks = Blocks::new(b"{}\n".chain(long).chain(&b"\n{}\n"[..]), Framing::Lines, 0);
    let mut scanner = Scanner::new(&stack("json"), &[]);
    let mut tally = Tally::default();
    while let Some(block) = blocks.next(u64::MAX).unwrap() {
        scanner.scan(&block, None, &mut tally);
    }
    assert_eq!((tally.counts.records, tally.counts.rejected, tally.lines, tally.rejected[0].line), (2, 1, 3, 2));
}
