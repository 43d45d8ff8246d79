//! An overview in the making, and the kinds of cell and tile that every overview is made of.

use super::sample::Sample;
use crate::graph::{Cell, Graph};
use crate::notebook::{BOARD_COLUMNS, Tile, TileKind};

/// The id of the `read` cell.
pub const LOGS: &str = "logs";
const HEADLINE_HEIGHT: u8 = 3;
const CHART_HEIGHT: u8 = 6;
pub const LIST_HEIGHT: u8 = 8;

pub struct Draft<'a> {
    pub sample: &'a Sample,
    graph: Graph,
    headlines: Vec<Tile>,
    tiles: Vec<Tile>,
}

impl<'a> Draft<'a> {
    pub fn new(graph: Graph, sample: &'a Sample) -> Self {
        Self { sample, graph, headlines: Vec::new(), tiles: Vec::new() }
    }

    /// Adds a field to the `read` cell, where the cache keeps its values and every filter can name it. Gives its name.
    pub fn field(&mut self, name: &str, expression: &str) -> String {
        let is_taken =
            |name: &String| self.sample.profile.schema.fields.iter().any(|field| field.name.eq_ignore_ascii_case(name));
        let mut names = std::iter::once(name.into()).chain((2..).map(|number: u32| format!("{name}_{number}")));
        let name = names.find(|name| !is_taken(name)).expect("the numbers outlast the fields");
        let fields = self.graph.cells[0].settings.entry("fields").or_insert(toml::Table::new().into());
        fields.as_table_mut().into_iter().for_each(|fields| _ = fields.insert(name.clone(), expression.into()));
        name
    }

    /// Gives the cell's id, which is numbered if it is taken.
    pub fn add(&mut self, cell: Cell) -> String {
        let mut ids = std::iter::once(cell.id.clone()).chain((2..).map(|number: u32| format!("{}_{number}", cell.id)));
        let id = ids.find(|id| self.graph.cell(id).is_none()).expect("the numbers outlast the cells");
        self.graph.cells.push(Cell { id: id.clone(), ..cell });
        id
    }

    /// Adds a segment at the step that suits the data, unless the data has no time.
    pub fn over_time(&mut self, segment: Cell) -> Option<String> {
        let step = self.sample.step();
        let segment = if step == "day" { segment } else { segment.with("step", format!("1 {step}")) };
        self.sample.has("time").then(|| self.add(segment))
    }

    /// Adds a segment by day, and one at a finer step too if the data is short. Gives the id of the finest.
    pub fn daily(&mut self, segment: Cell) -> Option<String> {
        let daily = self.sample.has("time").then(|| self.add(segment.clone()))?;
        match self.sample.step() {
            "day" => Some(daily),
            step => self.over_time(Cell { id: format!("{daily}_by_{step}"), ..segment }),
        }
    }

    /// Adds a cell, and gives the tile that lists its rows. `headings` start with that of the values.
    pub fn list(&mut self, cell: Cell, title: &str, headings: &[&str]) -> Tile {
        let headings = headings.iter().map(|heading| heading.to_string()).collect();
        Tile { kind: TileKind::List, height: LIST_HEIGHT, headings, ..titled(&self.add(cell), title) }
    }

    pub fn headline(&mut self, tile: Tile) {
        let height = if self.sample.has("time") { HEADLINE_HEIGHT } else { HEADLINE_HEIGHT - 1 };
        self.headlines.push(Tile { kind: TileKind::Number, height, ..tile });
    }

    /// Adds those tiles that there are, as the tabs of one card.
    pub fn card(&mut self, tiles: impl IntoIterator<Item = Option<Tile>>) {
        let mut tiles = tiles.into_iter().flatten();
        if let Some(first) = tiles.next() {
            let tabs = tiles.map(|tab| Tile { width: Tile::default().width, height: Tile::default().height, ..tab });
            self.tiles.push(Tile { tabs: tabs.collect(), ..first });
        }
    }

    /// The headlines come first. Tiles are widened so that every row is full.
    pub fn finish(mut self) -> (Graph, Vec<Tile>) {
        const MOST_IN_ROW: usize = 6;
        let in_row = self.headlines.len().div_ceil(self.headlines.len().div_ceil(MOST_IN_ROW).max(1)).max(1);
        for row in self.headlines.chunks_mut(in_row) {
            let count = row.len() as u8;
            for (tile, place) in row.iter_mut().zip(0..) {
                tile.width = BOARD_COLUMNS / count + u8::from(place < BOARD_COLUMNS % count);
            }
        }
        self.tiles.chunk_by_mut(|one, next| one.width == next.width).for_each(fill_rows);
        for tile in self.tiles.iter().flat_map(Tile::with_tabs) {
            let shown = self.graph.cells.iter_mut().filter(|cell| cell.id == tile.cell);
            shown.for_each(|cell| _ = cell.settings.entry("title").or_insert(tile.title.clone().into()));
        }
        (self.graph, [self.headlines, self.tiles].concat())
    }
}

/// Lays out cards of one width in full rows, each of one height. One that would be alone in the last row joins the
/// two before it, or takes one of the three.
fn fill_rows(cards: &mut [Tile]) {
    let usual = usize::from(BOARD_COLUMNS / cards[0].width);
    let mut rest = cards;
    while !rest.is_empty() {
        let count = match (usual, rest.len()) {
            (2, 3) => 3,
            (3, 4) => 2,
            (_, left) => usual.min(left),
        };
        let (row, later) = rest.split_at_mut(count);
        let height = row.iter().map(|card| card.height).max().unwrap_or_default();
        for card in row {
            card.width = BOARD_COLUMNS / count as u8;
            card.height = height;
        }
        rest = later;
    }
}

pub fn titled(cell: &str, title: &str) -> Tile {
    Tile { title: title.into(), ..Tile::pinned(cell) }
}

/// One column of a cell with one row.
pub fn number(cell: &str, column: &str, title: &str, trend: Option<String>) -> Tile {
    Tile { column: Some(column.into()), trend, ..titled(cell, title) }
}

/// As wide as the board.
pub fn chart(cell: &str, title: &str) -> Tile {
    Tile { kind: TileKind::Chart, width: BOARD_COLUMNS, height: CHART_HEIGHT, ..titled(cell, title) }
}

/// Of one series, which the title names.
pub fn line(cell: &str, title: &str) -> Tile {
    Tile { headings: vec![String::new(), title.into()], ..chart(cell, title) }
}

pub fn segment(id: &str, from: &str) -> Cell {
    Cell::new(id, "segment").reading(from)
}

pub fn totals(id: &str, from: &str, measures: &[impl AsRef<str>]) -> Cell {
    Cell::new(id, "aggregate").reading(from).with("compute", Vec::from_iter(measures.iter().map(AsRef::as_ref)))
}

pub fn top(id: &str, from: &str, by: &str) -> Cell {
    Cell::new(id, "top").reading(from).with("by", by)
}

/// Ranked by rows, whoever's they are.
pub fn commonest(id: &str, from: &str, by: &str) -> Cell {
    top(id, from, by).with("count_users", false)
}

/// A map, and the same cell as a list.
pub fn map_and_list(list: Tile) -> [Option<Tile>; 2] {
    let map = Tile { kind: TileKind::Map, ..list.clone() };
    [Some(map), Some(Tile { title: "Top countries".into(), country_names: true, ..list })]
}
