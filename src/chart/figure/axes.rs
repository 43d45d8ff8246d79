//! A plot's two axes: their labels and grid.

use crate::chart::scene::{fitted, text_width};
use crate::chart::{Anchor, Area, Axes, Extent, Palette, Scale, Shape};

const LABEL_HEIGHT: f32 = 22.0;
const GAP: f32 = 8.0;

#[derive(Clone, Debug)]
pub struct Axis<'a> {
    pub scale: &'a Scale,
    pub title: &'a str,
    pub extent: Extent,
}

impl Axes {
    /// Draws the labels and grid within `room`, and gives the rest to the marks.
    pub fn draw(x: &Axis, y: &Axis, is_turned: bool, room: Area, palette: &Palette, out: &mut Vec<Shape>) -> Self {
        let (along, side) = if is_turned { (y, x) } else { (x, y) };
        let title_height = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { LABEL_HEIGHT - 4.0 };
        let top = room.top + GAP + title_height(side);
        let bottom = (room.bottom - LABEL_HEIGHT - title_height(along)).max(top + 1.0);
        let side_ticks = side.scale.ticks(side.extent, ((bottom - top) / if is_turned { 15.0 } else { 30.0 }) as usize);
        let widest = side_ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f32::max).min(room.width() / 3.0);
        let left = room.left + widest + GAP + 4.0;
        let frame = Area::new(left, top, (room.right - 2.0 * GAP).max(left + 1.0), bottom);
        let axes = Self { frame, extents: [x.extent, y.extent], is_turned };

        for (place, label) in side_ticks {
            let height = if is_turned { axes.x(place) } else { axes.y(place) };
            if !is_turned {
                let color = if place == 0.0 { palette.muted.faded(0.6) } else { palette.grid };
                out.push(Shape::rule([frame.left, height], [frame.right, height], color));
            }
            let color = if is_turned { palette.text } else { palette.muted };
            out.push(Shape::text([frame.left - GAP, height], fitted(&label, widest), Anchor::End, color));
        }
        let ticks = along.scale.ticks(along.extent, (frame.width() / label_room(along.scale)) as usize);
        let each = frame.width() / ticks.len().max(1) as f32;
        for (place, label) in ticks {
            let across = if is_turned { axes.y(place) } else { axes.x(place) };
            let start = if is_turned { frame.top } else { frame.bottom };
            out.push(Shape::rule([across, start], [across, frame.bottom + 4.0], palette.grid));
            let label = fitted(&label, each.max(label_room(along.scale)) - 4.0);
            let half = text_width(&label) / 2.0;
            let middle = across.min(room.right - half).max(room.left + half);
            out.push(Shape::text([middle, frame.bottom + 13.0], label, Anchor::Middle, palette.muted));
        }
        let titles = [
            (side.title, [room.left + 4.0, room.top + GAP], Anchor::Start),
            (along.title, [frame.center()[0], room.bottom - GAP], Anchor::Middle),
        ];
        for (title, at, anchor) in titles.into_iter().filter(|(title, ..)| !title.is_empty()) {
            out.push(Shape::text(at, fitted(title, frame.width()), anchor, palette.muted));
        }
        axes
    }
}

fn label_room(scale: &Scale) -> f32 {
    match scale {
        Scale::Categories(names) => names.iter().map(|name| text_width(name)).fold(0.0, f32::max).min(90.0) + 10.0,
        Scale::Date | Scale::Time(_) => 84.0,
        Scale::Number | Scale::Formatted(_) | Scale::Percent => 70.0,
        Scale::Whole => 50.0,
    }
}
