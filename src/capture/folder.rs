//! The folder of event files: appending durably, rotating, and repairing after a crash.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::checkpoint::{Checkpoint, Topics};
use super::event::{Event, Identity};
use crate::data::{Error, Result};
use crate::platform::{append_options, sync_folder, truncate};

/// `read` passes over names that start with an underscore.
const CHECKPOINT: &str = "_capture.checkpoint";
const LOCK: &str = "_capture.lock";

pub struct Folder {
    path: PathBuf,
    file_size: u64,
    /// It also covers the open file, unlike the saved one.
    checkpoint: Checkpoint,
    open: Option<OpenFile>,
    _lock: File,
}

/// The file whose number is the checkpoint's `next_file`.
struct OpenFile {
    path: PathBuf,
    file: File,
    /// Where its last whole, durable line ends.
    length: u64,
}

impl Folder {
    pub fn open(path: &Path, file_size: u64) -> Result<Self> {
        let failed = |cause| Error::file("write", path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::create(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => Error::run(format!("another capture is writing to {}", path.display()))
                .with_help("stop it, or give this one a folder of its own"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        let checkpoint = Checkpoint::load(&path.join(CHECKPOINT))?;
        let mut folder = Self { path: path.into(), file_size, checkpoint, open: None, _lock: lock };
        for (number, file) in event_files(path).map_err(failed)? {
            if number < folder.checkpoint.next_file {
                continue;
            }
            if file.extension().is_some_and(|extension| extension == "jsonl") {
                folder.open = Some(folder.recover(&file).map_err(|cause| Error::file("repair", &file, cause))?);
                folder.checkpoint.next_file = number;
            } else {
                // It was compressed, so it cannot go on.
                folder.open = None;
                folder.checkpoint.next_file = number + 1;
            }
        }
        Ok(folder)
    }

    pub fn topics(&self) -> &Topics {
        &self.checkpoint.topics
    }

    /// Learns what a file holds, and cuts off a last line that a crash left unfinished, which nobody was told of.
    fn recover(&mut self, path: &Path) -> io::Result<OpenFile> {
        let file = append_options().read(true).open(path)?;
        let mut lines = BufReader::new(&file);
        let mut line = Vec::new();
        let mut length = 0;
        while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            length += line.len() as u64;
            Identity::of_line(&line).into_iter().for_each(|identity| self.checkpoint.remember(identity));
            line.clear();
        }
        truncate(&file, length)?;
        // A retry of one of these lines will be acknowledged, so they must be durable now.
        file.sync_data()?;
        sync_folder(&self.path)?;
        Ok(OpenFile { path: path.into(), file, length })
    }

    /// Stores the events that are new. When it returns they are on disk or, after an error, none of them is.
    pub fn append(&mut self, mut events: Vec<Event>) -> Result<()> {
        if self.open.as_ref().is_some_and(|open| open.length >= self.file_size || !self.is_current(open)) {
            self.close_file()?;
        }
        let mut in_this_group = HashSet::new();
        events.retain(|event| match event.identity {
            Identity::Message(id) => !self.checkpoint.has_message(id) && in_this_group.insert(id),
            Identity::Kafka(_) => true,
        });
        if events.is_empty() {
            return Ok(());
        }
        let lines: String = events.iter().map(|event| event.line.as_str()).collect();
        self.write(lines.as_bytes()).map_err(|cause| Error::file("write to", &self.path, cause))?;
        events.into_iter().for_each(|event| self.checkpoint.remember(event.identity));
        Ok(())
    }

    fn todays_file(&self) -> PathBuf {
        self.path.join(format!("events-{:06}-{}.jsonl", self.checkpoint.next_file, Timestamp::now().strftime("%Y%m%d")))
    }

    /// False from the next day on, and once something has moved or deleted it.
    fn is_current(&self, open: &OpenFile) -> bool {
        open.path == self.todays_file() && fs::metadata(&open.path).is_ok_and(|now| now.len() == open.length)
    }

    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        let open = match &mut self.open {
            Some(open) => open,
            None => {
                let path = self.todays_file();
                let file = append_options().create(true).open(&path)?;
                sync_folder(&self.path)?;
                self.open.insert(OpenFile { length: file.metadata()?.len(), path, file })
            }
        };
        let written = open.file.write_all(lines).and_then(|()| open.file.sync_data());
        match written {
            Ok(()) => open.length += lines.len() as u64,
            Err(_) => truncate(&open.file, open.length)?,
        }
        written
    }

    /// Makes the open file one that is never needed again.
    pub fn close_file(&mut self) -> Result<()> {
        if self.open.take().is_none() {
            return Ok(());
        }
        self.checkpoint.next_file += 1;
        self.checkpoint.save(&self.path.join(CHECKPOINT))?;
        sync_folder(&self.path).map_err(|cause| Error::file("write to", &self.path, cause))
    }
}

/// The files named `events-NUMBER-…`, by number.
fn event_files(folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let parts = name.strip_prefix("events-").and_then(|rest| rest.split_once('-'));
        let is_own = |(number, rest): &(&str, &str)| number.len() >= 6 && rest.contains(".jsonl");
        let number = parts.filter(is_own).and_then(|(number, _)| number.parse::<u32>().ok());
        files.extend(number.map(|number| (number.into(), path.clone())));
    }
    files.sort();
    Ok(files)
}
