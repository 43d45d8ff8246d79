//! A notebook that is open: its text, what the text says, and the steps that can be undone.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use toml_edit::DocumentMut;

use super::{CellPositions, Edit, Overview, Tile, file, is_script, load_script};
use crate::data::{Error, Result};
use crate::graph::{Cell, Graph};
use crate::lang::pig::Backticks;
use crate::ops::Kind;
use crate::platform;
use crate::store::{is_url, resolve};

const UNDO_STEPS: usize = 500;
/// Edits of one setting that follow each other this closely are one step, so that typing is undone by the phrase.
const TYPING_PAUSE: Duration = Duration::from_millis(1200);

pub struct Document {
    /// `None` until it is first saved.
    path: Option<PathBuf>,
    now: Version,
    /// The text that is on disk, or else the text that it began with.
    saved: String,
    undo: Vec<String>,
    redo: Vec<String>,
    last_typed: Option<(Edit, Instant)>,
}

/// The text is the truth, and the rest is read from it, so what the window shows is what a save writes.
#[derive(Clone)]
struct Version {
    text: String,
    graph: Arc<Graph>,
    title: String,
    layout: CellPositions,
    board: Vec<Tile>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Presentation {
    title: String,
    layout: toml::Table,
}

impl Version {
    fn read(text: String, folder: &Path) -> Result<Self> {
        let graph = Arc::new(file::parse(&text, folder)?);
        let Presentation { title, layout } = toml::from_str(&text).unwrap_or_default();
        // A position that cannot be read is left to the automatic layout.
        let is_near = |at: &[f32; 2]| at.iter().all(|at| at.abs() < 1e6);
        let position = |(id, at): (String, toml::Value)| Some((id, at.try_into().ok().filter(is_near)?));
        let board = file::board_in(&text);
        Ok(Self { text, graph, title, board, layout: layout.into_iter().filter_map(position).collect() })
    }

    fn edited(&self, edit: &Edit) -> Result<Self> {
        let mut file: DocumentMut = self.text.parse().map_err(|cause| Error::usage(format!("{cause}")))?;
        edit.apply(&mut file, &self.graph);
        Self::read(file.to_string(), &self.graph.folder)
    }

    /// The same notebook in another folder, with its relative paths leading where they did, and fit to be saved.
    fn moved_to(&self, folder: &Path, real_folder: &Path) -> Result<Self> {
        let edits = self.graph.cells.iter().flat_map(|cell| rebased_paths(cell, &self.graph.folder, real_folder));
        let mut edits = edits.filter(|_| folder != self.graph.folder);
        let text = edits.try_fold(self.clone(), |version, edit| version.edited(&edit))?.text;
        Self::read(file::without_secrets(&text), folder)
    }
}

impl Document {
    pub fn untitled(graph: &Graph) -> Result<Self> {
        Self::from_text(file::to_text(graph), None, &graph.folder)
    }

    pub fn untitled_board(overview: &Overview) -> Result<Self> {
        Self::from_text(overview.to_text(), None, &overview.graph.folder)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |cause| Error::file("read", path, cause);
        let path = std::path::absolute(path).map_err(unreadable)?;
        let folder = path.parent().unwrap_or(&path).to_owned();
        // A script becomes a new notebook, so that saving never writes over it.
        if is_script(&path) {
            return Self::untitled(&load_script(&path, &folder, Default::default(), Backticks::Skip)?.0);
        }
        Self::from_text(std::fs::read_to_string(&path).map_err(unreadable)?, Some(path), &folder)
    }

    /// A document whose `text` was never saved.
    pub(super) fn recovered(text: String, path: Option<PathBuf>, folder: &Path) -> Result<Self> {
        let saved = path.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        Ok(Self { saved, ..Self::from_text(text, path, folder)? })
    }

    fn from_text(text: String, path: Option<PathBuf>, folder: &Path) -> Result<Self> {
        let now = Version::read(text.clone(), folder)?;
        Ok(Self { path, now, saved: text, undo: Vec::new(), redo: Vec::new(), last_typed: None })
    }

    /// Every change makes a new `Arc`.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.now.graph
    }

    pub fn text(&self) -> &str {
        &self.now.text
    }

    pub fn saved_text(&self) -> &str {
        &self.saved
    }

    pub fn title(&self) -> &str {
        &self.now.title
    }

    pub fn layout(&self) -> &CellPositions {
        &self.now.layout
    }

    pub fn board(&self) -> &[Tile] {
        &self.now.board
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Its title, or else its file's name.
    pub fn name(&self) -> &str {
        let stem = || self.path()?.file_stem()?.to_str();
        Some(self.title()).filter(|title| !title.is_empty()).or_else(stem).unwrap_or("Untitled")
    }

    pub fn is_modified(&self) -> bool {
        self.now.text != self.saved
    }

    /// Makes all of the edits as one step, or none of them.
    pub fn edit(&mut self, edits: &[Edit]) -> Result<()> {
        let edited = edits.iter().try_fold(self.now.clone(), |version, edit| version.edited(edit))?;
        if edited.text == self.now.text {
            return Ok(());
        }
        let typed = edits.first().filter(|edit| edits.len() == 1 && edit.target().is_some());
        let continues = |(last, at): (Edit, Instant)| {
            typed.is_some_and(|typed| typed.target() == last.target()) && at.elapsed() < TYPING_PAUSE
        };
        if self.last_typed.take().is_some_and(continues) {
            self.now = edited;
        } else {
            self.step_to(edited);
        }
        self.last_typed = typed.map(|edit| (edit.clone(), Instant::now()));
        Ok(())
    }

    fn step_to(&mut self, version: Version) {
        self.undo.push(std::mem::replace(&mut self.now, version).text);
        self.undo.drain(..self.undo.len().saturating_sub(UNDO_STEPS));
        self.redo.clear();
        self.last_typed = None;
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self) {
        let left = self.undo.pop().map(|text| self.return_to(text));
        self.redo.extend(left);
    }

    pub fn redo(&mut self) {
        let left = self.redo.pop().map(|text| self.return_to(text));
        self.undo.extend(left);
    }

    fn return_to(&mut self, text: String) -> String {
        self.last_typed = None;
        let version = Version::read(text, &self.now.graph.folder).expect("it was read when it was current");
        std::mem::replace(&mut self.now, version).text
    }

    /// Takes the text that another program wrote to the file, as a step that can be undone.
    pub fn reload(&mut self, text: &str) -> Result<()> {
        self.step_to(Version::read(text.into(), &self.now.graph.folder)?);
        self.saved = text.into();
        Ok(())
    }

    /// The work of saving it as it is now, for any thread to do. Editing may go on meanwhile.
    pub fn save_as(&self, path: PathBuf) -> impl FnOnce() -> Result<Saved> + Send + use<> {
        let version = self.now.clone();
        move || {
            let path = std::path::absolute(&path).map_err(|cause| Error::file("write", &path, cause))?;
            let folder = path.parent().unwrap_or(&path);
            let real_folder = file::real_folder(folder);
            let text = version.moved_to(folder, &real_folder)?.text;
            file::save(&path, &text)?;
            Ok(Saved { path, real_folder, text })
        }
    }

    /// Takes the saved file as its own.
    pub fn mark_saved(&mut self, Saved { path, real_folder, text }: Saved) -> Result<()> {
        let from = &self.now.graph.folder;
        let to = path.parent().unwrap_or(&path);
        for text in self.undo.iter_mut().chain(&mut self.redo).filter(|_| from != to) {
            *text = Version::read(text.clone(), from)?.moved_to(to, &real_folder)?.text;
        }
        self.now = self.now.moved_to(to, &real_folder)?;
        self.saved = text;
        self.path = Some(path);
        self.last_typed = None;
        Ok(())
    }
}

/// What a save wrote, and where.
pub struct Saved {
    pub path: PathBuf,
    real_folder: PathBuf,
    text: String,
}

fn rebased_paths(cell: &Cell, from: &Path, to: &Path) -> Vec<Edit> {
    let is_path = |key: &str| {
        let setting = cell.operator().and_then(|operator| operator.setting(key));
        setting.is_some_and(|it| matches!(it.kind, Kind::InputPath | Kind::OutputPath | Kind::List(Kind::InputPath)))
    };
    let is_relative = |path: &str| {
        !matches!(path, "" | "-")
            && !path.starts_with(['~', '$'])
            && !is_url(path)
            && !platform::is_absolute_anywhere(path)
    };
    let rebased = |value: &toml::Value| match value.as_str().filter(|path| is_relative(path)) {
        Some(path) => platform::portable(&file::path_from(to, &resolve(from, path))).into(),
        None => value.clone(),
    };
    let edit = |(key, old): (&String, &toml::Value)| {
        let new = old.as_array().map_or_else(|| rebased(old), |paths| Vec::from_iter(paths.iter().map(rebased)).into());
        (new != *old).then(|| Edit::Set { cell: cell.id.clone(), key: key.clone(), value: Some(new) })
    };
    cell.settings.iter().filter(|(key, _)| is_path(key)).filter_map(edit).collect()
}
