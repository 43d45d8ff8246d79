//! `random`, `split`, `concat`, `explode`, `pivot`, `map` and `reduce`, against what each means row by row.

use fastrand::Rng;

use super::sweep::{Fixture, variations};
use crate::engine::Options;
use crate::graph::Cell;

/// Rows of a letter and a number.
fn rows(seed: u64, count: usize) -> Vec<(char, i64)> {
    let rng = &mut Rng::with_seed(seed);
    (0..count).map(|_| (rng.char('a'..='f'), rng.i64(0..12))).collect()
}

/// Each cell reads the one before, unless it says otherwise.
fn chain(rows: &[(char, i64)], cells: Vec<Cell>) -> Fixture {
    let csv = rows.iter().fold("k,n\n".to_string(), |text, (k, n)| format!("{text}{k},{n}\n"));
    let mut chained = vec![Cell::new("all", "read").with("path", "a.csv")];
    for cell in cells {
        let previous = chained[chained.len() - 1].id.clone();
        chained.push(if cell.from.is_empty() { cell.reading(previous) } else { cell });
    }
    Fixture::new(&[("a.csv", &csv)], chained)
}

fn lines<'a>(rows: impl IntoIterator<Item = &'a (char, i64)>) -> Vec<String> {
    rows.into_iter().map(|(k, n)| format!("{k},{n}")).collect()
}

/// The rows, which must be the same however they are computed.
fn stable_rows(fixture: &Fixture) -> Vec<String> {
    let mut results = variations().into_iter().map(|(_, options)| fixture.rows(Options { trusted: true, ..options }));
    let first = results.next().unwrap();
    results.for_each(|other| assert_eq!(other, first));
    first
}

#[test]
fn split_and_concat_lose_no_row() {
    let rows = rows(1, 300);
    let split = Cell::new("s", "split").with("where", "12 / n > 3");
    let (yes, no): (Vec<_>, Vec<_>) = rows.iter().partition(|(_, n)| (1..4).contains(n));
    chain(&rows, vec![split, Cell::new("c", "concat").reading("s.no").reading("s.yes")])
        .assert_rows(&lines([no, yes].concat()));
}

#[test]
fn a_sample_is_a_stable_subsequence_of_the_right_size() {
    let rows: Vec<_> = (0..1000).map(|n| ('a', n)).collect();
    let half = |id| Cell::new(id, "random").with("fraction", 0.5);
    let cases = [
        (vec![Cell::new("r", "random").with("rows", 77)], 77..78),
        (vec![half("r")], 440..560),
        (vec![half("r").with("seed", 1)], 440..560),
        (vec![half("r"), half("again")], 200..300),
    ];
    let mut samples = Vec::new();
    for (cells, sizes) in cases {
        let sample = stable_rows(&chain(&rows, cells));
        let mut all = lines(&rows).into_iter();
        assert!(sizes.contains(&sample.len()), "{} rows", sample.len());
        assert!(sample.iter().all(|row| all.any(|other| other == *row)) && !samples.contains(&sample));
        samples.push(sample);
    }
}

#[test]
fn explode_keeps_the_order_of_rows_and_elements() {
    let rows = rows(2, 200);
    let list = "CASE n % 4 WHEN 0 THEN '[]' WHEN 1 THEN '[\"\\u0078\", null, [1], ' || n || ']' WHEN 2 THEN k END AS n";
    let cells = vec![
        Cell::new("lists", "project").with("columns", vec!["k", list]),
        Cell::new("e", "explode").with("column", "n"),
        Cell::new("by_key", "sort").with("by", "k"),
    ];
    let elements = |(k, n): &(char, i64)| match n % 4 {
        1 => vec![format!("{k},x"), format!("{k},"), format!("{k},[1]"), format!("{k},{n}")],
        2 => vec![format!("{k},{k}")],
        _ => Vec::new(),
    };
    let mut wanted: Vec<String> = rows.iter().flat_map(elements).collect();
    wanted.sort_by_key(|line| line.chars().next());
    chain(&rows, cells).assert_rows(&wanted);
}

#[test]
fn a_pivot_has_a_cell_for_each_pair_of_keys() {
    let rows = rows(3, 120);
    let count = |pair| Some(rows.iter().filter(|row| **row == pair).count()).filter(|count| *count > 0);
    let line = |k| {
        (0..12).fold(String::from(k), |line, n| {
            format!("{line},{}", count((k, n)).map_or(String::new(), |n| n.to_string()))
        })
    };
    let pivot = Cell::new("p", "pivot").with("rows", "k").with("columns", "n");
    chain(&rows, vec![pivot]).assert_rows(&('a'..='f').map(line).collect::<Vec<_>>());
}

#[cfg(unix)]
#[test]
fn commands_give_their_rows_in_one_order_however_the_work_is_divided() {
    let mut rows = rows(4, 200);
    let cat = |op| Cell::new(op, op).with("command", "cat").with("columns", vec!["k", "n"]);
    assert_eq!(stable_rows(&chain(&rows, vec![cat("map")])), lines(&rows));
    assert_eq!(stable_rows(&chain(&rows, vec![cat("map"), Cell::new("r", "random").with("rows", 9)])).len(), 9);
    let reduced = stable_rows(&chain(&rows, vec![cat("reduce").with("by", "k")]));
    rows.sort_by_key(|(k, _)| *k);
    assert_eq!(reduced, lines(&rows));
}
