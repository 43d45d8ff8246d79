//! Paints a chart's shapes.

use egui::epaint::Mesh;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, Ui, Vec2};

use crate::app::theme;
use crate::chart::{Anchor, Area, Color, Palette, Point, Shape, TEXT_SIZE};

pub fn palette(ui: &Ui) -> Palette {
    if ui.visuals().dark_mode { Palette::DARK } else { Palette::LIGHT }
}

pub fn color(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// Where on the screen a chart's top left corner is.
#[derive(Clone, Copy)]
pub struct ChartCorner(pub Pos2);

impl ChartCorner {
    pub fn pos(self, point: Point) -> Pos2 {
        self.0 + Vec2::from(point)
    }

    pub fn point(self, pos: Pos2) -> Point {
        (pos - self.0).into()
    }

    pub fn rect(self, area: Area) -> Rect {
        Rect::from_min_max(self.pos([area.left, area.top]), self.pos([area.right, area.bottom]))
    }

    pub fn paint(self, painter: &Painter, shapes: &[Shape]) {
        shapes.iter().for_each(|shape| self.paint_one(painter, shape));
    }

    fn paint_one(self, painter: &Painter, shape: &Shape) {
        match shape {
            Shape::Rect { area, fill, radius } => _ = painter.rect_filled(self.rect(*area), *radius, color(*fill)),
            Shape::Line { points, color: rgba, width, is_dashed } => {
                let path = Vec::from_iter(points.iter().map(|point| self.pos(*point)));
                let stroke = Stroke::new(*width, color(*rgba));
                match path[..] {
                    _ if *is_dashed => painter.extend(egui::Shape::dashed_line(&path, stroke, 4.0, 3.0)),
                    // Unlike a path, a segment is snapped to whole pixels.
                    [from, to] => _ = painter.line_segment([from, to], stroke),
                    _ => _ = painter.line(path, stroke),
                }
            }
            Shape::Band { upper, lower, fill } => {
                let mut mesh = Mesh::default();
                for point in upper.iter().zip(lower).flat_map(|(upper, lower)| [upper, lower]) {
                    mesh.colored_vertex(self.pos(*point), color(*fill));
                }
                (2..mesh.vertices.len() as u32).for_each(|last| mesh.add_triangle(last - 2, last - 1, last));
                painter.add(mesh);
            }
            Shape::Dot { at, radius, fill } => _ = painter.circle_filled(self.pos(*at), *radius, color(*fill)),
            Shape::Text { at, text, anchor, color: rgba, is_strong } => {
                let align = match anchor {
                    Anchor::Start => Align2::LEFT_CENTER,
                    Anchor::Middle => Align2::CENTER_CENTER,
                    Anchor::End => Align2::RIGHT_CENTER,
                };
                let font = if *is_strong { theme::strong(TEXT_SIZE) } else { FontId::proportional(TEXT_SIZE) };
                painter.text(self.pos(*at), align, text, font, color(*rgba));
            }
            Shape::Clipped { area, shapes } => self.paint(&painter.with_clip_rect(self.rect(*area)), shapes),
        }
    }
}
