//! The other end of the Python module, which starts one process for each request. Only that module of the same version
//! speaks this protocol, so it may change freely.
//!
//! The request is one line of JSON on standard input. Anything more there, or its end, cancels the run: that works on
//! every system, and also when Python dies. The answer is one line of JSON on standard output, and then any rows as an
//! Arrow stream.

mod typing;

use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::flags::{FilterFlags, NotebookFlags, RunFlags, without_secrets};
use super::{describe, messages, output, progress, results, run, session};
use crate::data::{Error, Result, Table};
use crate::engine::{Engine, Report};
use crate::expr::{self, Env};
use crate::graph::{Goal, Graph};
use crate::lang::pig::{Backticks, Shown};
use crate::notebook;
use crate::ops::{Kind, Purpose, READ};
use crate::render::{self, PictureFormat};
use crate::store::{self, export};

/// Answers one request of the Python module
#[derive(clap::Args)]
pub struct PythonRequest {
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Deserialize)]
struct Request {
    notebook: Notebook,
    /// Without it, what `felucca run` would print.
    show: Option<String>,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notebook {
    /// What a notebook's file would hold. Its commands come from the caller's own code, and so are trusted.
    Content(toml::Table),
    File {
        path: PathBuf,
        params: Vec<(String, String)>,
        trust: bool,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// `will_be_shown` makes the charts worth a second run, for all that they can show.
    Collect {
        will_be_shown: bool,
    },
    /// Runs the cell to show, if it is a sink.
    Deliver,
    Preview,
    Describe,
    SaveChart(String),
    Save(PathBuf),
}

#[derive(Default)]
struct Answer {
    report: Report,
    /// HTML, or a description as JSON.
    text: Option<String>,
    rows: Option<Arc<Table>>,
}

impl PythonRequest {
    pub fn run(self) -> Result<()> {
        let mut line = String::new();
        io::stdin().read_line(&mut line).map_err(|cause| Error::file("read", "standard input", cause))?;
        std::thread::spawn(|| {
            _ = io::stdin().read(&mut [0]);
            session::interrupt();
        });
        let request = serde_json::from_str(&line).map_err(|cause| Error::usage(format!("a value is wrong: {cause}")));
        request.and_then(|request| self.respond(request)).or_else(|error| {
            let text = messages::error_text(&error, false);
            results::print(format!("{}\n", json!({ "error": error, "text": text })).as_bytes())
        })
    }

    fn respond(&self, Request { notebook, show, action }: Request) -> Result<()> {
        let (mut graph, dumps, trusted) = notebook.load()?;
        self.filters.apply_to(&mut graph.filters);
        let engine = self.flags.engine(&graph, trusted)?;
        let env = engine.env(&graph)?;
        refuse_standard_input(&graph, &env)?;
        let wire = show.as_deref().unwrap_or_default();
        let control = session::control();
        let with_text = |(text, report)| Answer { report, text: Some(text), rows: None };
        let answer = match action {
            Action::Collect { will_be_shown } => {
                let goal = match dumps.last().filter(|_| show.is_none()) {
                    Some(dump) => Goal { sinks: graph.sinks(), ..Goal::show(dump) },
                    None => run::goal(&graph, show.as_deref())?,
                };
                collect(&engine, &graph, goal, will_be_shown)?
            }
            Action::Deliver if graph.sinks().iter().all(|sink| sink != wire) => Answer::default(),
            Action::Deliver => collect(&engine, &graph, Goal { sinks: vec![wire.into()], views: Vec::new() }, false)?,
            Action::Preview => with_text(render::preview_html(&engine, &graph, wire, &control)?),
            Action::Describe => with_text(describe::describe(&engine, &graph, true)?),
            Action::SaveChart(path) => {
                let path = PathBuf::from(without_secrets(&path)?);
                let format =
                    PictureFormat::of(&path).ok_or_else(|| Error::usage("a chart is saved as .svg or .png"))?;
                output::refuse_input(&engine, &graph, &path)?;
                Answer { report: output::save_picture(&engine, &graph, wire, format, &path)?, ..Answer::default() }
            }
            Action::Save(path) => {
                let graph = Graph { timezone: self.flags.tz.clone(), ..graph.clone() };
                notebook::save(&path, &notebook::to_text(&seen_from(&path, graph, &env)?))?;
                Answer::default()
            }
        };
        answer.send(&graph, &env)
    }
}

impl Notebook {
    /// The graph, the wires that it dumps if it is a script, and whether it is trusted.
    fn load(self) -> Result<(Graph, Vec<String>, bool)> {
        match self {
            Self::Content(content) => Ok((notebook::parse(&content.to_string(), Path::new(""))?, Vec::new(), true)),
            Self::File { path, params, trust } => {
                let backticks = if trust { Backticks::Run } else { Backticks::Refuse };
                let (graph, shown) = NotebookFlags { path, param: params, show: None }.load(backticks)?;
                let dump = |shown| if let Shown::Rows(wire) = shown { Some(wire) } else { None };
                Ok((graph, shown.into_iter().filter_map(dump).collect(), trust))
            }
        }
    }
}

impl Answer {
    fn send(self, graph: &Graph, env: &Env) -> Result<()> {
        let Self { report, text, rows } = self;
        let typed = rows.map(|table| typing::with_machine_types(&table, env));
        let header = json!({
            "report": session::report_json(graph, &report),
            "warnings": report.warnings(),
            "written": report.written,
            "text": text,
            "has_rows": typed.is_some(),
        });
        // Arrow's buffers must lie at multiples of eight.
        let header = header.to_string();
        results::print(format!("{header}{}\n", " ".repeat(7 - header.len() % 8)).as_bytes())?;
        let Some((fields, batches)) = typed else { return Ok(()) };
        export::write_arrow(&fields, &env.zone, &batches, BufWriter::new(io::stdout().lock()))
    }
}

fn collect(engine: &Engine, graph: &Graph, mut goal: Goal, will_be_shown: bool) -> Result<Answer> {
    let control = session::control();
    let wire = goal.views.first().map(|view| view.wire.clone());
    let mut sorted = graph.clone();
    for view in &mut goal.views {
        view.wire = output::in_shown_order(engine, &mut sorted, &view.wire)?;
    }
    let (mut tables, report) =
        progress::shown_while(&control, || engine.run_goal(&sorted, &goal, Purpose::Run, &control))?;
    let Some((wire, table)) = wire.zip(tables.pop().map(Arc::new)) else {
        return Ok(Answer { report, ..Answer::default() });
    };
    // A chart that cannot be drawn must not cost the caller the rows.
    let html = render::table_html(engine, graph, &wire, table.clone(), will_be_shown, &control);
    control.cancel.check()?;
    let mut answer = Answer { report, text: None, rows: Some(table) };
    match html {
        Ok(html) => answer.text = Some(html),
        Err(error) => answer.report.tally.warn(&format!("the chart cannot be drawn: {error}")),
    }
    Ok(answer)
}

fn refuse_standard_input(graph: &Graph, env: &Env) -> Result<()> {
    for cell in graph.cells.iter().filter(|cell| cell.is(&READ)) {
        let Ok(settings) = READ.read_settings(&cell.settings, env) else { continue };
        if settings.list("path").iter().any(|path| path == "-" || path == "/dev/stdin") {
            let error = Error::usage("standard input cannot be read from Python");
            return Err(error.with_help("name a file, or pass a data frame").in_cell(&cell.id));
        }
    }
    Ok(())
}

/// The graph with its paths, which start from the working folder, as a notebook at `notebook` must have them.
fn seen_from(notebook: &Path, mut graph: Graph, env: &Env) -> Result<Graph> {
    let folder = notebook.parent().unwrap_or(Path::new(""));
    for cell in &mut graph.cells {
        let settings = cell.operator().map_or(&[][..], |operator| operator.settings).iter();
        let is_path = |kind| matches!(kind, Kind::InputPath | Kind::OutputPath | Kind::List(Kind::InputPath));
        for setting in settings.filter(|setting| is_path(setting.kind)) {
            let paths = match cell.settings.get_mut(setting.key) {
                Some(toml::Value::Array(paths)) => paths.iter_mut().collect(),
                path => Vec::from_iter(path),
            };
            for path in paths {
                let meant = store::resolve(Path::new(""), &expr::substitute(path.as_str().unwrap_or_default(), env)?);
                *path = notebook::path_setting(folder, &meant).into();
            }
        }
    }
    Ok(graph)
}
