//! `LIKE`, by way of a regular expression, whose engine searches for literals quickly and never backtracks.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use regex::bytes::{Regex, RegexBuilder};

use crate::data::{Column, Error, Result, Substring, Tally, Type, Value};
use crate::expr::{Expr, Kernel};

#[derive(Debug)]
pub struct Like {
    ignore_case: bool,
    escape: Option<char>,
    /// Unless the pattern varies by row.
    constant: Option<Regex>,
    /// If the pattern is nothing but `%text%`.
    part: Option<Substring>,
}

impl Like {
    pub fn build(text: Expr, pattern: Expr, ignore_case: bool, escape: Option<char>) -> Result<Expr> {
        let mut like = Self { ignore_case, escape, constant: None, part: None };
        if let Some(Value::Text(pattern)) = pattern.as_constant() {
            like.constant = Some(like.compile(pattern)?);
            let is_special = |letter| matches!(letter, '%' | '_') || Some(letter) == escape;
            let inner = pattern.strip_prefix('%').and_then(|rest| rest.strip_suffix('%'));
            let is_plain = |inner: &&str| !ignore_case && escape != Some('%') && !inner.contains(is_special);
            like.part = inner.filter(is_plain).map(Substring::new);
        }
        Ok(Expr::kernel(like, vec![text, pattern], Type::Bool).folded())
    }

    fn compile(&self, pattern: &str) -> Result<Regex> {
        const ANY: &str = ".*";
        let mut source = String::new();
        let mut characters = pattern.chars();
        let mut open_end = false;
        while let Some(next) = characters.next() {
            let escaped = if Some(next) == self.escape { characters.next() } else { None };
            open_end = escaped.is_none() && next == '%';
            match (escaped, next) {
                (None, '%') => source.push_str(ANY),
                (None, '_') => source.push('.'),
                _ => source.push_str(&regex::escape(escaped.unwrap_or(next).encode_utf8(&mut [0; 4]))),
            }
        }
        // Without a wildcard at either end, the engine can look for the literal alone.
        let source = if open_end { source[..source.len() - ANY.len()].to_string() } else { source + "$" };
        let source = source.strip_prefix(ANY).map_or_else(|| format!("^{source}"), String::from);
        let regex = RegexBuilder::new(&source).dot_matches_new_line(true).case_insensitive(self.ignore_case).build();
        regex.map_err(|_| Error::usage("this LIKE pattern is too long"))
    }
}

/// The pattern is an argument of the call.
impl Hash for Like {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ignore_case, self.escape).hash(state);
    }
}

impl Kernel for Like {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let texts = args[0].texts();
        let patterns = args[1].texts();
        if let Some(part) = &self.part {
            return Ok(part.is_in_each(texts));
        }
        if let Some(regex) = &self.constant {
            return Ok(Column::Bool(texts.iter().map(|text| Some(regex.is_match(text?))).collect()));
        }
        let mut compiled = HashMap::new();
        let mut test = |row| {
            let (Some(text), Some(pattern)) = (texts.get(row), patterns.str(row)) else { return Ok(None) };
            let regex = compiled.entry(pattern).or_insert_with(|| self.compile(pattern));
            regex.as_ref().map(|regex| Some(regex.is_match(text))).map_err(Error::clone)
        };
        (0..rows).map(&mut test).collect::<Result<_>>().map(Column::Bool)
    }
}
