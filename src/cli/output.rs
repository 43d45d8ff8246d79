//! `-o FILE`: a result as a table or a picture, in place of standard output.

use std::path::Path;

use clap::ValueHint;

use super::flags::{RunFlags, without_secrets};
use super::{execute, follow, messages, progress, session};
use crate::data::{Error, Result};
use crate::engine::{Engine, Report};
use crate::expr::escape_parameters;
use crate::graph::{Cell, Goal, Graph};
use crate::ops::READ;
use crate::platform;
use crate::render::{self, PictureFormat};
use crate::store::export::{Compression, Format};
use crate::store::{self, input, is_url};

const EXTENSIONS: &str = "end the name with .csv, .tsv, .jsonl, .parquet or .xlsx for a table, perhaps followed by .gz \
                          or .zst, or with .svg or .png for its chart";

#[derive(clap::Args)]
pub struct OutputFlag {
    /// Write the result to a file or URL: a table as .csv, .tsv, .jsonl, .parquet or .xlsx, perhaps with .gz or .zst, or
    /// its chart as .svg or .png
    #[arg(short, long, value_name = "FILE", value_parser = without_secrets, value_hint = ValueHint::FilePath, help_heading = None)]
    output: Option<String>,
}

impl OutputFlag {
    /// For cells that were made from flags. Errors do not name them, since the user never saw them.
    pub fn deliver_last(&self, flags: &RunFlags, graph: &Graph) -> Result<()> {
        let last = &graph.cells[graph.cells.len() - 1];
        self.deliver(flags, false, graph.clone(), &last.id).map_err(Error::unplaced)
    }

    /// Writes the rows of a wire, or prints them if there is no file to write.
    pub fn deliver(&self, flags: &RunFlags, trusted: bool, mut graph: Graph, wire: &str) -> Result<()> {
        let engine = flags.engine(&graph, trusted)?;
        let Some(path) = self.output.as_deref().filter(|path| *path != "-").map(Path::new) else {
            let wire = in_shown_order(&engine, &mut graph, wire)?;
            return execute::run_with(flags, trusted, &graph, &Goal::show(&wire)).map(drop);
        };
        if flags.report.as_ref().into_iter().chain(&flags.output).any(|other| other == path) {
            return Err(Error::usage(format!("two flags write to {}", path.display())).with_help("give each its own"));
        }
        check_file_name(path)?;
        refuse_input(&engine, &graph, path)?;
        match PictureFormat::of(path) {
            Some(format) => {
                let draw = || {
                    let report = save_picture(&engine, &graph, wire, format, path)?;
                    session::announce(&report);
                    session::save_report(flags, &graph, &report)
                };
                if flags.follow { follow::repeat(&engine, draw)? } else { draw()? }
            }
            None => {
                check_table_name(path)?;
                let wire = in_shown_order(&engine, &mut graph, wire)?;
                write_table(flags, trusted, graph.clone(), &wire, path)?;
            }
        }
        if let Some(source) = source_that_reads(&engine, &graph, path) {
            messages::warning(&format!("{} lies within {source}, so the next run would read it too", path.display()));
        }
        Ok(())
    }
}

/// The wire that has a result's rows in the order that was saved for showing them. It may add a cell.
pub fn in_shown_order(engine: &Engine, graph: &mut Graph, wire: &str) -> Result<String> {
    let sort = render::sort_cell(engine, graph, wire, &session::control())?;
    let wire = sort.as_ref().map_or(wire, |sort| &sort.id).to_owned();
    graph.cells.extend(sort);
    Ok(wire)
}

pub fn save_picture(engine: &Engine, graph: &Graph, wire: &str, format: PictureFormat, path: &Path) -> Result<Report> {
    let control = session::control();
    let mut engine = engine.clone();
    engine.options.also_written.push(path.into());
    let (bytes, mut report) =
        progress::shown_while(&control, || render::picture(&engine, graph, wire, format, &control))?;
    store::save(path, &bytes)?;
    report.written.push(path.display().to_string());
    Ok(report)
}

fn check_file_name(path: &Path) -> Result<()> {
    let text = path.to_string_lossy();
    if text.is_empty() || text.ends_with(std::path::is_separator) && store::is_file_store(path) {
        return Err(Error::usage(format!("-o needs the name of a file, and `{text}` has none")).with_help(EXTENSIONS));
    }
    if matches!(&*text, "/dev/stdout" | "/dev/fd/1") {
        return Err(Error::usage(format!("-o writes a file, and {text} is none")).with_help("to print, leave -o out"));
    }
    if Compression::of(path).is_some() && PictureFormat::of(&path.with_extension("")).is_some() {
        return Err(Error::usage("a chart is not written compressed").with_help(EXTENSIONS));
    }
    Ok(())
}

fn check_table_name(path: &Path) -> Result<()> {
    // What follows a dot in a topic or a host is no extension.
    let extension = Compression::inner_extension(path).filter(|_| store::is_file_store(path));
    match extension.map(|extension| extension.to_string_lossy()) {
        Some(extension) if Format::named(&extension).is_none() => {
            Err(Error::usage(format!("-o cannot write a table as `.{extension}`")).with_help(EXTENSIONS))
        }
        _ => Ok(()),
    }
}

/// Runs a `write` cell that the notebook never gets.
fn write_table(flags: &RunFlags, trusted: bool, mut graph: Graph, wire: &str, path: &Path) -> Result<()> {
    // A cell's path starts from its notebook, and a flag's from the working folder.
    let is_as_in_cell = graph.folder.as_os_str().is_empty() || is_url(&path.to_string_lossy());
    let from_notebook = if is_as_in_cell { Ok(path.into()) } else { std::path::absolute(path) };
    let from_notebook = from_notebook.map_err(|cause| Error::file("write", path, cause))?;
    let id = format!("{wire} (output)");
    let setting = escape_parameters(&from_notebook.to_string_lossy());
    graph.cells.push(Cell::new(&id, "write").reading(wire).with("path", setting));
    execute::run_with(flags, trusted, &graph, &Goal { sinks: vec![id.clone()], views: Vec::new() })
        .map_err(|error| if error.cell == Some(id) { error.unplaced() } else { error })?;
    if Compression::inner_extension(path).is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        messages::note("it has an object on each line, as .jsonl does; `jq -s` makes one list of them");
    }
    Ok(())
}

pub fn refuse_input(engine: &Engine, graph: &Graph, path: &Path) -> Result<()> {
    let Some(source) = source_that_reads(engine, graph, path) else { return Ok(()) };
    let how = match source.as_str() {
        "-" => " as standard input".into(),
        source if Path::new(source) == path => String::new(),
        source => format!(" through {source}"),
    };
    let error = Error::usage(format!("{} would be written over, but it is read{how}", path.display()));
    Err(error.with_help("write to a place outside what is read"))
}

/// The file, folder or pattern by which any of a graph's cells reads a local file, even a cell that is not run. Remote
/// files are left to the plan, which lists only those that it needs.
fn source_that_reads(engine: &Engine, graph: &Graph, path: &Path) -> Option<String> {
    let listed = |path: &str, folder| input::list(&[path.into()], folder).map(|(files, _)| files).unwrap_or_default();
    let written = path.is_file().then(|| listed(&path.to_string_lossy(), Path::new("")))?.pop()?;
    let env = engine.env(graph).ok()?;
    let readers = graph.cells.iter().filter(|cell| cell.is(&READ));
    let settings = readers.filter_map(|cell| READ.read_settings(&cell.settings, &env).ok());
    settings.flat_map(|settings| settings.list("path").to_vec()).filter(|source| !is_url(source)).find(|source| {
        // The shell may have opened the file as standard input.
        match source.as_str() {
            "-" => platform::is_standard_input(path),
            source => listed(source, &graph.folder).iter().any(|file| file.is_same_file(&written)),
        }
    })
}
