//! The names of a figure's series, in rows along its top.

use crate::chart::scene::{fitted, text_width};
use crate::chart::{Anchor, Area, Scene, SeriesColor, Shape, Viewport};

const ROW: f32 = 20.0;
const SWATCH: f32 = 10.0;

/// Returns the height that it took. One series needs no legend.
pub fn draw<'a>(
    entries: impl ExactSizeIterator<Item = (&'a str, SeriesColor)>,
    view: &Viewport,
    scene: &mut Scene,
) -> f32 {
    if entries.len() < 2 {
        return 0.0;
    }
    let longest = if entries.len() > 8 { 130.0 } else { 240.0 };
    let palette = &view.palette;
    let mut left = 0.0;
    let mut top = 0.0;
    for (name, series_color) in entries {
        let label = fitted(name, longest);
        let width = SWATCH + text_width(&label) + 18.0;
        if left > 0.0 && left + width > view.size[0] {
            left = 0.0;
            top += ROW;
        }
        let opacity = if view.hidden.contains(name) { 0.3 } else { 1.0 };
        let swatch = Area::sized([left + 4.0, top + (ROW - SWATCH) / 2.0], SWATCH, SWATCH);
        scene.shapes.push(Shape::Rect { area: swatch, fill: palette.color(series_color).faded(opacity), radius: 3.0 });
        let start = [swatch.right + 5.0, top + ROW / 2.0];
        scene.shapes.push(Shape::text(start, label, Anchor::Start, palette.text.faded(opacity)));
        scene.legend.push((name.into(), Area::sized([left, top], width, ROW)));
        left += width;
    }
    top + ROW + 4.0
}
