//! `felucca query`.

use std::path::{Path, PathBuf};

use super::flags::{RunFlags, SourceFlags};
use super::session;
use crate::data::Result;
use crate::graph::{Cell, Graph};
use crate::notebook;

/// Ask a SEGMENT, RETENTION, FUNNEL or SELECT query of log files
#[derive(clap::Args)]
pub struct Query {
    /// The query, such as 'SEGMENT * UNIQUE'
    text: String,
    #[command(flatten)]
    source: SourceFlags,
    /// Also save the question as a notebook, whose last cell is `result`
    #[arg(long, value_name = "NOTEBOOK", conflicts_with = "follow")]
    save: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
}

impl Query {
    pub fn run(self) -> Result<()> {
        session::print_last(&self.flags, &self.graph(self.source.files.clone()))?;
        let Some(path) = &self.save else { return Ok(()) };
        let folder = path.parent().unwrap_or(Path::new(""));
        let from_notebook = |file: &String| notebook::path_setting(folder, Path::new(file));
        let graph = self.graph(self.source.files.iter().map(from_notebook).collect());
        notebook::save(path, &notebook::to_text(&graph))
    }

    fn graph(&self, files: Vec<String>) -> Graph {
        let logs = self.source.cell(files);
        let result = Cell::new("result", "query").reading(&logs.id).with("text", self.text.as_str());
        Graph { timezone: self.flags.tz.clone(), ..Graph::of(vec![logs, result]) }
    }
}
