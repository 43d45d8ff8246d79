//! Colours for tokens, and a line under the part that an error is about.

use std::ops::Range;

use egui::text::{LayoutJob, TextFormat};
use egui::{Color32, Stroke, TextStyle, Ui};

use super::Language;
use crate::app::theme::{self, Colors};
use crate::data::{ROLES, Snippet};
use crate::expr::syntax::{Token, TokenKind, tokenize};

pub fn layout(ui: &Ui, text: &str, language: Language, fault: Option<&Snippet>) -> LayoutJob {
    let colors = theme::colors(ui);
    let font = if language == Language::Prose { TextStyle::Body } else { TextStyle::Monospace }.resolve(ui.style());
    let underlined = fault.filter(|fault| fault.text == text).map_or(0..0, |fault| visible(text, fault.span.clone()));
    let keywords = language.keywords();
    let tokens = language.dialect(text).map(|dialect| tokenize(text, dialect)).unwrap_or_default();

    let mut job = LayoutJob::default();
    let mut append = |span: Range<usize>, color: Color32| {
        let cut = |at: usize| at.clamp(span.start, span.end);
        let start = cut(underlined.start);
        let end = cut(underlined.end);
        for (part, is_faulty) in [(span.start..start, false), (start..end, true), (end..span.end, false)] {
            let underline = if is_faulty { Stroke::new(1.5, colors.error) } else { Stroke::NONE };
            if !part.is_empty() {
                job.append(&text[part], 0.0, TextFormat { underline, ..TextFormat::simple(font.clone(), color) });
            }
        }
    };
    let mut done = 0;
    for token in &tokens {
        append(done..token.span.start, colors.text);
        append(token.span.clone(), color(token, text, &keywords, colors));
        done = token.span.end;
    }
    append(done..text.len(), colors.text);
    if text.is_empty() {
        // It gives the caret its height.
        job.append("", 0.0, TextFormat::simple(font, colors.text));
    }
    job
}

/// An error about something missing has no width, so the character before it stands in.
fn visible(text: &str, span: Range<usize>) -> Range<usize> {
    let start = if span.is_empty() { span.start.saturating_sub(1) } else { span.start };
    text.floor_char_boundary(start)..text.ceil_char_boundary(span.end.max(start + 1))
}

fn color(token: &Token, text: &str, keywords: &[&str], colors: &Colors) -> Color32 {
    let word = &text[token.span.clone()];
    let after = &text[token.span.end..];
    // `time` is a clause of a query, but in lower case it is nearly always the field.
    let is_keyword = !ROLES.contains(&word) && keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    match token.kind {
        TokenKind::Word if is_keyword || after.starts_with('(') => colors.accent,
        TokenKind::Text | TokenKind::Unclosed => colors.good,
        TokenKind::Number | TokenKind::Parameter => colors.warning,
        TokenKind::Comment | TokenKind::Symbol => colors.muted,
        TokenKind::Word | TokenKind::QuotedName | TokenKind::End => colors.text,
    }
}
