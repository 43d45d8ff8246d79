//! A cell's settings, checked against its operator's definition. Every error names its setting.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use super::{Kind, Setting};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Term};
use crate::expr::{self, Env};
use crate::store::url_secrets;

/// Any cell may have these, which `Presentation` reads.
pub(super) const PRESENTATION_KEYS: [&str; 5] = ["title", "show", "sort", "totals", "formats"];

/// The expressions of a cell that a language made. They are bound as they are, so errors point into its text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trees {
    /// What their spans are in.
    pub text: Arc<str>,
    /// By setting.
    pub terms: BTreeMap<&'static str, Arc<[Term]>>,
}

/// Every value is held as text, so `rows = 5`, `rows = "5"` and `rows = "${n}"` are all understood.
#[derive(Clone, Debug)]
pub struct Settings {
    values: BTreeMap<&'static str, Vec<String>>,
    tables: BTreeMap<&'static str, Vec<(String, String)>>,
    trees: Trees,
}

impl Settings {
    pub(super) fn check(op: &str, defined: &[Setting], given: &toml::Table, env: &Env) -> Result<Self> {
        let known = || defined.iter().map(|setting| setting.key).chain(PRESENTATION_KEYS);
        if let Some(key) = given.keys().find(|key| known().all(|known| known != *key)) {
            let error = Error::usage(format!("`{op}` has no setting `{key}`"));
            return Err(error.suggesting(key, defined.iter().map(|setting| setting.key)).in_setting(key));
        }
        let mut settings = Self { values: BTreeMap::new(), tables: BTreeMap::new(), trees: Trees::default() };
        for setting in defined {
            settings.add(setting, given.get(setting.key), env).map_err(|error| error.in_setting(setting.key))?;
        }
        Ok(settings)
    }

    pub fn with_trees(self, trees: &Trees) -> Self {
        Self { trees: trees.clone(), ..self }
    }

    fn add(&mut self, setting: &Setting, given: Option<&toml::Value>, env: &Env) -> Result<()> {
        let key = setting.key;
        let (kind, items) = match (setting.kind, given) {
            (kind, Some(toml::Value::Table(table))) if kind.example_entry().is_some() => {
                let pairs = table.iter().map(|(name, value)| Ok((name.clone(), scalar(key, value)?)));
                self.tables.insert(key, pairs.collect::<Result<_>>()?);
                return Ok(());
            }
            (kind, Some(_)) if let Some(entry) = kind.example_entry() => {
                let error = Error::usage(format!("`{key}` must be a table"));
                return Err(error.with_help(format!("write {key} = {{ {entry} }}")));
            }
            (_, Some(toml::Value::Table(table))) if setting.may_be_table => {
                let pairs = table.iter().map(|(name, value)| Ok(format!("{name} = {}", scalar(key, value)?)));
                self.values.insert(key, pairs.collect::<Result<_>>()?);
                return Ok(());
            }
            (Kind::List(kind), Some(toml::Value::Array(items))) => (*kind, items.iter().collect()),
            (Kind::List(kind), given) => (*kind, Vec::from_iter(given)),
            (kind, given) => (kind, Vec::from_iter(given)),
        };
        let mut texts = items.into_iter().map(|item| scalar(key, item)).collect::<Result<Vec<_>>>()?;
        // A form leaves an empty text behind, but a space or a tab may be a delimiter.
        texts.retain(|text| !if kind == Kind::Text { text } else { text.trim() }.is_empty());
        if texts.is_empty() {
            texts.extend(setting.default.map(String::from));
        }
        if texts.is_empty() && setting.required {
            return Err(Error::usage(format!("`{key}` is not set")).with_help(setting.help));
        }
        self.values.insert(key, texts.into_iter().map(|text| checked(key, kind, text, env)).collect::<Result<_>>()?);
        Ok(())
    }

    /// Sets a value that needs no check, even for a key that the operator does not offer.
    pub(super) fn replace(&mut self, key: &'static str, text: String) {
        self.trees.terms.remove(key);
        self.values.insert(key, vec![text]);
    }

    pub fn list(&self, key: &str) -> &[String] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn optional(&self, key: &str) -> Option<&str> {
        self.list(key).first().map(String::as_str)
    }

    /// A setting that is required or has a default.
    pub fn text(&self, key: &str) -> &str {
        self.optional(key).unwrap_or_default()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    /// A `Count` or a `Number`.
    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.optional(key)?.parse().ok()
    }

    pub fn table(&self, key: &str) -> &[(String, String)] {
        self.tables.get(key).map_or(&[], Vec::as_slice)
    }

    /// Reads each item of a list.
    pub fn each<T>(&self, key: &str, mut read: impl FnMut(&str) -> Result<T>) -> Result<Vec<T>> {
        self.list(key).iter().map(|text| read(text).map_err(|error| error.in_setting(key))).collect()
    }

    /// Reads each expression of a setting, given with the text that its spans are in. `parse` is for those typed in.
    pub fn each_term<'s, T>(
        &'s self,
        key: &str,
        parse: fn(&str) -> Result<Term>,
        mut read: impl FnMut(&'s str, &Term) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items: Result<_> = match self.trees.terms.get(key) {
            Some(terms) => terms.iter().map(|term| read(&self.trees.text, term)).collect(),
            None => self.list(key).iter().map(|text| read(text, &parse(text)?)).collect(),
        };
        items.map_err(|error| error.in_setting(key))
    }

    /// Reads a setting that holds one expression, and is required or has a default.
    pub fn read_tree<T>(&self, key: &str, mut read: impl FnMut(&str, &Ast) -> Result<T>) -> Result<T> {
        Ok(self.each_term(key, Term::parse, |text, term| read(text, &term.ast))?.remove(0))
    }

    /// Reads a setting if it is set.
    pub fn read_optional<T>(&self, key: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.optional(key).map(read).transpose().map_err(|error| error.in_setting(key))
    }

    /// Reads a setting that is required or has a default.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        read(self.text(key)).map_err(|error| error.in_setting(key))
    }
}

fn scalar(key: &str, value: &toml::Value) -> Result<String> {
    match value {
        toml::Value::String(text) => Ok(text.clone()),
        toml::Value::Array(_) | toml::Value::Table(_) => {
            Err(Error::usage(format!("`{key}` has {value} where one value belongs")))
        }
        other => Ok(other.to_string()),
    }
}

/// Fills in parameters, except where a language does that itself so that their values stay text.
fn checked(key: &str, kind: Kind, text: String, env: &Env) -> Result<String> {
    let filled = || expr::substitute(&text, env);
    let expect = |fits: fn(&str) -> bool, wanted: &str| {
        let text = filled()?.trim().to_lowercase();
        if fits(&text) { Ok(text) } else { Err(Error::usage(format!("`{key}` must be {wanted}, not `{text}`"))) }
    };
    match kind {
        Kind::Flag => expect(|text| text.parse::<bool>().is_ok(), "true or false"),
        Kind::Count => expect(|text| text.parse::<usize>().is_ok(), "a whole number, 0 or more"),
        Kind::Number => expect(|text| text.parse().is_ok_and(f64::is_finite), "a number"),
        Kind::Choice(choices) => {
            let text = filled()?;
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
            let wrong =
                || Error::usage(format!("`{key}` cannot be `{text}`")).suggesting(&text, choices.iter().copied());
            choice.map(|choice| choice.to_string()).ok_or_else(wrong)
        }
        Kind::InputPath | Kind::OutputPath => filled().map(|path| url_secrets::hide(&path)),
        Kind::Field | Kind::Event | Kind::Interval | Kind::Period | Kind::Day => filled(),
        _ => Ok(text),
    }
}
