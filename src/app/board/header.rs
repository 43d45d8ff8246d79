//! The row above the tiles: the title, the filters, and the menus that ask, add and export.

use egui::{Label, Popup, Rect, RichText, ScrollArea, Ui};

use super::export::{BoardExport, BoardFormat};
use crate::app::action::{Action, InsertionPoint};
use crate::app::filters::FilterBar;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, SMALL, icon};
use crate::app::{cell_summary, pinning, widgets};
use crate::graph::Cell;
use crate::notebook::{self, Edit, Tile, templates};
use crate::ops::{NOTE, READ};

const WIDEST_TITLE: f32 = 320.0;

pub fn show(ui: &mut Ui, session: &OpenNotebook, filter_bar: &mut FilterBar, export: &mut BoardExport) {
    let title = |ui: &mut Ui| {
        let color = theme::colors(ui).text;
        let title = widgets::one_line(ui, session.document.name(), theme::strong(theme::HEADING), color, WIDEST_TITLE);
        ui.add(Label::new(title));
        if session.runner.is_following() {
            ui.label(RichText::new(format!("{} Live", icon::BROADCAST)).size(SMALL).color(theme::colors(ui).good));
        }
    };
    let menus = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.add_enabled_ui(!session.document.board().is_empty(), |ui| {
            Popup::menu(&widgets::button(ui, icon::DOWNLOAD_SIMPLE, "Export")).show(|ui| {
                for format in [BoardFormat::Page, BoardFormat::Workbook] {
                    if widgets::button(ui, format.icon(), format.name()).clicked() {
                        export.ask(format, session);
                    }
                }
            });
        });
        Popup::menu(&widgets::button(ui, icon::PLUS, "Add")).show(|ui| add_menu(ui, session));
        Popup::menu(&widgets::button(ui, icon::SPARKLE, "Ask")).show(|ui| questions(ui, session));
        ui.add_space(GAP);
    };
    filter_bar.show(ui, session, title, menus);
}

/// The line under the header. It shows how far a run has come, and otherwise that the tiles pass under the header.
pub fn underline(ui: &Ui, session: &OpenNotebook, header: Rect, is_scrolled: bool) {
    let colors = theme::colors(ui);
    let painter = ui.ctx().layer_painter(ui.layer_id());
    if is_scrolled {
        painter.hline(header.x_range(), header.bottom(), (1.0, colors.border));
    }
    if let Some(run) = session.runner.running().filter(|run| run.is_board && !session.runner.is_following()) {
        let done = run.control.progress().unwrap_or(0.0).max(0.02);
        painter.hline(header.left()..=header.left() + header.width() * done, header.top() + 1.0, (2.0, colors.accent));
    }
}

/// The starting questions. Each adds cells, and shows them with their form.
fn questions(ui: &mut Ui, session: &OpenNotebook) {
    ui.set_width(220.0);
    match Vec::from_iter(session.document.graph().cells.iter().filter(|cell| cell.is(&READ)))[..] {
        [] => _ = ui.weak("Add a log first."),
        [only] => questions_about(ui, session, only),
        ref sources => {
            for source in sources {
                ui.menu_button(format!("About {}", source.name()), |ui| questions_about(ui, session, source));
            }
        }
    }
}

fn questions_about(ui: &mut Ui, session: &OpenNotebook, source: &Cell) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let Some(profile) = session.profile(ui.ctx(), &source.id) else { return drop(ui.weak("Looking at the data…")) };
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let offers = templates::offered(session.document.graph(), &source.id, &profile.template_input());
    if offers.is_empty() {
        ui.weak("No starting question suits this log. Choose Add to make your own.");
    }
    for (template, cells) in offers {
        let button = widgets::named(ui.button(template.title), &format!("Ask: {}", template.title));
        if button.on_hover_text(template.help).clicked() {
            session.ask(Action::Insert(cells, InsertionPoint::default()));
        }
    }
}

pub fn add_menu(ui: &mut Ui, session: &OpenNotebook) {
    let graph = session.document.graph();
    let board = session.document.board();
    if widgets::button(ui, icon::FLOW_ARROW, "A new cell…").clicked() {
        let from = session.first_source().map(|cell| cell.id.clone());
        session.ask(Action::ChooseOperator(InsertionPoint { from, ..InsertionPoint::default() }));
    }
    if widgets::button(ui, icon::NOTE, "A note").clicked() {
        let cells = notebook::with_free_ids(graph, vec![Cell::new(NOTE.name, NOTE.name)]);
        let id = cells[0].id.clone();
        let tile = Tile { width: notebook::BOARD_COLUMNS, height: 3, ..Tile::pinned(&id) };
        let tiles = [tile].into_iter().chain(board.iter().cloned()).collect();
        session.ask(Action::Edit(vec![Edit::Add { cells, after: None }, Edit::Board(tiles)]));
        session.ask(Action::Reveal(id));
    }
    let outline = &session.runner.outline;
    let is_sparkline = |cell: &Cell| board.iter().any(|tile| tile.trend.as_ref() == Some(&cell.id));
    let ends = outline.graph.cells.iter().zip(&outline.readers).filter(|(_, readers)| readers.is_empty());
    let ends = ends.map(|(cell, _)| cell).filter(|cell| !pinning::is_pinned(session, cell) && !is_sparkline(cell));
    let unpinned = Vec::from_iter(ends.filter(|cell| !cell.is_sink()));
    if !unpinned.is_empty() {
        widgets::section(ui, "Pin a cell");
    }
    ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
        for cell in unpinned {
            let button = ui.button(format!("{}  {}", cell_summary::cell_icon(cell), cell.name()));
            if widgets::named(button, &format!("Pin {}", cell.name())).clicked() {
                session.edit(pinning::toggle(session, cell));
            }
        }
    });
}
