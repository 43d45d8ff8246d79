//! Unsaved work, kept on disk so that a crash loses none of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Document, file};
use crate::data::{Error, Result};
use crate::ops::READ;
use crate::platform;
use crate::store::WholeFile;

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stored {
    version: u32,
    name: String,
    path: Option<PathBuf>,
    folder: PathBuf,
    text: String,
}

/// Keeps one window's draft. A lock beside it tells other windows that its owner is alive.
pub struct Autosave {
    writer: Option<(Sender<Option<Stored>>, JoinHandle<()>)>,
}

impl Autosave {
    pub fn start(folder: &Path) -> Result<Self> {
        let draft = folder.join(format!("{:016x}.draft", fastrand::u64(..)));
        let lock_path = draft.with_extension("lock");
        let locked = |file: File| file.lock().map(|()| file);
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(&lock_path)).and_then(locked);
        let lock = lock.map_err(|cause| {
            Error::file("keep unsaved changes in", folder, cause).with_help(
                "a crash would lose them: save often, or set XDG_DATA_HOME to a folder that you can write to",
            )
        })?;
        let (sender, drafts) = channel::<Option<Stored>>();
        let writer = std::thread::spawn(move || {
            while let Ok(first) = drafts.recv() {
                // A write that fails leaves the draft before it, and the next edit tries again.
                match drafts.try_iter().last().unwrap_or(first) {
                    Some(stored) => _ = toml::to_string(&stored).map(|text| WholeFile::save(&draft, text.as_bytes())),
                    None => _ = fs::remove_file(&draft),
                }
            }
            drop(lock);
            _ = fs::remove_file(lock_path);
        });
        Ok(Self { writer: Some((sender, writer)) })
    }

    /// Keeps the document if it has unsaved changes, and otherwise forgets the draft. It does not wait for the disk.
    pub fn keep(&self, document: Option<&Document>) {
        let stored = document.filter(|document| document.is_modified()).map(|document| Stored {
            version: VERSION,
            name: document.name().into(),
            path: document.path().map(Path::to_owned),
            folder: document.graph().folder.clone(),
            text: super::file::without_secrets(document.text()),
        });
        if let Some((sender, _)) = &self.writer {
            _ = sender.send(stored);
        }
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        if let Some((sender, writer)) = self.writer.take() {
            drop(sender);
            _ = writer.join();
        }
    }
}

/// Unsaved work that a window left behind.
#[derive(Clone, PartialEq)]
pub struct UnsavedNotebook {
    file: PathBuf,
    stored: Stored,
    /// When it was last edited.
    pub time: SystemTime,
}

impl UnsavedNotebook {
    pub fn abandoned_in(folder: &Path) -> Vec<Self> {
        let is_in_use = |file: &Path| File::open(file.with_extension("lock")).is_ok_and(|it| it.try_lock().is_err());
        let read = |file: PathBuf| {
            let stored: Stored = toml::from_str(&fs::read_to_string(&file).ok()?).ok()?;
            let time = modified(&file)?;
            (stored.version == VERSION).then_some(Self { file, stored, time })
        };
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let drafts = files.filter(|file| file.extension().is_some_and(|extension| extension == "draft"));
        drafts.filter(|file| !is_in_use(file)).filter_map(read).collect()
    }

    /// The last of the drafts in `folder` that are newer than the notebook `opened`, or were begun on that log.
    pub fn newest_of(opened: &Path, folder: &Path) -> Option<Self> {
        let opened = platform::canonical(opened).ok()?;
        let is_opened = |path: &Path| platform::canonical(path).is_ok_and(|path| path == opened);
        let is_of_it = |draft: &Self| match &draft.stored.path {
            Some(path) => is_opened(path) && modified(path) <= Some(draft.time),
            None => draft.first_log().is_some_and(|log| is_opened(&log)),
        };
        Self::abandoned_in(folder).into_iter().filter(is_of_it).max_by_key(|draft| draft.time)
    }

    fn first_log(&self) -> Option<PathBuf> {
        let graph = file::parse(&self.stored.text, &self.stored.folder).ok()?;
        let path = graph.cells.iter().find(|cell| cell.is(&READ))?.settings.get("path")?;
        Some(graph.folder.join(path.get(0).unwrap_or(path).as_str()?))
    }

    pub fn name(&self) -> &str {
        &self.stored.name
    }

    pub fn document(&self) -> Result<Document> {
        Document::recovered(self.stored.text.clone(), self.stored.path.clone(), &self.stored.folder)
    }

    pub fn discard(self) {
        _ = fs::remove_file(self.file.with_extension("lock"));
        _ = fs::remove_file(self.file);
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
