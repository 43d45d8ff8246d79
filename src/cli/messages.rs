//! Errors, warnings and notes on standard error.

use std::io::{IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::data::Error;

/// Text from a log, with the characters that a terminal would obey spelt out.
pub fn escape_controls(text: &str) -> String {
    let reorders = |letter: char| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::new();
    for letter in text.chars() {
        if letter.is_control() || reorders(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

fn escape_controls_in_lines(text: &str) -> String {
    text.lines().map(escape_controls).collect::<Vec<_>>().join("\n")
}

/// A closed standard error is no reason to stop.
fn say(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

pub fn note(text: &str) {
    say(&escape_controls_in_lines(text));
}

pub fn warning(text: &str) {
    note(&format!("warning: {text}"));
}

pub fn error(error: &Error) {
    let in_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    say(&error_text(error, in_colour));
}

pub fn error_text(error: &Error, in_colour: bool) -> String {
    let place = match (&error.cell, &error.setting) {
        (Some(cell), Some(setting)) => format!("cell `{cell}`, `{setting}`: "),
        (Some(cell), None) => format!("cell `{cell}`: "),
        (None, _) => String::new(),
    };
    let title = escape_controls_in_lines(&format!("{place}{}", error.message));
    let mut group = Group::with_title(Level::ERROR.secondary_title(title));
    if let Some(snippet) = &error.snippet {
        let span =
            snippet.text.floor_char_boundary(snippet.span.start)..snippet.text.ceil_char_boundary(snippet.span.end);
        group = group.element(Snippet::source(&snippet.text).annotation(AnnotationKind::Primary.span(span)));
    }
    if let Some(help) = &error.help {
        group = group.element(Level::HELP.message(escape_controls_in_lines(help)));
    }
    if in_colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}
