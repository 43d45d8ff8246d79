//! `felucca query`.

use std::path::{Path, PathBuf};

use super::flags::{FilterFlags, RunFlags, SourceFlags};
use super::output::OutputFlag;
use crate::data::{Error, Result};
use crate::graph::{Cell, Graph};
use crate::notebook;

/// Ask a SEGMENT, RETENTION, FUNNEL or SELECT query of log files
#[derive(clap::Args)]
pub struct Query {
    /// The query, such as 'SEGMENT * UNIQUE'
    text: String,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    source: SourceFlags,
    /// Also save the question as a notebook, whose last cell is `result`
    #[arg(long, value_name = "NOTEBOOK", conflicts_with = "follow")]
    save: Option<PathBuf>,
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    flags: RunFlags,
}

impl Query {
    pub fn run(mut self) -> Result<()> {
        if Path::new(&self.text).is_file() {
            return Err(Error::usage("the query comes before the files").with_help("write felucca query TEXT FILE…"));
        }
        self.save.as_deref().map_or(Ok(()), refuse_replacing_work)?;
        self.flags.output.clone_from(&self.save);
        self.output.deliver_last(&self.flags, &self.graph(self.source.files.clone()))?;
        let Some(path) = &self.save else { return Ok(()) };
        let folder = path.parent().unwrap_or(Path::new(""));
        let from_notebook = |file: &String| notebook::path_setting(folder, Path::new(file));
        let graph = self.graph(self.source.files.iter().map(from_notebook).collect());
        notebook::save(path, &notebook::to_text(&graph))
    }

    fn graph(&self, files: Vec<String>) -> Graph {
        let logs = self.source.cell(files);
        let result = Cell::new("result", "query").reading(&logs.id).with("text", self.text.as_str());
        let mut graph = Graph { timezone: self.flags.tz.clone(), ..Graph::of(vec![logs, result]) };
        self.filters.apply_to(&mut graph.filters);
        graph
    }
}

/// Only an earlier saved question is replaced.
fn refuse_replacing_work(path: &Path) -> Result<()> {
    let is_question = |graph: Graph| graph.cells.iter().map(|cell| &cell.id).eq(["logs", "result"]);
    if path.metadata().is_ok_and(|file| file.len() > 0) && !notebook::load(path).is_ok_and(is_question) {
        let error = Error::usage(format!("--save would replace {}, which is no saved question", path.display()));
        return Err(error.with_help("choose another name, or remove it first"));
    }
    Ok(())
}
