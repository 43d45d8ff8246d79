//! The fonts of a PNG, and labels that need several.
//!
//! resvg sets a whole label in one font where it can, and otherwise mixes glyphs by position, which garbles it. So such
//! a label is first cut into pieces that each have one font and one direction, and those are set side by side.

use std::collections::HashMap;

use resvg::usvg::{self, FontKey, FontResolver, FontdbResolver, Node, Tree, fontdb};
use unicode_bidi::ParagraphBidiInfo;
use unicode_width::UnicodeWidthChar;

use crate::chart::{Anchor, Escaped, Shape, TEXT_SIZE, text_width};

/// Regular, then semibold.
pub static TEXT_FACES: [&[u8]; 2] = [
    include_bytes!("../../../assets/fonts/Inter-Regular.otf"),
    include_bytes!("../../../assets/fonts/Inter-SemiBold.otf"),
];

pub struct Fonts {
    resolver: FontdbResolver,
    /// The bold face of ours. Falling back from it finds the plain face first.
    bold: Option<usvg::Font>,
    faces: HashMap<char, Option<FontKey>>,
}

impl Fonts {
    pub fn load() -> Result<Self, usvg::Error> {
        let mut fonts = Self { resolver: FontdbResolver::new(database), bold: None, faces: HashMap::new() };
        if let Some(Node::Text(text)) = fonts.set_apart(&["a".into()], true)?.node_by_id("0") {
            fonts.bold = text.chunks().iter().flat_map(|chunk| chunk.spans()).map(|span| span.font().clone()).next();
        }
        Ok(fonts)
    }

    pub fn parse(&self, svg: &str) -> Result<Tree, usvg::Error> {
        let resolvers = usvg::Resolvers { font: &self.resolver, ..usvg::Resolvers::default() };
        Tree::from_str(svg, &usvg::Options::default(), &resolvers)
    }

    /// Each text as an element whose id is its position.
    fn set_apart(&self, texts: &[String], is_bold: bool) -> Result<Tree, usvg::Error> {
        let elements = texts.iter().enumerate().map(|(id, text)| format!("<text id='{id}'>{}</text>", Escaped(text)));
        let weight = if is_bold { 600 } else { 400 };
        self.parse(&format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1' font-family='Inter' font-size='{TEXT_SIZE}' \
             font-weight='{weight}'>{}</svg>",
            String::from_iter(elements)
        ))
    }

    /// The first face that has the letter.
    fn face(&mut self, letter: char) -> Option<FontKey> {
        let Self { resolver, bold, faces } = self;
        let bold = bold.as_ref()?;
        *faces.entry(letter).or_insert_with(|| resolver.select_fallback(letter, bold, &[resolver.select_font(bold)?]))
    }

    /// From left to right. Each space is a piece of its own.
    fn pieces(&mut self, text: &str) -> Vec<String> {
        let paragraph = ParagraphBidiInfo::new(text, None);
        let (levels, runs) = paragraph.visual_runs(0..text.len());
        let mut pieces = Vec::new();
        for run in runs {
            let mut own: Vec<(Option<FontKey>, String)> = Vec::new();
            for letter in text[run.clone()].chars() {
                let face = self.face(letter);
                // Marks and joiners belong to what they follow, and so does what a joiner joins.
                let is_attached = letter.width() == Some(0);
                match own.last_mut().filter(|(_, piece)| letter != ' ' && piece != " ") {
                    Some((last, piece)) if *last == face || is_attached || piece.ends_with('\u{200d}') => {
                        piece.push(letter)
                    }
                    _ => own.push((face, letter.into())),
                }
            }
            let own = own.into_iter().map(|(_, piece)| piece);
            if levels[run.start].is_rtl() {
                // The marks keep a piece of punctuation running from right to left.
                pieces.extend(
                    own.rev().map(|piece| if piece == " " { piece } else { format!("\u{200f}{piece}\u{200f}") }),
                );
            } else {
                pieces.extend(own);
            }
        }
        pieces
    }

    /// Replaces each text that our own face cannot set by its pieces.
    pub fn split_labels(&mut self, shapes: &mut Vec<Shape>) {
        let own_face = self.face('a');
        for shape in std::mem::take(shapes) {
            match shape {
                Shape::Clipped { area, shapes: mut inner } => {
                    self.split_labels(&mut inner);
                    shapes.push(Shape::Clipped { area, shapes: inner });
                }
                Shape::Text { at, text, anchor, color, is_strong }
                    if text.chars().any(|letter| self.face(letter) != own_face) =>
                {
                    let pieces = self.pieces(&text);
                    let widths = self.widths(&pieces, is_strong);
                    let share = [Anchor::Start, Anchor::Middle, Anchor::End].iter().position(|own| *own == anchor);
                    let mut left = at[0] - widths.iter().sum::<f32>() * share.unwrap_or(0) as f32 / 2.0;
                    for (text, width) in pieces.into_iter().zip(widths) {
                        shapes.push(Shape::Text { at: [left, at[1]], text, anchor: Anchor::Start, color, is_strong });
                        left += width;
                    }
                }
                other => shapes.push(other),
            }
        }
    }

    fn widths(&self, pieces: &[String], is_bold: bool) -> Vec<f32> {
        let tree = self.set_apart(pieces, is_bold).ok();
        let measured = |id: usize| Some(tree.as_ref()?.node_by_id(&id.to_string())?.bounding_box()?.width());
        pieces.iter().enumerate().map(|(id, piece)| measured(id).unwrap_or_else(|| text_width(piece))).collect()
    }
}

/// In the order that they are tried: ours, the system's colour emoji, the window's plain emoji, then the plainest faces.
fn database() -> fontdb::Database {
    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    let (emoji, mut others): (Vec<_>, Vec<_>) =
        system.faces().cloned().partition(|face| face.post_script_name.contains("Emoji"));
    others.sort_by_key(|face| {
        let is_plain =
            face.style == fontdb::Style::Normal && face.stretch == fontdb::Stretch::Normal && !face.monospaced;
        (!is_plain, face.weight.0.abs_diff(400), !face.post_script_name.contains("Sans"))
    });
    let mut fonts = fontdb::Database::new();
    TEXT_FACES.iter().for_each(|face| fonts.load_font_data(face.to_vec()));
    emoji.into_iter().for_each(|face| _ = fonts.push_face_info(face));
    if let Some(plain_emoji) = egui::FontDefinitions::default().font_data.get("NotoEmoji-Regular") {
        fonts.load_font_data(plain_emoji.font.to_vec());
    }
    others.into_iter().for_each(|face| _ = fonts.push_face_info(face));
    fonts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_cut_where_its_font_or_direction_changes() {
        let mut fonts = Fonts::load().unwrap();
        assert_eq!(fonts.pieces("fine🚀 day"), ["fine", "🚀", " ", "day"]);
        assert!(fonts.face('🚀').is_some(), "emoji need no font of the system's");
        assert_eq!(fonts.pieces("a\u{10ffff}b"), ["a", "\u{10ffff}", "b"]);
        assert_eq!(fonts.pieces("صفحة البداية 12").concat().replace('\u{200f}', ""), "12 البداية صفحة");
    }
}
