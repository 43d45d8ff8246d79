//! The log: what a run does, for `-v` and for bug reports.
//!
//! A user must be able to share it unread. So an event holds counts, times, kinds and the ids of cells, and never a
//! path, a URL, a setting, a parameter, a value from the data or the text of an error, which may quote any of those.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgAction, Args};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::flags::no_notebook;
use crate::data::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Logging")]
pub struct LogFlags {
    /// Log each step to standard error; twice for more detail
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    /// Add the detailed log to this file, to attach to a bug report
    #[arg(long, global = true, value_name = "FILE", value_parser = no_notebook)]
    log_file: Option<PathBuf>,
}

impl LogFlags {
    /// Without `--log-file` the log goes to `usual_file`, if there is one and it can be written.
    pub fn start(&self, usual_file: Option<PathBuf>) -> Result<()> {
        let file = match &self.log_file {
            Some(path) => Some(append_to(path).map_err(|cause| Error::file("write", path, cause))?),
            None => usual_file.and_then(|path| rotated(&path).ok()),
        };
        if file.is_none() && self.verbose == 0 {
            return Ok(());
        }
        // Libraries may log URLs and headers.
        let own = |level| Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let level = match self.verbose {
            0 => LevelFilter::OFF,
            1 => LevelFilter::INFO,
            _ => LevelFilter::DEBUG,
        };
        let to_terminal = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
        let to_file = file.map(|file| {
            let layer = tracing_subscriber::fmt::layer().with_writer(Arc::new(file)).log_internal_errors(false);
            layer.with_filter(own(LevelFilter::DEBUG))
        });
        _ = tracing_subscriber::registry().with(to_terminal.with_filter(own(level))).with(to_file).try_init();

        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            tracing::error!(at = panic.location().map(tracing::field::display), "panicked");
            report_panic(panic);
        }));
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            os = std::env::consts::OS,
            arch = std::env::consts::ARCH,
            "started"
        );
        Ok(())
    }
}

fn append_to(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).open(path)
}

/// A log that nobody asked for must not grow for ever.
fn rotated(path: &Path) -> std::io::Result<File> {
    const MOST_BYTES: u64 = 1 << 20;
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    if path.metadata().is_ok_and(|file| file.len() > MOST_BYTES) {
        std::fs::rename(path, path.with_added_extension("1"))?;
    }
    append_to(path)
}
