//! Which of the notebook's results go into a workbook.

use egui::{ScrollArea, Ui};

use crate::app::results::ResultInput;
use crate::app::widgets;
use crate::graph::Cell;
use crate::notebook::Tile;
use crate::render;

pub struct SheetChoice(Vec<Offered>);

struct Offered {
    wire: String,
    name: String,
    is_ticked: bool,
}

impl SheetChoice {
    /// A board has dozens of cells and an export of its own, so only the answers that were added beside it are ticked.
    pub fn new(input: &ResultInput) -> Self {
        let graph = input.graph;
        let wires = input.engine.env(graph).and_then(|env| render::shown_wires(graph, &env));
        let tiles = input.board.iter().flat_map(Tile::with_tabs);
        let mut of_board = Vec::from_iter(tiles.flat_map(|tile| tile.trend.iter().chain([&tile.cell])));
        let mut next = 0;
        while let Some(wire) = of_board.get(next) {
            let inputs = graph.source_of(wire).into_iter().flat_map(|cell| &cell.from);
            of_board.extend(Vec::from_iter(inputs.filter(|input| !of_board.contains(input))));
            next += 1;
        }
        // An overview also has a few cells with no tile, and with no title.
        let last = graph.cells.iter().rposition(|cell| of_board.contains(&&cell.id)).unwrap_or(0);
        of_board.extend(graph.cells[..last].iter().filter(|cell| cell.name() == cell.id).map(|cell| &cell.id));
        let offer = |wire: String| Offered {
            name: graph.cell(&wire).map_or(&*wire, Cell::name).into(),
            is_ticked: wire == input.wire || !of_board.contains(&&wire),
            wire,
        };
        let mut offered = Vec::from_iter(wires.unwrap_or_else(|_| vec![input.wire.into()]).into_iter().map(offer));
        offered.retain(|offer| offer.is_ticked || offer.name != offer.wire);
        offered.sort_by_key(|offer| !offer.is_ticked);
        Self(offered)
    }

    pub fn wires(&self) -> Vec<String> {
        self.0.iter().filter(|offer| offer.is_ticked).map(|offer| offer.wire.clone()).collect()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Sheets");
        ScrollArea::vertical().max_height(200.0).min_scrolled_height(200.0).auto_shrink([false, true]).show(ui, |ui| {
            for Offered { name, is_ticked, .. } in &mut self.0 {
                widgets::named(ui.checkbox(is_ticked, name.as_str()), &format!("Sheet {name}"));
            }
        });
    }
}
