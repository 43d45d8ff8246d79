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
