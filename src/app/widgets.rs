//! The controls that every panel shares, each with a name for screen readers.

use std::ops::Range;
use std::sync::Arc;

use egui::style::WidgetVisuals;
use egui::text::{CCursor, CCursorRange, LayoutJob, TextWrapping};
use egui::{Align2, Button, Color32, FontId, Frame, Galley, Label, Margin, Response, RichText, Sense, Stroke};
use egui::{ComboBox, Rect, TextEdit, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};

use super::theme::{self, GAP, PAD, RADIUS, SMALL, icon};
use super::wording;
use crate::data::Error;

pub const TEXT_MARGIN: Margin = Margin::symmetric(8, 5);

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

/// A dialog's usual answer. It has the keyboard while nothing else does, so Enter gives it.
pub fn default_button(ui: &mut Ui, name: &str) -> Response {
    let button = primary_button(ui, name);
    if button.enabled() && !ui.is_sizing_pass() && ui.memory(|memory| memory.focused().is_none()) {
        button.request_focus();
    }
    button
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
    error_notice_with(ui, error, |_| {});
}

/// An error, with `buttons` under it.
pub fn error_notice_with(ui: &mut Ui, error: &Error, buttons: impl FnOnce(&mut Ui)) {
    let color = theme::colors(ui).error;
    notice(ui, color, |ui| {
        let message = format!("{}  {}", icon::WARNING_CIRCLE, wording::sentence(&error.message));
        ui.add(Label::new(RichText::new(message).color(color)).wrap().selectable(true));
        if let Some(snippet) = error.snippet.as_ref().filter(|_| error.cell.is_none()) {
            let number = snippet.text.bytes().take(snippet.span.start).filter(|byte| *byte == b'\n').count();
            let line = snippet.text.lines().nth(number).unwrap_or_default();
            ui.add(Label::new(RichText::new(format!("line {}: {line}", number + 1)).monospace()).truncate());
        }
        if let Some(help) = error.help.as_deref().and_then(wording::advice) {
            ui.add(Label::new(help).wrap());
        }
        buttons(ui);
    });
}

/// A part of a column that is often empty. Then it takes no room, and what follows keeps its identity either way.
pub fn optional(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let mut part = ui.new_child(UiBuilder::new());
    contents(&mut part);
    if part.min_rect().height() > 0.0 {
        ui.add_space(part.min_rect().height() + ui.spacing().item_spacing.y);
    }
}

/// A drop-down list that fills its row.
pub fn drop_down(ui: &Ui, name: &str, chosen: RichText) -> ComboBox {
    let caret = |ui: &Ui, rect: Rect, _: &WidgetVisuals, _| {
        let font = FontId::proportional(theme::BODY);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, icon::CARET_DOWN, font, theme::colors(ui).muted);
    };
    ComboBox::from_id_salt(name).selected_text(chosen).width(ui.available_width()).truncate().icon(caret)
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

pub fn rows(number: u64) -> String {
    format!("{} {}", count(number), if number == 1 { "row" } else { "rows" })
}

/// A line of a list, as wide as its panel, with a quiet remark at its right.
pub fn list_row(ui: &mut Ui, icon: &str, name: &str, remark: &str, is_selected: bool) -> Response {
    let colors = theme::colors(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), theme::ROW), Sense::click());
    if ui.is_rect_visible(rect) {
        if is_selected || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(rect, RADIUS, if is_selected { colors.accent_soft } else { colors.subtle });
        }
        let inner = rect.shrink2(vec2(6.0, 0.0));
        let painter = ui.painter();
        painter.text(inner.left_center(), Align2::LEFT_CENTER, icon, FontId::proportional(15.0), colors.muted);
        let name = one_line(ui, name, FontId::proportional(theme::BODY), colors.text, inner.width() - 24.0);
        let room = inner.width() - 24.0 - name.size().x - PAD;
        painter.galley(inner.left_center() + vec2(24.0, -name.size().y / 2.0), name, colors.text);
        if room > theme::WIDE {
            let remark = one_line(ui, remark, FontId::proportional(SMALL), colors.muted, room);
            painter.galley(inner.right_center() - remark.size() * vec2(1.0, 0.5), remark, colors.muted);
        }
    }
    named(response, name)
}

/// Text that is cut short where it is wider than `width`.
pub fn one_line(ui: &Ui, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    let job = LayoutJob::simple_singleline(text.into(), font, color);
    ui.painter().layout_job(LayoutJob { wrap: TextWrapping::truncate_at_width(width), ..job })
}

pub fn name_text_box(response: &Response, name: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// A text box that fills its row. `name` is for screen readers.
pub fn text_box(ui: &mut Ui, name: &str, hint: &str, text: &mut String) -> Response {
    let edit = TextEdit::singleline(text).id_salt(name).hint_text(hint.to_owned());
    let response = ui.add(edit.margin(TEXT_MARGIN).desired_width(f32::INFINITY));
    name_text_box(&response, name);
    response
}

const SETTLING: &str = "settling";

/// Makes each `settled_text_box` that is still to be drawn in this pass take what was typed.
pub fn settle_typing(ctx: &egui::Context) {
    let pass = ctx.cumulative_pass_nr();
    ctx.data_mut(|data| data.insert_temp(egui::Id::new(SETTLING), pass));
}

/// A text box that changes `text` only once typing ends, where half of it would mean something else.
pub fn settled_text_box(ui: &mut Ui, name: &str, hint: &str, text: &mut String) {
    let id = ui.make_persistent_id((name, "draft"));
    let kept: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    let mut draft = kept.unwrap_or_else(|| text.clone());
    let response = text_box(ui, name, hint, &mut draft);
    let is_asked = ui.data(|data| data.get_temp(egui::Id::new(SETTLING))) == Some(ui.ctx().cumulative_pass_nr());
    if response.lost_focus() || is_asked {
        *text = draft;
    } else if response.has_focus() && draft != *text {
        ui.data_mut(|data| data.insert_temp(id, draft));
    }
}

/// Selects the name in a text box that holds a path, without its folder and extension, so that typing replaces that.
pub fn select_file_stem(response: &Response, path: &str) {
    let start = path.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    let end = path[start..].rfind('.').map_or(path.len(), |at| start + at);
    select_text(response, path, start..end);
}

/// Selects some bytes of a text box's `text`.
pub fn select_text(response: &Response, text: &str, bytes: Range<usize>) {
    let [start, end] = [bytes.start, bytes.end].map(|at| CCursor::new(text[..at].chars().count()));
    let mut state = TextEdit::load_state(&response.ctx, response.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(start, end)));
    state.store(&response.ctx, response.id);
}
