//! The changes that can be made to a document. Each touches only its own lines, so comments and order survive.

use std::collections::BTreeMap;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

use super::board::{Tile, write_board};
use super::file::{board_in, cell_table, filter_items, setting_item, wires_item};
use crate::graph::{Cell, Filters, Graph};

/// Where each cell sits on the canvas.
pub type CellPositions = BTreeMap<String, [f32; 2]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets one of a cell's settings, or removes it.
    Set {
        cell: String,
        key: String,
        value: Option<toml::Value>,
    },
    /// Adds cells after a cell, or else at the end. Their ids must be free: see `with_free_ids`.
    Add {
        cells: Vec<Cell>,
        after: Option<String>,
    },
    /// Removes a cell. What read it reads its input instead.
    Remove(String),
    Rename {
        cell: String,
        to: String,
    },
    /// Replaces a cell's inputs.
    Wire {
        cell: String,
        from: Vec<String>,
    },
    /// Moves a cell to another place in the notebook's order.
    Reorder {
        cell: String,
        to: usize,
    },
    /// Replaces the layout. A cell that it leaves out is placed automatically.
    Place(CellPositions),
    /// Replaces the board's tiles.
    Board(Vec<Tile>),
    Filters(Filters),
    Title(String),
    Timezone(Option<String>),
    /// Sets a parameter, or removes it.
    Param {
        name: String,
        value: Option<String>,
    },
}

impl Edit {
    /// What it sets, if it is of a kind that typing repeats.
    pub(super) fn target(&self) -> Option<[&str; 2]> {
        match self {
            Self::Set { cell, key, .. } => Some([cell, key]),
            Self::Param { name, .. } => Some(["[params]", name]),
            Self::Title(_) => Some(["", "title"]),
            _ => None,
        }
    }

    /// `graph` is what `file` holds now.
    pub(super) fn apply(&self, file: &mut DocumentMut, graph: &Graph) {
        let index = |id: &str| graph.cells.iter().position(|cell| cell.id == id);
        match self {
            Self::Set { cell, key, value } => {
                in_cell(file, index(cell), |table| put(table, key, value.as_ref().map(setting_item)));
            }
            Self::Wire { cell, from } => in_cell(file, index(cell), |table| put(table, "from", wires_item(from))),
            Self::Add { cells, after } => in_cells(file, |tables| {
                let at = after.as_deref().and_then(index).map_or(tables.len(), |index| index + 1);
                tables.splice(at..at, cells.iter().map(cell_table));
            }),
            Self::Remove(id) => {
                let Some(index) = index(id) else { return };
                let input = graph.cells[index].from.first().filter(|input| *input != id);
                redirect(file, graph, id, |_| input.cloned());
                in_cells(file, |tables| drop(tables.remove(index)));
                take_position(file, id);
                redirect_tiles(file, graph, id, |_| None);
            }
            Self::Rename { cell, to } => {
                let renamed = |wire: &str| Some(format!("{to}{}", &wire[cell.len()..]));
                redirect(file, graph, cell, renamed);
                redirect_tiles(file, graph, cell, renamed);
                in_cell(file, index(cell), |table| put(table, "id", Some(value(to))));
                if let Some(position) = take_position(file, cell) {
                    put(section(file, "layout", isize::MAX), to, Some(position));
                }
            }
            Self::Reorder { cell, to } => in_cells(file, |tables| {
                if let Some(table) = index(cell).map(|index| tables.remove(index)) {
                    tables.insert(tables.len().min(*to), table);
                }
            }),
            Self::Place(layout) if layout.is_empty() => _ = file.remove("layout"),
            Self::Place(layout) => {
                let table = section(file, "layout", isize::MAX);
                for (id, position) in layout {
                    put(table, id, Some(value(Array::from_iter(position.map(|at| at.round() as i64)))));
                }
            }
            Self::Board(tiles) => write_board(file, tiles),
            Self::Filters(filters) if *filters == Filters::default() => _ = file.remove("filters"),
            Self::Filters(filters) => {
                let table = section(file, "filters", 0);
                filter_items(filters).into_iter().for_each(|(key, item)| put(table, key, item));
            }
            Self::Title(title) => put(file.as_table_mut(), "title", (!title.is_empty()).then(|| value(title))),
            Self::Timezone(zone) => put(file.as_table_mut(), "timezone", zone.as_ref().map(value)),
            Self::Param { name, value: text } => {
                let params = section(file, "params", 0);
                let was_text = params.get(name).is_none_or(Item::is_str);
                put(params, name, text.as_deref().map(|text| value(param_value(text, was_text))));
            }
        }
    }
}

/// Renames those of `cells` whose ids are taken in `graph`, keeping the wires among them.
pub fn with_free_ids(graph: &Graph, cells: Vec<Cell>) -> Vec<Cell> {
    let given = Graph::of(cells);
    let mut renamed: BTreeMap<&str, String> = BTreeMap::new();
    for cell in &given.cells {
        let stem = cell.id.rsplit_once('_').filter(|(_, end)| end.parse::<u16>().is_ok()).map_or(&*cell.id, |id| id.0);
        let mut ids = std::iter::once(cell.id.clone()).chain((2..).map(|number: u32| format!("{stem}_{number}")));
        let free = ids.find(|id| graph.cell(id).is_none() && renamed.values().all(|taken| taken != id));
        renamed.insert(&cell.id, free.expect("the numbers outlast the cells"));
    }
    let rewired = |reader: &Cell, wire: &String| match given.source_of(wire).filter(|source| source.id != reader.id) {
        Some(source) => format!("{}{}", renamed[&*source.id], &wire[source.id.len()..]),
        None => wire.clone(),
    };
    let free = |cell: &Cell| {
        let from = cell.from.iter().map(|wire| rewired(cell, wire)).collect();
        Cell { id: renamed[&*cell.id].clone(), from, ..cell.clone() }
    };
    given.cells.iter().map(free).collect()
}

/// Sets or removes a key. The comments above and beside it stay.
fn put(table: &mut dyn TableLike, key: &str, item: Option<Item>) {
    match (table.get_mut(key), item) {
        (Some(Item::Value(old)), Some(Item::Value(mut new))) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (_, Some(item)) => _ = table.insert(key, item),
        (_, None) => _ = table.remove(key),
    }
}

/// A parameter that was written bare stays so, as long as it reads back as the same text.
fn param_value(text: &str, was_text: bool) -> Value {
    let is_bare = |read: toml::Value| !read.is_str() && read.to_string().as_str() == text;
    text.parse().ok().filter(|_| !was_text && text.parse().is_ok_and(is_bare)).unwrap_or_else(|| text.into())
}

fn section<'a>(file: &'a mut DocumentMut, name: &str, position: isize) -> &'a mut dyn TableLike {
    let mut table = Table::new();
    table.set_position(Some(position));
    file.entry(name).or_insert(Item::Table(table)).as_table_like_mut().expect("the notebook was parsed")
}

fn take_position(file: &mut DocumentMut, id: &str) -> Option<Item> {
    file.get_mut("layout")?.as_table_like_mut()?.remove(id)
}

/// Changes, or removes, every wire that starts at the cell `id`.
fn redirect(file: &mut DocumentMut, graph: &Graph, id: &str, instead: impl Fn(&str) -> Option<String>) {
    for (index, cell) in graph.cells.iter().enumerate() {
        let kept = |wire: &String| if starts_at(graph, wire, id) { instead(wire) } else { Some(wire.clone()) };
        let from: Vec<String> = cell.from.iter().filter_map(kept).collect();
        if from != cell.from {
            in_cell(file, Some(index), |table| put(table, "from", wires_item(&from)));
        }
    }
}

fn redirect_tiles(file: &mut DocumentMut, graph: &Graph, id: &str, instead: impl Fn(&str) -> Option<String>) {
    let tiles = board_in(&file.to_string());
    let kept = |wire: &str| if starts_at(graph, wire, id) { instead(wire) } else { Some(wire.into()) };
    let rewired = Vec::from_iter(tiles.iter().filter_map(|tile| tile.rewired(&kept)));
    if rewired != tiles {
        write_board(file, &rewired);
    }
}

fn starts_at(graph: &Graph, wire: &str, id: &str) -> bool {
    wire.starts_with(id) && graph.source_of(wire).is_some_and(|cell| cell.id == id)
}

fn in_cell(file: &mut DocumentMut, index: Option<usize>, change: impl FnOnce(&mut dyn TableLike)) {
    if let Some(table) = index.and_then(|index| file.get_mut("cell")?.get_mut(index)?.as_table_like_mut()) {
        change(table);
    }
}

fn in_cells(file: &mut DocumentMut, change: impl FnOnce(&mut Vec<Table>)) {
    let cells = file.remove("cell").and_then(|cells| cells.into_array_of_tables().ok());
    let mut tables = Vec::from_iter(cells.unwrap_or_default());
    let position = tables.first().and_then(Table::position).or_else(|| file.get("params")?.as_table()?.position());
    change(&mut tables);
    // Tables are printed by position, and those of one position in the order that they have here.
    tables.iter_mut().for_each(|table| set_position(table, position.unwrap_or(0)));
    file.insert("cell", Item::ArrayOfTables(ArrayOfTables::from_iter(tables)));
}

fn set_position(table: &mut Table, position: isize) {
    table.set_position(Some(position));
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(|inner| set_position(inner, position));
}
