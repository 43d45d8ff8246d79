//! What is said of the board as a whole: that it is empty, that it waits, that its filters match nothing, and warnings.

use egui::{Popup, RichText, Sides, Ui};

use super::header;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::panels::notices;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, ROW, icon};
use crate::app::{filters, widgets};
use crate::notebook::Tile;

pub fn show(ui: &mut Ui, session: &OpenNotebook, shown: &[Tile]) {
    let runner = &session.runner;
    let filters = &session.document.graph().filters;
    let due = || shown.iter().filter(|tile| runner.board.is_due(tile));
    let waiting = match () {
        () if runner.running().is_some() || due().next().is_none() => None,
        () if runner.board.is_stopped() => Some("The run was stopped."),
        () if runner.is_paused => Some("Automatic runs are paused."),
        () if due().any(|tile| runner.is_held(&tile.cell)) => {
            Some("Some tiles run a command or contact a host, so they wait until you ask.")
        }
        () => None,
    };
    if let Some(reason) = waiting {
        offer(ui, session, icon::PAUSE, reason, vec![("Run now", Action::Run(runner.board_goal()))]);
    }
    if runner.board.matches_nothing && !filters.is_empty() {
        let clear = ("Clear the filters", Action::Edit(vec![filters::cleared(filters)]));
        let undo = session.document.can_undo().then_some(("Undo the last change", Action::Command(Command::Undo)));
        let choices = [clear].into_iter().chain(undo).collect();
        offer(ui, session, icon::FUNNEL_SIMPLE_X, "No record matches these filters.", choices);
    } else if !shown.is_empty() {
        warnings(ui, session);
    }
}

fn offer(ui: &mut Ui, session: &OpenNotebook, sign: &str, words: &str, choices: Vec<(&str, Action)>) {
    let color = theme::colors(ui).warning;
    let buttons = |ui: &mut Ui| {
        choices.into_iter().filter(|(name, _)| ui.button(*name).clicked()).for_each(|(_, action)| session.ask(action));
    };
    let text = |ui: &mut Ui| {
        ui.label(RichText::new(sign).size(16.0).color(color));
        ui.label(words);
    };
    ui.add_space(theme::TIGHT);
    widgets::notice(ui, color, |ui| Sides::new().height(ROW).shrink_left().truncate().show(ui, text, buttons));
}

/// Only remedies for the source are offered: one for a single tile's cell would set it apart from the others.
fn warnings(ui: &mut Ui, session: &OpenNotebook) {
    let source = session.first_source().map_or("", |source| &source.id);
    let all = notices::of_warnings(session, source, &session.runner.board.warnings);
    let Some(first) = all.first() else { return };
    ui.scope(|ui| {
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        notices::line(ui, session, first, |ui| {
            if all.len() > 1 || first.text.contains('\n') {
                notices::all_button(ui, session, &all);
            }
        });
    });
}

pub fn empty_board(ui: &mut Ui, session: &OpenNotebook) {
    widgets::empty_state(ui, icon::SQUARES_FOUR, "Nothing is pinned yet. Any cell's result can be a tile here.");
    ui.add_space(GAP);
    ui.vertical_centered(|ui| {
        Popup::menu(&widgets::primary_button(ui, "Add a tile")).show(|ui| header::add_menu(ui, session))
    });
}
