//! The questions that the window asks, one at a time, above everything else.

pub mod palette;
pub mod path;
pub mod pattern;
pub mod place;
pub mod table;

use egui::{Align, Context, Id, Label, Layout, Modal, RichText, ScrollArea, Ui};

use super::runner::Effect;
use super::theme::{self, GAP, icon};
use super::widgets;

pub enum Answer<T> {
    Waiting,
    Cancelled,
    Given(T),
}

impl<T> Answer<T> {
    pub fn map<U>(self, take: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Waiting => Answer::Waiting,
            Self::Cancelled => Answer::Cancelled,
            Self::Given(value) => Answer::Given(take(value)),
        }
    }
}

/// A titled dialog whose `contents` may give an answer. Escape, or a click outside, cancels it.
fn modal<T>(ctx: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui) -> Answer<T>) -> Answer<T> {
    let frame = egui::Frame::window(&ctx.global_style()).inner_margin(2.0 * GAP);
    let shown = Modal::new(Id::new(title)).frame(frame).show(ctx, |ui| {
        ui.set_width(width.min(ctx.content_rect().width() - 4.0 * theme::WIDE));
        ui.label(RichText::new(title).font(theme::strong(16.0)));
        ui.add_space(theme::TIGHT);
        contents(ui)
    });
    if shown.should_close() { Answer::Cancelled } else { shown.inner }
}

/// The last row of a dialog: Cancel, then each choice. The last choice is the usual one.
fn buttons<T: Copy>(ui: &mut Ui, choices: &[(&str, T)]) -> Answer<T> {
    buttons_if(ui, true, choices)
}

/// The same, where only Cancel works until the dialog `is_ready`.
fn buttons_if<T: Copy>(ui: &mut Ui, is_ready: bool, choices: &[(&str, T)]) -> Answer<T> {
    let mut answer = Answer::Waiting;
    ui.add_space(GAP);
    ui.allocate_ui_with_layout([ui.available_width(), theme::ROW].into(), Layout::right_to_left(Align::Center), |ui| {
        for (index, (name, value)) in choices.iter().rev().enumerate() {
            let button = |ui: &mut Ui| if index == 0 { widgets::default_button(ui, name) } else { ui.button(*name) };
            if ui.add_enabled_ui(is_ready, button).inner.clicked() {
                answer = Answer::Given(*value);
            }
        }
        if ui.button("Cancel").clicked() {
            answer = Answer::Cancelled;
        }
    });
    answer
}

/// Answers whether to save first.
pub fn unsaved_changes(ctx: &Context, name: &str) -> Answer<bool> {
    modal(ctx, "Save your changes?", 400.0, |ui| {
        ui.label(format!("“{name}” has changes that are not saved."));
        buttons(ui, &[("Discard changes", false), ("Save changes", true)])
    })
}

pub fn consent(ctx: &Context, effects: &[Effect]) -> Answer<()> {
    modal(ctx, "Allow this?", 520.0, |ui| {
        ui.weak("A notebook does these only once you agree. Your answer holds until you close it.");
        ScrollArea::vertical().max_height(ctx.content_rect().height() / 2.0).show(ui, |ui| {
            for effect in effects {
                let (sign, verb, object) = match effect {
                    Effect::Runs(command) => (icon::TERMINAL_WINDOW, "Run on this computer, with your rights", command),
                    Effect::Writes(path) => (icon::FLOPPY_DISK, "Write, perhaps over what is there", path),
                    Effect::Contacts(host) => (icon::CLOUD, "Contact, with your credentials", host),
                };
                widgets::section(ui, &format!("{sign}  {verb}"));
                let text = Label::new(RichText::new(object).monospace()).wrap().selectable(true);
                widgets::notice(ui, theme::colors(ui).muted, |ui| ui.add(text));
            }
        });
        buttons(ui, &[("Allow", ())])
    })
}
