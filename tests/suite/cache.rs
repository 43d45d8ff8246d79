//! The cache saves reading, and never changes an answer.

use std::fs::{self, File};
use std::io::Write;

use serde_json::Value;

use crate::workspace::Workspace;

pub fn append(workspace: &Workspace, name: &str, text: &str) {
    File::options().append(true).create(true).open(workspace.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
}

/// Moves `from` to `to`, compressed.
pub fn compress(workspace: &Workspace, from: &str, to: &str) {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&fs::read(workspace.path(from)).unwrap()).unwrap();
    workspace.write(to, encoder.finish().unwrap());
    fs::remove_file(workspace.path(from)).unwrap();
}

/// One JSON line for each number, which is its `n`.
pub fn events(numbers: std::ops::Range<u32>) -> String {
    let event = |n: u32| {
        let day = 1 + n % 9;
        let user = n % 7;
        let event = ["view", "pay"][n as usize % 2];
        format!(r#"{{"time":"2026-01-0{day}T10:00:00Z","user":"u{user}","event":"{event}","n":{n}}}"#) + "\n"
    };
    numbers.map(event).collect()
}

/// The bytes that a query read, once its answer, warnings and counts are seen to be those of a run with no cache.
#[track_caller]
fn bytes_read(workspace: &Workspace, query: &str, files: &str) -> u64 {
    let run = |flags: &[&str]| {
        let ran = workspace.run(&[&["query", query, files, "--report", "report.json"], flags].concat());
        let report: Value = serde_json::from_str(&workspace.read("report.json")).unwrap();
        let counts = ["records", "rejected", "skipped", "cells"].map(|count| report[count].clone());
        ((ran.status, ran.out, ran.err, counts), report["bytes_read"].as_u64().unwrap())
    };
    let cached = run(&[]);
    let plain = run(&["--no-cache"]);
    assert_eq!(cached.0, plain.0);
    assert_eq!(plain.0.0, Some(0), "{}", plain.0.2);
    cached.1
}

const TOTAL: &str = "SELECT user, count(*) AS lines, sum(n) AS total FROM logs GROUP BY user";

#[test]
fn only_what_was_appended_is_read() {
    let rows =
        |numbers: std::ops::Range<u32>| numbers.map(|n| format!("u{},\"a\nb\",{n}\n", n % 7)).collect::<String>();
    let json = events(500..510) + "no record\n";
    let csv = rows(500..510);
    for (start, more) in [(events(0..500), json), (format!("user,note,n\n{}", rows(0..500)), csv)] {
        let workspace = Workspace::with(&[("a.log", &start)]);
        assert!(bytes_read(&workspace, TOTAL, "a.log") > 4000);
        assert_eq!(bytes_read(&workspace, TOTAL, "a.log"), 0);
        append(&workspace, "a.log", &more);
        assert_eq!(bytes_read(&workspace, TOTAL, "a.log"), more.len() as u64);
    }
}

const DAILY: &str = "SELECT date(time) AS day, count(DISTINCT user) AS users, min(event) AS e FROM logs GROUP BY day";
const OF_THE_SAME_FIELDS: [&str; 4] = [
    "SELECT event, max(time) AS latest FROM logs WHERE user <> 'u3' GROUP BY event",
    "SELECT count(*) AS n FROM logs",
    "RETENTION * STEP 1 day",
    "FUNNEL \"view\", \"pay\" WITHIN 2 days",
];

#[test]
fn a_new_question_about_parsed_fields_reads_nothing() {
    for name in ["a.log", "a.log.gz"] {
        let workspace = Workspace::with(&[("a.log", &(events(0..5000) + "no record\n"))]);
        if name != "a.log" {
            compress(&workspace, "a.log", name);
        }
        assert!(bytes_read(&workspace, DAILY, name) > 0);
        OF_THE_SAME_FIELDS.iter().for_each(|query| assert_eq!(bytes_read(&workspace, query, name), 0, "{query}"));
        assert!(bytes_read(&workspace, TOTAL, name) > 0);
        assert_eq!(bytes_read(&workspace, "SELECT event, avg(n) AS n FROM logs GROUP BY event", name), 0);
    }
}

#[test]
fn each_input_of_a_union_keeps_its_own_values_of_a_parsed_field() {
    let workspace = Workspace::with(&[("a.log", &events(0..5000))]);
    let inputs = [
        "SELECT time + INTERVAL 90 DAY AS time, user FROM logs",
        "SELECT time, event AS user FROM logs WHERE n > 9",
        "SELECT time, user FROM logs, unnest(string_split(event, 'i')) AS parts(part)",
    ];
    for other in inputs {
        for both in [
            format!("SELECT time, user FROM logs UNION ALL {other}"),
            format!("{other} UNION ALL SELECT time, user FROM logs"),
        ] {
            for measure in ["max(time), count(DISTINCT user)", "count(DISTINCT date(time)), min(user)"] {
                bytes_read(&workspace, &format!("SELECT {measure} FROM ({both})"), "a.log");
            }
        }
    }
}

#[test]
fn parsed_fields_follow_their_file_and_count_only_the_rows_that_are_asked_about() {
    let unreadable = |user: &str| format!(r#"{{"time":"soon","user":"{user}","event":"pay"}}"#) + "\n";
    let workspace = Workspace::with(&[("a.log", &events(0..5000))]);
    bytes_read(&workspace, DAILY, "a.log");
    append(&workspace, "a.log", &events(5000..5010));
    assert!(bytes_read(&workspace, OF_THE_SAME_FIELDS[0], "a.log") < 1000);
    workspace.write("a.log", events(3..5000) + &unreadable("u3") + &unreadable("u4"));
    for query in [DAILY].into_iter().chain(OF_THE_SAME_FIELDS) {
        bytes_read(&workspace, query, "a.log");
    }
}

#[test]
fn any_file_of_the_cache_may_be_cut_or_deleted() {
    let workspace = Workspace::with(&[("a.log", &events(0..4500))]);
    bytes_read(&workspace, DAILY, "a.log");
    let pattern = workspace.path("**/felucca/tasks/*");
    let files = Vec::from_iter(glob::glob(pattern.to_str().unwrap()).unwrap().flatten());
    let sound = Vec::from_iter(files.iter().map(|file| fs::read(file).unwrap()));
    assert!(files.len() >= 7);
    for (number, file) in files.iter().enumerate() {
        files.iter().zip(&sound).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
        match number % 2 {
            0 => fs::remove_file(file).unwrap(),
            _ => fs::write(file, &sound[number][..sound[number].len() / 2]).unwrap(),
        }
        bytes_read(&workspace, &format!("FUNNEL \"view\", \"pay\" WITHIN {} days", number + 1), "a.log");
    }
}

#[test]
fn a_new_warning_about_other_files_reads_only_those() {
    let workspace = Workspace::with(&[("a.jsonl", &events(0..20_000))]);
    bytes_read(&workspace, TOTAL, "*.jsonl*");
    workspace.write("b.jsonl", events(0..10));
    compress(&workspace, "b.jsonl", "b.jsonl.gz");
    workspace.write("b.jsonl", events(10..20));
    assert!(bytes_read(&workspace, TOTAL, "*.jsonl*") < 10_000);
    assert!(workspace.run(&["query", TOTAL, "*.jsonl*"]).err.contains("are both read"));
}

#[test]
fn a_change_after_the_shuffle_reads_nothing() {
    let workspace = Workspace::with(&[("a.log", &events(0..100))]);
    compress(&workspace, "a.log", "a.log.gz");
    bytes_read(&workspace, TOTAL, "a.log.gz");
    assert_eq!(bytes_read(&workspace, &format!("{TOTAL} ORDER BY total DESC LIMIT 2"), "a.log.gz"), 0);
}

#[test]
fn a_rewrite_at_the_same_size_and_date_is_seen() {
    let workspace = Workspace::with(&[("a.log", &events(0..100))]);
    let modified = workspace.path("a.log").metadata().unwrap().modified().unwrap();
    bytes_read(&workspace, TOTAL, "a.log");
    workspace.write("a.log", events(0..100).replace(":50}", ":99}"));
    File::open(workspace.path("a.log")).unwrap().set_modified(modified).unwrap();
    assert!(bytes_read(&workspace, TOTAL, "a.log") > 0);
}

#[test]
fn no_history_of_a_log_changes_an_answer() {
    let mut random = fastrand::Rng::with_seed(7);
    let workspace = Workspace::with(&[("logs/a.log", &events(0..3))]);
    let mut written = 3;
    for step in 0..24 {
        let lines = events(written..written + 5);
        let (half, rest) = lines.split_at(random.usize(100..lines.len()));
        match random.u8(0..5) {
            0 => compress(&workspace, "logs/a.log", &format!("logs/a.log.{}.gz", 100 - step)),
            1 => {
                fs::rename(workspace.path("logs/a.log"), workspace.path(&format!("logs/a.log.{}", 100 - step))).unwrap()
            }
            2 => workspace.write("logs/a.log", ""),
            _ => {}
        }
        let query = [TOTAL, r#"FUNNEL "view", "pay""#][step % 2];
        for part in [half, rest] {
            append(&workspace, "logs/a.log", part);
            bytes_read(&workspace, query, "logs");
        }
        written += 5;
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let workspace = Workspace::with(&[("a.log", &events(0..10)), (".cache", "a file in the folder's place")]);
    assert!(bytes_read(&workspace, TOTAL, "a.log") > 0);
}

#[cfg(target_os = "linux")]
#[test]
fn only_its_owner_can_read_the_cache() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::with(&[("a.log", &events(0..10))]);
    bytes_read(&workspace, TOTAL, "a.log");
    assert_eq!(workspace.path(".cache/felucca/tasks").metadata().unwrap().permissions().mode() & 0o077, 0);
}
