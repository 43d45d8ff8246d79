//! Opening, saving and leaving notebooks, and keeping the open one in step with the disk. No frame waits for the
//! disk: each action starts work on another thread, and a later frame takes in its result.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{Context, ViewportCommand};

use super::{Dialog, MainWindow, Tour};
use crate::app::action::{Action, InsertionPoint};
use crate::app::chosen_paths::{absolute, here, named_sources, open, path_setting, read_cell, read_cells, relocated};
use crate::app::command::Command;
use crate::app::dialogs::path::PathPrompt;
use crate::app::disk_queue::DiskQueue;
use crate::app::home::RECOVERY;
use crate::app::job::Job;
use crate::app::results::TableQuestion;
use crate::app::runner;
use crate::app::workbench::Workbench;
use crate::data::{Error, Result};
use crate::engine::Control;
use crate::graph::{Cell, Graph};
use crate::notebook::{self, Autosave, Document, Edit, Saved, UnsavedNotebook};
use crate::ops::READ;

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub enum PathPurpose {
    Open,
    AddLog,
    FindLog(String),
    /// Adds a file to look the rows on this wire up in.
    LookUp(String),
    /// Saves, and then goes on with an action.
    Save(Option<Action>),
}

/// What is left to do once queued work has ended. Those with a number apply only to that notebook.
pub enum DiskOutcome {
    Nothing,
    Saved(u64, Saved, Option<Action>),
    LogsAdded(u64, Vec<Cell>),
    LogFound(u64, Edit),
    /// The wire to look up, and the cell that reads the file to look in.
    LookUpAdded(u64, String, Cell),
    DraftFound(u64, UnsavedNotebook),
}

/// A notebook that is being read.
struct Opening {
    action: Action,
    recovered: Option<UnsavedNotebook>,
    /// The open notebook as it was when the user chose to leave it.
    left: Option<Arc<Graph>>,
    job: Option<Job<Document>>,
}

pub struct Files {
    pub queue: DiskQueue<DiskOutcome>,
    opening: Option<Opening>,
    /// Counts the notebooks that this window has had open.
    notebook_number: u64,
    pub home: PathBuf,
    pub drafts: Vec<UnsavedNotebook>,
    /// Unsaved work on what was opened, which is newer than its file.
    offered: Option<UnsavedNotebook>,
    /// What another program wrote to the notebook's file while this window had changes of its own.
    pub conflict: Option<String>,
    autosave: Option<Autosave>,
    /// Why there is none. It is shown with the first document, which would otherwise clear it.
    autosave_failure: Option<Error>,
    /// The graph that the draft was last brought in line with.
    autosaved: Option<Arc<Graph>>,
    /// It ends when the file no longer holds what was last seen in it.
    watcher: Option<Job<String>>,
    is_tour: bool,
}

impl Files {
    pub fn new(ctx: &Context, home: PathBuf, drafts: Vec<UnsavedNotebook>, autosave: Result<Autosave>) -> Self {
        Self {
            queue: DiskQueue::start(ctx),
            opening: None,
            notebook_number: 0,
            home,
            drafts,
            offered: None,
            conflict: None,
            autosave_failure: autosave.as_ref().err().cloned(),
            autosave: autosave.ok(),
            autosaved: None,
            watcher: None,
            is_tour: false,
        }
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_some()
    }

    /// The draft to offer above the open notebook, by its index.
    pub fn newer_draft(&self) -> Option<usize> {
        self.drafts.iter().position(|draft| Some(draft) == self.offered.as_ref())
    }

    fn look_for_draft(&mut self, opened: PathBuf) {
        let folder = self.home.join(RECOVERY);
        let number = self.notebook_number;
        self.queue.push(move || {
            let draft = UnsavedNotebook::newest_of(&opened, &folder);
            Ok(draft.map_or(DiskOutcome::Nothing, |draft| DiskOutcome::DraftFound(number, draft)))
        });
    }

    pub fn discard(&mut self, draft: UnsavedNotebook) {
        self.drafts.retain(|other| *other != draft);
        self.queue.push(move || {
            draft.discard();
            Ok(DiskOutcome::Nothing)
        });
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

impl MainWindow {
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
    pub fn leave_for(&mut self, ctx: &Context, action: Action) {
        let mut recovered = None;
        let job = match action.clone() {
            Action::Command(Command::New) => {
                Job::spawn(ctx, |_| Document::untitled(&Graph { folder: here(), ..Graph::default() }))
            }
            Action::Command(Command::Tour) => Job::spawn(ctx, |_| Document::open(&notebook::tour()?)),
            Action::Open(paths) => {
                let engine = self.engine.clone();
                let wants_overview = self.preferences.opens_overview;
                Job::spawn(ctx, move |cancel| open(&paths, &engine, wants_overview, &Control::cancelled_by(cancel)))
            }
            Action::Recover(index) => {
                recovered = self.files.drafts.get(index).cloned();
                let Some(draft) = recovered.clone() else { return };
                Job::spawn(ctx, move |_| draft.document())
            }
            _ => return self.switch_to(ctx, None, action),
        };
        let left = self.document().map(|document| document.graph().clone());
        self.files.opening = Some(Opening { action, recovered, left, job: Some(job) });
    }

    fn finish_opening(&mut self, ctx: &Context) -> Result<()> {
        let document = self.files.opening.as_mut().and_then(|opening| Job::finished(&mut opening.job));
        let Some(document) = document else { return Ok(()) };
        let Some(Opening { action, recovered, left, .. }) = self.files.opening.take() else { return Ok(()) };
        if self.has_unsaved_changes() && self.document().map(Document::graph) != left.as_ref() {
            // It was edited meanwhile, so the user is asked again.
            return self.perform(ctx, action);
        }
        self.switch_to(ctx, Some(document?), action);
        recovered.into_iter().for_each(|draft| self.files.discard(draft));
        Ok(())
    }

    fn switch_to(&mut self, ctx: &Context, document: Option<Document>, action: Action) {
        self.workbench = document.map(|document| Workbench::new(document, self.engine.clone()));
        self.files.notebook_number += 1;
        self.files.opening = None;
        self.failure = self.files.autosave_failure.take();
        self.files.is_tour = matches!(action, Action::Command(Command::Tour));
        self.tour = self.files.is_tour.then(Tour::default);
        self.note_saved(ctx);
        let opened = match &action {
            Action::Open(paths) => paths.first().cloned(),
            Action::Command(Command::Tour) => self.document().and_then(Document::path).map(Path::to_owned),
            _ => None,
        };
        opened.into_iter().for_each(|path| self.files.look_for_draft(path));
        match action {
            Action::Command(Command::Quit) => ctx.send_viewport_cmd(ViewportCommand::Close),
            Action::Open(paths) if !paths.iter().any(|path| notebook::is_notebook(path)) => {
                self.allow_hosts_of_selected(ctx);
                paths.iter().take(1).filter(|_| paths.len() == 1).for_each(|path| self.note_recent(path));
            }
            Action::Open(paths) => self.note_recent(&paths[0]),
            _ => {}
        }
        ctx.request_repaint();
    }

    fn note_recent(&mut self, path: &Path) {
        self.preferences.note_recent(&absolute(path));
        let save = self.preferences_to_save();
        // A list of recent files that cannot be written is not worth an interruption.
        self.files.queue.push(move || save().or(Ok(DiskOutcome::Nothing)));
    }

    pub fn preferences_to_save(&self) -> impl FnOnce() -> Result<DiskOutcome> + use<> {
        let preferences = self.preferences.clone();
        let home = self.files.home.clone();
        move || preferences.save(&home).map(|()| DiskOutcome::Nothing)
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
        self.files.offered = None;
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
            PathPurpose::LookUp(_) => PathPrompt::to_open("Look up in which file?", &folder),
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
        let number = self.files.notebook_number;
        let queue = &mut self.files.queue;
        match purpose {
            PathPurpose::Save(then) => {
                let save = session.document.save_as(paths[0].clone());
                queue.push(move || Ok(DiskOutcome::Saved(number, save()?, then)));
            }
            PathPurpose::LookUp(wire) => {
                queue.push(move || Ok(DiskOutcome::LookUpAdded(number, wire, read_cell(&graph.folder, &paths))));
            }
            PathPurpose::FindLog(id) => queue.push(move || {
                let found = graph.cell(&id).map(|cell| path_setting(&graph.folder, &relocated(cell, paths)));
                Ok(DiskOutcome::LogFound(number, Edit::Set { cell: id, key: "path".into(), value: found }))
            }),
            _ => {
                let engine = self.engine.clone();
                queue.push(move || {
                    Ok(DiskOutcome::LogsAdded(number, read_cells(&graph.folder, &paths, &engine, &Control::default())))
                });
            }
        }
        Ok(())
    }

    fn finish(&mut self, ctx: &Context, finished: DiskOutcome) -> Result<()> {
        let current = self.files.notebook_number;
        let session = self.workbench.as_mut().map(|workbench| &mut workbench.session);
        match (finished, session) {
            (DiskOutcome::Saved(number, saved, then), Some(session)) if number == current => {
                let path = saved.path.clone();
                session.document.mark_saved(saved)?;
                self.files.is_tour = false;
                self.note_saved(ctx);
                self.note_recent(&path);
                return then.map_or(Ok(()), |action| self.perform(ctx, action));
            }
            (DiskOutcome::LogsAdded(number, cells), Some(session)) if number == current => {
                session.update(ctx);
                session.insert(named_sources(session.document.graph(), cells), &InsertionPoint::default())?;
            }
            (DiskOutcome::LookUpAdded(number, wire, cell), Some(session)) if number == current => {
                session.update(ctx);
                let same =
                    session.document.graph().cells.iter().find(|old| old.is(&READ) && old.settings == cell.settings);
                let mut other = same.map(|same| same.id.clone());
                if other.is_none() {
                    session.insert(named_sources(session.document.graph(), vec![cell]), &InsertionPoint::default())?;
                    other = session.selection.last().cloned();
                }
                self.ask_about_table(wire, TableQuestion::LookUp, other);
            }
            (DiskOutcome::LogFound(number, edit), Some(session)) if number == current => session.apply(&[edit])?,
            (DiskOutcome::DraftFound(number, draft), _) if number == current => {
                if !self.files.drafts.contains(&draft) {
                    self.files.drafts.push(draft.clone());
                }
                self.files.offered = Some(draft);
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.allow_hosts_of_selected(ctx);
        Ok(())
    }

    /// Takes in the work that has ended and what another program wrote, and keeps the draft up to date.
    pub fn keep_in_step_with_disk(&mut self, ctx: &Context) -> Result<()> {
        if let Some(finished) = self.files.queue.next_finished() {
            ctx.request_repaint();
            self.finish(ctx, finished?)?;
        }
        self.finish_opening(ctx)?;
        let Some(document) = self.workbench.as_ref().map(|workbench| &workbench.session.document) else {
            return Ok(());
        };
        if !self.files.autosaved.as_ref().is_some_and(|graph| Arc::ptr_eq(graph, document.graph())) {
            self.files.autosave.iter().for_each(|autosave| autosave.keep(Some(document)));
            self.files.autosaved = Some(document.graph().clone());
        }
        // The change may be a save of this window's, which starts the watch anew when it ends.
        if self.files.queue.is_busy() {
            return Ok(());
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
