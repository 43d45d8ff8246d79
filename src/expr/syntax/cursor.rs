//! A place in a text's tokens, from which each language reads its own clauses and the expressions inside them.

use std::ops::Range;

use super::ast::too_deep;
use super::lexer::unquote;
use super::{Dialect, NESTING_LIMIT, Token, TokenKind, tokenize};
use crate::data::{Error, Result};

pub struct Cursor<'a> {
    pub text: &'a str,
    pub(super) dialect: Dialect,
    /// Without comments, and with an `End` last.
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Result<Self> {
        let mut tokens = tokenize(text, dialect);
        if let Some(Token { kind: TokenKind::Unclosed, span }) = tokens.last() {
            let opening = text[span.start..].chars().next().unwrap_or_default();
            let what = match opening {
                '/' => "comment",
                '$' => "parameter",
                _ => "quote",
            };
            return Err(Error::usage(format!("this {what} is never closed")).at(text, span.clone()));
        }
        tokens.retain(|token| token.kind != TokenKind::Comment);
        let end = tokens.last().map_or(0, |token| token.span.end);
        tokens.push(Token { kind: TokenKind::End, span: end..end });
        Ok(Self { text, dialect, tokens, next: 0, depth: 0 })
    }

    /// The token `ahead` places after the next one.
    pub fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    pub fn kind(&self) -> TokenKind {
        self.token(0).kind
    }

    pub fn span(&self) -> Range<usize> {
        self.token(0).span.clone()
    }

    /// The next token as it is written.
    pub fn peek(&self) -> &'a str {
        self.written(0)
    }

    pub fn written(&self, ahead: usize) -> &'a str {
        &self.text[self.token(ahead).span.clone()]
    }

    /// From the byte `start` to the end of the last token taken.
    pub fn span_from(&self, start: usize) -> Range<usize> {
        start..self.next.checked_sub(1).map_or(start, |last| self.tokens[last].span.end.max(start))
    }

    /// Goes to the token that starts at a byte.
    pub fn seek(&mut self, start: usize) {
        self.next = self.tokens.partition_point(|token| token.span.start < start);
    }

    pub fn advance(&mut self) -> &'a str {
        let taken = self.peek();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        taken
    }

    /// Whether these keywords or symbols come next, in any letter case. Spaces separate them, as in `GROUP BY`.
    pub fn is(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(ahead, word)| self.written(ahead).eq_ignore_ascii_case(word))
    }

    pub fn is_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.is(phrase))
    }

    /// Moves past `phrase` if it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let found = self.is(phrase);
        if found {
            self.next += phrase.split(' ').count();
        }
        found
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("`{phrase}`"))) }
    }

    /// Fails unless the whole text has been read.
    pub fn finish(&self) -> Result<()> {
        let error = || self.error(format!("`{}` was not expected here", self.peek()));
        match (self.kind(), self.peek()) {
            (TokenKind::End, _) => Ok(()),
            (_, "~" | "!") => {
                Err(error().with_help("to match a regular expression, use regexp_matches(text, pattern)"))
            }
            (_, "^") => Err(error().with_help("use power(number, exponent)")),
            (_, "&") => Err(error().with_help("join conditions with AND")),
            (TokenKind::Word | TokenKind::Number, _) => Err(error().with_help(
                "put text in quotes, as in 'sign up', and a name with spaces in backticks, as in `user id`",
            )),
            _ => Err(error()),
        }
    }

    /// An error that points at the next token.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(self.text, self.span())
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.kind() {
            TokenKind::End => self.error(format!("expected {what}, but the text ends here")),
            _ => self.error(format!("expected {what}, found `{}`", self.peek())),
        }
    }

    /// A word or a quoted name.
    pub fn name(&mut self) -> Result<String> {
        match self.kind() {
            TokenKind::Word => Ok(self.advance().into()),
            TokenKind::QuotedName => Ok(unquote(self.advance())),
            _ => Err(self.expected("a name")),
        }
    }

    /// The name after `AS`, where a string can mean nothing else.
    pub fn alias(&mut self) -> Result<String> {
        if self.kind() == TokenKind::Text { self.string() } else { self.name() }
    }

    /// A string, without its quotes. Parameters in it are not replaced.
    pub fn string(&mut self) -> Result<String> {
        if self.kind() == TokenKind::Text { Ok(unquote(self.advance())) } else { Err(self.expected("text in quotes")) }
    }

    pub fn whole_number(&mut self) -> Result<i64> {
        let number = self.peek().replace('_', "").parse().map_err(|_| self.expected("a whole number"))?;
        self.advance();
        Ok(number)
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs a rule that may call itself, refusing text that nests deep enough to exhaust the stack.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let parsed = rule(self);
        self.ascend();
        parsed
    }

    /// The halves of `nested`, for a parser that keeps more than a cursor.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > NESTING_LIMIT + 1 { Err(too_deep().at(self.text, self.span())) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
