//! The overview: an ordinary notebook with a board, chosen from a sample of the data.

mod application;
mod draft;
mod events;
mod properties;
mod sample;
mod table;
mod web;

use std::path::Path;

pub use self::application::{ERROR_LEVELS, WARNING_LEVELS};
use self::draft::{Draft, LOGS};
use self::sample::Sample;
use super::Tile;
use super::file::to_text_with_board;
use crate::data::{Error, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Filters, Graph};

#[derive(Clone, Debug)]
pub struct Overview {
    pub title: String,
    pub graph: Graph,
    pub tiles: Vec<Tile>,
}

impl Overview {
    pub fn to_text(&self) -> String {
        to_text_with_board(&self.graph, &self.title, &self.tiles)
    }
}

/// The overview of what the first cell of `graph` reads. That cell gets the id `logs`, and any others are left out.
#[cfg(feature = "gui")]
pub fn overview(engine: &Engine, graph: &Graph, control: &Control) -> Result<Overview> {
    overview_with(engine, graph, None, control)
}

/// `countries` is the full path of an `.mmdb` file.
pub fn overview_with(engine: &Engine, graph: &Graph, countries: Option<&Path>, control: &Control) -> Result<Overview> {
    let read = graph.cells.first().ok_or_else(|| Error::usage("there is nothing to read"))?;
    let filters = Filters { compare: true, ..graph.filters.clone() };
    let graph = Graph { cells: vec![Cell { id: LOGS.into(), ..read.clone() }], filters, ..graph.clone() };
    let sample = Sample::take(engine, &graph, countries, control)?;
    let mut draft = Draft::new(graph, &sample);
    let kinds = [web::add_tiles, application::add_tiles, events::add_tiles];
    if sample.profile.sampled == 0 || !kinds.iter().any(|add_tiles| add_tiles(&mut draft).is_some()) {
        table::add_tiles(&mut draft);
    }
    let (graph, tiles) = draft.finish();
    Ok(Overview { title: title(read), graph, tiles })
}

fn title(read: &Cell) -> String {
    let paths = match read.settings.get("path") {
        Some(toml::Value::Array(paths)) => paths.iter().filter_map(toml::Value::as_str).collect(),
        path => Vec::from_iter(path.and_then(toml::Value::as_str)),
    };
    let name = |path: &str| path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(path).replace("$$", "$");
    match paths[..] {
        [] | ["-"] => "Overview".into(),
        [only] => name(only),
        [first, ..] => format!("{} and {} more", name(first), paths.len() - 1),
    }
}
