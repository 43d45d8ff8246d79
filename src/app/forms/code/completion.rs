//! What could stand at the caret: a name, a function or a keyword, or inside quotes a value from the data.

use std::ops::Range;

use super::Language;
use crate::app::forms::picker::Offer;
use crate::app::forms::{FormContext, offers};
use crate::app::theme::icon;
use crate::expr::syntax::{Token, TokenKind, tokenize};
use crate::expr::{Function, quote_text};
use crate::monoid::AGGREGATES;
use crate::ops::WINDOW_FUNCTIONS;

const MOST_SHOWN: usize = 8;

pub struct Completions {
    /// The bytes that a completion takes the place of.
    pub replaced: Range<usize>,
    /// Never empty. Each comes with its help.
    pub offers: Vec<(Offer, &'static str)>,
}

/// Whether the text before the caret ends in a way that makes offering worthwhile without being asked.
pub fn is_under_way(before: &str) -> bool {
    before.ends_with(|last: char| !last.is_whitespace() && !"(),=<>+*|".contains(last))
}

pub fn at(text: &str, caret: usize, language: Language, context: &FormContext) -> Option<Completions> {
    let tokens = tokenize(text.get(..caret)?, language.dialect(text)?);
    let current = tokens.last().filter(|token| token.span.end == caret);
    let (start, candidates) = match current.map(|token| (token.kind, token.span.start)) {
        None => (caret, words(language, context)),
        Some((TokenKind::Word, _)) => (path_start(text, &tokens), words(language, context)),
        Some((TokenKind::Unclosed, start)) => match text[start..].chars().next()? {
            '$' => (start, without_help(context.env.params.keys().map(parameter))),
            '`' => (start, without_help(offers::fields(context))),
            '/' => return None,
            _ => (start, without_help(values(text, &tokens, context))),
        },
        Some(_) => return None,
    };
    let written = &text[start..caret];
    let typed = written.trim_start_matches(['\'', '"', '`', '$', '{']).to_lowercase();
    let mut offers = candidates;
    // What is typed in full needs no completing, and Enter should then start a line.
    if offers.iter().any(|(offer, _)| offer.value.trim_end().eq_ignore_ascii_case(written)) {
        return None;
    }
    offers.retain(|(offer, _)| offer.label.split('(').next().is_some_and(|name| name.to_lowercase().contains(&typed)));
    offers.sort_by_key(|(offer, _)| !offer.label.to_lowercase().starts_with(&typed));
    offers.truncate(MOST_SHOWN);
    let closing = written.chars().next().filter(|quote| "'\"`".contains(*quote) && text[caret..].starts_with(*quote));
    (!offers.is_empty()).then(|| Completions { replaced: start..caret + usize::from(closing.is_some()), offers })
}

/// Where the `a.b.c` that ends in the last token starts.
fn path_start(text: &str, tokens: &[Token]) -> usize {
    let mut tokens = tokens;
    while let [.., parent, dot, _] = tokens
        && parent.kind == TokenKind::Word
        && &text[dot.span.clone()] == "."
    {
        tokens = &tokens[..tokens.len() - 2];
    }
    tokens.last().map_or(0, |token| token.span.start)
}

fn without_help(offers: impl IntoIterator<Item = Offer>) -> Vec<(Offer, &'static str)> {
    offers.into_iter().map(|offer| (offer, "")).collect()
}

fn parameter(name: &String) -> Offer {
    Offer::new(format!("${{{name}}}")).labelled(name)
}

fn words(language: Language, context: &FormContext) -> Vec<(Offer, &'static str)> {
    let scalars = Function::all().map(|function| (function.name(), function.signature, function.help));
    let aggregates = AGGREGATES.iter().map(|aggregate| (aggregate.name, aggregate.signature, aggregate.help));
    let windows = WINDOW_FUNCTIONS
        .into_iter()
        .filter_map(|(signature, help)| Some((signature.split_once('(')?.0, signature, help)));
    let functions = aggregates.chain(scalars).chain(windows).filter(|_| language != Language::Pig).map(
        |(name, signature, help)| (Offer::new(format!("{name}(")).labelled(signature).with_icon(icon::FUNCTION), help),
    );
    let keywords = language.keywords().into_iter();
    let keywords = keywords.map(|word| Offer::new(format!("{word} ")).labelled(word).with_icon(icon::CODE));
    let mut words = without_help(offers::fields(context).into_iter().chain(keywords));
    words.extend(functions);
    words
}

/// The values of the field that the string is compared with or, where there is none, the names of events.
fn values(text: &str, tokens: &[Token], context: &FormContext) -> Vec<Offer> {
    let word = |token: &Token| &text[token.span.clone()];
    let links = |token: &Token| {
        matches!(token.kind, TokenKind::Symbol | TokenKind::Text)
            || ["IN", "NOT", "LIKE"].iter().any(|link| link.eq_ignore_ascii_case(word(token)))
    };
    let subject = tokens[..tokens.len() - 1].iter().rposition(|token| !links(token));
    let subject = subject.map_or("", |last| &text[path_start(text, &tokens[..=last])..tokens[last].span.end]);
    let is_field = context.profile.is_some_and(|profile| profile.of(subject).is_some());
    let values = offers::values(context, if is_field { subject } else { "event" }).into_iter();
    values.map(|offer| Offer { value: quote_text(&offer.value), ..offer }).collect()
}
