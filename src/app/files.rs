//! Opening, saving and leaving notebooks, and keeping the open one in step with the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{Context, ViewportCommand};

use super::action::{Action, Spot};
use super::command::Command;
use super::dialogs::path::PathPrompt;
use super::job::Job;
use super::runner;
use super::window::{Dialog, Window};
use super::workbench::Workbench;
use crate::data::{Error, Result};
use crate::graph::{Cell, Graph};
use crate::notebook::{self, Autosave, Document, Draft, Edit};
use crate::store::is_url;

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub enum PathPurpose {
    Open,
    AddLog,
    FindLog(String),
    /// Saves, and then goes on with an action.
    Save(Option<Action>),
}

pub struct Files {
    pub home: PathBuf,
    pub drafts: Vec<Draft>,
    /// What another program wrote to the notebook's file while this window had changes of its own.
    pub conflict: Option<String>,
    autosave: Option<Autosave>,
    /// The graph that the draft was last brought in line with.
    autosaved: Option<Arc<Graph>>,
    /// It ends when the file no longer holds what was last seen in it.
    watcher: Option<Job<String>>,
    is_tour: bool,
}

impl Files {
    /// With the error, if unsaved work cannot be kept.
    pub fn new(home: &Path) -> (Self, Option<Error>) {
        let folder = home.join("recovery");
        let (drafts, autosave) = (Draft::abandoned_in(&folder), Autosave::start(&folder));
        let failure = autosave.as_ref().err().cloned();
        let autosave = autosave.ok();
        (
            Self {
                home: home.into(),
                drafts,
                conflict: None,
                autosave,
                autosaved: None,
                watcher: None,
                is_tour: false,
            },
            failure,
        )
    }

    fn watch(&mut self, ctx: &Context, path: Option<&Path>, seen: &str) {
        let seen = seen.to_owned();
        self.watcher = path.map(Path::to_owned).map(|path| {
            Job::spawn(ctx, move |cancel| {
                loop {
                    std::thread::sleep(WATCH_INTERVAL);
                    cancel.check()?;
                    // An editor may empty or remove the file for a moment while it saves.
                    if let Some(text) = std::fs::read_to_string(&path).ok().filter(|it| !it.is_empty() && *it != seen) {
                        return Ok(text);
                    }
                }
            })
        });
    }
}

impl Window {
    fn document(&self) -> Option<&Document> {
        self.workbench.as_ref().map(|workbench| &workbench.session.document)
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.document().is_some_and(Document::is_modified)
    }

    /// A dropped log joins the notebook that is being worked on.
    pub fn on_drop(&self, paths: Vec<PathBuf>) -> Action {
        let is_working = self.workbench.is_some() && (!self.files.is_tour || self.has_unsaved_changes());
        let joins = is_working && !paths.iter().any(|path| notebook::is_notebook(path));
        if joins { Action::AddLogs(paths) } else { Action::Open(paths) }
    }

    /// Does an action that ends the open notebook, whatever its changes. If the action fails, the notebook stays.
    pub fn leave_for(&mut self, ctx: &Context, action: Action) -> Result<()> {
        let document = match &action {
            Action::Command(Command::New) => Some(Document::untitled(&Graph { folder: here(), ..Graph::default() })?),
            Action::Command(Command::Tour) => Some(Document::open(&notebook::tour()?)?),
            Action::Open(paths) => Some(open(paths)?),
            Action::Recover(index) => Some(self.files.drafts[*index].document()?),
            _ => None,
        };
        self.workbench = document.map(|document| Workbench::new(document, self.engine.clone()));
        (self.failure, self.files.is_tour) = (None, matches!(action, Action::Command(Command::Tour)));
        self.note_saved(ctx);
        match action {
            Action::Command(Command::Quit) => ctx.send_viewport_cmd(ViewportCommand::Close),
            Action::Recover(index) => self.files.drafts.remove(index).discard(),
            Action::Open(paths) if !paths.iter().any(|path| notebook::is_notebook(path)) => {
                self.allow_hosts_of_selected(ctx);
                paths.iter().take(1).filter(|_| paths.len() == 1).for_each(|path| self.note_recent(ctx, path));
            }
            Action::Open(paths) => self.note_recent(ctx, &paths[0]),
            _ => {}
        }
        ctx.request_repaint();
        Ok(())
    }

    fn note_recent(&mut self, ctx: &Context, path: &Path) {
        // A list of recent files that cannot be written is not worth an interruption.
        _ = self.prefer(ctx, |preferences| preferences.note_recent(&absolute(path)));
    }

    /// Whoever types a URL means its host to be contacted.
    fn allow_hosts_of_selected(&mut self, ctx: &Context) {
        if let Some(Workbench { session, .. }) = &mut self.workbench {
            session.update(ctx);
            let hosts = session.selected().map(|cell| runner::effects(cell, &session.runner.env));
            hosts.into_iter().filter(|hosts| !hosts.is_empty()).for_each(|hosts| session.runner.agree(ctx, hosts));
        }
    }

    fn note_saved(&mut self, ctx: &Context) {
        let document = self.workbench.as_ref().map(|workbench| &workbench.session.document);
        self.files.watch(ctx, document.and_then(Document::path), document.map_or("", Document::saved_text));
        self.files.autosave.iter().for_each(|autosave| autosave.keep(document));
        self.files.conflict = None;
    }

    pub fn save(&mut self, ctx: &Context, then: Option<Action>) -> Result<()> {
        match self.document().and_then(Document::path).map(Path::to_owned) {
            Some(path) => return self.use_paths(ctx, PathPurpose::Save(then), vec![path]),
            None => self.ask_for_path(PathPurpose::Save(then)),
        }
        Ok(())
    }

    pub fn ask_for_path(&mut self, purpose: PathPurpose) {
        let own = self.document().filter(|_| !self.files.is_tour).map(|document| document.graph().folder.as_path());
        let recent = self.preferences.recent.first().and_then(|path| path.parent()).filter(|it| it.is_absolute());
        let folder = own.or(recent).map_or_else(here, Path::to_owned);
        let name = self.document().map_or("", Document::name);
        let prompt = match purpose {
            PathPurpose::Open => PathPrompt::to_open("Open a log or notebook", &folder),
            PathPurpose::AddLog => PathPrompt::to_open("Add a log", &folder),
            PathPurpose::FindLog(_) => PathPrompt::to_open("Where is the log?", &folder),
            PathPurpose::Save(_) => PathPrompt::to_save("Save the notebook", &folder, name, "felucca"),
        };
        self.dialog = Some(Dialog::Path(Box::new(prompt), purpose));
    }

    pub fn use_paths(&mut self, ctx: &Context, purpose: PathPurpose, paths: Vec<PathBuf>) -> Result<()> {
        ctx.request_repaint();
        let Some(Workbench { session, .. }) = self.workbench.as_mut().filter(|_| !matches!(purpose, PathPurpose::Open))
        else {
            return self.perform(ctx, Action::Open(paths));
        };
        let graph = session.document.graph().clone();
        if let PathPurpose::Save(then) = purpose {
            session.document.save_as(&paths[0])?;
            self.files.is_tour = false;
            self.note_saved(ctx);
            self.note_recent(ctx, &paths[0]);
            return then.map_or(Ok(()), |action| self.leave_for(ctx, action));
        }
        match purpose {
            PathPurpose::FindLog(id) => {
                let found = graph.cell(&id).map(|cell| path_setting(&graph.folder, &relocated(cell, paths)));
                session.apply(&[Edit::Set { cell: id, key: "path".into(), value: found }])?;
            }
            _ => session.insert(vec![read_cell(&graph.folder, &paths)], &Spot::default())?,
        }
        self.allow_hosts_of_selected(ctx);
        Ok(())
    }

    /// Keeps the draft up to date, and takes in what another program wrote.
    pub fn keep_in_step_with_disk(&mut self, ctx: &Context) -> Result<()> {
        let Some(document) = self.workbench.as_ref().map(|workbench| &workbench.session.document) else {
            return Ok(());
        };
        if !self.files.autosaved.as_ref().is_some_and(|graph| Arc::ptr_eq(graph, document.graph())) {
            self.files.autosave.iter().for_each(|autosave| autosave.keep(Some(document)));
            self.files.autosaved = Some(document.graph().clone());
        }
        let Some(Ok(text)) = Job::finished(&mut self.files.watcher) else { return Ok(()) };
        self.files.watch(ctx, document.path(), &text);
        self.files.conflict = Some(text);
        ctx.request_repaint();
        if document.is_modified() { Ok(()) } else { self.settle_conflict(true) }
    }

    pub fn settle_conflict(&mut self, takes_theirs: bool) -> Result<()> {
        if let (Some(text), Some(workbench), true) = (self.files.conflict.take(), &mut self.workbench, takes_theirs) {
            workbench.session.document.reload(&text)?;
            self.failure = None;
        }
        Ok(())
    }
}

fn here() -> PathBuf {
    absolute(Path::new("."))
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).ok().filter(|_| !is_url(&path.to_string_lossy())).unwrap_or_else(|| path.into())
}

/// A notebook, or else a new one beside these logs that reads them.
fn open(paths: &[PathBuf]) -> Result<Document> {
    match paths {
        [path] if notebook::is_notebook(path) => Document::open(path),
        _ if paths.iter().any(|path| notebook::is_notebook(path)) => {
            Err(Error::usage("a notebook cannot be opened together with other files").with_help("open it alone"))
        }
        _ => {
            let beside = paths.first().map(|path| absolute(path)).and_then(|path| path.parent().map(Path::to_owned));
            let folder = beside.filter(|folder| folder.is_dir()).unwrap_or_else(here);
            Document::untitled(&Graph { cells: vec![read_cell(&folder, paths)], folder, ..Graph::default() })
        }
    }
}

/// It is named after its first file.
fn read_cell(folder: &Path, paths: &[PathBuf]) -> Cell {
    let stem = paths.first().and_then(|path| path.file_prefix()?.to_str()).unwrap_or_default();
    let id = stem.replace(|c: char| !c.is_alphanumeric(), "_").trim_matches('_').to_lowercase();
    let id = if id.starts_with(char::is_alphabetic) { &id } else { "logs" };
    Cell::new(id, "read").with("path", path_setting(folder, paths))
}

fn path_setting(folder: &Path, paths: &[PathBuf]) -> toml::Value {
    let spelt = |path: &PathBuf| notebook::path_setting(folder, path);
    match paths {
        [path] => spelt(path).into(),
        _ => Vec::from_iter(paths.iter().map(spelt)).into(),
    }
}

/// A cell that read a glob or several files reads the same names in the folder of the one file that was found.
fn relocated(cell: &Cell, found: Vec<PathBuf>) -> Vec<PathBuf> {
    let items =
        cell.settings.get("path").map(|paths| paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice));
    let old = Vec::from_iter(items.unwrap_or_default().iter().filter_map(toml::Value::as_str));
    let is_many = old.len() > 1 || old.iter().any(|path| path.contains(['*', '?', '[']));
    match found.as_slice() {
        [file] if is_many && file.is_file() => {
            old.iter().filter_map(|path| Some(file.with_file_name(Path::new(path).file_name()?))).collect()
        }
        _ => found,
    }
}
