//! The last row of the dialog while a pattern is being saved as a format.

use std::sync::Arc;

use egui::{Align, Key, Layout, RichText, Ui, vec2};

use crate::app::dialogs::Answer;
use crate::app::job::Job;
use crate::app::{theme, widgets};
use crate::data::Result;
use crate::notebook::pattern::{self, SampledFiles, Saved};

#[derive(Default)]
pub struct Saving {
    typed: String,
    was_focused: bool,
    /// What came of saving under the name that is typed.
    outcome: Option<Result<Saved>>,
    pub job: Option<Job<Saved>>,
}

impl Saving {
    /// Once the file is written, it answers with the `format` that the cell needs, if any.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        files: &SampledFiles,
        pattern: &str,
        sample: &Arc<[String]>,
    ) -> Answer<Option<String>> {
        self.outcome = Job::finished(&mut self.job).or(self.outcome.take());
        let (verb, note) = match self.outcome {
            Some(Ok(Saved::Detected)) => return Answer::Given(None),
            Some(Ok(Saved::NotDetected)) => {
                ("Name it in this cell", "It is saved, but too few of these lines match for it to be detected.")
            }
            Some(Ok(Saved::NameIsTaken)) => ("Replace it", "You have a format of this name already."),
            _ => ("Save the format", "From then on, files with such lines are read this way with no setting."),
        };
        let size = vec2(ui.available_width(), theme::ROW);
        let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| self.row(ui, verb));
        match &self.outcome {
            Some(Err(error)) => widgets::error_notice(ui, error),
            Some(Ok(_)) => _ = ui.label(RichText::new(note).color(theme::colors(ui).warning)),
            None => _ = ui.weak(note),
        }
        let name = self.typed.trim().to_lowercase().replace(' ', "-");
        match row.inner {
            Answer::Cancelled => return Answer::Cancelled,
            Answer::Given(()) if self.outcome == Some(Ok(Saved::NotDetected)) => return Answer::Given(Some(name)),
            Answer::Given(()) if !name.is_empty() && self.job.is_none() => {
                let replace = self.outcome == Some(Ok(Saved::NameIsTaken));
                let files = files.clone();
                let pattern = pattern.to_owned();
                let sample = sample.clone();
                let save = move |_: &_| pattern::save_format(&files, &name, &pattern, &sample, replace);
                self.job = Some(Job::spawn(ui.ctx(), save));
            }
            _ => {}
        }
        Answer::Waiting
    }

    fn row(&mut self, ui: &mut Ui, verb: &str) -> Answer<()> {
        let is_clicked = widgets::primary_button(ui, verb).clicked();
        let goes_back = ui.button("Back").clicked();
        let name = widgets::text_box(ui, "Name of the format", "A name, such as shop-orders", &mut self.typed);
        if !std::mem::replace(&mut self.was_focused, true) {
            name.request_focus();
        }
        if name.changed() {
            (self.outcome, self.job) = Default::default();
        }
        // Replacing takes a click, so that a second Enter cannot do it.
        let is_entered = name.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && self.outcome.is_none();
        match () {
            () if goes_back => Answer::Cancelled,
            () if is_clicked || is_entered => Answer::Given(()),
            () => Answer::Waiting,
        }
    }
}
