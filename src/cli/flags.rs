//! The flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};

use crate::cluster::Spark;
use crate::data::{DayOrder, Error, Result, TimeReader, Zone};
use crate::engine::{Engine, Options};
use crate::graph::{Cell, Filters, Graph};
use crate::lang::pig::{Backticks, Shown};
use crate::notebook;
use crate::plan::Rules;

const LEAST_MEMORY: usize = 16 << 20;

/// How to run a graph.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// The time zone of days and of times without one, such as Europe/Istanbul [default: the notebook's, or UTC]
    #[arg(long, value_name = "ZONE")]
    pub tz: Option<String>,
    /// The time that `today` and `AGO` count from
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
    /// How many tasks run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// How much to hold before spilling to TMPDIR, such as 200MB [default: a quarter of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<usize>,
    /// Neither use nor fill the cache
    #[arg(long)]
    no_cache: bool,
    /// Keep the results current as files grow, appear or rotate, until interrupted
    #[arg(long, conflicts_with = "on")]
    pub follow: bool,
    /// Fail if a line is rejected
    #[arg(long)]
    strict: bool,
    /// Leave text that a spreadsheet would run as it is
    #[arg(long)]
    verbatim: bool,
    /// Write the run's counts and times to this file, as JSON
    #[arg(long, value_name = "FILE", value_parser = no_notebook)]
    pub report: Option<PathBuf>,
    /// Run on Spark, at any master that spark-submit takes, such as spark://HOST:7077 or local[2]
    #[arg(long, value_name = "SPARK_MASTER")]
    on: Option<String>,
    /// Pass a setting to Spark
    #[arg(long, value_name = "KEY=VALUE", requires = "on")]
    spark_conf: Vec<String>,
    /// Turn an optimisation off, to measure what it is worth
    #[arg(long, hide = true)]
    without: Vec<Optimisation>,
    /// What a flag of the command itself writes.
    #[arg(skip)]
    pub output: Option<PathBuf>,
    /// The same, for a command that writes two files.
    #[arg(skip)]
    pub workbook: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Optimisation {
    Fusion,
    Pruning,
}

impl RunFlags {
    pub fn engine(&self, graph: &Graph, trusted: bool) -> Result<Engine> {
        let mut engine = Engine::new(Options { trusted, ..self.options(graph)? });
        engine.cluster =
            self.on.clone().map(|master| Arc::new(Spark { master, settings: self.spark_conf.clone() }) as _);
        Ok(engine)
    }

    pub fn options(&self, graph: &Graph) -> Result<Options> {
        let zone = self.tz.as_ref().or(graph.timezone.as_ref()).map_or(Ok(Zone::UTC), |name| Zone::named(name))?;
        let read_time = |text: &String| {
            TimeReader::new(&zone, DayOrder::Unsettled).read(text.as_bytes()).map_err(|_| {
                Error::usage(format!("--now cannot be `{text}`")).with_help("write a time such as 2026-01-05T10:00:00Z")
            })
        };
        let usual = Options::default();
        let uses = |optimisation| !self.without.contains(&optimisation);
        Ok(Options {
            threads: self.threads.map_or(usual.threads, usize::from),
            memory: self.memory.unwrap_or(usual.memory),
            rules: Rules { fuse: uses(Optimisation::Fusion), prune_fields: uses(Optimisation::Pruning), ..usual.rules },
            cache: !self.no_cache,
            follow: self.follow,
            strict: self.strict,
            verbatim: self.verbatim,
            also_written: self.report.iter().chain(&self.output).chain(&self.workbook).cloned().collect(),
            timezone: self.tz.clone(),
            now: self.now.as_ref().map(read_time).transpose()?,
            ..usual
        })
    }
}

pub fn size(text: &str) -> Result<usize, String> {
    let upper = text.trim().to_uppercase();
    let (number, unit) = upper.split_at(upper.find(char::is_alphabetic).unwrap_or(upper.len()));
    let power = ["", "K", "M", "G", "T"].iter().position(|name| *name == unit.trim_end_matches(['I', 'B']));
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024f64.powi(power as i32));
    bytes.filter(|bytes| *bytes >= 1.0).map(|bytes| bytes as usize).ok_or("give a size, such as 200MB or 4GB".into())
}

/// A file to write that is not named as notebooks are, so that a slip cannot replace one.
pub fn no_notebook(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(crate::store::url_secrets::hide(text)))
        .filter(|path| !notebook::is_notebook(path))
        .ok_or("that is the name of a notebook")
}

fn memory_size(text: &str) -> Result<usize, String> {
    let enough = size(text).ok().filter(|bytes| *bytes >= LEAST_MEMORY);
    enough.ok_or_else(|| format!("give a size of {}MB or more, such as 200MB or 4GB", LEAST_MEMORY >> 20))
}

/// What narrows every result.
#[derive(Args)]
#[command(next_help_heading = "Filtering")]
pub struct FilterFlags {
    /// The first day: a date, today, yesterday or "30 days ago"
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY")]
    until: Option<String>,
    /// Keep only the records that meet a condition, such as "status = 404". It may be repeated
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    conditions: Vec<String>,
}

impl FilterFlags {
    /// They replace the ends of a notebook's range, and add to its conditions. An empty end takes that end away.
    pub fn apply_to(&self, filters: &mut Filters) {
        let is_given = |text: &String| !text.trim().is_empty();
        filters.since = self.since.clone().or(filters.since.take()).filter(is_given);
        filters.until = self.until.clone().or(filters.until.take()).filter(is_given);
        filters.conditions.extend(self.conditions.iter().filter(|text| is_given(text)).cloned());
    }
}

pub fn without_secrets(path: &str) -> Result<String> {
    Ok(crate::store::url_secrets::hide(path))
}

/// Log files, and the settings of the `read` cell that reads them.
#[derive(Args)]
pub struct SourceFlags {
    /// A file, a folder, a glob, a URL, or - for standard input
    #[arg(value_name = "FILE", required = true, value_parser = without_secrets)]
    pub files: Vec<String>,
    /// The format, if it is not to be detected
    #[arg(long, help_heading = "Reading")]
    format: Option<String>,
    /// Each record's time
    #[arg(long, value_name = "EXPR", help_heading = "Reading")]
    time: Option<String>,
    /// Each record's user
    #[arg(long, value_name = "EXPR", help_heading = "Reading")]
    user: Option<String>,
    /// Each record's event
    #[arg(long, value_name = "EXPR", help_heading = "Reading")]
    event: Option<String>,
    /// An nginx log_format, an Apache LogFormat, or a regex with named groups
    #[arg(long, help_heading = "Reading", allow_hyphen_values = true)]
    pattern: Option<String>,
    /// What separates the columns
    #[arg(long, help_heading = "Reading")]
    delimiter: Option<String>,
    /// The names of the columns of a file with no header
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading")]
    columns: Vec<String>,
    /// The text encoding, such as windows-1252
    #[arg(long, help_heading = "Reading")]
    encoding: Option<String>,
    /// How to read dates such as 03/04/2026, if the files do not show it
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first", "year-first"], help_heading = "Reading")]
    day_order: Option<String>,
    /// Leave out requests from bots, requests for static assets, or second copies of an event
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = ["bots", "assets", "duplicates"], help_heading = "Reading")]
    exclude: Vec<String>,
}

impl SourceFlags {
    /// A cell with the id `logs`, which reads `files`.
    pub fn cell(&self, files: Vec<String>) -> Cell {
        let Self { format, time, user, event, pattern, delimiter, encoding, day_order, .. } = self;
        let texts = [
            ("format", format),
            ("time", time),
            ("user", user),
            ("event", event),
            ("pattern", pattern),
            ("delimiter", delimiter),
            ("encoding", encoding),
            ("day_order", day_order),
        ];
        let mut cell = Cell::new("logs", "read").with("path", files);
        cell.settings.extend(texts.into_iter().filter_map(|(key, text)| Some((key.into(), text.clone()?.into()))));
        let lists = [("columns", &self.columns), ("exclude", &self.exclude)];
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .fold(cell, |cell, (key, list)| cell.with(key, list.clone()))
    }
}

/// A notebook, and what is asked of it.
#[derive(Args)]
pub struct NotebookFlags {
    /// A .felucca notebook or a .pig script
    #[arg(value_name = "NOTEBOOK")]
    pub path: PathBuf,
    /// Set a parameter
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub param: Vec<(String, String)>,
    /// This cell alone, and no sink
    #[arg(long, value_name = "CELL")]
    pub show: Option<String>,
}

impl NotebookFlags {
    /// The graph and, for a script, what it prints.
    pub fn load(&self, backticks: Backticks) -> Result<(Graph, Vec<Shown>)> {
        if notebook::is_script(&self.path) {
            return notebook::load_script(&self.path, Path::new(""), self.param.iter().cloned().collect(), backticks);
        }
        let mut graph = notebook::load(&self.path)?;
        for (name, value) in &self.param {
            // A slip in a name would otherwise leave the default in force, unnoticed.
            let mut texts = graph.cells.iter().map(|cell| cell.settings.to_string()).chain(graph.filters.labels());
            let is_used = texts.any(|text| text.replace("${", "$").contains(&format!("${name}")));
            if !graph.params.contains_key(name) && !is_used {
                let error = Error::usage(format!("{} has no parameter `{name}`", self.path.display()));
                return Err(error.suggesting(name, graph.params.keys().map(String::as_str)));
            }
            graph.params.insert(name.clone(), value.clone());
        }
        Ok((graph, Vec::new()))
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}
