//! SQL's subqueries, set operations and joins on inequalities against nested loops, however the work is divided.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::sweep::Fixture;
use crate::graph::Cell;

#[derive(Clone, Copy)]
struct Row {
    id: i64,
    key: Option<i64>,
    n: i64,
}

/// Statements over one random table, each with the rows that it must give.
pub fn statements(seed: u64) -> Vec<(Fixture, Vec<String>)> {
    let mut rng = Rng::with_seed(seed);
    // One key has half of the rows.
    let row = |id| Row { id, key: (rng.u8(..9) > 0).then(|| rng.i64(-9..9).max(0)), n: rng.i64(0..200) };
    let rows = Vec::from_iter((0..300).map(row));
    let spelt = |value: Option<i64>| value.map(|value| value.to_string()).unwrap_or_default();
    let lines = rows.iter().map(|row| format!("{},{},{}\n", row.id, spelt(row.key), row.n));
    let csv = format!("id,k,n\n{}", String::from_iter(lines));
    let with_key = |a: Row| rows.iter().filter(move |b| a.key.is_some() && a.key == b.key);
    let for_each = |value: &dyn Fn(Row) -> Option<i64>| {
        Vec::from_iter(rows.iter().map(|a| format!("{},{}", a.id, spelt(value(*a)))))
    };
    let ids =
        |holds: &dyn Fn(Row) -> bool| Vec::from_iter(rows.iter().filter(|a| holds(**a)).map(|a| a.id.to_string()));
    let ns = |parity| BTreeSet::from_iter(rows.iter().filter(|row| row.id % 2 == parity).map(|row| row.n));
    let cases = [
        (
            "SELECT id, (SELECT count(*) FROM logs b WHERE b.k = a.k AND b.n BETWEEN a.n + 1 AND a.n + 5) FROM logs a",
            for_each(&|a| Some(with_key(a).filter(|b| (a.n + 1..=a.n + 5).contains(&b.n)).count() as i64)),
        ),
        (
            "SELECT a.id, b.id FROM logs a ASOF LEFT JOIN logs b ON a.k = b.k AND a.n > b.id",
            for_each(&|a| with_key(a).map(|b| b.id).filter(|id| a.n > *id).max()),
        ),
        (
            "SELECT a.id, sum(b.id) FROM logs a LEFT JOIN logs b ON b.id < a.id AND b.n > a.n + 150 GROUP BY 1",
            for_each(&|a| rows.iter().filter(|b| b.id < a.id && b.n > a.n + 150).map(|b| b.id).reduce(|x, y| x + y)),
        ),
        (
            "SELECT DISTINCT a.id FROM logs a JOIN logs b ON a.k = b.k AND a.id < b.id WHERE a.n < 50 AND b.n > 190",
            ids(&|a| a.n < 50 && with_key(a).any(|b| a.id < b.id && b.n > 190)),
        ),
        (
            "SELECT id FROM logs a WHERE NOT EXISTS (SELECT 1 FROM logs b WHERE b.k = a.k AND b.n > a.n)",
            ids(&|a| with_key(a).all(|b| b.n <= a.n)),
        ),
        (
            "SELECT id FROM logs WHERE n NOT IN (SELECT id FROM logs WHERE k = 0) AND n > (SELECT min(n) FROM logs)",
            ids(&|a| !rows.iter().any(|b| b.key == Some(0) && b.id == a.n) && rows.iter().any(|b| b.n < a.n)),
        ),
        (
            "SELECT n FROM logs WHERE id % 2 = 0 EXCEPT SELECT n FROM logs WHERE id % 2 = 1 ORDER BY 1",
            ns(0).difference(&ns(1)).map(i64::to_string).collect(),
        ),
        (
            "SELECT id, sum(i) FROM logs, generate_series(0, n % 4) t(i) GROUP BY ROLLUP (id) HAVING grouping(id) = 0",
            for_each(&|a| Some((0..=a.n % 4).sum())),
        ),
        ("SELECT count(*) FROM (VALUES (1), (2)), range(3)", vec!["6".into()]),
    ];
    let fixture = |text: &str| {
        let cells =
            vec![Cell::new("a", "read").with("path", "a.csv"), Cell::new("q", "query").reading("a").with("text", text)];
        Fixture::new(&[("a.csv", &csv)], cells)
    };
    cases.into_iter().map(|(text, rows)| (fixture(text), rows)).collect()
}

#[test]
fn statements_give_the_naive_rows() {
    (0..2).flat_map(statements).for_each(|(fixture, rows)| fixture.assert_rows(&rows));
}
