//! One condition of the filters, with buttons that negate it and remove it.

use egui::{Align2, CursorIcon, FontId, Rect, Sense, Ui, vec2};

use super::condition::{in_words, is_negated};
use crate::app::theme::{self, BODY, GAP, ROW, TIGHT, icon};
use crate::app::widgets;

const BUTTON_WIDTH: f32 = 20.0;
const WIDEST_PART: f32 = 220.0;

#[derive(Clone, Copy)]
pub enum ChipEvent {
    Edit,
    Negate,
    Remove,
}

pub fn show(ui: &mut Ui, condition: &str) -> Option<ChipEvent> {
    let colors = theme::colors(ui);
    let is_negated = is_negated(condition);
    let tint = if is_negated { colors.error } else { colors.accent };
    let [test, value] = in_words(condition);
    let name = format!("{test} {value}").trim().to_owned();
    let test = widgets::one_line(ui, &test, FontId::proportional(BODY), colors.text, WIDEST_PART);
    let value = widgets::one_line(ui, &value, theme::strong(BODY), colors.text, WIDEST_PART);
    let value_start = GAP + 2.0 + if test.is_empty() { 0.0 } else { test.size().x + TIGHT };
    let words_width = value_start + value.size().x + TIGHT;
    let (id, rect) = ui.allocate_space(vec2(words_width + 2.0 * BUTTON_WIDTH + TIGHT, ROW));
    let painter = ui.painter();
    painter.rect(rect, ROW / 2.0, tint.gamma_multiply(0.1), (1.0, tint.gamma_multiply(0.35)), egui::StrokeKind::Inside);
    for (start, text) in [(GAP + 2.0, test), (value_start, value)] {
        painter.galley(rect.left_center() + vec2(start, -text.size().y / 2.0), text, colors.text);
    }

    let words = ui.interact(rect.with_max_x(rect.left() + words_width), id.with("words"), Sense::click());
    let words = widgets::named(words, &format!("Filter: {name}")).on_hover_cursor(CursorIcon::PointingHand);
    let mut event = words.on_hover_text(format!("{condition}\nClick to edit it")).clicked().then_some(ChipEvent::Edit);
    let opposite = if is_negated { "Keep only these instead" } else { "Leave these out instead" };
    let buttons = [
        (ChipEvent::Negate, if is_negated { icon::CHECK_CIRCLE } else { icon::PROHIBIT }, "Negate", opposite),
        (ChipEvent::Remove, icon::X, "Remove", "Remove this filter"),
    ];
    for (index, (meaning, sign, verb, hint)) in buttons.into_iter().enumerate() {
        let center = rect.left_center() + vec2(words_width + (index as f32 + 0.5) * BUTTON_WIDTH, 0.0);
        let area = Rect::from_center_size(center, vec2(BUTTON_WIDTH, ROW));
        let button = ui.interact(area, id.with(verb), Sense::click());
        let is_hot = button.hovered() || button.has_focus();
        if is_hot {
            painter.circle_filled(center, BUTTON_WIDTH / 2.0, tint.gamma_multiply(0.18));
        }
        let color = if is_hot { tint } else { colors.muted };
        painter.text(center, Align2::CENTER_CENTER, sign, FontId::proportional(BODY), color);
        if widgets::named(button, &format!("{verb}: {name}")).on_hover_text(hint).clicked() {
            event = Some(meaning);
        }
    }
    event
}
