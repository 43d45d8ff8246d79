//! The `.felucca` format: TOML that a person can write.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml_edit::visit_mut::VisitMut;
use toml_edit::{ArrayOfTables, DocumentMut, Item, value};

use super::board::{Tile, write_board};
use crate::data::{Error, Result};
use crate::expr::escape_parameters;
use crate::graph::{Cell, Filters, Graph};
use crate::platform;
use crate::store::{WholeFile, is_url, url_secrets};

const VERSION: i64 = 1;

#[derive(Deserialize)]
struct Versioned {
    felucca: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "felucca")]
    _version: i64,
    title: Option<String>,
    timezone: Option<String>,
    #[serde(default)]
    params: BTreeMap<String, toml::Value>,
    #[serde(default)]
    cell: Vec<Spanned<toml::Table>>,
    #[serde(default)]
    filters: StoredFilters,
    #[serde(default)]
    tile: Vec<Tile>,
    #[serde(rename = "layout")]
    _layout: Option<toml::Table>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredFilters {
    /// Text, or a date with no quotes.
    since: Option<toml::Value>,
    until: Option<toml::Value>,
    /// One condition needs no brackets.
    #[serde(rename = "where")]
    conditions: Option<toml::Value>,
    compare: bool,
}

impl From<StoredFilters> for Filters {
    fn from(StoredFilters { since, until, conditions, compare }: StoredFilters) -> Self {
        let unless_blank = |value: toml::Value| Some(as_text(value)).filter(|text| !text.trim().is_empty());
        let conditions = match conditions {
            Some(toml::Value::Array(conditions)) => conditions,
            condition => Vec::from_iter(condition),
        };
        let conditions = conditions.into_iter().filter_map(unless_blank).collect();
        Self { since: since.and_then(unless_blank), until: until.and_then(unless_blank), conditions, compare }
    }
}

fn as_text(value: toml::Value) -> String {
    match value {
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
        other => other.to_string(),
    }
}

/// Whether a file is a notebook rather than a log, by its name.
pub fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["felucca", "pig"].iter().any(|own| extension.eq_ignore_ascii_case(own)))
}

pub fn load(path: &Path) -> Result<Graph> {
    let text = std::fs::read_to_string(path).map_err(|cause| Error::file("read", path, cause))?;
    parse(&text, path.parent().unwrap_or(Path::new("")))
}

pub fn load_board(path: &Path) -> Result<Vec<Tile>> {
    let tiles = board_in(&std::fs::read_to_string(path).map_err(|cause| Error::file("read", path, cause))?);
    if tiles.is_empty() {
        let error = Error::usage(format!("{} has no board", path.display()));
        return Err(error.with_help("pin some cells in the window, or use `felucca run` with --html"));
    }
    Ok(tiles)
}

/// The notebook's own title, or else its file's name.
pub fn title_of(path: &Path) -> String {
    let stored = std::fs::read_to_string(path).ok().and_then(|text| toml::from_str::<Stored>(&text).ok());
    stored
        .and_then(|stored| stored.title)
        .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into())
}

/// Only what makes the file unreadable is an error here. A cell's own faults are found when the graph is checked.
pub fn parse(text: &str, folder: &Path) -> Result<Graph> {
    let broken = |cause: toml::de::Error| {
        Error::usage(format!("the notebook is broken: {}", cause.message())).at(text, cause.span().unwrap_or_default())
    };
    match toml::from_str::<Versioned>(text).map_err(broken)?.felucca {
        Some(VERSION) => {}
        Some(version) if version > VERSION => {
            let error = Error::usage(format!("the notebook is from a newer Felucca: its format is version {version}"));
            return Err(error.with_help("upgrade Felucca to open it"));
        }
        _ => {
            return Err(
                Error::usage("this is not a notebook").with_help(format!("one starts with `felucca = {VERSION}`"))
            );
        }
    }
    let stored: Stored = toml::from_str(text).map_err(broken)?;
    let cell = |table: Spanned<toml::Table>| {
        let span = table.span();
        read_cell(table.into_inner()).map_err(|error| error.at(text, span))
    };
    Ok(Graph {
        cells: stored.cell.into_iter().map(cell).collect::<Result<_>>()?,
        timezone: stored.timezone,
        params: stored.params.into_iter().map(|(name, value)| (name, as_text(value))).collect(),
        filters: stored.filters.into(),
        other_filters: BTreeMap::new(),
        folder: folder.into(),
    })
}

/// The tiles of a notebook that `parse` takes.
pub fn board_in(text: &str) -> Vec<Tile> {
    toml::from_str::<Stored>(text).into_iter().flat_map(|stored| stored.tile).map(Tile::fitted).collect()
}

fn read_cell(mut settings: toml::Table) -> Result<Cell> {
    let from = match settings.remove("from") {
        Some(toml::Value::Array(wires)) => wires,
        wire => Vec::from_iter(wire),
    };
    let text = |key: &str, value: Option<toml::Value>| match value {
        Some(toml::Value::String(text)) => Ok(text),
        _ => Err(Error::usage(format!("this cell's `{key}` is missing or is not text"))
            .with_help(format!("write {key} = \"…\""))),
    };
    Ok(Cell {
        trees: Default::default(),
        id: text("id", settings.remove("id"))?,
        op: text("op", settings.remove("op"))?,
        from: from.into_iter().map(|wire| text("from", Some(wire))).collect::<Result<_>>()?,
        settings,
    })
}

pub fn to_text(graph: &Graph) -> String {
    to_text_with_board(graph, "", &[])
}

pub fn to_text_with_board(graph: &Graph, title: &str, tiles: &[Tile]) -> String {
    let mut document = DocumentMut::new();
    document["felucca"] = value(VERSION);
    if !title.is_empty() {
        document["title"] = value(title);
    }
    if let Some(zone) = &graph.timezone {
        document["timezone"] = value(zone);
    }
    if !graph.params.is_empty() {
        document["params"] = Item::Table(graph.params.iter().map(|(name, text)| (name, value(text))).collect());
    }
    if graph.filters != Filters::default() {
        let keys = filter_items(&graph.filters).into_iter().filter_map(|(key, item)| Some((key, item?)));
        document["filters"] = Item::Table(keys.collect());
    }
    document["cell"] = Item::ArrayOfTables(graph.cells.iter().map(cell_table).collect::<ArrayOfTables>());
    write_board(&mut document, tiles);
    document.to_string()
}

/// Each key of `[filters]`, and its value unless it is not set.
pub(super) fn filter_items(filters: &Filters) -> [(&'static str, Option<Item>); 4] {
    let Filters { since, until, conditions, compare } = filters;
    [
        ("since", since.as_ref().map(value)),
        ("until", until.as_ref().map(value)),
        ("where", (!conditions.is_empty()).then(|| value(toml_edit::Array::from_iter(conditions)))),
        ("compare", compare.then(|| value(true))),
    ]
}

pub(super) fn cell_table(cell: &Cell) -> toml_edit::Table {
    let head = [("id", value(&cell.id)), ("op", value(&cell.op))];
    let wires = wires_item(&cell.from).map(|wires| ("from", wires));
    let settings = cell.settings.iter().map(|(key, setting)| (key.as_str(), setting_item(setting)));
    head.into_iter().chain(wires).chain(settings).collect()
}

pub(super) fn wires_item(wires: &[String]) -> Option<Item> {
    match wires {
        [] => None,
        [wire] => Some(value(wire)),
        wires => Some(value(toml_edit::Array::from_iter(wires))),
    }
}

pub(super) fn setting_item(setting: &toml::Value) -> Item {
    setting.to_string().parse().expect("a TOML value prints as TOML")
}

/// Never over a notebook from a newer version.
pub fn save(path: &Path, text: &str) -> Result<()> {
    let is_newer = |old: String| toml::from_str::<Versioned>(&old).is_ok_and(|file| file.felucca > Some(VERSION));
    if path.is_file() && std::fs::read_to_string(path).is_ok_and(is_newer) {
        return Err(Error::file("replace", path, "it is from a newer Felucca").with_help("save under another name"));
    }
    WholeFile::save(path, without_secrets(text).as_bytes())
}

/// A notebook's text, with no password or signature in the URLs that it reads and writes.
pub(super) fn without_secrets(text: &str) -> String {
    struct Hiding {
        is_path: bool,
        is_in_params: bool,
    }
    impl VisitMut for Hiding {
        fn visit_table_like_kv_mut(&mut self, key: toml_edit::KeyMut<'_>, item: &mut Item) {
            self.is_path = key.get() == "path";
            let was_in_params = self.is_in_params;
            self.is_in_params |= key.get() == "params";
            self.visit_item_mut(item);
            self.is_in_params = was_in_params;
        }

        fn visit_string_mut(&mut self, text: &mut toml_edit::Formatted<String>) {
            let mut hidden =
                if self.is_path { url_secrets::hide(text.value()) } else { url_secrets::hide_known(text.value()) };
            if self.is_in_params && url_secrets::is_secret(&hidden) {
                hidden = url_secrets::STAND_IN.into();
            }
            if hidden != *text.value() {
                let decor = text.decor().clone();
                *text = toml_edit::Formatted::new(hidden);
                *text.decor_mut() = decor;
            }
        }
    }
    let Ok(mut document) = text.parse::<DocumentMut>() else { return text.into() };
    let before = document.to_string();
    Hiding { is_path: false, is_in_params: false }.visit_document_mut(&mut document);
    Some(document.to_string()).filter(|after| *after != before).unwrap_or_else(|| text.into())
}

/// A real file's path, or a URL, as a setting of a notebook in `folder`.
pub fn path_setting(folder: &Path, path: &Path) -> String {
    let text = path.to_string_lossy();
    // Only the shells of Unix expand `~` themselves.
    escape_parameters(&match path {
        _ if text == "-" || is_url(&text) => text.into(),
        _ if platform::in_home(&text).is_some() && !path.exists() => platform::portable(path),
        _ => platform::portable(&path_from(&real_folder(folder), path)),
    })
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into())
}

/// The folder with its links followed, since `..` leaves the folder that a link leads to, not the link's own.
pub(super) fn real_folder(folder: &Path) -> PathBuf {
    platform::canonical(&absolute(folder)).unwrap_or_else(|_| absolute(folder))
}

/// How a notebook in a `real_folder` names `path`: relative to itself if the two are near, so that they can move
/// together.
pub(super) fn path_from(folder: &Path, path: &Path) -> PathBuf {
    const MOST_STEPS_UP: usize = 2;
    let path = absolute(path);
    let relative = |path: &Path| {
        let near = folder.ancestors().take(MOST_STEPS_UP + 1).filter(|shared| shared.parent().is_some());
        let relative = near.enumerate().find_map(|(steps_up, shared)| {
            let up = std::iter::repeat_n(Component::ParentDir, steps_up);
            Some(PathBuf::from_iter(up.chain(path.strip_prefix(shared).ok()?.components())))
        });
        relative.filter(|relative| !relative.as_os_str().is_empty())
    };
    // The same folder has other names: through a link, on a mapped drive, or in other letter case.
    let by_real_name = || relative(&real_folder(path.parent()?).join(path.file_name()?));
    relative(&path).or_else(by_real_name).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_that_was_a_secret_of_a_url_is_not_saved() {
        url_secrets::hide("https://saved.test/a.csv?day=Monday&sig=open-sesame");
        let saved = without_secrets("felucca = 1\nparams = { day = 'Monday', sig = 'open-sesame' }\n");
        assert!(saved.contains("Monday") && !saved.contains("sesame"), "{saved}");
    }
}
