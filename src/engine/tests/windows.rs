//! Window functions against their definitions.

use fastrand::Rng;

use super::sweep::Fixture;
use crate::engine::Options;
use crate::graph::Cell;

struct Row {
    id: usize,
    group: u8,
    rank: u8,
    n: Option<i64>,
}

/// The value for the row at an index of its sorted partition.
type Naive = fn(&[&Row], usize) -> Option<f64>;

fn values(rows: &[&Row]) -> Vec<f64> {
    rows.iter().filter_map(|row| Some(row.n? as f64)).collect()
}

fn sum(rows: &[&Row]) -> Option<f64> {
    values(rows).into_iter().reduce(|sum, n| sum + n)
}

fn median(rows: &[&Row]) -> Option<f64> {
    let mut values = values(rows);
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

fn before(rows: &[&Row], at: usize) -> usize {
    rows.partition_point(|row| row.rank > rows[at].rank)
}

fn through(rows: &[&Row], at: usize) -> usize {
    rows.partition_point(|row| row.rank >= rows[at].rank)
}

fn near<'a>(rows: &'a [&Row], at: usize, from: isize, to: isize) -> &'a [&'a Row] {
    let clamped = |by| at.saturating_add_signed(by).min(rows.len());
    &rows[clamped(from)..clamped(to + 1)]
}

const FUNCTIONS: &[(&str, Naive)] = &[
    ("row_number()", |_, at| Some(at as f64 + 1.0)),
    ("rank()", |rows, at| Some(before(rows, at) as f64 + 1.0)),
    ("dense_rank()", |rows, at| Some(rows[..=at].chunk_by(|left, right| left.rank == right.rank).count() as f64)),
    ("percent_rank()", |rows, at| Some(before(rows, at) as f64 / (rows.len() - 1).max(1) as f64)),
    ("cume_dist()", |rows, at| Some(through(rows, at) as f64 / rows.len() as f64)),
    ("ntile(4)", |rows, at| {
        let mut buckets: Vec<usize> = (0..rows.len()).map(|index| index % 4 + 1).collect();
        buckets.sort_unstable();
        Some(buckets[at] as f64)
    }),
    ("lag(n)", |rows, at| sum(near(rows, at, -1, -1))),
    ("lead(n, 3, -1)", |rows, at| rows.get(at + 3).map_or(Some(-1.0), |row| sum(&[row]))),
    ("running_sum(n)", |rows, at| sum(&rows[..=at])),
    ("moving_avg(n, 3)", |rows, at| Some(sum(near(rows, at, -2, 0))? / values(near(rows, at, -2, 0)).len() as f64)),
    ("share(n)", |rows, at| Some(sum(&rows[at..=at])? / sum(rows)?)),
    ("count(*) - count(n)", |rows, _| Some((rows.len() - values(rows).len()) as f64)),
    ("sum(n) OVER ()", |rows, at| sum(&rows[..through(rows, at)])),
    ("last_value(n) OVER ()", |rows, at| sum(&[rows[through(rows, at) - 1]])),
    ("sum(n) OVER (ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)", |rows, at| sum(&rows[at + 1..])),
    ("sum(n) OVER (RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", |rows, at| sum(&rows[before(rows, at)..])),
    ("sum(n) OVER (ROWS BETWEEN 4 PRECEDING AND 2 PRECEDING)", |rows, at| sum(near(rows, at, -4, -2))),
    ("median(n) OVER (ROWS BETWEEN 2 PRECEDING AND 3 FOLLOWING)", |rows, at| median(near(rows, at, -2, 3))),
    ("median(n) OVER ()", |rows, at| median(&rows[..through(rows, at)])),
    ("count(DISTINCT n % 9) OVER (ROWS 7 PRECEDING)", |rows, at| {
        let remainders = near(rows, at, -7, 0).iter().filter_map(|row| Some(row.n? % 9));
        Some(std::collections::BTreeSet::from_iter(remainders).len() as f64)
    }),
    ("sum(n) OVER (ORDER BY r DESC RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING)", |rows, at| {
        let is_near = |row: &&Row| (-1..=2).contains(&(i16::from(row.rank) - i16::from(rows[at].rank)));
        sum(&Vec::from_iter(rows.iter().copied().filter(is_near)))
    }),
    ("lag(n IGNORE NULLS)", |rows, at| values(&rows[..at]).pop()),
    ("nth_value(n, 3)", |rows, _| sum(rows.get(2..3)?)),
];

fn rows_and_csv(seed: u64, count: usize, groups: u8) -> (Vec<Row>, String) {
    let rng = &mut Rng::with_seed(seed);
    let row = |id| Row { id, group: rng.u8(..groups), rank: rng.u8(..12), n: rng.bool().then(|| rng.i64(1..500)) };
    let rows: Vec<Row> = (0..count).map(row).collect();
    let line = |row: &Row| format!("{},{},{}\n", row.group, row.rank, row.n.map_or(String::new(), |n| n.to_string()));
    let csv = format!("g,r,n\n{}", rows.iter().map(line).collect::<String>());
    (rows, csv)
}

fn spelt(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

fn window_case(seed: u64, count: usize, groups: u8, functions: &[(&str, Naive)]) -> (Fixture, Vec<String>) {
    let (rows, csv) = rows_and_csv(seed, count, groups);
    let mut wanted = vec![String::new(); count];
    for group in 0..groups {
        let mut partition: Vec<&Row> = rows.iter().filter(|row| row.group == group).collect();
        partition.sort_by_key(|row| std::cmp::Reverse(row.rank));
        for (at, row) in partition.iter().enumerate() {
            wanted[row.id] =
                functions.iter().map(|(_, naive)| spelt(naive(&partition, at))).collect::<Vec<_>>().join(",");
        }
    }
    let (compute, names): (Vec<_>, Vec<_>) =
        functions.iter().zip('a'..).map(|((text, _), name)| (format!("{text} AS _{name}"), format!("_{name}"))).unzip();
    let cells = vec![
        Cell::new("all", "read").with("path", "a.csv"),
        Cell::new("w", "window").reading("all").with("by", "g").with("order", "r DESC").with("compute", compute),
        Cell::new("added", "project").reading("w").with("columns", names),
    ];
    (Fixture::new(&[("a.csv", &csv)], cells), wanted)
}

#[test]
fn every_window_function_gives_the_naive_values() {
    for (seed, groups) in [(1, 1), (2, 5), (3, 60)] {
        let (fixture, wanted) = window_case(seed, 150, groups, FUNCTIONS);
        fixture.assert_rows(&wanted);
    }
}

#[test]
fn a_partition_may_be_larger_than_a_batch_and_the_memory() {
    let (fixture, wanted) = window_case(4, 2200, 1, &[1, 4, 7, 9, 13, 14].map(|index| FUNCTIONS[index]));
    assert!(fixture.rows(Options { memory: 20_000, ..Options::default() }) == wanted);
}

#[test]
fn exact_quantiles_agree_with_sorting_beside_other_aggregates() {
    for (seed, count, groups) in [(1, 5000, 1), (2, 200, 60)] {
        let (rows, csv) = rows_and_csv(seed, count, groups);
        let line = |group| {
            let rows: Vec<&Row> = rows.iter().filter(|row| row.group == group).collect();
            let most = values(&rows).into_iter().reduce(f64::max);
            let mut distinct = rows.clone();
            distinct.sort_by_key(|row| row.n);
            distinct.dedup_by_key(|row| row.n);
            let measures = [median(&rows), sum(&rows), most, median(&distinct)].map(spelt).join(",");
            (!rows.is_empty()).then(|| format!("{group},{measures}"))
        };
        let compute = vec!["median(n)", "sum(n)", "quantile(n, 1)", "median(DISTINCT n)"];
        let aggregate = Cell::new("q", "aggregate").reading("all").with("by", "g").with("compute", compute);
        let fixture = Fixture::new(&[("a.csv", &csv)], vec![Cell::new("all", "read").with("path", "a.csv"), aggregate]);
        fixture.assert_rows(&(0..groups).filter_map(line).collect::<Vec<_>>());
    }
}
