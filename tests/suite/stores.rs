//! Rollups and indexes count each source line once, whatever happens to the files or to the process.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use crate::cache::{append, compress, events};
use crate::workspace::Workspace;

const ROLLUP: &str = r#"felucca = 1
cell = [
  { id = "logs", op = "read", path = "logs" },
  { id = "roll", op = "rollup", from = "logs", store = "store", by = ["date(time) AS day", "user"], compute = [
      "count(*) AS lines", "count(DISTINCT n) AS different", "sum(n) AS total"] },
  { id = "all", op = "recall", store = "store" },
]"#;

const INDEX: &str = r#"felucca = 1
cell = [
  { id = "logs", op = "read", path = "logs" },
  { id = "add", op = "write", from = "logs", path = "store", format = "parquet", partition_by = "event", append = true },
  { id = "back", op = "read", path = "store" },
  { id = "all", op = "aggregate", from = "back", compute = [
      "count(*) AS lines", "count(DISTINCT n) AS different", "sum(n) AS total"] },
]"#;

const RUN: &[&str] = &["run", "n.felucca"];
const SHOW: &[&str] = &["run", "n.felucca", "--show", "all"];

/// What either notebook shows once it holds the events numbered below `count`.
fn totals(count: u32) -> String {
    format!("lines,different,total\n{count},{count},{}\n", count * (count - 1) / 2)
}

fn filled(notebook: &str, log: &str) -> Workspace {
    let workspace = Workspace::with(&[("n.felucca", notebook), ("logs/a.log", log)]);
    workspace.output(RUN);
    workspace
}

#[test]
fn no_history_of_a_log_loses_or_doubles_a_line() {
    for (seed, notebook) in [(1, ROLLUP), (2, INDEX)] {
        let mut random = fastrand::Rng::with_seed(seed);
        let workspace = filled(notebook, &events(0..2));
        let mut written = 2;
        for step in 0..25 {
            let live = workspace.path("logs/a.log");
            let rotated = format!("logs/a.log.{}", 100 - step);
            let run = || workspace.output(RUN);
            match random.u8(0..6) {
                0 => compress(&workspace, "logs/a.log", &format!("{rotated}.gz")),
                1 => fs::rename(live, workspace.path(&rotated)).unwrap(),
                // As logrotate's copytruncate, with a line and a run between its two steps.
                2 => {
                    fs::copy(&live, workspace.path(&rotated)).unwrap();
                    append(&workspace, "logs/a.log", &events(written..written + 1));
                    written += 1;
                    run();
                    workspace.write("logs/a.log", "");
                }
                3 => {
                    run();
                    fs::remove_dir_all(workspace.path("logs")).unwrap();
                    workspace.write("logs/a.log", "");
                }
                _ => {}
            }
            let count = random.u32(1..14);
            let lines = events(written..written + count);
            let (half, rest) = lines.split_at(random.usize(70.min(lines.len() - 1)..lines.len()));
            append(&workspace, "logs/a.log", half);
            if random.bool() {
                run();
            }
            append(&workspace, "logs/a.log", rest);
            written += count;
        }
        workspace.output(RUN);
        assert_eq!(workspace.output(SHOW), totals(written));
    }
}

#[test]
fn tables_that_share_a_header_are_different_sources_and_a_half_row_waits() {
    let row = |n: u32| format!("2026-01-05,ana,{n},\"two\nlines\"\n");
    let workspace = filled(ROLLUP, &format!("time,user,n,note\n{}{}2026-01-05,ana,2,\"two\n", row(0), row(1)));
    assert_eq!(workspace.output(SHOW), totals(2));
    append(&workspace, "logs/a.log", "lines\"\n");
    workspace.write("logs/b.log", format!("time,user,n,note\n{}", row(3)));
    workspace.output(RUN);
    assert_eq!(workspace.output(SHOW), totals(4));
}

#[test]
fn an_array_that_gains_values_adds_only_those() {
    let array = |count| format!("[\n{}\n]\n", events(0..count).trim().replace('\n', ",\n"));
    let workspace = filled(ROLLUP, &array(3));
    workspace.write("logs/a.log", array(5));
    workspace.output(RUN);
    assert_eq!(workspace.output(SHOW), totals(5));
}

#[test]
fn a_rewritten_source_is_refused() {
    let log = events(0..40);
    let trimmed = events(30..45);
    for rewritten in [log.replace(":0}", ":9}"), log.replace(":20}", ":2}"), log.replace(":39}", ":399}"), trimmed] {
        let workspace = filled(ROLLUP, &log);
        workspace.write("logs/a.log", rewritten);
        assert!(workspace.failure(1, RUN).contains("a.log was rewritten after it was counted"));
        assert_eq!(workspace.output(SHOW), totals(40));
    }
}

#[test]
fn a_changed_definition_is_refused_with_the_change() {
    let workspace = filled(ROLLUP, &events(0..5));
    for (old, new, cause) in [
        ("sum(n)", "max(n)", "`compute` had `sum(n) AS total`, and now has `max(n) AS total`"),
        ("date(time)", "week(time)", "`by` had"),
        (r#"path = "logs""#, r#"path = "logs", user = "event""#, "read.user"),
        ("felucca = 1", "felucca = 1\ntimezone = \"Asia/Tokyo\"", "the time zone had `UTC`"),
    ] {
        workspace.write("n.felucca", ROLLUP.replacen(old, new, 1));
        let error = workspace.failure(2, RUN);
        assert!(error.contains(cause), "{error}");
    }
    let sorted = ROLLUP.replace(
        r#"{ id = "logs", op = "read""#,
        r#"{ id = "logs", op = "take", rows = 1, from = "raw" }, { id = "raw", op = "read""#,
    );
    workspace.write("n.felucca", sorted);
    assert!(workspace.failure(2, RUN).contains("only row-by-row cells upstream, and `logs` is not one"));
}

#[test]
fn rewiring_to_another_output_is_a_changed_definition() {
    let split = r#"{ id = "logs", op = "filter", from = "by.yes", where = "n >= 0" },
      { id = "by", op = "split", from = "raw", where = "n > 2" }, { id = "raw", op = "read""#;
    let notebook = ROLLUP.replace(r#"{ id = "logs", op = "read""#, split);
    let workspace = filled(&notebook, &events(0..5));
    workspace.write("n.felucca", notebook.replace("by.yes", "by.no"));
    assert!(workspace.failure(2, RUN).contains("split.output = no"));
}

#[test]
fn a_page_recalls_what_its_own_run_stored() {
    let workspace = Workspace::with(&[("n.felucca", ROLLUP), ("logs/a.log", &events(0..40))]);
    workspace.output(&["run", "n.felucca", "--html", "page.html"]);
    assert!(workspace.read("page.html").contains(">780<"));
}

#[test]
fn recall_gives_what_aggregating_the_logs_gives() {
    let compute = r#"["avg(n) AS mean", "median(n) AS middle", "min(n) AS least", "set(event) AS events",
        "approx_distinct(user) AS users", "last(user) AS latest", "count(*) FILTER (WHERE event = 'pay') / count(*) AS share"]"#;
    for condition in ["true", "user = 'u3'", "user IN ('u1', 'u2') AND day = '2026-01-03'", "day > '2026-01-04'"] {
        let notebook = format!(
            r#"felucca = 1
cell = [
  {{ id = "logs", op = "read", path = "logs", fields = {{ day = "date(time)" }} }},
  {{ id = "roll", op = "rollup", from = "logs", store = "store", by = ["day", "user"], compute = {compute} }},
  {{ id = "all", op = "recall", store = "store", by = "week(day) AS week", where = "{condition}" }},
  {{ id = "out", op = "write", from = "all", path = "out.csv" }},
  {{ id = "some", op = "filter", from = "logs", where = "{condition}" }},
  {{ id = "direct", op = "aggregate", from = "some", by = "week(day) AS week", compute = {compute} }},
]"#
        );
        let workspace = filled(&notebook, &events(0..70));
        append(&workspace, "logs/a.log", &events(70..150));
        workspace.output(RUN);
        assert_eq!(workspace.read("out.csv"), workspace.output(&["run", "n.felucca", "--show", "direct"]));
    }
}

#[test]
fn keep_drops_a_bucket_once_all_of_it_is_too_old() {
    let notebook = ROLLUP
        .replace("date(time) AS day", "week(time) AS week")
        .replace(r#"store = "store", by"#, r#"store = "store", keep = "2 days", by"#);
    let workspace = Workspace::with(&[("n.felucca", &notebook), ("logs/a.log", &events(0..9))]);
    let lines_at = |now: &str| {
        workspace.output(&["run", "n.felucca", "--now", now]);
        workspace.output(SHOW).lines().nth(1).unwrap().split(',').next().unwrap().to_owned()
    };
    // The days are the 1st to the 9th, and the 5th is a Monday.
    assert_eq!(["2026-01-06", "2026-01-07", "2026-01-13", "2026-01-14"].map(lines_at), ["9", "5", "5", "0"]);
}

/// Kills `command` at 100 seeded moments, each time after `prepare` has made it more to do. `stored` says how many
/// events a sound store may then hold.
fn kill_repeatedly(workspace: &Workspace, command: &[&str], mut prepare: impl FnMut(u32) -> Vec<u32>) {
    let mut random = fastrand::Rng::with_seed(8);
    prepare(0);
    let started = Instant::now();
    workspace.output(command);
    let mut usual = started.elapsed();
    for round in 1..=100 {
        let sound = prepare(round);
        let mut child = workspace.command(command).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(usual.mul_f64(0.5 + random.f64() / 2.0));
        child.kill().unwrap();
        // The moments close in on the end of the run, where it commits.
        usual = usual.mul_f64(if child.wait().unwrap().success() { 0.85 } else { 1.05 });
        let shown = workspace.output(SHOW);
        assert!(sound.into_iter().any(|count| shown == totals(count)), "round {round}: {shown}");
    }
}

fn kill_filling(notebook: &str) {
    let workspace = filled(notebook, &events(0..2));
    kill_repeatedly(&workspace, RUN, |round| {
        append(&workspace, "logs/a.log", &events(2 * round + 2..2 * round + 4));
        (1..=round + 2).map(|batches| 2 * batches).collect()
    });
    workspace.output(RUN);
    assert_eq!(workspace.output(SHOW), totals(204));
}

#[test]
fn a_killed_rollup_loses_and_doubles_nothing() {
    kill_filling(ROLLUP);
}

#[test]
fn a_killed_append_loses_and_doubles_nothing() {
    kill_filling(INDEX);
}

#[test]
fn a_killed_compaction_loses_and_doubles_nothing() {
    let workspace = filled(INDEX, &events(0..2));
    let mut written = 2;
    kill_repeatedly(&workspace, &["compact", "store"], |_| {
        if fs::read_dir(workspace.path("store/event=pay")).unwrap().count() == 1 {
            append(&workspace, "logs/a.log", &events(written..written + 2));
            workspace.output(RUN);
            written += 2;
        }
        vec![written]
    });
}

#[test]
fn runs_at_the_same_time_count_once() {
    for notebook in [ROLLUP, INDEX] {
        let workspace = Workspace::with(&[("n.felucca", notebook), ("logs/a.log", &events(0..50))]);
        let runs: Vec<_> = (0..3).map(|_| workspace.command(RUN).stderr(Stdio::null()).spawn().unwrap()).collect();
        assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
        assert_eq!(workspace.output(SHOW), totals(50));
    }
}

#[test]
fn skipping_reads_less_and_changes_no_answer() {
    for keys in [r#"["event", "date(time) AS day"]"#, r#""date(time) AS day""#] {
        let workspace = filled(&INDEX.replace(r#""event""#, keys), &events(0..90));
        let ask = |query: &str, files: &str| {
            let ran = workspace.run(&["query", query, files, "--no-cache", "--report", "report.json"]);
            let report: serde_json::Value = serde_json::from_str(&workspace.read("report.json")).unwrap();
            ((ran.status, ran.out, ran.err), report["bytes_read"].as_u64().unwrap())
        };
        for (whole, part) in [
            (r#"SEGMENT "pay" UNIQUE"#, " TIME FROM 2026-01-03 TO 2026-01-04"),
            (r#"SEGMENT "pya" UNIQUE STEP 1 week"#, " WHERE time >= '2026-01-08'"),
            ("RETENTION *", " WHERE week(time) = '2025-12-29'"),
            (
                "SELECT sum(n), min(time) FROM logs",
                " WHERE date(time) BETWEEN '2026-01-02' AND '2026-01-03' OR time >= '2026-01-09'",
            ),
        ] {
            let (answer, bytes) = ask(&format!("{whole}{part}"), "store");
            assert_eq!(answer, ask(&format!("{whole}{part}"), "logs").0, "{whole}{part}");
            assert!(bytes < ask(whole, "store").1 || bytes == 0, "{whole}{part} read {bytes} bytes");
        }
    }
}

#[test]
fn the_stores_of_version_1_are_read_and_added_to() {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    for (notebook, sample) in [(ROLLUP, "rollup-1.zip"), (INDEX, "index-1.zip")] {
        let workspace = Workspace::with(&[("n.felucca", notebook), ("logs/a.log", &events(0..30))]);
        let mut archive = zip::ZipArchive::new(fs::File::open(samples.join(sample)).unwrap()).unwrap();
        archive.extract(workspace.path("store")).unwrap();
        assert_eq!(workspace.output(SHOW), totals(20));
        workspace.output(RUN);
        assert_eq!(workspace.output(SHOW), totals(30));
    }
}

#[test]
fn lines_that_a_store_will_never_hold_are_pointed_out() {
    let filtered = |notebook: &str, condition: &str| {
        let filter = format!("{{ id = 'some', op = 'filter', from = 'logs', where = '{condition}' }},\n]");
        notebook.replace(r#"from = "logs""#, r#"from = "some""#).replace("\n]", &filter)
    };
    let workspace = filled(&filtered(INDEX, "n < 3"), &events(0..9));
    workspace.write("n.felucca", filtered(INDEX, "n < 5"));
    assert!(workspace.run(RUN).err.contains(r#"had `filter.where = "n < 3"`"#));
    assert!(!workspace.run(RUN).err.contains("warning"));

    let warnings = |notebook: &str| {
        Workspace::with(&[("n.felucca", notebook), ("logs/a.log", &events(0..9))])
            .run(&[RUN, &["--now", "2026-01-09"]].concat())
            .err
    };
    for notebook in [ROLLUP, INDEX] {
        assert!(warnings(&filtered(notebook, "date(time) = today() - 1")).contains("`some` depends on the present"));
    }
    assert!(warnings(&ROLLUP.replace(" by = ", " keep = '3 days', by = ")).contains("5 rows older than `keep`"));
}
