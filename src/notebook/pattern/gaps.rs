//! The unmarked text between values. Its signs and labels stay as they are, and the rest may be anything of its kind.

use super::{Example, Mark, all_but, literal};

const BRACKETS: [(char, char); 5] = [('[', ']'), ('(', ')'), ('{', '}'), ('<', '>'), ('"', '"')];
/// Words that introduce a value in a sentence.
const LABELS: [&str; 16] =
    ["as", "at", "by", "did", "for", "from", "id", "in", "is", "of", "on", "to", "took", "user", "via", "with"];

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Spaces,
    Sign(char),
    /// A key, or a word that says what follows it.
    Label(&'a str),
    Word,
    /// Anything in brackets or quotes.
    Enclosed(char, char),
    /// A whole cell of a table.
    Cell(char),
}

impl Token<'_> {
    fn is_fixed(&self) -> bool {
        matches!(self, Self::Spaces | Self::Sign(_) | Self::Label(_))
    }
}

/// The ways to write the gap before a mark: piece by piece, or by skipping to what comes just before the mark.
pub fn before(example: &Example, gap: &str, mark: &Mark, starts_line: bool) -> Vec<String> {
    let tokens = tokens(example, gap, &mark.name, starts_line);
    let mut readings = vec![tokens.clone()];
    // In `core:error`, the first word may be no label but another value.
    if let [first @ .., Token::Label(label), last @ Token::Sign(sign)] = &tokens[..]
        && *sign != '='
        && !introduces(label, &mark.name)
    {
        readings.push([first, &[Token::Word, *last]].concat());
    }
    // In a sentence, more words before `did` are more of the value.
    let may_skip = starts_line || !tokens.iter().all(Token::is_fixed) || gap.contains(['=', ':']);
    let skips = readings.iter().filter(|_| may_skip).filter_map(|tokens| skipping(example, tokens, starts_line));
    readings.iter().map(|tokens| written(example, tokens)).chain(skips).collect()
}

/// Anything at all, between the first sign and the last label or signs.
fn skipping(example: &Example, tokens: &[Token], starts_line: bool) -> Option<String> {
    let lead = usize::from(!starts_line && matches!(tokens.first(), Some(Token::Spaces | Token::Sign(_))));
    let trail = match tokens.iter().rposition(|token| !matches!(token, Token::Spaces | Token::Sign(_))) {
        Some(at) if matches!(tokens[at], Token::Label(_)) => at,
        _ if example.separator.is_some() => return None,
        Some(at) => at + 1,
        None => tokens.iter().rposition(|token| *token != Token::Spaces).filter(|at| *at > lead)?,
    };
    let landmark = tokens[trail..].iter().find(|token| **token != Token::Spaces)?;
    let is_word = matches!(landmark, Token::Label(label) if label.starts_with(char::is_alphanumeric));
    let skip = if is_word { r".*?\b" } else { ".*?" };
    Some([&written(example, &tokens[..lead]), skip, &written(example, &tokens[trail..])].concat())
}

/// The ways to end the pattern. The rest of the line matters only as far as it shows where the last value ends.
pub fn after_last(example: &Example, gap: &str) -> Vec<String> {
    let tokens = tokens(example, gap, "", false);
    let Some(first) = tokens.iter().position(|token| *token != Token::Spaces) else { return Vec::new() };
    let landmark = match tokens[first] {
        Token::Sign(sign) if example.separator == Some(sign) => format!(" *(?:{}|$)", literal(&sign.to_string())),
        Token::Enclosed(open, _) => written(example, &[&tokens[..first], &[Token::Sign(open)]].concat()),
        token if token.is_fixed() => written(example, &tokens[..=first]),
        _ => return Vec::new(),
    };
    vec![String::new(), landmark]
}

/// Whether the gap shows where the value before it ends, even if that has spaces in it.
pub fn starts_with_landmark(example: &Example, gap: &str) -> bool {
    let first = tokens(example, gap, "", false).into_iter().find(|token| *token != Token::Spaces);
    first.is_some_and(|token| token != Token::Word)
}

fn tokens<'a>(example: &Example, gap: &'a str, name: &str, starts_line: bool) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut rest = gap;
    while let Some(first) = rest.chars().next() {
        let starts_cell = tokens.last().map_or(starts_line, |last| Some(*last) == example.separator.map(Token::Sign));
        let cell = example.separator.filter(|_| starts_cell).and_then(|sign| Some((sign, cell_length(rest, sign)?)));
        // A quote straight after a value closes it.
        let enclosed = enclosed(rest).filter(|_| first != '"' || starts_line || !tokens.is_empty());
        let (token, length) = if let Some((separator, length)) = cell {
            (Token::Cell(separator), length)
        } else if first == ' ' {
            (Token::Spaces, rest.len() - rest.trim_start_matches(' ').len())
        } else if let Some((close, length)) = enclosed {
            let is_key = first == '"' && rest[length..].starts_with(':');
            (if is_key { Token::Label(&rest[..length]) } else { Token::Enclosed(first, close) }, length)
        } else {
            let follows_value = tokens.is_empty() && !starts_line;
            word_or_sign(rest, name, follows_value, gap.split(' ').filter(|word| *word == "-").count() > 1)
        };
        tokens.push(token);
        rest = &rest[length..];
    }
    tokens
}

/// Up to the next separator that is not in quotes.
fn cell_length(text: &str, separator: char) -> Option<usize> {
    let quoted = enclosed(text).filter(|_| text.starts_with('"')).map_or(0, |(_, length)| length);
    text[quoted..].find(separator).map(|at| quoted + at)
}

/// The closing sign and the length, if the text starts with something in brackets or quotes.
fn enclosed(text: &str) -> Option<(char, usize)> {
    let (_, close) = BRACKETS.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let end = text.match_indices(close).find(|(at, _)| *at > 0 && !text[..*at].ends_with('\\'))?.0;
    Some((close, end + 1))
}

/// One dash alone separates values, but several stand for values that are missing.
fn word_or_sign<'a>(text: &'a str, name: &str, follows_value: bool, has_placeholders: bool) -> (Token<'a>, usize) {
    let ends_word = |letter: char| " \t|;,=\"[](){}<>".contains(letter);
    let mut length = text.find(ends_word).unwrap_or(text.len());
    // Such as `sshd[12]`, whose brackets other lines may lack.
    if let Some((_, more)) = enclosed(&text[length..]).filter(|(_, more)| !text[length..][..*more].contains(' ')) {
        length += if length > 0 && !text[length..].starts_with('"') { more } else { 0 };
    }
    let touches_value = length == text.len();
    let word = text[..length].trim_end_matches(|end: char| end == ':' || touches_value && !end.is_alphanumeric());
    let first = text.chars().next().unwrap_or_default();
    let is_placeholder = word == "-" && has_placeholders;
    let is_signs = !word.contains(char::is_alphanumeric) && !is_placeholder;
    if is_signs || follows_value && !first.is_alphanumeric() {
        return (Token::Sign(first), first.len_utf8());
    }
    let after = &text[word.len()..];
    let is_last = !after.contains(char::is_alphanumeric);
    let is_prefix =
        touches_value && !follows_value && word.chars().all(|letter| letter.is_alphabetic() || letter == '_');
    let is_label = after.starts_with('=') || is_last && introduces(word, name) || is_prefix && after.len() <= 1;
    (if is_label { Token::Label(word) } else { Token::Word }, word.len())
}

fn introduces(word: &str, field: &str) -> bool {
    LABELS.iter().chain([&field]).any(|label| label.eq_ignore_ascii_case(word))
}

fn written(example: &Example, tokens: &[Token]) -> String {
    let is_separator = |sign: char| example.separator == Some(sign);
    let pads_before = |at: usize| match tokens.get(at) {
        Some(Token::Sign(sign)) if "])>".contains(*sign) || is_separator(*sign) => {
            example.has_space_before(*sign) && !matches!(tokens[..at].last(), Some(Token::Cell(_)))
        }
        _ => false,
    };
    let pads_after = |at: usize| match tokens.get(at) {
        Some(Token::Sign(sign)) if "[(<".contains(*sign) || is_separator(*sign) => {
            example.has_space_after(*sign) && !matches!(tokens.get(at + 1), Some(Token::Cell(_)))
        }
        _ => false,
    };
    let padding = |is_padded| if is_padded { " *" } else { "" };
    let write = |(at, token): (usize, &Token)| match *token {
        Token::Spaces if pads_before(at + 1) || at > 0 && pads_after(at - 1) => String::new(),
        Token::Spaces => " +".into(),
        Token::Sign(sign) => [padding(pads_before(at)), &literal(&sign.to_string()), padding(pads_after(at))].concat(),
        Token::Label(label) => literal(label),
        Token::Word => example.separator.map_or(r"\S+".into(), |sign| all_but(sign).replacen('^', "^ ", 1) + "+"),
        Token::Enclosed('"', _) => r#""(?:[^"\\]|\\.)*""#.into(),
        Token::Enclosed(open, close) => {
            format!("{}{}*{}", literal(&open.to_string()), all_but(close), literal(&close.to_string()))
        }
        Token::Cell(sign @ (',' | ';')) => format!(r#"(?:"[^"]*"|[^"{sign}])*"#),
        Token::Cell(sign) => all_but(sign) + "*",
    };
    tokens.iter().enumerate().map(write).collect()
}
