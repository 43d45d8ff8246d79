//! The controls that every panel shares, each with a name for screen readers.

use egui::{Button, Color32, Frame, Label, Margin, Response, RichText, Stroke, Ui, WidgetInfo, WidgetType};

use super::theme::{self, GAP, PAD, RADIUS, SMALL, icon};
use crate::data::Error;

/// Gives a control the name that a screen reader says, in place of its text and icons.
pub fn named(response: Response, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, response.enabled(), name));
    response
}

/// A button that shows only an icon, and its name on hover.
pub fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    let button = Button::new(RichText::new(icon).size(15.0)).frame_when_inactive(false);
    named(ui.add(button), name).on_hover_text(name)
}

pub fn button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    named(ui.button(format!("{icon}  {name}")), name)
}

/// The one action that a view leads to.
pub fn primary_button(ui: &mut Ui, name: &str) -> Response {
    let colors = theme::colors(ui);
    let text = RichText::new(name).font(theme::strong(theme::BODY)).color(colors.on_accent);
    ui.add(Button::new(text).fill(colors.accent).stroke(Stroke::NONE))
}

/// The small heading of a group in a panel.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(GAP);
    ui.label(RichText::new(title).font(theme::strong(SMALL)).color(theme::colors(ui).muted));
}

pub fn card(ui: &Ui) -> Frame {
    let colors = theme::colors(ui);
    Frame::new().fill(colors.surface).stroke((1.0, colors.border)).corner_radius(RADIUS + 2).inner_margin(PAD)
}

/// A tinted strip across a panel.
pub fn notice<T>(ui: &mut Ui, color: Color32, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let frame = Frame::new().fill(color.gamma_multiply(0.1)).corner_radius(RADIUS).inner_margin(Margin::same(8));
    let filled = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        contents(ui)
    };
    frame.show(ui, filled).inner
}

pub fn error_notice(ui: &mut Ui, error: &Error) {
    let color = theme::colors(ui).error;
    notice(ui, color, |ui| {
        let message = RichText::new(format!("{}  {}", icon::WARNING_CIRCLE, error.message)).color(color);
        ui.add(Label::new(message).wrap().selectable(true));
        if let Some(help) = &error.help {
            ui.add(Label::new(help).wrap());
        }
    });
}

/// What a panel shows when it has nothing: what to do next.
pub fn empty_state(ui: &mut Ui, icon: &str, advice: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 40.0).clamp(GAP, 160.0));
        ui.label(RichText::new(icon).size(28.0).color(theme::colors(ui).outline));
        ui.weak(advice);
    });
}

/// A count with separators, as in `1,234,567`.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
