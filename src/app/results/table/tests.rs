//! The table's sorting, searching, profiles and copying, on results of real runs.

use tempfile::TempDir;

use super::*;
use crate::engine::{Control, Engine, Options};
use crate::graph::Graph;
use crate::steps::Cancel;

const PRICES: &str = "id,price,city\n1,10,Zürich\n2,9,=1+1\n3,,ZÜRICH\n4,\"1,200\",\"a\tb\"\n5,9,\n6,-2.5,Zürich\n";

/// The result of `cells`, the first of which reads `PRICES`.
fn run(cells: Vec<Cell>) -> Table {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("prices.csv"), PRICES).unwrap();
    let mut graph =
        Graph { folder: folder.path().into(), ..Graph::of(vec![Cell::new("logs", "read").with("path", "prices.csv")]) };
    graph.cells.extend(crate::notebook::chain(&graph, "logs", cells));
    let engine = Engine::new(Options::default());
    engine.show(&graph, &graph.cells.last().unwrap().id, &Control::default()).unwrap().0
}

#[test]
fn a_sorted_table_is_in_the_order_of_a_sort_cell() {
    let table = run(Vec::new());
    for (name, descends) in [("price", false), ("price", true), ("city", false), ("city", true)] {
        let arrangement = Arrangement { sort: Some((name.into(), descends)), ..Arrangement::default() };
        let shown =
            arrangement.rows(&table, &Cancel::default()).unwrap().into_iter().map(|row| table.row(row as usize));
        let sorted =
            run(vec![Cell::new("sorted", "sort").with("by", format!("{name} {}", if descends { "DESC" } else { "" }))]);
        assert_eq!(Vec::from_iter(shown), Vec::from_iter((0..sorted.rows()).map(|row| sorted.row(row))));
    }
}

#[test]
fn a_search_ignores_case_and_takes_signs_as_they_are() {
    let table = run(Vec::new());
    let found =
        |search: &str| Arrangement { search: search.into(), sort: None }.rows(&table, &Cancel::default()).unwrap();
    assert_eq!([found("zürich"), found("1+1"), found(".")], [vec![0, 2, 5], vec![1], vec![5]]);
}

#[test]
fn a_profile_reads_text_as_the_numbers_that_it_holds() {
    let profile = ColumnProfile::of(&run(Vec::new()), 1, &Cancel::default()).unwrap();
    let facts = Vec::from_iter(profile.facts.iter().map(|(name, value)| format!("{name} {value}"))).join("; ");
    assert_eq!(facts, "Rows 6; Null 1; Distinct 4; Least -2.5; Greatest 1,200; Mean 245.1; Median 9");
    assert_eq!(profile.commonest[0], ("9".into(), 2));
}

#[test]
fn what_is_copied_cannot_run_in_a_spreadsheet() {
    assert_eq!(
        tab_separated(&run(Vec::new()), [1, 3, 5].into_iter(), 1..=2),
        "price\tcity\n9\t'=1+1\n1,200\t\"a\tb\"\n-2.5\tZürich\n"
    );
}
