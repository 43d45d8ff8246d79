//! Splits and positions, on files that are stored in different ways.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use crate::data::{Tally, Zone};
use crate::expr::Env;
use crate::logs::{Catalog, Demand, FileSet, POSITION, ReadSettings, Search, Source, Split};

fn open(path: &Path) -> Source {
    let settings = ReadSettings { paths: vec![path.to_string_lossy().into()], ..ReadSettings::default() };
    let env = Env { zone: Zone::UTC, now: 0, params: BTreeMap::new() };
    let set = FileSet { paths: settings.paths.clone(), folder: Default::default(), layout: Default::default() };
    let found = Catalog::default().discover(&set, &Search { threads: 1, progress: &|_, _| Ok(()) }).unwrap();
    found.sources(&settings, &Demand::default(), &env).unwrap().remove(0)
}

/// The position and the `b` of each record.
fn scan(source: &Source, split: &Split, tally: &mut Tally) -> Vec<(i64, String)> {
    let mut records = Vec::new();
    let scanned = source.scan(split, &[POSITION.into(), "b".into()], tally, &mut |rows, columns, _| {
        let position = |row: usize| columns[0].numbers()[row].unwrap().as_int().unwrap();
        records.extend((0..rows).map(|row| (position(row), columns[1].value(row).to_text(&Zone::UTC))));
        Ok(())
    });
    scanned.map(|()| records).unwrap()
}

#[test]
fn a_compressed_copy_has_the_same_splits_and_positions_lead_back_to_lines() {
    let folder = tempfile::tempdir().unwrap();
    let plain = folder.path().join("a");
    let packed = folder.path().join("b");
    for (text, line, record) in [
        ("{\"b\":1}\n\n{\"b\":2}\r\n\0\0{\"b\":3}", 4, "{\"b\":3}"),
        ("Title\na,b\n\"x\ny\",1\nx,2\n\"x\n\",3\n", 6, "\"x\n\",3"),
        ("#Fields: a b\nx 1\n#Fields: b a\n2 x\n3 x\n", 5, "3 x"),
        ("[\n{\"b\":1},{\"b\":2},\n{\n\"b\":3}\n]\n", 3, "{\n\"b\":3}"),
        (r#"{"events":[{"b":1,"time":"2026-01-05 10:00"},{"b":2}]} {"b":3,"events":[{}]}"#, 1, "{}"),
    ] {
        std::fs::write(&plain, text).unwrap();
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        std::fs::write(&packed, encoder.finish().unwrap()).unwrap();
        let sources = [open(&plain), open(&packed)];
        for split_bytes in 1..=text.len() as u64 {
            let [as_plain, as_packed] = sources.each_ref().map(|source| {
                let splits = source.feed(0, split_bytes).unwrap();
                splits.map(|split| scan(source, &split.unwrap(), &mut Tally::default())).collect::<Vec<_>>()
            });
            assert_eq!(as_plain, as_packed, "{text:?} at {split_bytes}");
            let (positions, values): (Vec<_>, Vec<_>) = as_plain.concat().into_iter().unzip();
            assert_eq!(values, ["1", "2", "3"]);
            let raw = sources[1].raw_records(&positions).unwrap();
            assert_eq!((raw[2].line, raw[2].text.as_str()), (line, record));
        }
    }
}

#[test]
fn a_file_that_is_rotated_or_truncated_during_a_run_is_survived() {
    let folder = tempfile::tempdir().unwrap();
    let live = folder.path().join("a.log");
    let old = folder.path().join("a.log.1");
    std::fs::write(&live, "{\"b\":1}\n{\"b\":2}\n{\"b\":3}\n").unwrap();
    let source = open(&live);
    let mut tally = Tally::default();
    let splits: Vec<Split> = source.feed(0, 8).unwrap().map(Result::unwrap).collect();
    std::fs::rename(&live, &old).unwrap();
    assert_eq!((scan(&source, &splits[1], &mut tally), tally.warnings()), (vec![(8, "2".into())], vec![]));

    std::fs::write(&old, "").unwrap();
    assert_eq!(scan(&source, &splits[2], &mut tally), []);
    assert!(tally.warnings()[0].contains("was truncated"));
}
