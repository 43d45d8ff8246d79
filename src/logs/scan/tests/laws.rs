//! What must hold for every scanner on any bytes at all. The property tests and the fuzz targets both check it.

use crate::data::Tally;
use crate::logs::scan::{Blocks, Delimited, Dialect, Framing, Keys, Kind, Scanner, Spaced, Syntax};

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

/// One of each kind, with its fields `a`, `b` and `c` where it has no names of its own.
pub fn syntax(name: &str) -> Syntax {
    let columns = strings(&["a", "b", "c"]);
    let delimited = |delimiter, quotes| {
        Syntax::Delimited(Delimited {
            dialect: Dialect { delimiter, quotes },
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
        "csv" => delimited(b',', true),
        "tsv" => delimited(b'\t', false),
        "w3c" => Syntax::Spaced(Spaced { columns, kind: Kind::W3c { date: None } }),
        "fixed" => Syntax::Spaced(Spaced { columns, kind: Kind::Fixed { required: 3 } }),
        "padded" => Syntax::Spaced(Spaced { columns, kind: Kind::Padded { gap: 2, header: Vec::new() } }),
        pattern => Syntax::from_patterns(&[pattern.into()]).unwrap(),
    }
}

/// Reads all of `bytes` in blocks of about `step`.
pub fn read(syntax: &Syntax, bytes: &[u8], fields: &[String], step: u64) -> Reading {
    let (mut blocks, mut scanner) =
        (Blocks::new(bytes, syntax.framing(), 0), Scanner::new(syntax.clone(), fields.into()));
    let (mut reading, mut keys) = (Reading::default(), Keys::default());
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

pub fn check(syntax: &Syntax, bytes: &[u8]) {
    let all = bytes.len() as u64 + 1;
    let bare = read(syntax, bytes, &[], all);
    let fields = syntax.columns().unwrap_or_else(|| bare.keys.clone());
    let whole = read(syntax, bytes, &fields, all);
    assert_eq!((&whole.offsets, &whole.tally), (&bare.offsets, &bare.tally), "verdicts depend on the fields");
    for step in [1, 23] {
        let cut = read(syntax, bytes, &fields, step);
        assert_eq!((&cut.rows, &cut.offsets), (&whole.rows, &whole.offsets), "records depend on the blocks");
        assert_eq!(
            (cut.tally.counts, cut.tally.lines),
            (whole.tally.counts, whole.tally.lines),
            "counts depend on the blocks"
        );
        assert_eq!(cut.tally.rejected, whole.tally.rejected);
    }
    if syntax.framing() == Framing::Lines {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.iter().any(|byte| *byte != 0));
        let (lines, counts) = (lines.count() as u64, whole.tally.counts);
        assert_eq!((whole.tally.lines, counts.records + counts.rejected + counts.skipped), (lines, lines));
    }
    if matches!(syntax, Syntax::JsonLines) {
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
