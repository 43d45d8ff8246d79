//! Tar archives, and workbooks whose formulas were never computed.

use std::fs::File;
use std::io::{Cursor, Write};

use rust_xlsxwriter::{Formula, Workbook};

use crate::workspace::Workspace;

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_tar_archive_reads_as_its_folder_would_however_it_is_packed() {
    let long = format!(".logs/{}/b.log", "long".repeat(40));
    let archive = tar(&[
        (".logs/a.log", b"{\"n\":0}\n"),
        (".logs/a.log.1", b"{\"n\":2}\n"),
        (".logs/a.log.10.gz", &gzip(b"{\"n\":1}\n")),
        (".logs/._a.log", b"\0\x05\x16\x07"),
        (".logs/.git/index", b"\0\x01\x02"),
        (&long, b"{\"n\":4}"),
        (".logs/more.tgz", &gzip(&tar(&[("c.log", b"{\"n\":5}\n")]))),
        (".logs/a.log", b"{\"n\":3}\n"),
    ]);
    let workspace = Workspace::with(&[]);
    let packings = [
        ("a.tar", archive.clone()),
        ("a.tgz", gzip(&archive)),
        ("a.tar.zst", zstd::encode_all(&archive[..], 1).unwrap()),
    ];
    for (name, bytes) in packings {
        workspace.write(name, bytes);
        assert_eq!(workspace.output(&["read", name]), "n\n1\n2\n3\n4\n5\n", "{name}");
        let piped = workspace.command(&["read", "-"]).stdin(File::open(workspace.path(name)).unwrap()).output();
        assert_eq!(piped.unwrap().stdout, b"n\n1\n2\n3\n4\n5\n", "{name} from a pipe");
    }
}

#[test]
fn members_that_span_blocks_are_whole_and_are_cached_apart() {
    let texts = [1, 2, 3].map(|member| (0..20_000).map(|n| format!("{{\"n\":{}}}\n", n * member)).collect::<String>());
    let workspace = Workspace::with(&[]);
    let members = [("a", texts[0].as_bytes()), ("b", texts[1].as_bytes()), ("c", texts[2].as_bytes())];
    workspace.write("a.tgz", gzip(&tar(&members)));
    for _ in 0..2 {
        let totals = workspace.output(&["query", "SELECT count(*) AS n, sum(n) AS total FROM logs", "a.tgz"]);
        assert_eq!(totals, format!("n,total\n60000,{}\n", 6 * (0..20_000).sum::<u64>()));
    }
}

#[test]
fn a_tar_archive_that_is_cut_anywhere_fails_by_name() {
    let archive = tar(&[("a.log", b"{\"n\":1}\n"), ("b.log", b"{\"n\":2}\n")]);
    let packed = gzip(&archive);
    let workspace = Workspace::with(&[]);
    let cuts = [515, 1024, 1100, 1540, 2048].map(|length| archive[..length].to_vec());
    for bytes in cuts.into_iter().chain([gzip(&archive[..1024]), packed[..packed.len() - 9].to_vec()]) {
        workspace.write("cut.tar", bytes);
        let error = workspace.failure(1, &["read", "cut.tar"]);
        assert!(error.contains("cut.tar") && error.contains("cut off"), "{error}");
    }
}

/// A workbook with two formulas that store `result`. If that is empty, they store nothing.
fn workbook(result: &str) -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["price", "total"]).unwrap();
    for row in 1..3 {
        sheet.write(row, 0, 5).unwrap();
        sheet.write(row, 1, Formula::new("=A2*2").set_result(if result.is_empty() { "99" } else { result })).unwrap();
    }
    let mut saved = zip::ZipArchive::new(Cursor::new(book.save_to_buffer().unwrap())).unwrap();
    let mut edited = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..saved.len() {
        let part = saved.by_index(index).unwrap();
        edited.start_file(part.name().unwrap().to_string(), zip::write::SimpleFileOptions::default()).unwrap();
        edited.write_all(std::io::read_to_string(part).unwrap().replace("<v>99</v>", "<v/>").as_bytes()).unwrap();
    }
    edited.finish().unwrap().into_inner()
}

#[test]
fn formulas_that_were_never_computed_are_counted() {
    let workspace = Workspace::with(&[]);
    let warnings = |result| {
        workspace.write("a.xlsx", workbook(result));
        workspace.run(&["read", "a.xlsx"]).err
    };
    assert!(warnings("").contains("a.xlsx: 2 cells have a formula with no stored value, read as null: open"));
    assert!(warnings("0").contains("2 cells have a formula with no stored value, read as 0"));
    assert_eq!(warnings("10"), "");
}
