//! The look of nodes, ports and wires.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};

use super::scene::CanvasScene;
use crate::app::outline::Link;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, BODY, SMALL, icon};
use crate::app::{cell_summary, widgets, wording};

/// Below this zoom, text could not be read.
const LEAST_ZOOM_FOR_TEXT: f32 = 0.35;

pub fn node(ui: &Ui, painter: &Painter, scene: &CanvasScene, session: &OpenNotebook, index: usize, is_hovered: bool) {
    let colors = theme::colors(ui);
    let zoom = scene.zoom();
    let cell = &scene.outline.graph.cells[index];
    let rect = scene.nodes[index];
    let runner = &session.runner;
    let request = runner.own_error(&cell.id).and_then(|error| wording::request(cell, error));
    let is_broken = runner.own_error(&cell.id).is_some() && request.is_none();
    let border = match (session.is_selected(&cell.id), is_broken) {
        (true, _) => Stroke::new(2.0, colors.accent),
        (false, true) => Stroke::new(1.5, colors.error),
        (false, false) => Stroke::new(1.0, if is_hovered { colors.muted } else { colors.outline }),
    };
    painter.rect(rect, 8.0 * zoom, colors.surface, border, StrokeKind::Inside);
    let tile = Rect::from_center_size(rect.left_center() + vec2(25.0 * zoom, 0.0), Vec2::splat(28.0 * zoom));
    let (sign, color) = match () {
        () if is_broken => (icon::WARNING, colors.error),
        () if runner.is_running(&cell.id) => (icon::HOURGLASS_MEDIUM, colors.accent),
        () if runner.error(&cell.id).is_some() => (cell_summary::cell_icon(cell), colors.muted),
        () => (cell_summary::cell_icon(cell), colors.accent),
    };
    painter.rect_filled(tile, 6.0 * zoom, color.gamma_multiply(0.14));
    if zoom < LEAST_ZOOM_FOR_TEXT {
        return;
    }
    painter.text(tile.center(), Align2::CENTER_CENTER, sign, scene.scaled(FontId::proportional(16.0)), color);
    let line = |text: String, font: FontId, color: Color32, top: f32| {
        let galley = widgets::one_line(ui, &text, scene.scaled(font), color, rect.width() - 55.0 * zoom);
        painter.galley(rect.min + vec2(46.0, top) * zoom, galley, color);
    };
    line(cell.name().into(), theme::strong(BODY), colors.text, 10.0);
    line(request.unwrap_or_else(|| cell_summary::summary(cell)), FontId::proportional(SMALL), colors.muted, 27.0);
}

pub fn port(ui: &Ui, painter: &Painter, at: Pos2, zoom: f32, is_wired: bool, is_hot: bool) {
    let colors = theme::colors(ui);
    let (radius, color) = if is_hot { (6.0, colors.accent) } else { (4.0, colors.muted) };
    painter.circle(at, radius * zoom, if is_wired || is_hot { color } else { colors.surface }, (1.2, color));
}

/// A wire that no row came down is dashed.
pub fn wire(ui: &Ui, painter: &Painter, scene: &CanvasScene, link: &Link, rows: Option<u64>, is_hot: bool) {
    let colors = theme::colors(ui);
    let mut curve = scene.wire(link);
    let resting = colors.outline.lerp_to_gamma(colors.muted, 0.5);
    let stroke = if is_hot { Stroke::new(3.0, colors.accent) } else { Stroke::new(1.5, resting) };
    if rows == Some(0) {
        painter.extend(Shape::dashed_line(&curve.flatten(Some(0.3)), stroke, 5.0, 4.0));
    } else {
        curve.stroke = stroke.into();
        painter.add(curve);
    }
}

/// The pill on a wire: its row count, or under the pointer the sign of its menu.
pub fn wire_label(ui: &Ui, painter: &Painter, scene: &CanvasScene, at: Pos2, rows: Option<u64>, is_hovered: bool) {
    let colors = theme::colors(ui);
    let text = rows.map(short_count).or_else(|| is_hovered.then(|| icon::PLUS.into()));
    let Some(text) = text.filter(|_| scene.zoom() >= LEAST_ZOOM_FOR_TEXT) else { return };
    let color = if is_hovered { colors.accent } else { colors.muted };
    let galley = painter.layout_no_wrap(text, scene.scaled(FontId::proportional(SMALL)), color);
    let pill = Rect::from_center_size(at, galley.size() + vec2(10.0, 4.0) * scene.zoom());
    painter.rect(pill, pill.height() / 2.0, colors.surface, (1.0, colors.border), StrokeKind::Inside);
    painter.galley(at - galley.size() / 2.0, galley, color);
}

fn short_count(rows: u64) -> String {
    match rows {
        ..1_000_000 => widgets::count(rows),
        1_000_000..1_000_000_000 => format!("{:.1}M", rows as f64 / 1e6),
        _ => format!("{:.1}B", rows as f64 / 1e9),
    }
}
