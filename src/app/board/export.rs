//! Exporting the whole board, with its filters, as a page or a workbook.

use std::path::PathBuf;

use egui::{Sides, Ui};

use crate::app::dialogs::Answer;
use crate::app::dialogs::path::PathPrompt;
use crate::app::job::Job;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::Result;
use crate::engine::Control;
use crate::render::{self, board::ShownBoard};
use crate::store::WholeFile;

#[derive(Clone, Copy)]
pub enum BoardFormat {
    Page,
    Workbook,
}

impl BoardFormat {
    pub fn name(self) -> &'static str {
        ["HTML page", "Excel workbook"][self as usize]
    }

    pub fn icon(self) -> &'static str {
        [icon::FILE_HTML, icon::FILE_XLS][self as usize]
    }

    fn extension(self) -> &'static str {
        ["html", "xlsx"][self as usize]
    }
}

#[derive(Default)]
pub struct BoardExport {
    prompt: Option<(PathPrompt, BoardFormat)>,
    writing: Option<Job<PathBuf>>,
    /// Until it is dismissed.
    outcome: Option<Result<PathBuf>>,
}

impl BoardExport {
    pub fn ask(&mut self, format: BoardFormat, session: &OpenNotebook) {
        let document = &session.document;
        let prompt =
            PathPrompt::to_save("Export the board", &document.graph().folder, document.name(), format.extension());
        self.prompt = Some((prompt, format));
    }

    pub fn show(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        if let Some((prompt, format)) = &mut self.prompt {
            let format = *format;
            let answer = prompt.show(ui.ctx());
            self.prompt.take_if(|_| !matches!(answer, Answer::Waiting));
            if let Answer::Given(mut paths) = answer {
                self.start(ui.ctx(), session, format, paths.remove(0));
            }
        }
        self.outcome = Job::finished(&mut self.writing).or(self.outcome.take());
        if self.writing.is_none() && self.outcome.is_none() {
            return;
        }
        let colors = theme::colors(ui);
        let message = |ui: &mut Ui| match &self.outcome {
            Some(Ok(path)) => ui.colored_label(colors.good, format!("Saved {}", path.display())),
            Some(Err(error)) => ui.colored_label(colors.error, error.to_string()),
            None => ui.weak("Exporting the board…"),
        };
        let name = if self.writing.is_some() { "Cancel the export" } else { "Dismiss" };
        if Sides::new()
            .shrink_left()
            .truncate()
            .show(ui, message, |ui| widgets::icon_button(ui, icon::X, name))
            .1
            .clicked()
        {
            *self = Self::default();
        }
    }

    fn start(&mut self, ctx: &egui::Context, session: &OpenNotebook, format: BoardFormat, path: PathBuf) {
        let mut engine = session.runner.engine();
        engine.options.also_written.push(path.clone());
        let graph = session.runner.graph_check.graph.clone();
        let tiles = session.document.board().to_vec();
        let title = session.document.name().to_owned();
        self.outcome = None;
        self.writing = Some(Job::spawn(ctx, move |cancel| {
            let control = Control::cancelled_by(cancel);
            let bytes = match format {
                BoardFormat::Page => ShownBoard::run(&engine, &graph, &tiles, &control)?.to_page(&title).into_bytes(),
                BoardFormat::Workbook => render::board_workbook(&engine, &graph, &tiles, &control)?,
            };
            cancel.check()?;
            WholeFile::save(&path, &bytes).map(|()| path)
        }));
    }
}
