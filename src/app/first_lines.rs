//! Keeps the first lines of the `read` cells that cannot make records of them.

use std::collections::HashMap;
use std::sync::Arc;

use super::job::Job;
use crate::engine::Engine;
use crate::graph::{Cell, Graph};
use crate::notebook::pattern::SampledFiles;

/// By cell.
#[derive(Default)]
pub struct FirstLines(HashMap<String, Entry>);

struct Entry {
    cell: Cell,
    reading: Option<Job<Vec<String>>>,
    lines: Option<Arc<[String]>>,
}

impl Entry {
    /// Files that cannot be read even as lines have none, and their cell's own error says why.
    fn poll(&mut self) -> &Self {
        if let Some(lines) = Job::finished(&mut self.reading) {
            self.lines = lines.ok().map(Arc::from);
        }
        self
    }
}

impl FirstLines {
    /// Cheap enough for every frame.
    pub fn of(&mut self, ctx: &egui::Context, engine: &Engine, graph: &Graph, cell: &Cell) -> Option<Arc<[String]>> {
        self.0.retain(|id, entry| *id != cell.id || entry.cell == *cell);
        let start = || {
            let files = SampledFiles::of(engine, graph, cell);
            let reading = Job::spawn(ctx, move |cancel| files.first_lines(cancel));
            Entry { cell: cell.clone(), reading: Some(reading), lines: None }
        };
        self.0.entry(cell.id.clone()).or_insert_with(start).poll().lines.clone()
    }

    pub fn is_busy(&mut self) -> bool {
        self.0.values_mut().any(|entry| entry.poll().reading.is_some())
    }
}
