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

#[test]
fn a_visit_longer_than_a_batch_has_its_first_and_last_value_whatever_the_nulls_and_ties() {
    let mut rng = Rng::with_seed(1);
    // Two users have most rows, and hardly any pages.
    let event = |id: usize| {
        let user = if rng.u8(..8) == 0 { rng.usize(2..200) } else { rng.usize(..2) };
        let has_page = rng.usize(..if user < 2 { 2000 } else { 2 }) == 0;
        (format!("u{user:03}"), rng.u8(..20), id, if has_page { format!("p{id}") } else { String::new() })
    };
    let mut events = Vec::from_iter((0..ROWS).map(event));
    let line = |(user, minute, id, page): &(String, u8, usize, String)| {
        format!("{user},2026-01-05 10:{minute:02}:00,{id},{page}\n")
    };
    let csv = format!("user,time,id,page\n{}", String::from_iter(events.iter().map(line)));
    for is_reversed in [false, true] {
        events.sort_by_key(|(user, minute, id, _)| (user.clone(), *minute, if is_reversed { ROWS - id } else { *id }));
        let visit = |own: &[(String, u8, usize, String)]| {
            let pages = Vec::from_iter(own.iter().map(|event| event.3.as_str()).filter(|page| !page.is_empty()));
            let [entry, exit] = [pages.first(), pages.last()].map(|page| page.copied().unwrap_or_default());
            let (first, last) = (&own[0], &own[own.len() - 1]);
            let seconds = usize::from(last.1 - first.1) * 60;
            format!("{},1,2026-01-05T10:{:02}:00Z,{},{seconds},{entry},{exit},{}", first.0, first.1, own.len(), last.2)
        };
        let wanted = Vec::from_iter(events.chunk_by(|left, right| left.0 == right.0).map(visit));
        let mut cells = vec![Cell::new("all", "read").with("path", "a.csv")];
        cells.extend(is_reversed.then(|| Cell::new("reversed", "sort").reading("all").with("by", "id DESC")));
        let visits = Cell::new("visits", "sessions").reading(&cells[cells.len() - 1].id).with("summary", "session");
        cells.push(visits.with("compute", vec!["first(page) AS entry", "last(page) AS exit", "last(id) AS id"]));
        let fixture = Fixture::new(&[("a.csv", &csv)], cells);
        for (threads, split_bytes, memory) in [(1, 1 << 30, 1 << 30), (2, 100_000, 400_000)] {
            assert_eq!(fixture.rows(Options { threads, split_bytes, memory, ..Options::default() }), wanted);
        }
    }
}
