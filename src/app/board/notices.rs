//! What is said of the board as a whole: that it is empty, that it waits, that its filters match nothing, and warnings.

use egui::{Label, Popup, RichText, Sides, Ui};

use super::header;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, ROW, SMALL, icon};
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
        warnings(ui, &runner.board.warnings);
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

fn warnings(ui: &mut Ui, warnings: &[String]) {
    let Some(first) = warnings.first().and_then(|warning| warning.lines().next()) else { return };
    let more = if warnings.len() > 1 { format!("  (and {} more)", warnings.len() - 1) } else { String::new() };
    let line = RichText::new(format!("{}  {first}{more}", icon::WARNING)).size(SMALL).color(theme::colors(ui).warning);
    let line = ui.add(Label::new(line).truncate().sense(egui::Sense::click()).show_tooltip_when_elided(false));
    Popup::menu(&line.on_hover_cursor(egui::CursorIcon::PointingHand)).width(520.0).show(|ui| {
        warnings.iter().for_each(|warning| _ = ui.add(Label::new(warning).wrap()));
    });
}

pub fn empty_board(ui: &mut Ui, session: &OpenNotebook) {
    widgets::empty_state(ui, icon::SQUARES_FOUR, "Nothing is pinned yet. Any cell's result can be a tile here.");
    ui.add_space(GAP);
    ui.vertical_centered(|ui| {
        Popup::menu(&widgets::primary_button(ui, "Add a tile")).show(|ui| header::add_menu(ui, session))
    });
}
