//! The bar along the top: menus, the choice of view, and the controls of a run.

use egui::{Align, Button, Layout, MenuBar, RichText, Ui};

use super::run_on;
use crate::app::command::{Command, MENUS};
use crate::app::menus::menu_item;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, icon};
use crate::app::widgets;

/// How each command stands now.
pub trait Commands {
    fn is_enabled(&self, command: Command) -> bool;
    fn is_checked(&self, command: Command) -> bool;
}

pub fn show(ui: &mut Ui, commands: &impl Commands, session: Option<&OpenNotebook>) -> Option<Command> {
    let mut bar = Toolbar { commands, chosen: None };
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = GAP;
        ui.label(RichText::new(icon::SAILBOAT).size(20.0).color(theme::colors(ui).accent));
        ui.add_space(GAP);
        bar.menus(ui);
        if let Some(session) = session {
            let separator = || egui::Separator::default().spacing(theme::PAD).shrink(theme::TIGHT);
            ui.add(separator());
            [Command::Undo, Command::Redo].into_iter().for_each(|command| bar.button(ui, command, false));
            ui.add(separator());
            for view in [Command::ShowBoard, Command::ShowCanvas, Command::ShowNotebook] {
                bar.button(ui, view, true);
            }
            if !commands.is_checked(Command::ShowBoard) {
                ui.add(separator());
                bar.button(ui, Command::Pin, false);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| bar.run_controls(ui, session));
        }
    });
    bar.chosen
}

struct Toolbar<'a, C> {
    commands: &'a C,
    chosen: Option<Command>,
}

impl<C: Commands> Toolbar<'_, C> {
    fn menus(&mut self, ui: &mut Ui) {
        for (name, groups) in MENUS {
            ui.menu_button(name, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.spacing_mut().button_padding.x = GAP;
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    for command in group.iter().map(|entry| entry.command) {
                        let item = |ui: &mut Ui| menu_item(ui, command, self.commands.is_checked(command));
                        if ui.add_enabled_ui(self.commands.is_enabled(command), item).inner {
                            self.chosen = Some(command);
                        }
                    }
                }
            });
        }
    }

    /// From the right edge inwards.
    fn run_controls(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        self.button(ui, Command::Palette, true);
        for group in [[Command::ToggleHistory, Command::TogglePlan], [Command::RunSinks, Command::Refresh]] {
            ui.add(egui::Separator::default().spacing(theme::PAD).shrink(theme::TIGHT));
            group.into_iter().for_each(|command| self.button(ui, command, false));
        }
        self.button(ui, Command::ToggleFollow, false);
        self.button(ui, Command::TogglePause, false);
        run_on::show(ui, session);
    }

    fn button(&mut self, ui: &mut Ui, command: Command, shows_name: bool) {
        let entry = command.entry();
        let is_checked = self.commands.is_checked(command);
        let text = match shows_name {
            true => RichText::new(format!("{}  {}", entry.icon, entry.name)),
            false => RichText::new(entry.icon).size(16.0),
        };
        let response = ui.add_enabled(self.commands.is_enabled(command), Button::selectable(is_checked, text));
        let hint = format!("{}   {}", entry.name, entry.keys(ui.ctx()));
        if widgets::named(response, entry.name).on_hover_text(hint).clicked() {
            self.chosen = Some(command);
        }
    }
}
