//! Dated notes: a rule through the plot, with its text above.

use crate::chart::scene::{fitted, text_width};
use crate::chart::{Anchor, Axes, Palette, Shape};

/// The room that their texts take.
pub const HEIGHT: f32 = 14.0;
const GAP: f32 = 4.0;

/// A text ends where the next one starts. The tooltip of its period has it whole.
pub fn draw(annotations: &[(f64, String)], axes: &Axes, palette: &Palette, out: &mut Vec<Shape>) {
    let frame = axes.frame;
    let placed = annotations.iter().map(|(x, text)| (axes.x(*x), text));
    let placed: Vec<_> = placed.filter(|(x, _)| (frame.left..=frame.right).contains(x)).collect();
    let mut free_from = frame.left;
    for (index, &(x, text)) in placed.iter().enumerate() {
        let points = vec![[x, frame.top - HEIGHT], [x, frame.bottom]];
        out.push(Shape::Line { points, color: palette.muted, width: 1.0, is_dashed: true });
        let after = placed.get(index + 1).map_or(frame.right, |(next, _)| *next) - x - 2.0 * GAP;
        let before = x - free_from - 2.0 * GAP;
        let goes_before = text_width(text) > after && before > after;
        let label = fitted(text, if goes_before { before } else { after }.max(0.0));
        free_from = if goes_before { x } else { x + GAP + text_width(&label) };
        let (start, anchor) = if goes_before { (x - GAP, Anchor::End) } else { (x + GAP, Anchor::Start) };
        out.push(Shape::text([start, frame.top - HEIGHT / 2.0 - 2.0], label, anchor, palette.text));
    }
}
