//! What must hold for every scanner on any bytes at all. The property tests and the fuzz targets both check it.

use crate::data::Tally;
use crate::logs::framing::{Blocks, Dialect, Framing, PathStep, RecordPath};
use crate::logs::record::{Delimited, Envelope, Keys, Kind, LeadingTime, Messages, RecordLines, Spaced, Syntax};
use crate::logs::wrapper::{Cut, Scanner, Stack, Wrapper};

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub rows: Vec<Vec<Option<String>>>,
    pub offsets: Vec<u64>,
    pub keys: Vec<String>,
    pub tally: Tally,
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// A syntax, perhaps after wrappers, as in `cri json`.
pub fn stack(name: &str) -> Stack {
    match name.split_once(' ') {
        Some((outer @ ("cri" | "docker" | "prefix" | "log"), inner)) => {
            let mut stack = stack(inner);
            let keeps_others = outer == "log" && stack.wrappers.is_empty() && stack.is_open();
            stack.wrappers.insert(0, Wrapper { keeps_others, ..wrapper(outer) });
            stack
        }
        _ => syntax(name).into(),
    }
}

fn wrapper(name: &str) -> Wrapper {
    let (syntax, payload, cut) = match name {
        "cri" => {
            let cut = Cut::Marked { field: "tag".into(), value: "P".into() };
            (syntax("(?-u)^(?<stream>[oe]) (?<tag>[PF]) (?<log>.*)"), "log", Some(cut))
        }
        "docker" => (Syntax::JsonLines, "log", Some(Cut::Unterminated)),
        "prefix" => (syntax("(?-u)^(?<stream>[oe]):(?<log>.*)"), "log", None),
        _ => (syntax("messages"), "message", None),
    };
    let fields = [payload, "stream"].map(|own| (own.into(), format!("{name}_{own}"))).into();
    let stream = Some("stream".into());
    Wrapper { name: name.into(), syntax, payload: payload.into(), cut, stream, keeps_others: false, fields }
}

/// One of each kind, with its fields `a`, `b` and `c` where it has no names of its own.
fn syntax(name: &str) -> Syntax {
    let columns = strings(&["a", "b", "c"]);
    let delimited = |delimiter, quotes, backslashes| {
        Syntax::Delimited(Delimited {
            dialect: Dialect { delimiter, quotes, backslashes },
            columns: columns.clone(),
            spare: 0,
            header: Vec::new(),
        })
    };
    match name {
        "access" => Syntax::Access,
        "json" => Syntax::JsonLines,
        "json_array" => Syntax::JsonValues,
        "tskv" => Syntax::Tskv,
        "logfmt" => Syntax::Logfmt,
        "csv" => delimited(b',', true, false),
        "backslashed_csv" => delimited(b',', true, true),
        "tsv" => delimited(b'\t', false, false),
        "w3c" => Syntax::Spaced(Spaced { columns, kind: Kind::W3c { date: None } }),
        "fixed" => Syntax::Spaced(Spaced { columns, kind: Kind::Fixed { required: 3 } }),
        "padded" => Syntax::Spaced(Spaced { columns, kind: Kind::Padded { gap: 2, header: Vec::new() } }),
        "messages" => Syntax::Messages(Messages::learn(b"2026-01-05 10:00:00 INFO a\n", LeadingTime::Dated).unwrap()),
        "untimed" => Syntax::Messages(Messages::learn(b"INFO a\n", LeadingTime::Absent).unwrap()),
        "continued" => Syntax::from_patterns(&["^(?<a>[0-9]+) (?<b>.*)".into()], RecordLines::Continued).unwrap(),
        "paragraphs" => {
            let start = RecordLines::From(String::from("^#").try_into().unwrap());
            Syntax::from_patterns(&["(?s)^#(?<a>[^\n]*)\n(?<b>.*)".into()], start).unwrap()
        }
        "envelope" => {
            let steps = ["r", "s"].into_iter().flat_map(|key| [PathStep::Member(key.into()), PathStep::Each]).collect();
            let path = RecordPath { steps, opening: Some("{\"x\"".into()) };
            Syntax::Envelope(Envelope::at_first_record(br#"{"x":1,"r":[{"s":[{}"#, path, true).unwrap().0)
        }
        pattern => Syntax::from_patterns(&[pattern.into()], RecordLines::One).unwrap(),
    }
}

/// Reads all of `bytes` in blocks of about `step`.
pub fn read(stack: &Stack, bytes: &[u8], fields: &[String], step: u64) -> Reading {
    let mut blocks = Blocks::new(bytes, stack.framing(), 0);
    let mut scanner = Scanner::new(stack, fields);
    let mut reading = Reading::default();
    let mut keys = Keys::default();
    while let Some(block) = blocks.next(blocks.offset().saturating_add(step)).unwrap() {
        let scanned = scanner.scan(&block, Some(&mut keys), &mut reading.tally);
        for (row, start) in scanned.starts.iter().enumerate() {
            let text = |value: &[u8]| String::from_utf8(value.into()).expect("every value is UTF-8");
            reading.rows.push(scanned.columns.iter().map(|column| column.get(row).map(text)).collect());
            reading.offsets.push(block.offset + u64::from(*start));
        }
    }
    Reading { keys: keys.names, ..reading }
}

pub fn check(stack: &Stack, bytes: &[u8]) {
    let all = bytes.len() as u64 + 1;
    let bare = read(stack, bytes, &[], all);
    let mut fields = stack.syntax.columns().unwrap_or_else(|| bare.keys.clone());
    fields.retain(|name| stack.wrapper_fields().all(|outer| outer != name));
    fields.extend(stack.wrapper_fields().cloned());
    let whole = read(stack, bytes, &fields, all);
    assert_eq!((&whole.offsets, &whole.tally), (&bare.offsets, &bare.tally), "verdicts depend on the fields");
    for step in [1, 23] {
        let cut = read(stack, bytes, &fields, step);
        assert_eq!((&cut.rows, &cut.offsets), (&whole.rows, &whole.offsets), "records depend on the blocks");
        assert_eq!(
            (cut.tally.counts, cut.tally.lines),
            (whole.tally.counts, whole.tally.lines),
            "counts depend on the blocks"
        );
        assert_eq!(cut.tally.rejected, whole.tally.rejected);
    }
    if matches!(stack.framing(), Framing::Lines) {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.iter().any(|byte| *byte != 0));
        let lines = lines.count() as u64;
        let counts = whole.tally.counts;
        assert_eq!((whole.tally.lines, counts.records + counts.rejected + counts.skipped), (lines, lines));
    }
    if matches!(stack.syntax, Syntax::JsonLines) && stack.wrappers.is_empty() {
        check_against_serde(bytes, &whole);
    }
}

/// Every object that serde_json reads must be a record, and a record that it refuses must have a known reason.
fn check_against_serde(bytes: &[u8], reading: &Reading) {
    let mut offset = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let record = reading.offsets.iter().position(|start| (offset..offset + line.len() as u64).contains(start));
        offset += line.len() as u64;
        let Ok(text) = str::from_utf8(line) else { continue };
        match serde_json::from_str::<serde_json::Map<_, _>>(text) {
            Ok(object) => {
                let row = &reading.rows[record.unwrap_or_else(|| panic!("{text} was not read"))];
                for (key, own) in reading.keys.iter().zip(row) {
                    match object.get(key) {
                        None | Some(serde_json::Value::Null) => assert_eq!(*own, None),
                        Some(serde_json::Value::String(value)) => assert_eq!(own.as_ref(), Some(value)),
                        Some(value) => {
                            assert_eq!(serde_json::from_str(own.as_ref().unwrap()).ok().as_ref(), Some(value))
                        }
                    }
                }
            }
            Err(_) if record.is_none() || text.contains("NaN") || text.contains("Infinity") => {}
            Err(_) => {
                let bare = text.trim_start_matches(['\0', '\u{feff}']).trim_end().trim_end_matches(',');
                // This checks only the structure, and so takes lone surrogates and huge numbers.
                assert!(serde_json::from_str::<serde::de::IgnoredAny>(bare).is_ok(), "{text} was read");
            }
        }
    }
}
