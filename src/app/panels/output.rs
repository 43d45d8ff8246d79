//! A cell's result with what surrounds it: its outputs, its errors and warnings, and the questions to ask next.

use egui::{Rect, RichText, ScrollArea, Ui, UiBuilder};

use super::inspector::lacks_its_log;
use super::notices::{self, Notice};
use super::{split_row, unread};
use crate::app::action::{Action, InsertionPoint};
use crate::app::results::ResultInput;
use crate::app::runner::{MOST_ROWS, WireRows};
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, icon};
use crate::app::{questions, widgets, wording};
use crate::data::{CellChange, Warning};
use crate::graph::Cell;
use crate::ops::NOTE;

/// The panel under the canvas.
pub fn panel(ui: &mut Ui, session: &mut OpenNotebook, markdown: &mut egui_commonmark::CommonMarkCache) {
    let Some(cell) = session.selected().cloned() else {
        return widgets::empty_state(ui, icon::CURSOR_CLICK, "Select a cell to see its result.");
    };
    if cell.is(&NOTE) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| note(ui, &cell, markdown));
    } else {
        ui.push_id(&cell.id, |ui| show(ui, session, &cell, false));
    }
}

pub fn note(ui: &mut Ui, cell: &Cell, markdown: &mut egui_commonmark::CommonMarkCache) {
    match cell.settings.get("text").and_then(toml::Value::as_str).filter(|text| !text.trim().is_empty()) {
        Some(text) => {
            // Markdown's strong text differs by its colour alone, so the rest is toned down.
            let colors = theme::colors(ui);
            ui.visuals_mut().widgets.noninteractive.fg_stroke.color = colors.text.lerp_to_gamma(colors.muted, 0.55);
            egui_commonmark::CommonMarkViewer::new().show(ui, markdown, text);
        }
        None => _ = ui.weak("An empty note. Write its text on the right."),
    }
}

/// Fills the space that is left in `ui`.
pub fn show(ui: &mut Ui, session: &mut OpenNotebook, cell: &Cell, is_compact: bool) {
    let Some(wire) = session.shown_wire(cell) else { return };
    if let Some(lines) = session.unread_lines(ui.ctx(), cell) {
        return unread::show(ui, session, cell, &lines);
    }
    widgets::optional(ui, |ui| templates(ui, session, cell));
    widgets::optional(ui, |ui| tabs(ui, session, cell));
    session.runner.want(&wire);
    widgets::optional(ui, |ui| missing_result_notice(ui, session, cell, &wire));
    let is_stale = session.runner.is_stale(&wire);
    let Some(rows) = session.runner.rows(&wire) else {
        let runner = &session.runner;
        if runner.is_busy() && runner.error(&wire).is_none() && !runner.is_held(&wire) {
            widgets::empty_state(ui, icon::HOURGLASS_MEDIUM, "Reading…");
        }
        return;
    };
    let mut room = ui.available_rect_before_wrap();
    let mut warnings = rows.report.as_ref().map(|report| report.warnings_with_remedies()).unwrap_or_default();
    if session.result_views.get(&wire).is_some_and(|view| view.marks_incomplete_periods()) {
        warnings.retain(|warning| !is_about_incomplete_periods(warning));
    }
    let is_final = rows.report.is_some() && !is_stale;
    let breakdown = is_final.then(|| notices::of_empty_breakdown(ui.ctx(), session, cell, &rows.table)).flatten();
    let notices = Vec::from_iter(breakdown.into_iter().chain(notices::of_warnings(session, &wire, &warnings)));
    let wants_more = remarks(ui, session, rows, &notices, &mut room);
    let warnings = Vec::from_iter(notices.into_iter().map(|notice| notice.text));
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(room));
    let input = ResultInput {
        engine: &session.runner.engine(),
        graph: &session.runner.graph_check.graph,
        title: session.document.name(),
        board: session.document.board(),
        wire: &wire,
        table: &rows.table,
        warnings: &warnings,
        is_partial: rows.report.is_none(),
        is_stale,
        is_truncated: rows.is_truncated,
        may_rerun: !session.runner.is_held(&wire) && session.runner.spark.is_none(),
        is_compact,
    };
    for action in session.result_views.entry(wire.clone()).or_default().show(ui, &input) {
        session.ask(Action::of_result(&wire, action));
    }
    if wants_more {
        let goal = session.runner.fetch_most_rows(&wire);
        session.ask(Action::Run(goal));
    }
}

fn is_about_incomplete_periods(warning: &Warning) -> bool {
    let sets_partial = |values: &[(String, String)]| values.iter().any(|(key, _)| key == "partial");
    warning.remedies.iter().any(|remedy| matches!(&remedy.change, CellChange::Set(values) if sets_partial(values)))
}

/// For a cell with several outputs.
fn tabs(ui: &mut Ui, session: &mut OpenNotebook, cell: &Cell) {
    let wires = cell.output_wires();
    if wires.len() > 1 {
        let shown = session.shown_outputs.entry(cell.id.clone()).or_default();
        ui.horizontal(|ui| {
            wires.iter().enumerate().for_each(|(index, wire)| _ = ui.selectable_value(shown, index, wire))
        });
    }
}

/// One-click questions about a log.
fn templates(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    let offers = questions::about(ui.ctx(), session, cell);
    if offers.is_empty() {
        return;
    }
    let accent = theme::colors(ui).accent;
    widgets::notice(ui, accent, |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            ui.label(RichText::new(format!("{}  Ask", icon::SPARKLE)).font(theme::strong(theme::BODY)).color(accent));
            for (template, cells) in offers {
                let button = widgets::named(ui.button(template.title), &format!("Ask: {}", template.title));
                if button.on_hover_text(template.help).clicked() {
                    session.ask(Action::Insert(cells, InsertionPoint::default()));
                }
            }
        })
    });
}

/// Why the result is missing or out of date, if it is, and what to do.
fn missing_result_notice(ui: &mut Ui, session: &OpenNotebook, cell: &Cell, wire: &str) {
    let runner = &session.runner;
    let is_complete = runner.rows(wire).is_some_and(|rows| rows.report.is_some()) && !runner.is_stale(wire);
    let (reason, button, action) = match runner.error(wire) {
        Some(error) => match error.cell.as_ref().and_then(|id| runner.outline.cell(id)) {
            Some(faulty) if lacks_its_log(faulty, error) => {
                let reason = wording::request(faulty, error).map(|_| "Choose the files to read.".into());
                let reason = reason.unwrap_or_else(|| wording::sentence(&error.message));
                (reason, "Find the log…", Action::FindLog(faulty.id.clone()))
            }
            Some(faulty) if faulty.id != cell.id && error.remedies.is_empty() => {
                let message = || wording::sentence(&wording::in_form(error, session.document.graph()).message);
                let reason = wording::request(faulty, error).unwrap_or_else(message);
                (format!("{}: {reason}", faulty.name()), "Show the cell", Action::Reveal(faulty.id.clone()))
            }
            _ if let Some(request) = wording::request(cell, error) => {
                let advice = format!("{}  {request} on the right to see a result.", icon::PENCIL_SIMPLE);
                return widgets::notice(ui, theme::colors(ui).accent, |ui| _ = ui.label(advice));
            }
            _ => return notices::error(ui, session, wire, error),
        },
        None if is_complete || runner.is_running(wire) => return,
        None => {
            let reason = match () {
                () if runner.was_stopped(wire) => "The run was stopped.",
                () if runner.is_held(wire) => "This runs a command or contacts a host, so it waits until you ask.",
                () if runner.is_paused => "Automatic runs are paused.",
                () => return,
            };
            (reason.into(), "Run now", Action::Run(runner.view(wire)))
        }
    };
    let offer = |ui: &mut Ui| {
        if ui.button(button).clicked() {
            session.ask(action);
        }
    };
    widgets::notice(ui, theme::colors(ui).warning, |ui| split_row(ui, |ui| _ = ui.label(reason), offer));
}

/// The run's warnings and an offer to fetch more rows, cut from the bottom of `room`. Says whether the offer was taken.
fn remarks(ui: &mut Ui, session: &OpenNotebook, rows: &WireRows, warnings: &[Notice], room: &mut Rect) -> bool {
    const MOST_LINES: usize = 2;
    let offers_more = rows.report.is_some() && rows.is_truncated && rows.table.rows() < MOST_ROWS;
    let lines = warnings.len().min(MOST_LINES).max(usize::from(offers_more));
    if lines == 0 {
        ui.skip_ahead_auto_ids(1);
        return false;
    }
    let height = lines as f32 * (theme::ROW + 2.0);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(room.with_min_y(room.bottom() - height)));
    ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
    ui.spacing_mut().item_spacing.y = 2.0;
    room.max.y -= height + theme::TIGHT;
    let mut wants_more = false;
    let buttons = |ui: &mut Ui| {
        wants_more = offers_more && ui.button("Fetch up to a million rows").clicked();
        if warnings.len() > lines || warnings.iter().any(|warning| warning.text.contains('\n')) {
            notices::all_button(ui, session, warnings);
        }
    };
    match &warnings[..lines.min(warnings.len())] {
        [] => split_row(ui, |_| {}, buttons),
        [first @ .., last] => {
            first.iter().for_each(|warning| notices::line(ui, session, warning, |_| {}));
            notices::line(ui, session, last, buttons);
        }
    }
    wants_more
}
