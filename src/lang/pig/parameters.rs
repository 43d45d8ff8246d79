//! `$name`, `%declare` and `%default`. Unlike Pig's, a value is always one text or number, never a piece of script.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::script::{Backticks, Script};
use crate::data::{Error, Result};
use crate::expr::escape_parameters;
use crate::expr::syntax::TokenKind;
use crate::ops::{command_output, with_parameters};
use crate::steps::Cancel;

/// An escape, or a parameter with or without braces.
static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\\u([0-9A-Fa-f]{4})|\\(.)|\$([A-Za-z]\w*)|\$\{([A-Za-z]\w*)\}").expect("the pattern is valid")
});

fn parameter_in<'t>(found: &Captures<'t>) -> Option<&'t str> {
    found.get(3).or(found.get(4)).map(|name| name.as_str())
}

impl Script<'_> {
    /// After the `%`.
    pub fn declare(&mut self) -> Result<()> {
        let overrides = self.cursor.eat("declare");
        if !overrides && !self.cursor.eat("default") {
            return Err(self.cursor.expected("`declare` or `default`"));
        }
        let name = self.cursor.name()?;
        self.parameters_used.insert(name.clone());
        let start = self.cursor.span();
        let is_needed = overrides || !self.parameters.contains_key(&name);
        let value = match self.cursor.kind() {
            TokenKind::Text => Some(self.string()?),
            TokenKind::QuotedName => {
                let command = self.command()?;
                let output = if is_needed { self.output(&name, &command) } else { Ok(None) };
                output.map_err(|error| error.at(self.cursor.text, start))?
            }
            _ => {
                let line = self.cursor.text[start.start..].split(['\n', ';']).next().unwrap_or_default();
                while self.cursor.kind() != TokenKind::End && self.cursor.span().start < start.start + line.len() {
                    self.cursor.advance();
                }
                Some(self.interpolated(&self.cursor.text[self.cursor.span_from(start.start)])?)
            }
        };
        self.cursor.eat(";");
        match value {
            Some(value) if is_needed => _ = self.parameters.insert(name, value),
            None if overrides => _ = self.parameters.remove(&name),
            _ => {}
        }
        Ok(())
    }

    fn output(&self, name: &str, command: &str) -> Result<Option<String>> {
        let output = match self.backticks {
            #[cfg(feature = "gui")]
            Backticks::Skip => return Ok(None),
            Backticks::Pretend => return Ok(Some(name.into())),
            Backticks::Refuse => {
                Err(Error::usage("the script runs a command").with_help("if you trust it, run it with --trust"))
            }
            Backticks::LookUp(facts) => facts.command_output(command, self.folder),
            Backticks::Run => command_output(command, self.folder, &Cancel::default()),
        };
        Ok(Some(escape_parameters(&output?)))
    }

    /// A parameter's value, as text for a cell's setting. One that has none is left to the notebook.
    fn value(&mut self, name: &str) -> String {
        self.parameters_used.insert(name.into());
        self.parameters.get(name).cloned().unwrap_or_else(|| format!("${{{name}}}"))
    }

    /// The value of the next token, if it is a parameter.
    pub fn parameter(&mut self) -> Option<String> {
        let token = self.cursor.peek();
        let name = parameter_in(&SPECIAL.captures(token).filter(|found| found[0] == *token)?)?;
        self.cursor.advance();
        Some(self.value(name))
    }

    /// A string, with its escapes undone and its parameters filled in.
    pub fn string(&mut self) -> Result<String> {
        let span = self.cursor.span();
        let mut inner = self.cursor.peek().chars();
        self.cursor.string()?;
        _ = inner.next();
        _ = inner.next_back();
        self.interpolated(inner.as_str()).map_err(|error| error.at(self.cursor.text, span))
    }

    fn interpolated(&mut self, raw: &str) -> Result<String> {
        /// Parameters may be made of each other, and so double in length at each step.
        const LONGEST: usize = 1 << 20;
        let mut room = LONGEST;
        let text = SPECIAL.replace_all(raw, |found: &Captures| match (parameter_in(found), found.get(1), &found[0]) {
            (Some(_), ..) if room == 0 => String::new(),
            (Some(name), ..) => {
                let value = self.value(name);
                room = room.saturating_sub(value.len());
                value
            }
            (_, Some(code), _) => {
                u32::from_str_radix(code.as_str(), 16).ok().and_then(char::from_u32).into_iter().collect()
            }
            (.., r"\t") => "\t".into(),
            (.., r"\n") => "\n".into(),
            (.., r"\r") => "\r".into(),
            (.., escape @ (r"\\" | r"\'" | r"\$" | "\\\"")) => escape[1..].into(),
            (.., other) => other.into(),
        });
        if room == 0 {
            Err(Error::usage("the parameters in this text come to more than 1 MB"))
        } else {
            Ok(text.into())
        }
    }

    /// A command in backticks. Parameters reach it as shell variables, so that their values are never parsed.
    pub fn command(&mut self) -> Result<String> {
        let written = self.cursor.name()?;
        let mut used = std::collections::BTreeMap::new();
        let braced = SPECIAL.replace_all(&written, |found: &Captures| match parameter_in(found) {
            Some(name) if self.parameters.contains_key(name) => {
                used.insert(name.to_string(), self.value(name));
                format!("${{{name}}}")
            }
            _ if &found[0] == r"\$" => "$".into(),
            _ => found[0].into(),
        });
        with_parameters(&braced, &used)
    }
}
