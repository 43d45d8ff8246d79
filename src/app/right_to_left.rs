//! Arabic and Hebrew in reading order.
//!
//! egui shapes each word correctly, but always lays the words of a line out from the left. This moves the glyphs of a
//! finished frame to where the Unicode bidirectional algorithm puts them, so that no widget needs to know.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::text::Row;
use egui::{Context, FullOutput, Plugin, Shape};
use unicode_bidi::{BidiClass, Direction, Level, ParagraphBidiInfo, bidi_class, get_base_direction};

pub struct RightToLeft;

impl Plugin for RightToLeft {
    fn debug_name(&self) -> &'static str {
        "right to left"
    }

    fn output_hook(&mut self, _: &Context, output: &mut FullOutput) {
        output.shapes.iter_mut().for_each(|clipped| reorder(&mut clipped.shape, output.pixels_per_point));
    }
}

fn reorder(shape: &mut Shape, pixels_per_point: f32) {
    match shape {
        Shape::Vec(shapes) => shapes.iter_mut().for_each(|shape| reorder(shape, pixels_per_point)),
        Shape::Text(text) if !text.galley.text().is_ascii() && text.galley.text().chars().any(is_shaped_backwards) => {
            let is_rtl = get_base_direction(text.galley.text()) == Direction::Rtl;
            let level = if is_rtl { Level::rtl() } else { Level::ltr() };
            for placed in &mut Arc::make_mut(&mut text.galley).rows {
                reorder_row(Arc::make_mut(&mut placed.row), level, pixels_per_point);
            }
        }
        _ => {}
    }
}

/// Whether it is of a script whose runs the shaper gives from their end, Arabic digits and marks included.
fn is_shaped_backwards(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}') || matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

/// A glyph that takes room, and the marks on it.
struct Cluster {
    letter: char,
    glyphs: Range<usize>,
    width: f32,
}

/// From each glyph's letter and width as egui gives them, the clusters in the order in which they were written.
fn clusters(glyphs: &[(char, f32)]) -> Vec<Cluster> {
    let mut written = Vec::new();
    let mut start = 0;
    for run in glyphs.chunk_by(|one, next| is_shaped_backwards(one.0) == is_shaped_backwards(next.0)) {
        let is_backwards = is_shaped_backwards(run[0].0);
        let first = written.len();
        // A mark comes after its letter, and so before it in a run that is backwards.
        let joins = |one: &(char, f32), next: &(char, f32)| if is_backwards { one.1 == 0.0 } else { next.1 == 0.0 };
        for part in run.chunk_by(joins) {
            let width = part.iter().map(|(_, width)| width).sum();
            written.push(Cluster { letter: part[0].0, glyphs: start..start + part.len(), width });
            start += part.len();
        }
        if is_backwards {
            written[first..].reverse();
        }
    }
    written
}

/// The clusters from left to right, by their indices, each with whether it is read from the right.
fn visual_order(clusters: &[Cluster], level: Level) -> Vec<(usize, bool)> {
    let text = String::from_iter(clusters.iter().map(|cluster| cluster.letter));
    let levels = ParagraphBidiInfo::new(&text, Some(level)).reordered_levels_per_char(0..text.len());
    ParagraphBidiInfo::reorder_visual(&levels).into_iter().map(|index| (index, levels[index].is_rtl())).collect()
}

fn reorder_row(row: &mut Row, level: Level, pixels_per_point: f32) {
    let Some(mut left) = row.glyphs.first().map(|glyph| glyph.pos.x) else { return };
    let clusters = clusters(&Vec::from_iter(row.glyphs.iter().map(|glyph| (glyph.chr, glyph.advance_width))));
    // A glyph's own position is rounded, which would move the letters of one word by different amounts.
    let starts = Vec::from_iter(row.glyphs.iter().scan(left, |x, glyph| {
        let start = *x;
        *x += glyph.advance_width;
        Some(start)
    }));
    for (index, is_rtl) in visual_order(&clusters, level) {
        let Cluster { letter, glyphs, width } = &clusters[index];
        let shift = ((left - starts[glyphs.start]) * pixels_per_point).round() / pixels_per_point;
        for glyph in row.glyphs[glyphs.clone()].iter().filter(|glyph| !glyph.uv_rect.is_nothing()) {
            for corner in row.visuals.mesh.vertices.iter_mut().skip(glyph.first_vertex as usize).take(4) {
                corner.pos.x += shift;
                if is_rtl && "()[]{}<>«»".contains(*letter) {
                    corner.pos.x = 2.0 * left + width - corner.pos.x;
                }
            }
        }
        left += width;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The letters from left to right. `shaped` has each word as the shaper gives it.
    fn on_screen(shaped: &str, level: Level) -> String {
        let clusters = clusters(&Vec::from_iter(shaped.chars().map(|letter| (letter, 1.0))));
        visual_order(&clusters, level).into_iter().map(|(index, _)| clusters[index].letter).collect()
    }

    #[test]
    fn words_run_from_the_right_while_numbers_and_latin_words_keep_their_order() {
        const A: &str = "\u{5d0}";
        const B: &str = "\u{5d1}";
        const C: &str = "\u{5d2}";
        assert_eq!(on_screen(&format!("{B}{A} {C}"), Level::rtl()), format!("{C} {B}{A}"));
        assert_eq!(on_screen(&format!("{B}{A} 25 {C} ok"), Level::rtl()), format!("ok {C} 25 {B}{A}"));
        assert_eq!(on_screen(&format!("3 of {A} {B} now"), Level::ltr()), format!("3 of {B} {A} now"));
        assert_eq!(on_screen("\u{628} \u{662}\u{661}", Level::rtl()), "\u{661}\u{662} \u{628}");
    }

    #[test]
    fn a_mark_stays_with_its_letter() {
        let found = clusters(&[('\u{5d1}', 7.0), ('\u{5d0}', 0.0), ('\u{5d0}', 8.0), ('e', 6.0), ('\u{301}', 0.0)]);
        assert_eq!(Vec::from_iter(found.into_iter().map(|cluster| cluster.glyphs)), [1..3, 0..1, 3..5]);
    }
}
