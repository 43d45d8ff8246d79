//! Formats are data: how to find records, how to be detected, and the fields and roles built on those records.

mod library;
mod tree;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

pub use library::Formats;
pub use tree::{Branch, DefinedBy, Roots, grow, parents};

use super::record::{RecordLines, Syntax};
use super::wrapper::{Cut, Wrapper};
use crate::data::{Error, ROLES, Result};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScannerName {
    Access,
    Json,
    Tskv,
    Logfmt,
    W3c,
    Spaced,
    Pattern,
    Messages,
    Table,
    Parquet,
}

/// One text, or a list of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
pub enum Alternatives {
    One(String),
    Several(Vec<String>),
}

impl Alternatives {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

impl Default for Alternatives {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

/// Records that a warning counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caveat {
    pub when: String,
    pub say: String,
    pub role: Option<String>,
    /// An expression that could play the role without this fault.
    pub instead: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wrapping {
    pub payload: Alternatives,
    pub cut: Option<CutMark>,
    pub stream: Option<String>,
    pub otherwise: Option<Otherwise>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected \"unterminated\", or a field and a value")]
pub enum CutMark {
    Field { field: String, value: String },
    Named(Cut),
}

impl From<CutMark> for Cut {
    fn from(mark: CutMark) -> Self {
        match mark {
            CutMark::Field { field, value } => Self::Marked { field, value },
            CutMark::Named(cut) => cut,
        }
    }
}

/// What becomes of a wrapper whose payload is of no known format.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Otherwise {
    Messages,
    Undetected,
}

/// The keys of a format's file, which `docs/format-files.md` describes.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Format {
    pub title: String,
    pub scanner: Option<ScannerName>,
    pub refines: Vec<String>,
    pattern: Option<Alternatives>,
    pub continues: bool,
    record_start: Option<String>,
    pub delimiter: Option<String>,
    pub columns: Vec<String>,
    pub required: Option<usize>,
    pub keys: Vec<Vec<String>>,
    pub when: Alternatives,
    starts: Option<String>,
    pub mentions: Option<String>,
    pub companions: Vec<String>,
    pub rank: i32,
    pub detect: Option<bool>,
    extends: Option<String>,
    pub fields: BTreeMap<String, Alternatives>,
    pub roles: BTreeMap<String, Alternatives>,
    pub optional: Vec<String>,
    pub listed: Vec<String>,
    /// Fields that the scanner finds, and that are shown only when they are named.
    pub unlisted: Vec<String>,
    pub zone: Option<String>,
    pub id: Alternatives,
    pub leave_out: Vec<Caveat>,
    pub caveats: Vec<Caveat>,
    pub wrapper: Option<Wrapping>,
    #[serde(skip)]
    pub name: String,
    /// The roles of its wrappers, for those that it finds nothing to play.
    #[serde(skip)]
    pub outer_roles: BTreeMap<String, Vec<String>>,
    /// Its definition, and those of the formats that it takes from.
    #[serde(skip)]
    text: String,
    /// Compiled on first use, since most files are recognised before any pattern is tried.
    #[serde(skip)]
    compiled_starts: OnceLock<Result<Option<Regex>>>,
    #[serde(skip)]
    compiled_pattern: OnceLock<Result<Option<Syntax>>>,
}

/// The definition as written, so that changing it changes every cache key.
impl Hash for Format {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.text).hash(state);
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Format {
    fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.split("\n[[samples]]").next().unwrap_or_default();
        let format: Self = toml::from_str(text)
            .map_err(|error| Error::usage(error.message()).at(text, error.span().unwrap_or_default()))?;
        let mut roles = format.roles.keys().chain(format.caveats.iter().flat_map(|caveat| &caveat.role));
        if let Some(role) = roles.find(|role| !ROLES.contains(&role.as_str())) {
            return Err(Error::usage(format!("there is no role `{role}`")).suggesting(role, ROLES));
        }
        if format.scanner.is_none() && format.refines.is_empty() && format.is_detected() {
            return Err(Error::usage("it needs a `scanner`, or formats that it `refines`"));
        }
        Ok(Self { name: name.into(), text: text.into(), ..format })
    }

    fn extend(&mut self, base: &Self) {
        for (own, inherited) in [(&mut self.fields, &base.fields), (&mut self.roles, &base.roles)] {
            inherited.iter().for_each(|(name, value)| _ = own.entry(name.clone()).or_insert_with(|| value.clone()));
        }
        self.listed.retain(|name| !base.listed.contains(name));
        self.listed.splice(..0, base.listed.iter().cloned());
        self.optional.extend(base.optional.iter().cloned());
        self.unlisted.extend(base.unlisted.iter().cloned());
        self.text.push_str(&base.text);
    }

    /// This format inside a wrapper of the format `outer`, whose own derived fields stay where their names are free.
    fn inside(mut self, outer: &Self, wrapper: &Wrapper) -> Self {
        let is_renamed = |name: &String| wrapper.fields.iter().any(|(own, shown)| own == name && shown != name);
        let keeps_meaning = |expression: &String| parents(expression).is_ok_and(|names| !names.iter().any(is_renamed));
        for (name, alternatives) in &outer.fields {
            if !is_renamed(name) && !self.fields.contains_key(name) && alternatives.all().iter().all(keeps_meaning) {
                self.fields.insert(name.clone(), alternatives.clone());
                self.listed.extend(outer.listed.contains(name).then(|| name.clone()));
            }
        }
        let shown = |name: &String| wrapper.fields.iter().find(|(own, _)| own == name).map(|(_, shown)| shown.clone());
        for (role, alternatives) in &outer.roles {
            let usable = |text: &String| match shown(text) {
                Some(name) => Some(crate::expr::quote_field(&name)),
                None => keeps_meaning(text).then(|| text.clone()),
            };
            self.outer_roles.entry(role.clone()).or_default().extend(alternatives.all().iter().filter_map(usable));
        }
        self.unlisted.extend(outer.unlisted.iter().filter_map(shown));
        self.name = format!("{}+{}", outer.name, self.name);
        self.title = format!("{}, in {}", self.title, outer.title);
        self.text.push_str(&outer.text);
        self
    }

    pub fn is_detected(&self) -> bool {
        self.detect != Some(false)
    }

    pub fn pattern(&self) -> Result<Option<Syntax>> {
        let compile = || {
            let extent = match &self.record_start {
                Some(start) => RecordLines::From(start.clone().try_into()?),
                None if self.continues => RecordLines::Continued,
                None => RecordLines::One,
            };
            self.pattern.as_ref().map(|pattern| Syntax::from_patterns(pattern.all(), extent)).transpose()
        };
        self.compiled_pattern.get_or_init(compile).clone().map_err(|error| self.locate_error(&error))
    }

    /// Whether one of a file's first lines starts as this format's do. The very first may have been cut.
    pub fn may_start(&self, head: &[u8]) -> Result<bool> {
        let compile = || {
            let starts = self.starts.as_deref().map(Regex::new).transpose();
            starts.map_err(|error| Error::usage(format!("`starts` is no regular expression: {error}")))
        };
        let starts = self.compiled_starts.get_or_init(compile).as_ref().map_err(|error| self.locate_error(error))?;
        let mut lines = head.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).take(5);
        Ok(starts.as_ref().is_none_or(|starts| lines.any(|line| starts.is_match(line))))
    }

    /// Whether its fields depend on when a file was last written.
    pub fn needs_modified(&self) -> bool {
        self.text.contains(MODIFIED)
    }

    /// Says that an error is in this format's definition.
    pub fn locate_error(&self, error: &Error) -> Error {
        in_definition(&self.name, error)
    }
}

/// In an expression, the month in which the file was last written.
pub const MODIFIED: &str = "${modified}";

fn in_definition(name: &str, error: &Error) -> Error {
    let placed = Error::usage(format!("in the format `{name}`: {}", error.message));
    let placed = error.help.iter().fold(placed, Error::with_help);
    error.snippet.iter().fold(placed, |placed, snippet| placed.at(&snippet.text, snippet.span.clone()))
}
