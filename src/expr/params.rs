//! `${name}`. A value is put in after the text has been parsed, so it can never change an expression's structure.

use std::sync::LazyLock;

use regex::Regex;

use super::Env;
use crate::data::{Error, Result};

/// A doubled dollar makes the rest plain text.
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\$\{([0-9A-Za-z_[^\x00-\x7f]-]+)\}").expect("the pattern is valid"));

/// Replaces each `${name}` in a string, or in a setting that is not an expression, such as a path.
pub fn substitute(text: &str, env: &Env) -> Result<String> {
    if !text.contains("${") {
        return Ok(text.into());
    }
    let mut replaced = String::new();
    let mut copied = 0;
    for found in PARAMETER.captures_iter(text) {
        let (whole, [escape, name]) = found.extract();
        let span = found.get_match().range();
        replaced.push_str(&text[copied..span.start]);
        replaced.push_str(if escape.is_empty() { env.parameter(name)? } else { &whole[1..] });
        copied = span.end;
    }
    Ok(replaced + &text[copied..])
}

/// Text that `substitute` turns back into `text`.
pub fn escape_parameters(text: &str) -> String {
    if text.contains("${") { PARAMETER.replace_all(text, "$$$0").into() } else { text.into() }
}

impl Env {
    pub fn parameter(&self, name: &str) -> Result<&str> {
        self.params.get(name).map(String::as_str).ok_or_else(|| {
            Error::usage(format!("there is no parameter `{name}`"))
                .with_help(format!("set it under [params], or with --param {name}=VALUE"))
                .suggesting(name, self.params.keys().map(String::as_str))
        })
    }
}
