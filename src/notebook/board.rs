//! The board: which cells are shown as tiles, in what order and how large. It is saved as `[[tile]]` tables.

use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, Item};

/// How many columns a board has.
pub const BOARD_COLUMNS: u8 = 12;
const MOST_ROWS: u8 = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tile {
    /// The wire whose rows it shows, or a note.
    pub cell: String,
    pub title: String,
    pub kind: TileKind,
    /// In columns.
    pub width: u8,
    /// In rows of 40 points.
    pub height: u8,
    /// The column of the headline number, or of the bars.
    pub column: Option<String>,
    /// A cell that has that column, or `value`, for each `period`: the sparkline.
    pub trend: Option<String>,
    /// That of `column`.
    pub unit: TileUnit,
    /// Whether a fall is good news, if either is.
    pub lower_is_better: Option<bool>,
    /// What a click on a value compares it with, if not the expression that the cell groups by.
    pub filter: Option<String>,
    /// In place of the names of the first columns. The second also names the only series of a chart.
    pub headings: Vec<String>,
    /// Whether the values are the codes of countries, to be shown by name.
    pub country_names: bool,
    /// What a reader should know of its numbers.
    pub note: String,
    /// Further tiles in the same card, of which this one is the first. Their sizes do not count.
    #[serde(rename = "tab")]
    pub tabs: Vec<Tile>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TileKind {
    /// Whichever suits the cell's result.
    #[default]
    Auto,
    Number,
    List,
    Chart,
    Map,
    Table,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TileUnit {
    #[default]
    Number,
    Percent,
    Seconds,
    Milliseconds,
    Bytes,
}

impl Default for Tile {
    fn default() -> Self {
        Self {
            cell: String::new(),
            title: String::new(),
            kind: TileKind::Auto,
            width: BOARD_COLUMNS / 2,
            height: 9,
            column: None,
            trend: None,
            unit: TileUnit::Number,
            lower_is_better: None,
            filter: None,
            headings: Vec::new(),
            country_names: false,
            note: String::new(),
            tabs: Vec::new(),
        }
    }
}

impl Tile {
    pub fn pinned(wire: &str) -> Self {
        Self { cell: wire.into(), ..Self::default() }
    }

    /// Itself, then the other tiles of its card.
    pub fn with_tabs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.tabs)
    }

    pub fn label(&self) -> &str {
        if self.title.is_empty() { &self.cell } else { &self.title }
    }

    /// The same card with its wires changed. A tile whose wire is gone leaves, and the next tab takes its place.
    #[cfg(feature = "gui")]
    pub(super) fn rewired(&self, instead: &impl Fn(&str) -> Option<String>) -> Option<Self> {
        let mut kept = self.with_tabs().filter_map(|tile| {
            let trend = tile.trend.as_deref().and_then(instead);
            Some(Self { cell: instead(&tile.cell)?, trend, tabs: Vec::new(), ..tile.clone() })
        });
        let first = kept.next()?;
        Some(Self { width: self.width, height: self.height, tabs: kept.collect(), ..first })
    }

    /// With a size that a board has room for.
    pub(super) fn fitted(self) -> Self {
        Self { width: self.width.clamp(1, BOARD_COLUMNS), height: self.height.clamp(1, MOST_ROWS), ..self }
    }

    /// Only what differs from the defaults is written.
    fn to_table(&self) -> toml_edit::Table {
        let keys = |tile: &Self| toml::Table::try_from(tile).expect("a tile is a table");
        let usual = keys(&Self::default());
        let mut own = keys(&Self { tabs: Vec::new(), ..self.clone() });
        own.retain(|key, value| usual.get(key) != Some(value));
        let mut table = own.to_string().parse::<DocumentMut>().expect("a table prints as TOML").into_table();
        table.set_implicit(false);
        // After the cells, and before the canvas's layout.
        table.set_position(Some(isize::MAX - 1));
        if !self.tabs.is_empty() {
            table["tab"] = tables_of(&self.tabs);
        }
        table
    }
}

fn tables_of(tiles: &[Tile]) -> Item {
    Item::ArrayOfTables(tiles.iter().map(Tile::to_table).collect::<ArrayOfTables>())
}

pub(super) fn write_board(file: &mut DocumentMut, tiles: &[Tile]) {
    if tiles.is_empty() {
        file.remove("tile");
    } else {
        file["tile"] = tables_of(tiles);
    }
}
