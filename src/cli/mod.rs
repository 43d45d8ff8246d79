//! The terminal: one file for each command, and what they share.

mod bars;
mod capture;
mod compact;
mod completions;
mod describe;
mod execute;
mod explain;
mod flags;
mod follow;
mod logging;
mod messages;
mod output;
mod overview;
mod progress;
mod python;
mod query;
mod read;
mod reading;
mod results;
mod run;
mod session;
mod tiles;
mod window;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cluster;
use crate::data::{Error, Fault, Result, nearest};

/// Daily active users, retention and funnels from raw log files. With no command it opens the window.
#[derive(Parser)]
#[command(
    name = "felucca",
    version,
    override_usage = "felucca [OPTIONS] [FILE]...\n       felucca [OPTIONS] <COMMAND>"
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A notebook, or log files, to open in the window
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    log: logging::LogFlags,
}

#[derive(Subcommand)]
enum Command {
    Read(read::Read),
    Describe(describe::Describe),
    Overview(overview::OverviewCommand),
    Query(query::Query),
    Run(run::RunCommand),
    Explain(explain::Explain),
    Compact(compact::Compact),
    Capture(capture::Capture),
    Completions(completions::Completions),
    /// Writes the man pages, for a package
    #[command(hide = true)]
    ManPages {
        folder: PathBuf,
    },
    #[command(hide = true)]
    PythonRequest(python::PythonRequest),
    /// One of Spark's tasks, which its executors start
    #[command(hide = true)]
    Task {
        job: PathBuf,
        share: usize,
        attempt: u64,
    },
}

pub fn main() -> ExitCode {
    crate::platform::prepare_process();
    let Err(error) = dispatch(Arguments::parse()) else { return ExitCode::SUCCESS };
    tracing::info!(fault = ?error.fault, cell = error.cell, setting = error.setting, "failed");
    match error.fault {
        // As a shell reports a program that an interrupt or a closed pipe ended.
        Fault::Cancelled => return ExitCode::from(if session::was_interrupted() { 130 } else { 141 }),
        Fault::Run | Fault::Usage => messages::error(&error),
    }
    ExitCode::from(if error.fault == Fault::Usage { 2 } else { 1 })
}

fn dispatch(arguments: Arguments) -> Result<()> {
    arguments.log.start(arguments.command.is_none().then(window::log_file).flatten())?;
    match arguments.command {
        Some(Command::Read(command)) => command.run(),
        Some(Command::Describe(command)) => command.run(),
        Some(Command::Overview(command)) => command.run(),
        Some(Command::Query(command)) => command.run(),
        Some(Command::Run(command)) => command.run(),
        Some(Command::Explain(command)) => command.run(),
        Some(Command::Compact(command)) => command.run(),
        Some(Command::Capture(command)) => command.run(),
        Some(Command::Completions(command)) => command.run(Arguments::command()),
        Some(Command::ManPages { folder }) => clap_mangen::generate_to(Arguments::command(), &folder)
            .map_err(|cause| Error::file("write", &folder, cause)),
        Some(Command::PythonRequest(command)) => command.run(),
        Some(Command::Task { job, share, attempt }) => cluster::worker::run(&job, share, attempt),
        None => {
            arguments.files.iter().take(1).try_for_each(|file| refuse_misspelt_command(file))?;
            window::open(arguments.files)
        }
    }
}

fn refuse_misspelt_command(file: &Path) -> Result<()> {
    let word = file.to_string_lossy();
    let commands = Arguments::command();
    let shown = commands.get_subcommands().filter(|command| !command.is_hide_set());
    match nearest(&word, shown.map(|command| command.get_name())).filter(|_| !file.exists()) {
        Some(command) => {
            Err(Error::usage(format!("`{word}` is no command and no file"))
                .with_help(format!("did you mean `{command}`?")))
        }
        None => Ok(()),
    }
}
