//! A headline number, with its change and a sparkline.

use egui::epaint::Mesh;
use egui::{Align2, Color32, CursorIcon, FontId, Pos2, Rect, Sense, Ui, pos2, vec2};

use crate::app::theme::{self, GAP, SMALL, TIGHT, icon};
use crate::app::widgets;
use crate::render::board::{Change, Headline};

const VALUE_SIZE: f32 = 26.0;
const VALUE_HEIGHT: f32 = 31.0;
const CHANGE_HEIGHT: f32 = 16.0;
const LEAST_SPARKLINE_HEIGHT: f32 = 14.0;

/// Fills `ui`, and says whether the number was clicked.
pub fn show(ui: &Ui, name: &str, headline: &Headline) -> bool {
    let colors = theme::colors(ui);
    let room = ui.max_rect();
    let value = widgets::one_line(ui, &headline.value, theme::strong(VALUE_SIZE), colors.text, room.width());
    let area = Rect::from_min_size(room.min, vec2(value.size().x, VALUE_HEIGHT));
    let response = ui.interact(area, ui.id().with("value"), Sense::click());
    let color = if response.hovered() || response.has_focus() { colors.accent } else { colors.text };
    ui.painter().galley_with_override_text_color(area.left_center() - vec2(0.0, value.size().y / 2.0), value, color);
    if !headline.caption.is_empty() {
        let beside = room.with_min_x(area.right() + GAP).with_max_y(area.bottom()).translate(vec2(0.0, 4.0));
        small_words(ui, &headline.caption, beside);
        widgets::named(ui.interact(beside, ui.id().with("caption"), Sense::hover()), &headline.caption);
    }
    let mut below = room.with_min_y(area.bottom());
    if let Some(change) = &headline.change {
        change_line(ui, change, below.with_max_y(below.top() + CHANGE_HEIGHT));
        below.min.y += CHANGE_HEIGHT;
    }
    below.min.y += TIGHT;
    if below.height() >= LEAST_SPARKLINE_HEIGHT {
        sparkline(ui, &headline.spark, below, colors.accent);
    }
    let response = widgets::named(response, &format!("{name}: {}", headline.exact));
    let response = response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui(|ui| {
        ui.label(
            egui::RichText::new(format!("{} {}", headline.exact, headline.caption)).font(theme::strong(theme::BODY)),
        );
        ui.label(egui::RichText::new("Click to see what is behind this number").size(SMALL).color(colors.accent));
    });
    response.clicked()
}

/// The change stands with what it compares, so that those words are not read as the number's own period. The arrow
/// tells the direction without colour.
fn change_line(ui: &Ui, change: &Change, line: Rect) {
    let colors = theme::colors(ui);
    let color = change.is_good.map_or(colors.text, |is_good| if is_good { colors.good } else { colors.error });
    let arrow = match change.ratio {
        ratio if ratio > 0.0 => icon::ARROW_UP_RIGHT,
        ratio if ratio < 0.0 => icon::ARROW_DOWN_RIGHT,
        _ => "",
    };
    let text = format!("{arrow} {}", change.text);
    let figure = ui.painter().text(line.left_center(), Align2::LEFT_CENTER, text.trim(), theme::strong(SMALL), color);
    small_words(ui, &change.against, line.with_min_x(figure.right() + TIGHT).with_max_x(line.right() + GAP));
    let response = ui.interact(line, ui.id().with("change"), Sense::hover());
    widgets::named(response, &format!("{} {}", change.text, change.against)).on_hover_text(&change.detail);
}

fn small_words(ui: &Ui, words: &str, line: Rect) {
    let color = theme::colors(ui).muted;
    let text = widgets::one_line(ui, words, FontId::proportional(SMALL), color, line.width());
    ui.painter().galley(line.left_center() - vec2(0.0, text.size().y / 2.0), text, color);
}

/// It starts from zero, as the charts do, so that a small change does not look large.
fn sparkline(ui: &Ui, values: &[Option<f64>], area: Rect, color: Color32) {
    let known = || values.iter().flatten().copied();
    let least = known().fold(0.0, f64::min);
    let most = known().fold(0.0, f64::max);
    if values.len() < 2 || least == most {
        return;
    }
    let point = |(index, value): (usize, &Option<f64>)| {
        let x = area.left() + area.width() * index as f32 / (values.len() - 1) as f32;
        Some(pos2(x, area.bottom() - area.height() * (((*value)? - least) / (most - least)) as f32))
    };
    let points = Vec::from_iter(values.iter().enumerate().map(point));
    for run in points.split(Option::is_none) {
        let run: Vec<Pos2> = run.iter().flatten().copied().collect();
        let mut fill = Mesh::default();
        for at in &run {
            let strength = (area.bottom() - at.y) / area.height();
            fill.colored_vertex(*at, color.gamma_multiply(0.02 + 0.2 * strength));
            fill.colored_vertex(pos2(at.x, area.bottom()), color.gamma_multiply(0.02));
        }
        (2..fill.vertices.len() as u32).for_each(|last| fill.add_triangle(last - 2, last - 1, last));
        ui.painter().add(fill);
        match run[..] {
            [alone] => ui.painter().circle_filled(alone, 1.5, color),
            _ => ui.painter().line(run, (1.5, color)),
        };
    }
}
