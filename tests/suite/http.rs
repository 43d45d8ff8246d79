//! Web servers that lack something, or misbehave. `.ci/clouds` tests against nginx and Python's.

use std::fmt::Write;

use crate::mock_server::{MockServer, ROWS, ranged, reply};

const V1: &str = "etag: \"v1\"\r\n";
/// Enough for several ranges.
const LINES: u64 = 150_000;

fn numbers(lines: u64, letter: char) -> String {
    (1..=lines).fold("n,k\n".into(), |mut text, n| writeln!(text, "{n},{letter}bcdefg").map(|()| text).unwrap())
}

fn total(server: &MockServer) -> (Option<i32>, String) {
    server.run(&["query", "SELECT sum(n) AS n, count(DISTINCT k) AS k FROM logs", "URL/a.csv"])
}

fn whole() -> (Option<i32>, String) {
    (Some(0), format!("n,k\n{},1\n", LINES * (LINES + 1) / 2))
}

#[test]
fn a_file_is_read_whatever_its_server_lacks() {
    let kinds: [fn(&str, &str) -> String; 5] = [
        |request, file| ranged(request, V1, file),
        |request, file| ranged(request, "", file),
        |_, file| {
            reply(200, "last-modified: Mon, 05 Jan 2026 10:00:00 GMT\r\ndate: Tue, 06 Jan 2026 10:00:00 GMT\r\n", file)
        },
        |_, file| format!("HTTP/1.0 200 -\r\n\r\n{file}"),
        |_, file| {
            format!(
                "HTTP/1.1 200 -\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n{:x}\r\n{file}\r\n0\r\n\r\n",
                file.len()
            )
        },
    ];
    for kind in kinds {
        let file = numbers(LINES, 'a');
        let server = MockServer::new(move |request, _| kind(request, &file));
        assert_eq!(total(&server), whole());
        assert_eq!(server.count("HEAD "), 0);
    }
}

#[test]
fn throttling_and_replies_that_break_off_are_outlasted() {
    for has_ranges in [true, false] {
        let file = numbers(LINES, 'a');
        let server = MockServer::new(move |request, before| {
            let reply_in_full = if has_ranges { ranged(request, V1, &file) } else { reply(200, V1, &file) };
            match before.len() {
                0 => reply(429, "retry-after: 0\r\n", ""),
                count if count % 3 == 1 => reply_in_full[..reply_in_full.len() * 9 / 10].into(),
                _ => reply_in_full,
            }
        });
        assert_eq!(total(&server), whole());
    }
    MockServer::new(|_, _| reply(503, "", "")).refuses("URL/a.csv", "try again later");
}

#[test]
fn a_log_may_grow_while_it_is_read_but_is_never_mixed_with_another() {
    let changing = |later: String| {
        let first = numbers(LINES, 'a');
        total(&MockServer::new(move |request, before| match before.len() {
            ..4 => ranged(request, V1, &first),
            _ => ranged(request, "etag: \"v2\"\r\n", &later),
        }))
    };
    assert_eq!(changing(numbers(LINES + 9, 'a')), whole());
    for lines in [LINES - 9, LINES, LINES + 9] {
        let (status, message) = changing(numbers(lines, 'z'));
        assert!(status == Some(1) && message.contains("replaced while it was being read"), "{message}");
    }
}

#[test]
fn a_change_within_the_second_that_a_tag_counts_is_noticed() {
    const NOW: &str = "last-modified: Mon, 05 Jan 2026 10:00:00 GMT\r\ndate: Mon, 05 Jan 2026 10:00:00 GMT\r\n";
    let server = MockServer::new(|request, before| match before.len() {
        0 => ranged(request, NOW, ROWS),
        _ => ranged(request, NOW, &ROWS.replace("ana", "eva")),
    });
    server.refuses("URL/a.csv", "replaced while it was being read");
}

#[test]
fn a_password_is_sent_only_to_its_own_host() {
    let other = MockServer::new(|request, _| ranged(request, V1, ROWS));
    let moved = format!("location: {}/b.csv?sig=sesame\r\n", other.url);
    let server = MockServer::new(move |request, _| match request.contains("authorization: Basic YW5hOnNlc2FtZQ==") {
        true => reply(302, &moved, ""),
        false => reply(401, "", request),
    });
    server.reads("http://ana:sesame@HOST/a.csv");
    assert_eq!(other.count("authorization"), 0);
    server.refuses("http://ana:sesame2@HOST/a.csv", "password for 127.0.0.1");
}

#[test]
fn a_secret_that_is_given_as_a_parameter_is_in_no_report() {
    let server = MockServer::new(|request, _| ranged(request, V1, ROWS));
    let read = format!("{{ id = 'a', op = 'read', path = '{}/a.csv?day=${{day}}&sig=${{sig}}' }}", server.url);
    server.workspace.write("n.felucca", format!("felucca = 1\nparams = {{ day = '', sig = '' }}\ncell = [{read}]"));
    let ran = server.run(&["run", "n.felucca", "--param", "day=Monday", "--param", "sig=sesame", "--html", "a.html"]);
    assert_eq!(ran.0, Some(0));
    let page = server.workspace.read("a.html");
    assert!(page.contains("day = Monday") && !page.contains("sesame"));
}

#[test]
fn a_mistyped_url_is_named_as_one_without_its_password() {
    let server = MockServer::new(|request, _| ranged(request, V1, ROWS));
    server.refuses("http:/ana:sesame@HOST/a.csv", "a slash missing");
}

#[test]
fn pages_and_reports_go_to_a_url_and_never_to_a_folder_of_that_name() {
    let server = MockServer::new(|_, _| reply(201, "", ""));
    server.workspace.write("a.csv", ROWS);
    assert_eq!(server.run(&["overview", "a.csv", "-o", "URL/a.html", "--report", "URL/a.json"]).0, Some(0));
    assert_eq!([server.count("PUT /a.html"), server.count("PUT /a.json")], [1, 1]);
    assert_eq!(server.run(&["read", "a.csv", "-o", "http:/host/a.csv"]).0, Some(1));
}

#[test]
fn a_secret_in_a_url_is_in_no_plan_or_saved_notebook() {
    let server = MockServer::new(|request, _| ranged(request, V1, ROWS));
    let url = "http://ana:sesame@HOST/a.csv?day=5&token=sesame";
    assert_eq!(server.run(&["query", "SELECT * FROM logs", url, "--save", "saved.felucca"]).0, Some(0));
    assert!(server.workspace.read("saved.felucca").contains("/a.csv?day=5&token=REDACTED-"));
    assert!(!server.workspace.read("saved.felucca").contains("sesame"));
    assert_eq!(server.write_to(url).0, Some(0));
    assert_eq!(server.run(&["explain", "n.felucca"]).0, Some(0));
    assert_eq!(server.count("/a.csv?day=5&token=sesame "), server.requests().len());
    assert!(server.requests().last().is_some_and(|put| put.starts_with("PUT") && put.ends_with(ROWS)));
}

#[test]
fn a_proxy_is_sent_plain_requests_whole_and_asked_to_tunnel_others() {
    let proxy = MockServer::new(|request, _| match request.starts_with("GET http://logs.test/a.csv HTTP") {
        true if request.contains("proxy-authorization: Basic YW5hOnNlc2FtZQ==") => ranged(request, V1, ROWS),
        _ => reply(403, "", ""),
    });
    let proxy = proxy.with(&[("http_proxy", "http://ana:sesame@HOST")]);
    proxy.reads("http://logs.test/a.csv");
    proxy.refuses("https://logs.test/a.csv", "logs.test through the proxy 127.0.0.1");
    assert_eq!(proxy.count("CONNECT logs.test:443"), 1);
}

#[test]
fn what_is_no_file_is_refused() {
    let page =
        || MockServer::new(|_, _| reply(200, "content-type: text/html\r\n", "<html><a href=\"a.log\">Sign in</a>"));
    page().refuses("URL/a.log", "a web page in its place");
    let of_no_length =
        "HTTP/1.1 200 -\r\nconnection: close\r\ncontent-type: text/html\r\n\r\n<!DOCTYPE html>\nSign in\n";
    MockServer::new(|_, _| of_no_length.into()).refuses("URL/a.log", "a web page in its place");
    page().refuses("URL/*.log", "no directory index");
    MockServer::new(|_, _| reply(302, "location: /again\r\n", "")).refuses("URL/a.log", "redirects more than");
    MockServer::new(|_, _| reply(200, "content-encoding: br\r\n", "?")).refuses("URL/a.log", "\"br\"");
}
