//! From the paths that the user chose to a document or a `read` cell. This looks at the disk, so it runs off the
//! window's thread.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::data::{Error, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Graph};
use crate::notebook::{self, Document};
use crate::ops::READ;
use crate::store::{is_url, url_secrets};

pub fn here() -> PathBuf {
    absolute(Path::new("."))
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).ok().filter(|_| !is_url(&path.to_string_lossy())).unwrap_or_else(|| path.into())
}

/// A notebook, or else a new one beside these logs that reads them. If asked, that is the overview of the first kind
/// of them, unless they cannot be read: then the canvas says why.
pub fn open(paths: &[PathBuf], engine: &Engine, wants_overview: bool, control: &Control) -> Result<Document> {
    let hidden = |path: &PathBuf| path.to_str().map_or_else(|| path.clone(), |path| url_secrets::hide(path).into());
    let paths = &Vec::from_iter(paths.iter().map(hidden))[..];
    match paths {
        [path] if notebook::is_notebook(path) => Document::open(path),
        _ if paths.iter().any(|path| notebook::is_notebook(path)) => {
            Err(Error::usage("a notebook cannot be opened together with other files").with_help("open it alone"))
        }
        _ => {
            let beside = paths.first().map(|path| absolute(path)).and_then(|path| path.parent().map(Path::to_owned));
            let folder = beside.filter(|folder| folder.is_dir()).unwrap_or_else(here);
            let graph = Graph { cells: read_cells(&folder, paths, engine, control), folder, ..Graph::default() };
            let overview = wants_overview.then(|| notebook::overview(engine, &graph, control).ok()).flatten();
            let Some(mut overview) = overview else { return Document::untitled(&graph) };
            let mut sources = named_sources(&overview.graph, graph.cells);
            overview.graph.cells[0].settings.insert("title".into(), sources.remove(0).name().into());
            overview.graph.cells.extend(sources);
            Document::untitled_board(&overview)
        }
    }
}

/// With ids that `graph` does not have. One that loses its own id keeps that as its name.
pub fn named_sources(graph: &Graph, sources: Vec<Cell>) -> Vec<Cell> {
    let mut extended = graph.clone();
    for source in sources {
        let mut free = notebook::with_free_ids(&extended, vec![source.clone()]).remove(0);
        let is_name_free = extended.cells.iter().all(|other| !other.is(&READ) || other.name() != source.id);
        free.settings.extend((free.id != source.id && is_name_free).then(|| ("title".into(), source.id.into())));
        extended.cells.push(free);
    }
    extended.cells.split_off(graph.cells.len())
}

/// A cell for each kind of file. Payments and the events that report them would count twice in one.
pub fn read_cells(folder: &Path, paths: &[PathBuf], engine: &Engine, control: &Control) -> Vec<Cell> {
    const MOST_KINDS: usize = 8;
    let mut by_name: Vec<Vec<PathBuf>> = Vec::new();
    for path in paths {
        match by_name.iter_mut().find(|group| undated_name(&group[0]) == undated_name(path)) {
            Some(group) => group.push(path.clone()),
            None => by_name.push(vec![path.clone()]),
        }
    }
    let fields = |group: &Vec<PathBuf>| {
        let cell = read_cell(folder, &group[..1]);
        let graph = Graph { folder: folder.into(), ..Graph::of(vec![cell.clone()]) };
        let schemas = engine.check(&graph, control).ok()?.remove(&cell.id)?.ok()?;
        Some(BTreeSet::from_iter(schemas.first()?.listed().map(|field| field.name.to_lowercase())))
    };
    let may_differ = (2..=MOST_KINDS).contains(&by_name.len()) && paths.iter().all(|path| path.is_file());
    let Some(fields) = may_differ.then(|| by_name.iter().map(fields).collect::<Option<Vec<_>>>()).flatten() else {
        return vec![read_cell(folder, paths)];
    };
    let mut kinds: Vec<(BTreeSet<String>, Vec<PathBuf>)> = Vec::new();
    for (own, group) in fields.into_iter().zip(by_name) {
        let is_alike = |other: &BTreeSet<String>| 4 * own.intersection(other).count() >= 3 * own.union(other).count();
        match kinds.iter_mut().find(|(other, _)| is_alike(other)) {
            Some((_, paths)) => paths.extend(group),
            None => kinds.push((own, group)),
        }
    }
    named_sources(&Graph::default(), kinds.iter().map(|(_, paths)| read_cell(folder, paths)).collect())
}

/// What a log's rotated and dated files have in common.
fn undated_name(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().replace(|letter: char| !letter.is_alphabetic(), "")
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
