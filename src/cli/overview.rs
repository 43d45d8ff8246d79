//! `felucca overview`.

use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::flags::{FilterFlags, RunFlags, SourceFlags, no_notebook};
use super::{follow, messages, progress, results, session, tiles};
use crate::data::{Error, Result};
use crate::engine::Engine;
use crate::graph::Graph;
use crate::notebook::{self, Overview};
use crate::ops::READ;
use crate::render::board::ShownBoard;
use crate::store;

/// Show a dashboard that suits some log files, or the board of a notebook
#[derive(clap::Args)]
pub struct OverviewCommand {
    #[command(flatten)]
    source: SourceFlags,
    /// Write it as one HTML page
    #[arg(short, long, value_name = "PAGE", value_parser = page_name, help_heading = None)]
    output: Option<PathBuf>,
    /// Save it as a notebook
    #[arg(long, value_name = "NOTEBOOK", help_heading = None)]
    save: Option<PathBuf>,
    /// Find countries in this .mmdb file
    #[arg(long, value_name = "FILE", help_heading = None)]
    countries: Option<PathBuf>,
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    flags: RunFlags,
}

impl OverviewCommand {
    pub fn run(mut self) -> Result<()> {
        self.flags.output.clone_from(&self.output);
        let input = self.copied_input()?;
        let (engine, overview) = match &self.source.files[..] {
            [path] if notebook::is_notebook(Path::new(path)) => self.of_notebook(Path::new(path))?,
            files => {
                let path_of = |file: &String| match input.as_ref().filter(|_| file == "-") {
                    Some(copy) => copy.path().display().to_string(),
                    None => file.clone(),
                };
                self.of_files(files.iter().map(path_of).collect())?
            }
        };
        if let Some(path) = &self.save {
            self.save_notebook(overview.clone(), path)?;
            if self.output.is_none() && self.flags.report.is_none() && !self.flags.follow {
                return Ok(());
            }
        }
        let show = || self.show(&engine, &overview);
        if self.flags.follow { follow::repeat(&engine, show) } else { show() }
    }

    /// Standard input as a file, since it is read once to choose the tiles and once to fill them.
    fn copied_input(&self) -> Result<Option<NamedTempFile>> {
        if self.source.files.iter().all(|file| file != "-") {
            return Ok(None);
        }
        if self.flags.follow {
            return Err(Error::usage("--follow needs files").with_help("a pipe is read to its end without it"));
        }
        let copy = NamedTempFile::with_prefix("standard-input-");
        let copy = copy.and_then(|mut copy| std::io::copy(&mut std::io::stdin(), &mut copy).map(|_| copy));
        copy.map(Some).map_err(|cause| Error::file("keep", "standard input", cause))
    }

    fn of_notebook(&self, path: &Path) -> Result<(Engine, Overview)> {
        if self.save.is_some() {
            return Err(Error::usage(format!("{} is a notebook already", path.display())).with_help("leave out --save"));
        }
        let mut graph = notebook::load(path)?;
        self.apply_reading_flags(&mut graph);
        self.filters.apply_to(&mut graph.filters);
        let tiles = notebook::load_board(path)?;
        Ok((self.flags.engine(&graph, false)?, Overview { title: notebook::title_of(path), graph, tiles }))
    }

    fn apply_reading_flags(&self, graph: &mut Graph) {
        let mut settings = self.source.cell(Vec::new()).settings;
        settings.remove("path");
        let mut ignored = Vec::from_iter(self.countries.as_ref().map(|_| "countries".to_owned()));
        match &mut Vec::from_iter(graph.cells.iter_mut().filter(|cell| cell.is(&READ)))[..] {
            [only] => only.settings.extend(settings),
            _ => ignored.extend(settings.keys().map(|key| key.replace('_', "-"))),
        }
        for flag in ignored {
            messages::warning(&format!(
                "--{flag} is ignored for this notebook: set it in the `read` cell that it is for"
            ));
        }
    }

    fn of_files(&self, files: Vec<String>) -> Result<(Engine, Overview)> {
        let mut graph = Graph { timezone: self.flags.tz.clone(), ..Graph::of(vec![self.source.cell(files)]) };
        self.filters.apply_to(&mut graph.filters);
        let engine = self.flags.engine(&graph, false)?;
        graph.filters.check(&engine.env(&graph)?)?;
        let full_path = |path: &PathBuf| std::path::absolute(path).map_err(|cause| Error::file("read", path, cause));
        let countries = self.countries.as_ref().map(full_path).transpose()?;
        let control = session::control();
        // The sample is small, so it is not worth a cluster's while.
        let local = Engine { cluster: None, ..engine.clone() };
        let chosen = || notebook::overview_with(&local, &graph, countries.as_deref(), &control);
        let mut overview = progress::shown_while(&control, chosen).map_err(Error::unplaced)?;
        if self.source.files == ["-"] {
            overview.title = "Standard input".into();
        }
        Ok((engine, overview))
    }

    fn save_notebook(&self, mut overview: Overview, path: &Path) -> Result<()> {
        refuse_replacing_work(path, &overview.graph)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let files = self.source.files.iter().map(|file| notebook::path_setting(folder, Path::new(file)));
        overview.graph.cells[0].settings.insert("path".into(), Vec::from_iter(files).into());
        notebook::save(path, &overview.to_text())?;
        messages::note(&format!("wrote {}", path.display()));
        Ok(())
    }

    fn show(&self, engine: &Engine, Overview { title, graph, tiles }: &Overview) -> Result<()> {
        let control = session::control();
        let board = progress::shown_while(&control, || ShownBoard::run(engine, graph, tiles, &control))?;
        match &self.output {
            Some(path) if path == "-" => results::print(board.to_page(title).as_bytes())?,
            Some(path) => store::save(path, board.to_page(title).as_bytes())?,
            None => results::print(tiles::to_text(title, &board).as_bytes())?,
        }
        board.warnings.iter().for_each(|warning| messages::warning(&warning.to_string()));
        for (tile, content) in board.cards.iter().flatten().filter(|_| self.output.is_some()) {
            content
                .as_ref()
                .err()
                .iter()
                .for_each(|error| messages::warning(&format!("{} failed: {error}", tile.label())));
        }
        self.output
            .iter()
            .filter(|path| *path != "-")
            .for_each(|path| messages::note(&format!("wrote {}", path.display())));
        session::save_report(&self.flags, graph, &board.report)
    }
}

/// A slip must not put a page in the place of a log.
fn page_name(text: &str) -> Result<PathBuf, &'static str> {
    let path = no_notebook(text)?;
    let is_html = store::without_query(&path)
        .extension()
        .is_some_and(|extension| ["html", "htm"].iter().any(|own| extension.eq_ignore_ascii_case(own)));
    if is_html || text == "-" { Ok(path) } else { Err("the overview is a page: give a name that ends in .html, or -") }
}

/// Only an earlier overview of such data, to which nobody added a cell, is replaced.
fn refuse_replacing_work(path: &Path, new: &Graph) -> Result<()> {
    let is_like_new = |old: Graph| old.cells.iter().all(|cell| new.cell(&cell.id).is_some_and(|own| own.op == cell.op));
    if path.metadata().is_ok_and(|file| file.len() > 0) && !notebook::load(path).is_ok_and(is_like_new) {
        let error = Error::usage(format!("--save would replace {}, which is not this overview", path.display()));
        return Err(error.with_help("choose another name, or remove it first"));
    }
    Ok(())
}
