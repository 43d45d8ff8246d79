//! `felucca [FILE…]`: the window, or the tour in the terminal where there can be no window.

use std::path::PathBuf;

use super::{messages, results, session};
use crate::data::{Error, Result};
use crate::engine::{Engine, Options};
use crate::graph::{Cell, Goal, View};
use crate::notebook;
use crate::ops::NOTE;

/// How much of each of the tour's results is printed.
const TOUR_ROWS: usize = 14;

pub fn open(files: Vec<PathBuf>) -> Result<()> {
    let engine = Engine::new(Options { cache: true, ..Options::default() });
    let Err(reason) = show_window(engine.clone(), files.clone()) else { return Ok(()) };
    if let Some(file) = files.first() {
        let command = if notebook::is_notebook(file) { "run" } else { "read" };
        return Err(reason.with_help(format!("in a terminal, use `felucca {command} {}`", file.display())));
    }
    messages::note(&format!("{}, so here is the tour in the terminal", reason.message));
    tour(&engine)
}

/// The window always keeps a log, since it is seldom started from a terminal.
pub fn log_file() -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("felucca").join("window.log"))
}

#[cfg(feature = "gui")]
fn show_window(engine: Engine, files: Vec<PathBuf>) -> Result<()> {
    crate::app::open(engine, files).map_err(|cause| Error::run(format!("the window cannot open: {}", cause.message)))
}

#[cfg(not(feature = "gui"))]
fn show_window(_: Engine, _: Vec<PathBuf>) -> Result<()> {
    Err(Error::run("this build has no window (the feature `gui` is off)"))
}

/// Prints its notes, and the first rows at the end of each branch. It delivers no sink.
fn tour(engine: &Engine) -> Result<()> {
    let path = notebook::tour()?;
    let graph = notebook::load(&path)?;
    let is_end = |cell: &Cell| graph.cells.iter().all(|other| other.is_sink() || !other.from.contains(&cell.id));
    for cell in graph.cells.iter().filter(|cell| !cell.is_sink() && is_end(cell)) {
        match cell.settings.get("text").and_then(toml::Value::as_str).filter(|_| cell.is(&NOTE)) {
            Some(note) => results::print(format!("\n{note}\n\n").as_bytes())?,
            None => {
                let views = vec![View { wire: cell.id.clone(), limit: Some(TOUR_ROWS) }];
                session::run(engine, &graph, &Goal { sinks: Vec::new(), views })?;
            }
        }
    }
    let whole = format!("felucca run {} --show CELL", path.display());
    results::print(format!("\nThose are at most {TOUR_ROWS} rows of each result. For all of one: {whole}\n").as_bytes())
}
