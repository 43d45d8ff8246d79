//! Joins against nested loops, both broadcast and shuffled.

use fastrand::Rng;
use polars_arrow::array::{Int64Array, Utf8ViewArray};
use polars_parquet::write::CompressionOptions;

use super::sweep::{Fixture, engine, variations};
use crate::engine::{Control, Options};
use crate::graph::{Cell, Goal};
use crate::ops::Purpose;
use crate::steps::Step;

const KINDS: [&str; 7] = ["inner", "left", "right", "full", "semi", "anti", "cross"];

/// Empty stands for null.
fn keys(rng: &mut Rng, rows: usize) -> Vec<&'static str> {
    let choices = ["", "7", "007", "a", "b", "c", "d", "e", "f", "g", "h", "i"];
    let first = rng.usize(..3);
    (0..rows).map(|_| choices[if rng.u8(..8) == 0 { 0 } else { rng.usize(first..first + 9) }]).collect()
}

fn fixture(sides: [&[&str]; 2], how: &str) -> Fixture {
    let csv = |name, keys: &[&str]| {
        keys.iter().enumerate().fold(format!("{name},k\n"), |text, (row, key)| format!("{text}{row},{key}\n"))
    };
    let on = if how == "cross" { vec![] } else { vec!["k"] };
    let read = |id: &str| Cell::new(id, "read").with("path", format!("{id}.csv"));
    let join = Cell::new("j", "join").reading("l").reading("r").with("on", on).with("how", how);
    Fixture::new(&[("l.csv", &csv("l", sides[0])), ("r.csv", &csv("r", sides[1]))], vec![read("l"), read("r"), join])
}

fn naive_rows([left, right]: [&[&str]; 2], how: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for (l, key) in left.iter().enumerate() {
        let matches: Vec<usize> = (0..right.len()).filter(|r| !key.is_empty() && right[*r] == *key).collect();
        match (how, matches.is_empty()) {
            ("cross", _) => rows.extend(right.iter().enumerate().map(|(r, other)| format!("{l},{key},{r},{other}"))),
            ("semi", false) | ("anti", true) => rows.push(format!("{key},{l}")),
            ("semi" | "anti", _) => {}
            ("left" | "full", true) => rows.push(format!("{key},{l},")),
            _ => rows.extend(matches.iter().map(|r| format!("{key},{l},{r}"))),
        }
    }
    let lone = right.iter().enumerate().filter(|(_, key)| key.is_empty() || !left.contains(key));
    rows.extend(lone.filter(|_| matches!(how, "right" | "full")).map(|(r, key)| format!("{key},,{r}")));
    rows
}

/// The left rows that are multiplied, then the left and the right rows with no match. Zeros are not reported.
fn naive_counts([left, right]: [&[&str]; 2]) -> Vec<String> {
    let matches = |key: &str, side: &[&str]| side.iter().filter(|other| !key.is_empty() && **other == key).count();
    let counts = [
        left.iter().filter(|key| matches(key, right) > 1).count(),
        left.iter().filter(|key| matches(key, right) == 0).count(),
        right.iter().filter(|key| matches(key, left) == 0).count(),
    ];
    counts.iter().filter(|count| **count > 0).map(usize::to_string).collect()
}

fn is_broadcast(fixture: &Fixture, options: Options) -> bool {
    let plan = engine(options).plan(&fixture.graph, &Goal::show("j"), Purpose::Run, &Control::default()).unwrap();
    plan.flow.nodes.iter().filter(|node| matches!(node.step, Step::Lookup(_))).count() == 1
}

#[test]
fn every_kind_of_join_gives_the_naive_rows_and_counts() {
    let mut broadcasts = 0;
    for (seed, how) in (0..28).zip(KINDS.iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let sizes = if seed % 2 == 0 { [90, 14] } else { [14, 90] };
        let [left, right] = sizes.map(|rows| keys(rng, rows));
        let sides = [&left[..], &right[..]];
        let fixture = fixture([&left, &right], how);
        fixture.assert_rows(&naive_rows(sides, how));
        for (name, options) in variations() {
            broadcasts += usize::from(is_broadcast(&fixture, options.clone()));
            let warnings = engine(options).show(&fixture.graph, "j", &Control::default()).unwrap().1.tally.warnings();
            let counts: Vec<&str> = warnings.iter().filter_map(|warning| warning.split(' ').next()).collect();
            let wanted = if KINDS[..4].contains(how) { naive_counts(sides) } else { Vec::new() };
            assert_eq!(counts, wanted, "{how}, {name}: {warnings:?}");
        }
    }
    assert_eq!(broadcasts, 8 * 2 * 3, "of 14 kinds and sides, 8 can be broadcast wherever memory allows");
}

#[test]
fn a_key_with_more_rows_than_a_batch_or_the_memory_is_joined_whole() {
    let many = [vec!["a"; 2500], vec![""; 2100], vec!["b"; 2100]].concat();
    let options = Options { memory: 1000, threads: 1, partitions: 1, ..Options::default() };
    for sides in [[&many[..], &["a", "c", "a"]], [&["a", "c", "a"], &many]] {
        for how in ["full", "semi", "anti"] {
            assert!(fixture(sides, how).rows(options.clone()) == naive_rows(sides, how), "{how}");
        }
    }
}

#[test]
fn a_number_joins_the_text_that_equals_it_and_a_source_joins_itself() {
    let numbers = Cell::new("numbers", "project").reading("all").with("columns", vec!["k + 0 AS k", "id"]);
    let join = Cell::new("j", "join").reading("numbers").reading("all").with("on", "k");
    let cells = vec![Cell::new("all", "read").with("path", "a.csv"), numbers, join];
    let fixture = Fixture::new(&[("a.csv", "id,k\na,7\nb,007\nc,1.50\n")], cells);
    fixture.assert_rows(&["7,a,a", "7,a,b", "7,b,a", "7,b,b", "1.5,c,c"].map(String::from));
}

#[test]
fn a_part_of_a_parquet_file_joins_the_whole_whether_or_not_it_proves_small() {
    let all = keys(&mut Rng::with_seed(1), 400);
    let some = &all[..20];
    for how in ["inner", "left", "semi", "anti"] {
        let read = Cell::new("all", "read").with("path", "a.parquet");
        let left = Cell::new("l", "project").reading("all").with("columns", vec!["n AS l", "k"]);
        let filter = Cell::new("some", "filter").reading("all").with("where", "n < 20");
        let right = Cell::new("r", "project").reading("some").with("columns", vec!["n AS r", "k"]);
        let join = Cell::new("j", "join").reading("l").reading("r").with("on", "k").with("how", how);
        let fixture = Fixture::new(&[], vec![read, left, filter, right, join]);
        let keys = Vec::from_iter(all.iter().map(|key| Some(*key).filter(|key| !key.is_empty())));
        let numbers = Int64Array::from_values(0..400).boxed();
        let columns = [("n".into(), numbers), ("k".into(), Utf8ViewArray::from_slice(keys).boxed())];
        let bytes = crate::store::input::written_by_polars(&columns, 150, CompressionOptions::Snappy);
        std::fs::write(fixture.folder.path().join("a.parquet"), bytes).unwrap();
        fixture.assert_rows(&naive_rows([&all, some], how));
        for (name, options) in variations() {
            let report = engine(options).show(&fixture.graph, "j", &Control::default()).unwrap().1;
            let warnings = report.tally.warnings();
            let counts: Vec<&str> = warnings.iter().filter_map(|warning| warning.split(' ').next()).collect();
            let wanted = if KINDS[..4].contains(&how) { naive_counts([&all, some]) } else { Vec::new() };
            assert_eq!(counts, wanted, "{how}, {name}: {warnings:?}");
            assert_eq!(report.tally.cell_rows["all"], 400, "{how}, {name}");
        }
    }
}

#[test]
fn a_look_up_gives_each_left_row_its_first_match_and_counts_the_keys_that_differ() {
    let mut ways = std::collections::BTreeSet::new();
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let [left, right] = if seed % 2 == 0 { [90, 14] } else { [14, 90] }.map(|rows| keys(rng, rows));
        let matches = |key: &str| Vec::from_iter((0..right.len()).filter(|r| !key.is_empty() && right[*r] == key));
        let first = |key: &str| matches(key).first().map(usize::to_string).unwrap_or_default();
        let fixture = fixture([&left, &right], "lookup");
        fixture
            .assert_rows(&Vec::from_iter(left.iter().enumerate().map(|(l, key)| format!("{key},{l},{}", first(key)))));
        let repeated = (0..right.len()).filter(|r| matches(right[*r]).get(1) == Some(r)).count();
        let unmatched = left.iter().filter(|key| matches(key).is_empty()).count();
        for (name, options) in variations() {
            ways.insert(is_broadcast(&fixture, options.clone()));
            let warnings = engine(options).show(&fixture.graph, "j", &Control::default()).unwrap().1.warnings();
            assert_eq!(warnings.len(), usize::from(unmatched > 0) + 1, "{name}: {warnings:?}");
            assert!(unmatched == 0 || warnings[0].starts_with(&format!("{unmatched} row")), "{name}: {warnings:?}");
            assert!(warnings[warnings.len() - 1].contains(&format!(": {repeated} key")), "{name}: {warnings:?}");
        }
    }
    assert_eq!(ways.len(), 2, "both broadcast and shuffled");
}

#[test]
fn a_look_up_warns_only_of_the_columns_that_are_used() {
    let read = |id: &str| Cell::new(id, "read").with("path", format!("{id}.csv"));
    let join = Cell::new("j", "join").reading("l").reading("r").with("on", "k").with("how", "lookup");
    let used = Cell::new("used", "project").reading("j").with("columns", vec!["k", "plan"]);
    let files = [("l.csv", "k,n\na,1\n"), ("r.csv", "k,plan,page\na,pro,home\na,pro,help\n")];
    let fixture = Fixture::new(&files, vec![read("l"), read("r"), join, used]);
    let warnings =
        |wire| engine(Options::default()).show(&fixture.graph, wire, &Control::default()).unwrap().1.warnings();
    assert_eq!(warnings("used"), [""; 0]);
    assert!(warnings("j")[0].ends_with("the first row is used: 1 key in `page`"));
}
