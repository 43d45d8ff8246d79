//! Marking the values in a line of a log, and seeing what the pattern that follows from them makes of the other lines.

mod line;
mod outcome;
mod saving;

use std::ops::Range;
use std::sync::Arc;

use egui::{Align, Button, Context, Key, Layout, ScrollArea, TextEdit, TextStyle, Ui, vec2};

use self::saving::Saving;
use super::{Answer, buttons, modal};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::job::Job;
use crate::app::session::OpenNotebook;
use crate::app::theme::{GAP, ROW, icon};
use crate::app::widgets;
use crate::data::{Error, ROLES};
use crate::notebook::Edit;
use crate::notebook::pattern::{self, Mark, Preview, SampledFiles};

const USUAL_NAMES: [&str; 5] = ["time", "user", "event", "level", "message"];

pub struct PatternDialog {
    cell: String,
    files: SampledFiles,
    reading: Option<Job<Vec<String>>>,
    sample: Arc<[String]>,
    /// Which line of the sample is being marked.
    example: usize,
    marks: Vec<Mark>,
    selection: Range<usize>,
    typed_name: String,
    /// As written from the marks, or as typed since.
    pattern: String,
    /// Whether the marks follow the pattern, and not the other way round.
    is_typed: bool,
    trying: Option<Job<Preview>>,
    preview: Option<Preview>,
    failure: Option<Error>,
    tab: outcome::Tab,
    saving: Option<Saving>,
}

impl PatternDialog {
    pub fn new(ctx: &Context, session: &OpenNotebook, id: &str) -> Option<Self> {
        let cell = session.runner.graph_check.graph.cell(id)?;
        let files = SampledFiles::of(session.runner.untrusted_engine(), &session.runner.graph_check.graph, cell);
        let regex = cell.settings.get("pattern").and_then(toml::Value::as_str).filter(|pattern| pattern.contains("(?"));
        Some(Self {
            cell: id.into(),
            files: files.clone(),
            reading: Some(Job::spawn(ctx, move |cancel| files.first_lines(cancel))),
            sample: Arc::default(),
            example: 0,
            marks: Vec::new(),
            selection: 0..0,
            typed_name: String::new(),
            pattern: regex.unwrap_or_default().into(),
            is_typed: true,
            trying: None,
            preview: None,
            failure: None,
            tab: outcome::Tab::default(),
            saving: None,
        })
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.reading.is_some() || self.trying.is_some() || self.saving.as_ref().is_some_and(|it| it.job.is_some())
    }

    pub fn show(&mut self, ctx: &Context) -> Answer<Vec<Action>> {
        self.poll(ctx);
        modal(ctx, "Mark the fields", 980.0, |ui| {
            if self.sample.is_empty() {
                match &self.failure {
                    Some(error) => widgets::error_notice(ui, error),
                    None => _ = ui.weak("Reading…"),
                }
                return buttons::<()>(ui, &[]).map(|()| Vec::new());
            }
            let height = (ctx.content_rect().height() - 200.0).clamp(300.0, 540.0);
            ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
                ui.set_height(height);
                self.marking(ui);
                self.pattern_box(ui);
                self.outcome(ui);
            });
            self.last_row(ui)
        })
    }

    fn poll(&mut self, ctx: &Context) {
        match Job::finished(&mut self.reading) {
            Some(Ok(sample)) => {
                self.example = pattern::typical_line(&sample);
                self.sample = sample.into();
                self.try_out(ctx, true);
            }
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
        if let Some(tried) = Job::finished(&mut self.trying) {
            self.failure = tried.as_ref().err().cloned();
            self.preview = tried.ok();
            match &self.preview {
                Some(preview) if self.is_typed => self.marks = preview.lines[self.example].clone().unwrap_or_default(),
                Some(preview) => self.pattern.clone_from(&preview.pattern),
                None => {}
            }
        }
    }

    /// Tries the typed pattern, or writes one from the marks.
    fn try_out(&mut self, ctx: &Context, is_typed: bool) {
        self.is_typed = is_typed;
        if if is_typed { self.pattern.is_empty() } else { self.marks.is_empty() } {
            (self.pattern, self.marks, self.trying, self.preview, self.failure) = Default::default();
            return;
        }
        let typed = is_typed.then(|| self.pattern.clone());
        let sample = self.sample.clone();
        let marks = self.marks.clone();
        let example = self.example;
        self.trying = Some(Job::spawn(ctx, move |_| {
            Preview::of(typed.unwrap_or_else(|| pattern::write(&sample, &sample[example], &marks)), &sample)
        }));
    }

    fn marking(&mut self, ui: &mut Ui) {
        const TALLEST_LINE: f32 = 110.0;
        ui.weak("Click a value in this line, or drag over it. Then say what it is.");
        let fields: Vec<String> = self.marks.iter().map(|mark| mark.name.clone()).collect();
        ScrollArea::vertical().id_salt("line").max_height(TALLEST_LINE).show(ui, |ui| {
            line::markable(ui, &self.sample[self.example], &self.marks, &fields, &mut self.selection);
        });
        let before = self.marks.clone();
        ui.horizontal_wrapped(|ui| {
            if let Some(name) = ui.add_enabled_ui(!self.selection.is_empty(), |ui| self.names(ui)).inner {
                Mark::add(&mut self.marks, &self.sample[self.example], &name, std::mem::take(&mut self.selection));
                self.typed_name.clear();
            }
            ui.add_space(GAP);
            self.marks.retain(|mark| {
                let chip = Button::new(format!("{}  {}", mark.name, icon::X)).fill(line::tint(ui, &fields, &mark.name));
                !widgets::named(ui.add(chip.stroke(egui::Stroke::NONE)), &format!("Unmark {}", mark.name)).clicked()
            });
        });
        if self.marks != before {
            self.try_out(ui.ctx(), false);
        }
    }

    /// Gives the name that the user chose for the selection.
    fn names(&mut self, ui: &mut Ui) -> Option<String> {
        let mut chosen = None;
        for name in USUAL_NAMES {
            if widgets::named(ui.button(name), &format!("Mark as {name}")).clicked() {
                chosen = Some(name.to_owned());
            }
        }
        let other = TextEdit::singleline(&mut self.typed_name).hint_text("Another name, then Enter");
        let other = ui.add(other.id_salt("name").margin(widgets::TEXT_MARGIN).desired_width(180.0));
        widgets::name_text_box(&other, "Another name");
        let is_entered = other.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        chosen.or(pattern::field_name(&self.typed_name).filter(|_| is_entered))
    }

    fn pattern_box(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Pattern");
        let edit = TextEdit::multiline(&mut self.pattern).id_salt("pattern").font(TextStyle::Monospace);
        let edit = edit.desired_rows(2).return_key(None);
        let edit = edit.hint_text("It is written from your marks, and you can edit it").margin(widgets::TEXT_MARGIN);
        let area = ScrollArea::vertical().id_salt("pattern").max_height(3.0 * ROW).min_scrolled_height(0.0);
        let response = area.show(ui, |ui| ui.add(edit.desired_width(f32::INFINITY))).inner;
        widgets::name_text_box(&response, "The pattern");
        if response.changed() {
            self.try_out(ui.ctx(), true);
        }
        ui.add_space(GAP);
    }

    fn outcome(&mut self, ui: &mut Ui) {
        self.failure.iter().for_each(|error| widgets::error_notice(ui, error));
        if let Some(index) = outcome::show(ui, &self.sample, self.preview.as_ref(), &mut self.tab) {
            self.example = index;
            self.selection = 0..0;
            self.marks = self.preview.as_ref().and_then(|preview| preview.lines[index].clone()).unwrap_or_default();
            self.trying.take_if(|_| !self.is_typed);
        }
    }

    fn last_row(&mut self, ui: &mut Ui) -> Answer<Vec<Action>> {
        let is_ready = self.trying.is_none() && self.preview.as_ref().is_some_and(|preview| preview.matched() > 0);
        ui.add_space(GAP);
        if let Some(saving) = self.saving.as_mut().filter(|_| is_ready) {
            match saving.show(ui, &self.files, &self.pattern, &self.sample) {
                Answer::Given(format) => {
                    return Answer::Given(vec![self.edit("format", format), Action::Command(Command::Refresh)]);
                }
                Answer::Cancelled => self.saving = None,
                Answer::Waiting => {}
            }
            return Answer::Waiting;
        }
        let mut answer = Answer::Waiting;
        ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), Layout::right_to_left(Align::Center), |ui| {
            ui.add_enabled_ui(is_ready, |ui| {
                if widgets::default_button(ui, "Apply").clicked() {
                    answer = Answer::Given(vec![self.edit("pattern", Some(self.pattern.clone()))]);
                }
                if ui.button("Save as a format…").clicked() {
                    self.saving = Some(Saving::default());
                }
            });
            if ui.button("Cancel").clicked() {
                answer = Answer::Cancelled;
            }
        });
        answer
    }

    /// Also removes the settings that were about the old reading and its fields.
    fn edit(&self, key: &str, text: Option<String>) -> Action {
        let removed = ["format", "pattern", "delimiter", "columns"].into_iter().chain(ROLES).filter(|old| *old != key);
        let settings = removed.map(|key| (key, None)).chain([(key, text.map(toml::Value::from))]);
        Action::Edit(
            settings.map(|(key, value)| Edit::Set { cell: self.cell.clone(), key: key.into(), value }).collect(),
        )
    }
}
