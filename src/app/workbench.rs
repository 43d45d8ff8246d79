//! The window while a notebook is open: its panels, and the commands that act on its cells.

use egui::{CentralPanel, Context, Event, Frame, Panel, Ui, ViewportCommand};
use egui_commonmark::CommonMarkCache;

use super::board::{Board, BoardFormat};
use super::canvas::Canvas;
use super::command::Command;
use super::filters::FilterBar;
use super::panels::column::NotebookColumn;
use super::panels::library::Library;
use super::panels::{history, inspector, output, plan, status};
use super::session::OpenNotebook;
use super::theme::{self, GAP, PAD};
use super::{pinning, widgets};
use crate::data::Result;
use crate::engine::Engine;
use crate::notebook::{CellPositions, Document, Edit};
use crate::ops::NOTE;

/// The panel beside the graph.
#[derive(Clone, Copy, PartialEq)]
enum SidePanel {
    Plan,
    History,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Board,
    Canvas,
    Notebook,
}

pub struct Workbench {
    pub session: OpenNotebook,
    view: View,
    aside: Option<SidePanel>,
    filter_bar: FilterBar,
    board: Board,
    canvas: Canvas,
    column: NotebookColumn,
    library: Library,
    markdown: CommonMarkCache,
    /// Whether the last click was on the canvas, which then takes Cut and Copy rather than the result's table.
    is_on_canvas: bool,
}

impl Workbench {
    /// A notebook opens on its board if it has one. One with notes is meant to be read, so it opens as a column.
    pub fn new(document: Document, engine: Engine) -> Self {
        let view = match () {
            () if !document.board().is_empty() => View::Board,
            () if document.graph().cells.iter().any(|cell| cell.is(&NOTE)) => View::Notebook,
            () => View::Canvas,
        };
        Self {
            view,
            session: OpenNotebook::new(document, engine),
            aside: None,
            filter_bar: FilterBar::default(),
            board: Board::default(),
            canvas: Canvas::default(),
            column: NotebookColumn::default(),
            library: Library::default(),
            markdown: CommonMarkCache::default(),
            is_on_canvas: true,
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let colors = theme::colors(ui);
        let size = ui.available_size();
        let session = &mut self.session;
        if self.view == View::Board && session.to_reveal.is_some() {
            self.view = View::Canvas;
        }
        if self.view == View::Canvas || self.aside == Some(SidePanel::Plan) {
            session.runner.want_stages(ui.ctx());
        }
        let surface = Frame::new().fill(colors.surface);
        let sidebar = |panel: Panel, share: f32, least: f32| {
            panel
                .default_size((size.x * share).clamp(least, least * 1.25))
                .size_range(least * 0.75..=size.x.max(900.0) * 0.45)
        };
        let line = surface.inner_margin(egui::vec2(PAD, 0.0));
        Panel::bottom("status").frame(line).resizable(false).show(ui, |ui| status::show(ui, session));
        if self.view != View::Board {
            if !session.document.graph().filters.is_empty() {
                let bar = Panel::top("filters").frame(surface.inner_margin(egui::vec2(PAD, GAP))).resizable(false);
                bar.show(ui, |ui| {
                    self.filter_bar.show(ui, session, |ui| _ = ui.weak("Every result is filtered"), |_| {})
                });
            }
            let library = sidebar(Panel::left("library"), 0.14, 188.0).frame(surface.inner_margin(GAP));
            library.show(ui, |ui| self.library.show(ui, session));
            sidebar(Panel::right("inspector"), 0.22, 320.0).frame(surface).show(ui, |ui| inspector::show(ui, session));
        }
        if let Some(aside) = self.aside {
            let show = if aside == SidePanel::Plan { plan::show } else { history::show };
            sidebar(Panel::right("aside"), 0.16, 256.0)
                .frame(surface.inner_margin(PAD))
                .show(ui, |ui| show(ui, session));
        }
        if self.view == View::Canvas {
            let result = Panel::bottom("result").resizable(true).frame(surface.inner_margin(egui::vec2(PAD, GAP)));
            result.default_size(size.y * 0.54).size_range(120.0..=(size.y - 140.0).max(120.0)).show(ui, |ui| {
                let (_, rect) = ui.allocate_space(ui.available_size());
                let mut inside = ui.new_child(egui::UiBuilder::new().max_rect(rect));
                output::panel(&mut inside, session, &mut self.markdown);
            });
        }
        let middle = CentralPanel::no_frame().frame(Frame::new().fill(colors.ground)).show(ui, |ui| {
            session.runner.graph_check.failure.iter().for_each(|error| widgets::error_notice(ui, error));
            match self.view {
                View::Board => self.board.show(ui, session, &mut self.filter_bar, &mut self.markdown),
                View::Canvas => self.canvas.show(ui, session),
                View::Notebook => self.column.show(ui, session, &mut self.markdown),
            }
        });
        if ui.input(|input| input.pointer.any_pressed()) {
            self.is_on_canvas = self.view == View::Canvas && middle.response.contains_pointer();
        }
    }

    /// The system turns the clipboard's shortcuts into events of their own.
    pub fn use_clipboard(&mut self, ctx: &Context) -> Result<()> {
        let takes_clipboard = self.is_on_canvas && self.view != View::Board;
        for event in ctx.input(|input| input.events.clone()).iter().filter(|_| !ctx.text_edit_focused()) {
            match event {
                Event::Copy if takes_clipboard => self.perform(ctx, Command::Copy)?,
                Event::Cut if takes_clipboard => self.perform(ctx, Command::Cut)?,
                Event::Paste(text) => self.session.paste(text).map(|()| ctx.request_repaint())?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn is_enabled(&self, command: Command) -> bool {
        let OpenNotebook { document, runner, selection, .. } = &self.session;
        match command {
            Command::ExportReport if self.view == View::Board => !document.board().is_empty(),
            // The board shows no selection for these to act on.
            Command::Cut
            | Command::Copy
            | Command::Duplicate
            | Command::Delete
            | Command::Convert
            | Command::Pin
            | Command::RunCell
            | Command::ExportResult
                if self.view == View::Board =>
            {
                false
            }
            Command::Pin => !selection.is_empty(),
            Command::Undo => document.can_undo(),
            Command::Redo => document.can_redo(),
            Command::Cut | Command::Copy | Command::Duplicate | Command::Delete => !selection.is_empty(),
            Command::Convert => self.session.conversion().is_some(),
            Command::RunCell => self.session.selected_wire().is_some(),
            Command::RunSinks => !document.graph().sinks().is_empty(),
            Command::ExportResult | Command::ExportReport => self.exported_wire(command).is_some(),
            Command::Stop => runner.running().is_some(),
            Command::Tidy | Command::Fit => self.view == View::Canvas,
            _ => true,
        }
    }

    pub fn is_checked(&self, command: Command) -> bool {
        match command {
            Command::ShowCanvas => self.view == View::Canvas,
            Command::ShowNotebook => self.view == View::Notebook,
            Command::ShowBoard => self.view == View::Board,
            Command::Pin => self.session.selected().is_some_and(|cell| pinning::is_pinned(&self.session, cell)),
            Command::TogglePlan => self.aside == Some(SidePanel::Plan),
            Command::ToggleHistory => self.aside == Some(SidePanel::History),
            Command::ToggleFollow => self.session.runner.is_following(),
            Command::TogglePause => self.session.runner.is_paused,
            _ => false,
        }
    }

    /// An export's dialog belongs to a result. For a report, any result will do.
    fn exported_wire(&self, command: Command) -> Option<String> {
        let any = self.session.result_views.keys().min().filter(|_| command == Command::ExportReport);
        self.session.selected_wire().filter(|wire| self.session.runner.rows(wire).is_some()).or(any.cloned())
    }

    pub fn perform(&mut self, ctx: &Context, command: Command) -> Result<()> {
        let exported = self.exported_wire(command);
        let session = &mut self.session;
        let toggled = |aside| Some(aside).filter(|aside| self.aside != Some(*aside));
        match command {
            Command::Undo => session.document.undo(),
            Command::Redo => session.document.redo(),
            Command::Copy | Command::Cut if !session.selection.is_empty() => {
                ctx.copy_text(session.selection_as_text());
                if command == Command::Cut {
                    session.delete_selection()?;
                }
            }
            Command::Paste => ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Duplicate => session.paste(&session.selection_as_text())?,
            Command::Convert => session.apply(&session.conversion().unwrap_or_default())?,
            Command::Delete => session.delete_selection()?,
            Command::SelectAll => {
                session.selection = session.document.graph().cells.iter().map(|it| it.id.clone()).collect()
            }
            Command::Pin => {
                let Some(cell) = session.selected().cloned() else { return Ok(()) };
                session.apply(&[pinning::toggle(session, &cell)])?;
                self.board.to_reveal = session.shown_wire(&cell).or(Some(cell.id));
            }
            Command::ShowBoard => {
                session.to_reveal = None;
                self.view = View::Board;
            }
            Command::ShowCanvas => self.view = View::Canvas,
            Command::ShowNotebook => self.view = View::Notebook,
            Command::TogglePlan => self.aside = toggled(SidePanel::Plan),
            Command::ToggleHistory => self.aside = toggled(SidePanel::History),
            Command::Tidy => session.document.edit(&[Edit::Place(CellPositions::new())]).map(|()| self.canvas.fit())?,
            Command::Fit => self.canvas.fit(),
            Command::Refresh => session.refresh(ctx),
            Command::Stop => session.runner.stop(),
            Command::ToggleFollow => {
                session.runner.toggle_following();
                session.refresh(ctx);
            }
            Command::TogglePause => session.runner.is_paused ^= true,
            Command::ExportReport if self.view == View::Board => self.board.export.ask(BoardFormat::Page, session),
            Command::ExportResult | Command::ExportReport => {
                let Some(wire) = exported else { return Ok(()) };
                session.outline().cell(&wire).into_iter().for_each(|cell| session.reveal(&cell.id));
                let view = session.result_views.entry(wire).or_default();
                if command == Command::ExportResult { view.export_csv() } else { view.export_report() }
            }
            _ => {}
        }
        ctx.request_repaint();
        Ok(())
    }
}
