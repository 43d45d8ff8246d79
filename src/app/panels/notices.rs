//! Warnings and errors in the window's words, each with the buttons that put it right.

use egui::{Button, Context, Label, Popup, RichText, ScrollArea, Ui};

use super::{split_row, title};
use crate::app::action::Action;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, icon};
use crate::app::{widgets, wording};
use crate::data::{Error, Table, Value, Warning};
use crate::graph::Cell;
use crate::notebook::remedies::{self, Fix};
use crate::notebook::templates::{UserValue, break_down_by_user};

/// A warning as the window shows it.
pub struct Notice {
    pub text: String,
    fixes: Vec<Fix>,
}

/// `warnings` are those of the run that gave the rows on `wire`. One whose remedy is in force is left out.
pub fn of_warnings(session: &OpenNotebook, wire: &str, warnings: &[Warning]) -> Vec<Notice> {
    let notice = |warning: &Warning| {
        let fixes = remedies::of_warning(session.document.graph(), wire, warning);
        Notice { text: wording::warning(warning, !fixes.is_empty()), fixes }
    };
    warnings
        .iter()
        .filter(|warning| !remedies::is_settled(session.document.graph(), wire, warning))
        .map(notice)
        .collect()
}

/// For an analysis whose breakdown is all "(null)", since the events that it counts lack a value that others have.
pub fn of_empty_breakdown(ctx: &Context, session: &OpenNotebook, cell: &Cell, table: &Table) -> Option<Notice> {
    const CHECKED_ROWS: usize = 2000;
    let by = cell.operator()?.settings.iter().find(|setting| setting.is_breakdown())?;
    let by = cell.settings.get(by.key)?.as_str()?.trim();
    let column = table.position("group").filter(|_| table.rows() > 0)?;
    (0..table.rows().min(CHECKED_ROWS)).all(|row| table.value(row, column) == Value::Null).then_some(())?;
    let profile = session.profile(ctx, cell.from.first()?)?;
    let is_elsewhere = profile.of(by).is_some_and(|field| field.distinct > 0) && profile.schema.get("user").is_some();
    let fix = is_elsewhere.then(|| Fix {
        label: "Use each user's first value".into(),
        edits: break_down_by_user(session.document.graph(), &cell.id, &profile.schema, by, UserValue::First),
    });
    Some(Notice { text: format!("None of the events that are counted has “{by}”"), fixes: Vec::from_iter(fix) })
}

/// A warning on one line, with its remedies and then `more` at the right.
pub fn line(ui: &mut Ui, session: &OpenNotebook, notice: &Notice, more: impl FnOnce(&mut Ui)) {
    let text = format!("{}  {}", icon::WARNING, notice.text.lines().next().unwrap_or_default());
    let buttons = |ui: &mut Ui| {
        more(ui);
        fix_buttons(ui, session, &notice.fixes);
    };
    split_row(ui, |ui| _ = ui.colored_label(theme::colors(ui).warning, text), buttons);
}

/// A button that opens all of the warnings in full.
pub fn all_button(ui: &mut Ui, session: &OpenNotebook, notices: &[Notice]) {
    Popup::menu(&ui.button(format!("All warnings ({})", notices.len()))).width(480.0).show(|ui| {
        title(ui, "Warnings");
        ScrollArea::vertical().max_height(400.0).show(ui, |ui| warning_list(ui, session, notices));
    });
}

pub fn warning_list(ui: &mut Ui, session: &OpenNotebook, notices: &[Notice]) {
    for notice in notices {
        ui.add(Label::new(&notice.text).wrap());
        if !notice.fixes.is_empty() {
            ui.horizontal_wrapped(|ui| fix_buttons(ui, session, &notice.fixes));
        }
        ui.add_space(GAP);
    }
}

pub fn error(ui: &mut Ui, session: &OpenNotebook, wire: &str, error: &Error) {
    let worded = wording::in_form(error, session.document.graph());
    widgets::error_notice_with(ui, &worded, |ui| remedies_of_error(ui, session, wire, error));
}

pub fn remedies_of_error(ui: &mut Ui, session: &OpenNotebook, wire: &str, error: &Error) {
    let fixes = remedies::of_error(session.document.graph(), wire, error);
    if !fixes.is_empty() {
        ui.horizontal_wrapped(|ui| fix_buttons(ui, session, &fixes));
    }
}

fn fix_buttons(ui: &mut Ui, session: &OpenNotebook, fixes: &[Fix]) {
    const MOST_IN_A_ROW: usize = 3;
    const LONGEST_LABEL: usize = 48;
    let buttons = |ui: &mut Ui| {
        for Fix { label, edits } in fixes {
            let shown = label.chars().take(LONGEST_LABEL).chain(label.chars().nth(LONGEST_LABEL).map(|_| '…'));
            let text = RichText::new(String::from_iter(shown)).color(theme::colors(ui).accent);
            if widgets::named(ui.add(Button::new(text)), label).clicked() {
                session.ask(Action::Edit(edits.clone()));
            }
        }
    };
    if fixes.len() <= MOST_IN_A_ROW {
        return buttons(ui);
    }
    Popup::menu(&widgets::button(ui, icon::CARET_DOWN, "Choose one"))
        .show(|ui| ScrollArea::vertical().max_height(320.0).show(ui, buttons));
}
