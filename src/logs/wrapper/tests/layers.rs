//! Records of several lines, wrappers and envelopes: what they read as, and that no cut between blocks changes that.

use std::io::Read;

use fastrand::Rng;

use super::laws::{self, stack};
use super::lines::reading;
use crate::logs::framing::{Blocks, LONGEST_RECORD};

#[test]
fn a_level_and_a_message_are_found_in_any_layout() {
    for (line, expected) in [
        ("2026-01-05 10:00:00.120 [main] INFO  shop.Cart - paid", "INFO|[main]|shop.Cart - paid"),
        ("2026-01-05 10:00:00 | WARNING | slow", "WARNING||slow"),
        ("[2026-01-05 10:00:00 ERR] no", "ERR||no"),
        ("ERROR 2026-01-05 10:00:00,120 views no", "ERROR||views no"),
        ("2026-01-05T10:00:00Z\tinfo\tshop.go:7\tpaid", "info||shop.go:7\tpaid"),
        ("2026/01/05 10:00:00 [error] GET /info failed", "error||GET /info failed"),
        ("2026-01-05 10:00:00 GET /info failed", "||GET /info failed"),
        ("2026-01-05 10:00:00 ERROR\r\n  first\r\n  second\r\n\r\n", "ERROR||first\n  second"),
    ] {
        assert_eq!(reading("messages", "level context message", line), [expected], "{line}");
    }
}

#[test]
fn a_rejected_payload_is_reported_at_its_own_line() {
    let text = "o P {\"a\":\no F 1}\nbroken\no F {\"a\"\no F {\"a\":2}\n";
    let rejected = ["3: it does not match the pattern", "4: the JSON is cut off (the format `cri` alone reads it)"];
    assert_eq!(reading("cri json", "a cri_log", text), [["1|{\"a\":1}", "2|{\"a\":2}"], rejected].concat());
}

#[test]
fn records_take_the_members_of_their_own_envelope() {
    let text = r#"{"a":1}]},{"k":"v","s":[{"a":2},7]}]}
{"x":2,"r":[{"s":[{"a":3,"x":9},{"a":4}
{"x":3,"r":[{"s":[{"a":5}]}]}
{"other":1}"#;
    let rejected = ["1: not a JSON object", "4: it has no list of records under `r`, as the others have"];
    assert_eq!(
        reading("envelope", "a x k", text),
        [&["1|1|", "2|1|v", "3|9|", "4|2|", "5|3|"][..], &rejected].concat()
    );
}

#[test]
fn random_lines_obey_the_laws() {
    const PREFIXES: [&str; 7] = ["", "o P ", "o F ", "e P ", "e F ", "o:", "o F o:"];
    const TEXTS: [&str; 12] = [
        "2026-01-05 10:00:00 INFO a",
        "2026-01-05 10:00:00 {\"a\":1}",
        "\tat a",
        "",
        "{\"a\":",
        "1}",
        "7 b",
        "#c",
        "\u{1b}[1mINFO\u{1b}[0m é",
        "\0",
        "{\"log\":\"a\"}",
        "{\"log\":\" b\\n\"}",
    ];
    let names = [
        "messages",
        "untimed",
        "continued",
        "paragraphs",
        "cri json",
        "cri messages",
        "cri untimed",
        "cri prefix messages",
        "prefix messages",
        "docker untimed",
        "log json",
    ];
    let mut random = Rng::with_seed(3);
    for name in names.iter().cycle().take(330) {
        let usual = random.usize(..PREFIXES.len());
        let line = |_| {
            let prefix = PREFIXES[if random.bool() { usual } else { random.usize(..PREFIXES.len()) }];
            format!("{prefix}{}\n", TEXTS[random.usize(..TEXTS.len())])
        };
        let text: String = (0..40).map(line).collect();
        laws::check(&stack(name), text.as_bytes());
    }
}

#[test]
fn a_trace_over_the_limit_is_one_rejected_record() {
    let line = format!("\t{}\n", "x".repeat(1 << 16));
    let first = format!("2026-01-05 10:00:00 a\n{}", line.repeat(LONGEST_RECORD / line.len() + 20));
    let mut blocks =
        Blocks::new(first.as_bytes().chain(&b"2026-01-05 10:00:01 b\n"[..]), stack("messages").framing(), 0);
    let found: Vec<_> =
        std::iter::from_fn(|| blocks.next(u64::MAX).unwrap()).map(|block| (block.offset, block.overlong)).collect();
    assert_eq!(found, [(0, true), (first.len() as u64, false)]);
}
