//! Cuts text into tokens. It never fails, so that half-typed text can be highlighted too.

use std::ops::Range;

/// The languages differ only in what their quotes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Settings and the analytics queries: double quotes make a string.
    Expression,
    /// Double quotes name a field.
    Sql,
    /// A backslash escapes the next character of a string.
    Pig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a name.
    Word,
    QuotedName,
    Text,
    Number,
    /// `${name}`.
    Parameter,
    Symbol,
    Comment,
    /// A quote, comment or parameter that runs to the end of the text.
    Unclosed,
    /// What a cursor sees after the last token.
    End,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Range<usize>,
}

const PAIRED_SYMBOLS: [&str; 10] = ["->", "<=", ">=", "<>", "!=", "==", "||", "::", "//", ".."];

/// Everything but the white space.
pub fn tokenize(text: &str, dialect: Dialect) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        if first.is_whitespace() || first == '\u{feff}' {
            start += first.len_utf8();
            continue;
        }
        let (kind, length) = scan(&text[..start], &text[start..], first, dialect);
        tokens.push(Token { kind, span: start..start + length });
        start += length;
    }
    tokens
}

fn scan(before: &str, rest: &str, first: char, dialect: Dialect) -> (TokenKind, usize) {
    let closed = |kind, end: Option<usize>| end.map_or((TokenKind::Unclosed, rest.len()), |end| (kind, end));
    let after_first = &rest[first.len_utf8()..];
    let ends_value = |text: &str| text.ends_with(|last| continues_word(last) || "`\")]".contains(last));
    match first {
        '-' if rest.starts_with("--") => (TokenKind::Comment, rest.find('\n').unwrap_or(rest.len())),
        '/' if rest.starts_with("/*") => closed(TokenKind::Comment, rest[2..].find("*/").map(|at| at + 4)),
        '$' if rest.starts_with("${") => closed(TokenKind::Parameter, rest.find('}').map(|at| at + 1)),
        '`' => closed(TokenKind::QuotedName, quoted_length(rest, first, false)),
        '"' if dialect == Dialect::Sql => closed(TokenKind::QuotedName, quoted_length(rest, first, false)),
        '\'' | '"' | '‘' | '’' | '“' | '”' | '„' => {
            closed(TokenKind::Text, quoted_length(rest, first, dialect == Dialect::Pig))
        }
        // In `items.0.5`, the dots are steps of a path.
        '0'..='9' if before.strip_suffix('.').is_some_and(ends_value) => (TokenKind::Number, digits(rest)),
        '0'..='9' if dialect == Dialect::Sql => (TokenKind::Number, grouped_number_length(rest)),
        '0'..='9' => (TokenKind::Number, number_length(rest)),
        '.' if digits(after_first) > 0 && !ends_value(before) => (TokenKind::Number, number_length(rest)),
        _ if starts_word(first) => {
            let length = after_first.find(|next| !continues_word(next)).unwrap_or(after_first.len());
            (TokenKind::Word, first.len_utf8() + length)
        }
        _ if rest.starts_with("->>") => (TokenKind::Symbol, 3),
        _ if PAIRED_SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) => (TokenKind::Symbol, 2),
        _ => (TokenKind::Symbol, first.len_utf8()),
    }
}

/// `@timestamp` and `$browser` are usual keys of JSON logs.
pub(super) fn starts_word(first: char) -> bool {
    first.is_alphabetic() || "_@$".contains(first)
}

pub(super) fn continues_word(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn number_length(text: &str) -> usize {
    let mut length = digits(text);
    if text[length..].starts_with('.') && !text[length..].starts_with("..") {
        length += 1 + digits(&text[length + 1..]);
    }
    let exponent = text[length..].strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    match exponent {
        Some(rest) if digits(rest) > 0 => text.len() - rest.len() + digits(rest),
        _ => length,
    }
}

/// As in `1_000_000`.
fn grouped_number_length(text: &str) -> usize {
    let mut length = number_length(text);
    while let Some(rest) = text[length..].strip_prefix('_').filter(|rest| digits(rest) > 0) {
        length += 1 + number_length(rest);
    }
    length
}

/// Word processors curl quotes either way, so either curl closes a string.
fn closes(opening: char, next: char) -> bool {
    match opening {
        '‘' | '’' => matches!(next, '‘' | '’'),
        '“' | '”' | '„' => matches!(next, '“' | '”'),
        _ => next == opening,
    }
}

fn quoted_length(text: &str, opening: char, backslashes: bool) -> Option<usize> {
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, next)) = characters.next() {
        if next == '\\' && backslashes {
            characters.next();
        } else if closes(opening, next) && characters.next_if(|(_, again)| *again == next).is_none() {
            return Some(at + next.len_utf8());
        }
    }
    None
}

/// What a quoted token stands for: no outer quotes, and doubled ones single.
pub(super) fn unquote(token: &str) -> String {
    let mut characters = token.chars();
    let (Some(opening), Some(_)) = (characters.next(), characters.next_back()) else { return String::new() };
    let mut text = String::new();
    while let Some(next) = characters.next() {
        text.push(next);
        if closes(opening, next) {
            characters.next();
        }
    }
    text
}
