//! What a panel asks the window to do once the frame is drawn.

use std::path::PathBuf;

use super::command::Command;
use super::results::{ExportFormat, ResultAction, TableQuestion};
use crate::cluster::Spark;
use crate::graph::{Cell, Goal};
use crate::notebook::Edit;

#[derive(Clone)]
pub enum Action {
    Command(Command),
    /// One step to undo.
    Edit(Vec<Edit>),
    /// Adds a condition to the notebook's filters, or takes it away if it is there.
    ToggleFilter(String),
    /// Adds cells that are wired to each other already, and selects the last.
    Insert(Vec<Cell>, InsertionPoint),
    /// Asks which operator to insert.
    ChooseOperator(InsertionPoint),
    /// Selects a cell and brings it into view.
    Reveal(String),
    /// Sends the keyboard to a setting of a cell.
    GoToSetting(String, &'static str),
    /// Asks where to export the result on a wire.
    Export(String, ExportFormat),
    /// Puts the chart of a wire on the clipboard.
    CopyPicture(String),
    /// Opens a dialog about the table on a wire.
    AskAboutTable(String, TableQuestion),
    /// Asks for a file, adds it, and looks the rows on a wire up in it.
    LookUpInFile(String),
    /// Opens the manual at a page's file and anchor.
    ShowManual(String),
    /// Runs a goal, once the user has agreed to its effects.
    Run(Goal),
    /// Sends the runs that follow to a cluster, or keeps them here.
    RunOn(Option<Spark>),
    /// Opens a notebook or some logs in place of the current notebook.
    Open(Vec<PathBuf>),
    AddLogs(Vec<PathBuf>),
    /// Asks where the log of this `read` cell is now.
    FindLog(String),
    /// Lets the user mark the fields in the lines of a `read` cell, and makes its pattern of that.
    MarkFields(String),
    /// Opens one of the abandoned drafts, by its index.
    Recover(usize),
    DiscardDraft(usize),
    /// Takes the notebook as another program wrote it, or keeps this window's.
    Reload(bool),
}

impl Action {
    /// What the result on `wire` asked for.
    pub fn of_result(wire: &str, action: ResultAction) -> Self {
        match action {
            ResultAction::AddCells(cells) => Self::Insert(cells, InsertionPoint::default()),
            ResultAction::Set { cell, settings } => {
                let edit = |(key, value): (&str, _)| Edit::Set { cell: cell.clone(), key: key.into(), value };
                Self::Edit(settings.into_iter().map(edit).collect())
            }
            ResultAction::Ask(question) => Self::AskAboutTable(wire.into(), question),
            ResultAction::Filter(condition) => Self::ToggleFilter(condition),
        }
    }
}

/// Where new cells go.
#[derive(Clone, Default)]
pub struct InsertionPoint {
    /// The wire that the first of them reads.
    pub from: Option<String>,
    /// The cell and input that read `from` so far, and will read the last of them instead.
    pub into: Option<(String, usize)>,
    /// The first one's place on the canvas.
    pub at: Option<egui::Pos2>,
}
