//! The last row of the dialog while a pattern is being saved as a format.

use std::sync::Arc;

use egui::{Key, RichText, Ui};

use crate::app::dialogs::Answer;
use crate::app::job::Job;
use crate::app::{forms, theme, widgets};
use crate::data::Error;
use crate::logs::Catalog;
use crate::notebook::pattern::{self, Saved};

#[derive(Default)]
pub struct Saving {
    name: String,
    was_focused: bool,
    /// Whether the user was told that a format has this name.
    is_taken: bool,
    failure: Option<Error>,
    pub job: Option<Job<Saved>>,
}

impl Saving {
    /// Its answer comes once the file is written.
    pub fn show(&mut self, ui: &mut Ui, catalog: &Arc<Catalog>, pattern: &str, sample: &Arc<[String]>) -> Answer<()> {
        match Job::finished(&mut self.job) {
            Some(Ok(Saved::Written)) => return Answer::Given(()),
            Some(Ok(Saved::NameIsTaken)) => self.is_taken = true,
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
        let verb = if self.is_taken { "Replace it" } else { "Save the format" };
        let mut is_entered = false;
        let buttons = |ui: &mut Ui| (widgets::primary_button(ui, verb).clicked(), ui.button("Back").clicked());
        let (is_clicked, goes_back) = forms::trailed(ui, buttons, |ui| {
            let response = widgets::text_box(ui, "Name of the format", "A name, such as shop-orders", &mut self.name);
            if !std::mem::replace(&mut self.was_focused, true) {
                response.request_focus();
            }
            if response.changed() {
                (self.is_taken, self.failure, self.job) = Default::default();
            }
            // Replacing takes a click, so that a second Enter cannot do it.
            is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !self.is_taken;
        });
        match &self.failure {
            Some(error) => widgets::error_notice(ui, error),
            None if self.is_taken => {
                ui.label(RichText::new("You have a format of this name already.").color(theme::colors(ui).warning));
            }
            None => _ = ui.weak("From then on, files with such lines are read this way with no setting."),
        }
        if (is_clicked || is_entered) && !self.name.trim().is_empty() {
            self.start(ui.ctx(), catalog.clone(), pattern.into(), sample.clone());
        }
        if goes_back { Answer::Cancelled } else { Answer::Waiting }
    }

    fn start(&mut self, ctx: &egui::Context, catalog: Arc<Catalog>, pattern: String, sample: Arc<[String]>) {
        let name = self.name.trim().to_lowercase().replace(' ', "-");
        let replace = self.is_taken;
        self.job = Some(Job::spawn(ctx, move |_| pattern::save_format(&catalog, &name, &pattern, &sample, replace)));
    }
}
