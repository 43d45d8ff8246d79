//! Random chains of cells, each made together with what it means row by row.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::sweep::Fixture;
use crate::graph::Cell;

/// Every cell keeps this shape, so that any may follow any other.
#[derive(Clone)]
struct Row {
    /// The fields `k` and `g`.
    words: [Option<String>; 2],
    /// The fields `n` and `m`.
    numbers: [Option<i64>; 2],
}

const WORDS: [&str; 2] = ["k", "g"];
const NUMBERS: [&str; 2] = ["n", "m"];

type Condition = Box<dyn Fn(&Row) -> Option<bool>>;

impl Row {
    fn random(rng: &mut Rng) -> Self {
        let words = [Some(format!("key{}", rng.u8(..40))), (rng.u8(..5) > 0).then(|| format!("g{}", rng.lowercase()))];
        Self { words, numbers: [12, 300].map(|most| (rng.u8(..6) > 0).then(|| rng.i64(-most..most))) }
    }

    fn line(&self) -> String {
        let numbers = self.numbers.map(|number| number.map(|number| number.to_string()));
        self.words.iter().chain(&numbers).map(|value| value.as_deref().unwrap_or("")).collect::<Vec<_>>().join(",")
    }
}

fn condition(rng: &mut Rng, depth: u8) -> (String, Condition) {
    let field = rng.usize(..2);
    let bound = rng.i64(-10..10);
    match rng.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => (format!("{} > {bound}", NUMBERS[field]), Box::new(move |row| Some(row.numbers[field]? > bound))),
        1 => ("n <= m".into(), Box::new(|row| Some(row.numbers[0]? <= row.numbers[1]?))),
        2 => (format!("{} IS NOT NULL", WORDS[field]), Box::new(move |row| Some(row.words[field].is_some()))),
        3 => ("g <> 'ga'".into(), Box::new(|row| Some(row.words[1].as_ref()? != "ga"))),
        4 => {
            let (text, inner) = condition(rng, depth - 1);
            (format!("NOT ({text})"), Box::new(move |row| Some(!inner(row)?)))
        }
        kind => {
            let (left_text, left) = condition(rng, depth - 1);
            let (right_text, right) = condition(rng, depth - 1);
            let (word, decisive) = if kind == 5 { ("AND", false) } else { ("OR", true) };
            let value = move |row: &Row| match [left(row), right(row)] {
                sides if sides.contains(&Some(decisive)) => Some(decisive),
                sides => sides[0].and(sides[1]),
            };
            (format!("({left_text}) {word} ({right_text})"), Box::new(value))
        }
    }
}

fn nulls_last<T: Ord>(left: &Option<T>, right: &Option<T>, descending: bool) -> Ordering {
    left.is_none().cmp(&right.is_none()).then(if descending { right.cmp(left) } else { left.cmp(right) })
}

fn measure(rng: &mut Rng) -> (String, impl Fn(&[Row]) -> Option<i64> + use<>) {
    let kind = rng.usize(..7);
    let field = rng.usize(..2);
    let text =
        ["count(*)", "count(#)", "sum(#)", "min(#)", "max(#)", "count(DISTINCT #)", "sum(#) FILTER (WHERE n > 0)"];
    let value = move |rows: &[Row]| {
        let counts = |row: &&Row| kind != 6 || row.numbers[0] > Some(0);
        let values = rows.iter().filter(counts).filter_map(|row| row.numbers[field]);
        match kind {
            0 => Some(rows.len() as i64),
            1 => Some(values.count() as i64),
            3 => values.min(),
            4 => values.max(),
            5 => Some(values.collect::<BTreeSet<_>>().len() as i64),
            _ => values.reduce(|sum, value| sum + value),
        }
    };
    (text[kind].replace('#', NUMBERS[field]), value)
}

fn aggregate(rng: &mut Rng, cell: Cell, rows: &mut Vec<Row>) -> Cell {
    let by_both = rng.bool();
    let (first_text, first) = measure(rng);
    let (second_text, second) = measure(rng);
    let mut groups = BTreeMap::<_, Vec<Row>>::new();
    for row in rows.drain(..) {
        let key = [row.words[0].clone(), row.words[1].clone().filter(|_| by_both)];
        groups.entry(key.map(|word| (word.is_none(), word))).or_default().push(row);
    }
    rows.extend(groups.values().map(|group| Row {
        words: [group[0].words[0].clone(), group.iter().filter_map(|row| row.words[1].clone()).max()],
        numbers: [first(group), second(group)],
    }));
    let mut compute = vec![format!("{first_text} AS n"), format!("{second_text} AS m")];
    compute.splice(..0, (!by_both).then(|| "max(g) AS g".into()));
    cell.with("by", WORDS[..1 + usize::from(by_both)].to_vec()).with("compute", compute)
}

/// Makes a cell, and does to `rows` what it should.
fn random_cell(rng: &mut Rng, id: String, rows: &mut Vec<Row>) -> Cell {
    match rng.u8(..10) {
        0 | 1 => {
            let (text, holds) = condition(rng, 2);
            rows.retain(|row| holds(row) == Some(true));
            Cell::new(id, "filter").with("where", text)
        }
        2 => {
            rows.iter_mut().for_each(|row| {
                row.numbers = [row.numbers[1], row.numbers[0].zip(row.numbers[1]).map(|(n, m)| n * 2 - m)]
            });
            Cell::new(id, "project").with("columns", vec!["*", "m + 0 AS n", "n * 2 - m AS m"])
        }
        3 => {
            rows.iter_mut().for_each(|row| row.words.swap(0, 1));
            Cell::new(id, "project").with("columns", vec!["g AS k", "k AS g", "n", "m"])
        }
        4 | 5 => {
            let word = rng.usize(..2);
            let number = rng.usize(..2);
            let descending = rng.bool();
            rows.sort_by(|left, right| {
                let by_number = nulls_last(&left.numbers[number], &right.numbers[number], descending);
                by_number.then(nulls_last(&left.words[word], &right.words[word], !descending))
            });
            let way = |descending| if descending { " DESC" } else { "" };
            let keys =
                vec![format!("{}{}", NUMBERS[number], way(descending)), format!("{}{}", WORDS[word], way(!descending))];
            Cell::new(id, "sort").with("by", keys)
        }
        6 => {
            let count = rng.u32(..120);
            rows.truncate(count as usize);
            Cell::new(id, "take").with("rows", count)
        }
        7 => {
            let word = rng.usize(..2);
            let mut seen = BTreeSet::new();
            rows.retain(|row| seen.insert(row.words[word].clone()));
            Cell::new(id, "unique").with("by", WORDS[word])
        }
        _ => aggregate(rng, Cell::new(id, "aggregate"), rows),
    }
}

/// A graph whose cells' ids start with `prefix`, and the rows of its last cell.
pub fn random_graph(seed: u64, prefix: &str) -> (Fixture, Vec<String>) {
    let rng = &mut Rng::with_seed(seed);
    let mut rows: Vec<Row> = (0..rng.usize(20..200)).map(|_| Row::random(rng)).collect();
    let csv = |rows: &[Row]| rows.iter().fold("k,g,n,m\n".to_string(), |text, row| text + &row.line() + "\n");
    let (first, second) = rows.split_at(rows.len() / 2);
    let files = [("a.csv", &*csv(first)), ("b.csv", &*csv(second))];
    let id = |number: usize| format!("{prefix}{number}");
    let mut cells = vec![Cell::new(id(0), "read").with("path", vec!["a.csv", "b.csv"])];
    for number in 1..=rng.usize(1..7) {
        cells.push(random_cell(rng, id(number), &mut rows).reading(id(number - 1)));
    }
    (Fixture::new(&files, cells), rows.iter().map(Row::line).collect())
}

#[test]
fn a_random_graph_gives_the_naive_rows_however_it_is_run() {
    for seed in 0..60 {
        let (fixture, rows) = random_graph(seed, "c");
        fixture.assert_rows(&rows);
    }
}
