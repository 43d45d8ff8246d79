//! `felucca [FILE…]`: the window, or the tour in the terminal where there can be no window.

use std::path::{Path, PathBuf};

use super::{messages, results, session};
use crate::data::{Error, Result};
use crate::engine::{Engine, Options};
use crate::graph::{Cell, Goal, View};
use crate::notebook;
use crate::ops::NOTE;
use crate::platform;

/// How much of each of the tour's results is printed.
const TOUR_ROWS: usize = 14;

pub fn open(files: Vec<PathBuf>) -> Result<()> {
    platform::close_own_console();
    let files = platform::expand_patterns(files);
    let engine = Engine::new(Options { cache: true, ..Options::default() });
    let Err(reason) = show_window(engine.clone(), files.clone()) else { return Ok(()) };
    if files.is_empty() && !platform::is_started_from_desktop() {
        messages::note(&format!("{reason}, so here is the tour in the terminal"));
        return tour(&engine);
    }
    let file = files.first().map_or(Path::new("FILE"), PathBuf::as_path);
    let instead = match file.display() {
        name if notebook::is_notebook(file) => format!("in a terminal, use `felucca run {name}`"),
        name => format!("in a terminal, use `felucca read {name}`, or `felucca overview {name} -o overview.html`"),
    };
    let help = reason.help.iter().fold(instead, |instead, help| format!("{help}; or {instead}"));
    let error = reason.with_help(help);
    #[cfg(feature = "gui")]
    if platform::is_started_from_desktop() {
        crate::app::show_failure(&error);
    }
    Err(error)
}

/// The window always keeps a log, since it is seldom started from a terminal.
pub fn log_file() -> Option<PathBuf> {
    Some(platform::data_folder()?.join("window.log"))
}

#[cfg(feature = "gui")]
fn show_window(engine: Engine, files: Vec<PathBuf>) -> Result<()> {
    crate::app::open(engine, files).map_err(|cause| {
        let error = Error::run(format!("the window cannot open: {}", cause.message));
        cause.help.iter().fold(error, Error::with_help)
    })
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
