//! What a click on a tile means.

use std::sync::Arc;

use super::{BoardQuery, Results, TileBody};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Graph};
use crate::notebook::{self, Tile};
use crate::ops::Purpose;

fn lists(engine: &Engine, graph: &Graph, tiles: &[Tile]) -> Vec<(Tile, super::List)> {
    let control = Control::default();
    let query = BoardQuery::new(engine, graph, tiles, &control).unwrap();
    let tables = engine.run_views(&query.graph, &query.views, Purpose::Run, &control).unwrap().0;
    let wires = query.views.iter().map(|view| view.wire.clone());
    let results: Results = wires.zip(tables.into_iter().map(|table| table.map(Arc::new))).collect();
    let list = |tile: &Tile| match query.content(tile, &results).unwrap().unwrap().body {
        TileBody::List(list) => Some((tile.clone(), list)),
        _ => None,
    };
    tiles.iter().filter_map(list).collect()
}

#[test]
fn a_click_on_a_value_leaves_that_value_with_its_figures() {
    let folder = tempfile::tempdir().unwrap();
    let lines = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/sample_data/access.log")).unwrap();
    std::fs::write(folder.path().join("a.log"), Vec::from_iter(lines.lines().take(300)).join("\n")).unwrap();
    let engine = Engine::new(Default::default());
    let read = Graph { folder: folder.path().into(), ..Graph::of(vec![Cell::new("a", "read").with("path", "a.log")]) };
    let mut overview = notebook::overview(&engine, &read, &Control::default()).unwrap();
    let pinned = Cell::new("pinned", "aggregate").reading("logs").with("by", "'$$' || status || chr(39) AS odd");
    overview.graph.cells.push(pinned.with("compute", "count(*)"));
    overview.tiles.push(Tile::pinned("pinned"));

    let tiles = Vec::from_iter(overview.tiles.iter().flat_map(Tile::with_tabs).cloned());
    // A click on an entry or exit page keeps every visit that has that page.
    let clickable =
        Vec::from_iter(lists(&engine, &overview.graph, &tiles).into_iter().filter(|(tile, _)| tile.filter.is_none()));
    assert!(clickable.len() >= 8);
    for (tile, list) in clickable {
        let clicked = list.rows.last().unwrap();
        let mut graph = overview.graph.clone();
        graph.filters.conditions.push(clicked.condition.clone().unwrap());
        let left = lists(&engine, &graph, std::slice::from_ref(&tile)).remove(0).1.rows;
        let left = Vec::from_iter(left.iter().map(|row| (&row.label, &row.exact)));
        assert_eq!(left, [(&clicked.label, &clicked.exact)], "{}", tile.cell);
    }
}

#[cfg(feature = "gui")]
#[test]
fn histogram_bars_and_the_rows_of_sql_lead_to_what_they_count() {
    use crate::chart::{Figure, Target};

    let folder = tempfile::tempdir().unwrap();
    let rows = (0..200).map(|n| format!("{},{}\n", ["red", "blue", "red"][n % 3], (n * n % 97) as f64 / 10.0));
    std::fs::write(folder.path().join("a.csv"), "colour,weight\n".to_owned() + &String::from_iter(rows)).unwrap();
    let engine = Engine::new(Default::default());
    let control = Control::default();
    let read = Graph { folder: folder.path().into(), ..Graph::of(vec![Cell::new("a", "read").with("path", "a.csv")]) };
    let mut graph = notebook::overview(&engine, &read, &control).unwrap().graph;
    let text = "SELECT upper(colour) AS name, count(*) FROM logs WHERE weight > 3 GROUP BY 1";
    graph.cells.push(Cell::new("sql", "query").reading("logs").with("text", text));
    let tiles = ["histogram", "sql"].map(Tile::pinned);
    let board = super::ShownBoard::run(&engine, &graph, &tiles, &control).unwrap();
    let checked = engine.check(&graph, &control).unwrap();

    for (tile, content) in board.cards.iter().flatten() {
        let content = content.as_ref().unwrap();
        let numbers = match &content.body {
            TileBody::List(list) => {
                assert_eq!(list.rows[0].condition.as_deref(), Some("upper(colour) = 'RED'"));
                Vec::from_iter(list.rows.iter().map(|row| (Target::new(row.row, &list.column), row.exact[0].clone())))
            }
            TileBody::Chart(chart) if let Figure::Plot(plot) = &chart.figure => plot.series[0]
                .data
                .iter()
                .map(|bar| (bar.target.clone().unwrap(), bar.y.unwrap().to_string()))
                .collect(),
            other => panic!("{other:?}"),
        };
        assert!(numbers.len() > 1);
        for (target, count) in numbers {
            let table = content.table.as_ref().unwrap();
            let number = notebook::ClickedNumber { wire: &tile.cell, table, target: &target, condition: None };
            let cells = notebook::behind(&graph, number, |wire| checked[wire].as_ref().unwrap().first()).unwrap().cells;
            let drilled = Graph { cells: [&graph.cells[..], &cells].concat(), ..graph.clone() };
            let records = engine.show(&drilled, &cells[cells.len() - 1].id, &control).unwrap().0;
            assert_eq!(records.rows().to_string(), count, "{target:?}");
            assert!(records.position("colour").and(records.position(crate::logs::POSITION)).is_some());
        }
    }
}
