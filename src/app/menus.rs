//! Commands as the lines of menus.

use egui::{Button, RichText, Ui};

use super::action::Action;
use super::command::Command;
use super::session::OpenNotebook;
use super::{pinning, theme, widgets};

/// A command as a line of a menu. Says whether it was chosen.
pub fn menu_item(ui: &mut Ui, command: Command, is_checked: bool) -> bool {
    let entry = command.entry();
    let sign = RichText::new(if is_checked { theme::icon::CHECK } else { entry.icon }).color(theme::colors(ui).muted);
    let button = Button::new((sign, entry.name)).gap(theme::GAP).shortcut_text(entry.keys(ui.ctx()));
    widgets::named(ui.add(button), entry.name).clicked()
}

/// What can be done with the selected cells.
pub fn cell_menu(ui: &mut Ui, session: &OpenNotebook) {
    let usual = [Command::RunCell, Command::AddCell, Command::Pin, Command::Copy, Command::Duplicate, Command::Delete];
    let is_pinned = session.selected().is_some_and(|cell| pinning::is_pinned(session, cell));
    for command in usual.into_iter().chain(session.conversion().map(|_| Command::Convert)) {
        if menu_item(ui, command, command == Command::Pin && is_pinned) {
            session.ask(Action::Command(command));
        }
    }
}
