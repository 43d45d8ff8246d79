//! Sorts and top-Ns of more rows than a batch or a range of keys holds, against the standard library's sort.

use std::cmp::Reverse;

use fastrand::Rng;

use super::sweep::Fixture;
use crate::engine::Options;
use crate::graph::Cell;

const ROWS: usize = 12_000;

#[test]
fn long_sorts_and_their_first_rows_are_in_order_with_ties_as_they_came() {
    let mut rng = Rng::with_seed(1);
    let shared = "a/long/start/".repeat(9);
    let path = |rng: &mut Rng| format!("{}p{}", if rng.bool() { &shared[..] } else { "" }, rng.u8(..40));
    let mut rows = Vec::from_iter((0..ROWS).map(|id| (id, rng.u8(..3), path(&mut rng))));
    let line = |(id, n, path): &(usize, u8, String)| format!("{id},{n},{path}");
    let csv = format!("id,n,path\n{}\n", Vec::from_iter(rows.iter().map(line)).join("\n"));
    rows.sort_by_key(|(_, n, path)| (Reverse(*n), path.clone()));
    for limit in [None, Some(7), Some(300)] {
        let read = Cell::new("all", "read").with("path", "a.csv");
        let mut cells = vec![read, Cell::new("sorted", "sort").reading("all").with("by", vec!["n DESC", "path"])];
        cells.extend(limit.map(|limit| Cell::new("first", "take").reading("sorted").with("rows", limit as i64)));
        let fixture = Fixture::new(&[("a.csv", &csv)], cells);
        let wanted = Vec::from_iter(rows.iter().take(limit.unwrap_or(ROWS)).map(line));
        for (threads, split_bytes, memory) in [(1, 1 << 30, 1 << 30), (3, 100_000, 1 << 30), (2, 300_000, 400_000)] {
            let options = Options { threads, split_bytes, memory, ..Options::default() };
            assert!(fixture.rows(options) == wanted, "{limit:?} rows with {threads} threads");
        }
    }
}

#[test]
fn keys_that_rarely_repeat_are_still_counted_together() {
    let keys = (0..ROWS).chain([5, 9000, 5]);
    let csv = keys.fold("k\n".to_string(), |csv, key| csv + &format!("k{key}\n"));
    let read = Cell::new("all", "read").with("path", "a.csv");
    let count = Cell::new("counts", "aggregate").reading("all").with("by", "k").with("compute", "count(*) AS n");
    let repeated = Cell::new("repeated", "filter").reading("counts").with("where", "n > 1");
    let fixture = Fixture::new(&[("a.csv", &csv)], vec![read, count, repeated]);
    assert_eq!(fixture.rows(Options::default()), ["k5,3", "k9000,2"]);
}
