//! The line along the bottom: what is running or last ran, and where the notebook is saved.

use egui::{Button, ProgressBar, RichText, Ui};

use super::{history, run_on, split_row};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::forms::Picker;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, icon};
use crate::app::{time_zones, widgets};
use crate::notebook::Edit;

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
    split_row(ui, |ui| activity(ui, session), |ui| document(ui, session));
}

fn activity(ui: &mut Ui, session: &OpenNotebook) {
    let runner = &session.runner;
    let colors = theme::colors(ui);
    if runner.is_paused {
        ui.colored_label(colors.warning, format!("{}  Automatic runs are paused", icon::PAUSE));
    }
    if let Some(run) = runner.running() {
        let progress = run.control.progress().unwrap_or(0.0);
        ui.add(ProgressBar::new(progress).desired_width(120.0).desired_height(6.0).fill(colors.accent));
        if widgets::named(ui.small_button("Stop"), "Stop the run").clicked() {
            session.ask(Action::Command(Command::Stop));
        }
        ui.weak(format!("Running {}: {:.0}%", runner.outline.name(&run.name()), progress * 100.0));
        run.control.page.get().into_iter().for_each(|page| run_on::page_link(ui, page));
    } else if session.is_busy() {
        ui.weak("Looking at the data…");
    } else if let Some(record) = runner.history.front() {
        let (sign, color) = history::sign(ui, record);
        ui.colored_label(color, sign);
        ui.weak(format!("{}: {}", runner.outline.name(&record.name), history::outcome(record)));
    }
}

fn document(ui: &mut Ui, session: &OpenNotebook) {
    let file = session.document.path().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
    let state = if file.is_some() && session.document.is_modified() { " (edited)" } else { "" };
    ui.weak(format!("{}{state}", file.as_deref().unwrap_or("Not saved yet")));
    ui.add_space(theme::GAP);
    let zone = format!("{}  {}  {}", icon::GLOBE_SIMPLE, session.runner.env.zone.name(), icon::CARET_UP);
    let zone = widgets::named(
        ui.add(Button::new(RichText::new(zone).weak()).frame_when_inactive(false)),
        "Change the time zone",
    );
    if let Some(name) = Picker::CLOSED.under(&zone.on_hover_text("Days begin in this time zone."), time_zones::offers) {
        session.edit(Edit::Timezone(Some(name)));
    }
}
