//! From the paths that the user chose to a document or a `read` cell. This looks at the disk, so it runs off the
//! window's thread.

use std::path::{Path, PathBuf};

use crate::data::{Error, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Graph};
use crate::notebook::{self, Document};
use crate::store::is_url;

pub fn here() -> PathBuf {
    absolute(Path::new("."))
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).ok().filter(|_| !is_url(&path.to_string_lossy())).unwrap_or_else(|| path.into())
}

/// A notebook, or else a new one beside these logs that reads them. Given an engine, that is their overview,
/// unless they cannot be read: then the canvas says why.
pub fn open(paths: &[PathBuf], engine: Option<&Engine>, control: &Control) -> Result<Document> {
    match paths {
        [path] if notebook::is_notebook(path) => Document::open(path),
        _ if paths.iter().any(|path| notebook::is_notebook(path)) => {
            Err(Error::usage("a notebook cannot be opened together with other files").with_help("open it alone"))
        }
        _ => {
            let beside = paths.first().map(|path| absolute(path)).and_then(|path| path.parent().map(Path::to_owned));
            let folder = beside.filter(|folder| folder.is_dir()).unwrap_or_else(here);
            let graph = Graph { cells: vec![read_cell(&folder, paths)], folder, ..Graph::default() };
            let overview = engine.and_then(|engine| notebook::overview(engine, &graph, control).ok());
            overview.map_or_else(|| Document::untitled(&graph), |overview| Document::untitled_board(&overview))
        }
    }
}

/// It is named after its first file.
pub fn read_cell(folder: &Path, paths: &[PathBuf]) -> Cell {
    let stem = paths.first().and_then(|path| path.file_prefix()?.to_str()).unwrap_or_default();
    let id = stem.replace(|c: char| !c.is_alphanumeric(), "_").trim_matches('_').to_lowercase();
    let id = if id.starts_with(char::is_alphabetic) { &id } else { "logs" };
    Cell::new(id, "read").with("path", path_setting(folder, paths))
}

pub fn path_setting(folder: &Path, paths: &[PathBuf]) -> toml::Value {
    let spelt = |path: &PathBuf| notebook::path_setting(folder, path);
    match paths {
        [path] => spelt(path).into(),
        _ => Vec::from_iter(paths.iter().map(spelt)).into(),
    }
}

/// A cell that read a glob or several files reads the same names in the folder of the one file that was found.
pub fn relocated(cell: &Cell, found: Vec<PathBuf>) -> Vec<PathBuf> {
    let items =
        cell.settings.get("path").map(|paths| paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice));
    let old = Vec::from_iter(items.unwrap_or_default().iter().filter_map(toml::Value::as_str));
    let is_many = old.len() > 1 || old.iter().any(|path| path.contains(['*', '?', '[']));
    match found.as_slice() {
        [file] if is_many && file.is_file() => {
            old.iter().filter_map(|path| Some(file.with_file_name(Path::new(path).file_name()?))).collect()
        }
        _ => found,
    }
}
