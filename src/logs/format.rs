//! Formats are data: a scanner to start from, hints for detecting it, and the fields and roles built on it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, fs};

use regex::bytes::Regex;
use serde::Deserialize;

use super::scan::Syntax;
use crate::data::{Error, ROLES, Result};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../assets/formats/", $name, ".toml")))),*] };
}

/// In the order in which they are tried: the particular before the general.
static BUILT_IN: LazyLock<Vec<Arc<Format>>> = LazyLock::new(|| {
    let files = embedded!(
        "caddy",
        "cloudflare",
        "docker",
        "segment",
        "amplitude",
        "json",
        "cloudfront",
        "w3c",
        "access",
        "tskv",
        "logfmt",
        "alb",
        "elb",
        "apache-ssl",
        "apache-error",
        "nginx-error",
        "syslog",
        "levelled",
        "csv",
        "tsv",
        "xlsx",
        "parquet",
        "pattern",
        "lines"
    );
    files.iter().map(|(name, text)| Format::parse(name, text).expect("the built-in formats are tested")).collect()
});

const SYNONYMS: [(&[&str], &str); 4] = [
    (&["apache", "nginx", "common", "combined"], "access"),
    (&["jsonl", "ndjson", "mixpanel", "posthog"], "json"),
    (&["iis"], "w3c"),
    (&["excel"], "xlsx"),
];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Root {
    Access,
    Json,
    Tskv,
    Logfmt,
    W3c,
    Spaced,
    Pattern,
    Table,
    Parquet,
}

/// One text, or a list of them.
#[derive(Debug, Deserialize)]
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

/// The keys of a format's file, which `docs/formats.md` describes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    #[serde(default)]
    pub title: String,
    pub scanner: Root,
    pub pattern: Option<Alternatives>,
    pub delimiter: Option<String>,
    #[serde(default)]
    pub columns: Vec<String>,
    pub required: Option<usize>,
    pub detect: Option<bool>,
    #[serde(default)]
    pub keys: Vec<Vec<String>>,
    starts: Option<String>,
    #[serde(default)]
    pub optional: Vec<String>,
    #[serde(default)]
    pub listed: Vec<String>,
    #[serde(default)]
    pub fields: BTreeMap<String, Alternatives>,
    #[serde(default)]
    pub roles: BTreeMap<String, Alternatives>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    text: String,
    /// Compiled on first use, since most files are recognised before any pattern is tried.
    #[serde(skip)]
    compiled: OnceLock<Result<(Option<Regex>, Option<Syntax>)>>,
}

/// The definition as written, so that changing it changes every cache key.
impl fmt::Debug for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {:?}", self.name, self.text)
    }
}

impl Format {
    fn parse(name: &str, text: &str) -> Result<Arc<Self>> {
        let format: Self = toml::from_str(text)
            .map_err(|error| Error::usage(error.message()).at(text, error.span().unwrap_or_default()))?;
        if let Some(role) = format.roles.keys().find(|role| !ROLES.contains(&role.as_str())) {
            return Err(Error::usage(format!("there is no role `{role}`")).suggesting(role, ROLES));
        }
        Ok(Arc::new(Self { name: name.into(), text: text.into(), ..format }))
    }

    fn compiled(&self) -> Result<&(Option<Regex>, Option<Syntax>)> {
        let compile = || {
            let starts = self.starts.as_deref().map(Regex::new).transpose();
            let syntax = self.pattern.as_ref().map(|pattern| Syntax::from_patterns(pattern.all())).transpose()?;
            Ok((starts.map_err(|error| Error::usage(format!("`starts` is no regular expression: {error}")))?, syntax))
        };
        self.compiled.get_or_init(compile).as_ref().map_err(|error| self.blame(error))
    }

    pub fn pattern(&self) -> Result<Option<Syntax>> {
        Ok(self.compiled()?.1.clone())
    }

    /// Whether one of a file's first lines starts as this format's do. The very first may have been cut.
    pub fn may_start(&self, head: &[u8]) -> Result<bool> {
        let mut lines = head.split(|byte| *byte == b'\n').take(5);
        Ok(self.compiled()?.0.as_ref().is_none_or(|starts| lines.any(|line| starts.is_match(line))))
    }

    /// Whether its fields depend on when a file was last written.
    pub fn needs_modified(&self) -> bool {
        self.text.contains("${modified}")
    }

    /// Says that an error is in this format's definition.
    pub fn blame(&self, error: &Error) -> Error {
        in_definition(&self.name, error)
    }
}

fn in_definition(name: &str, error: &Error) -> Error {
    let placed = Error::usage(format!("in the format `{name}`: {}", error.message));
    let placed = error.help.iter().fold(placed, Error::with_help);
    error.snippet.iter().fold(placed, |placed, snippet| placed.at(&snippet.text, snippet.span.clone()))
}

/// The user's formats, then the built-in ones.
#[derive(Clone)]
pub struct Formats {
    pub all: Vec<Arc<Format>>,
    /// How many of them are the user's.
    own: usize,
}

impl Formats {
    /// The user's are the `.toml` files in `folder`, if there is one.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let entries = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        paths.sort();
        let read = |path: &std::path::PathBuf| {
            let text = fs::read_to_string(path).map_err(|error| Error::file("read", path, error))?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            Format::parse(&name, &text).map_err(|error| in_definition(&path.to_string_lossy(), &error))
        };
        paths.iter().map(read).collect::<Result<_>>().map(Self::before_built_in)
    }

    /// The inverse of `own_definitions`.
    pub fn with_own(definitions: &[(String, String)]) -> Result<Self> {
        definitions
            .iter()
            .map(|(name, text)| Format::parse(name, text))
            .collect::<Result<_>>()
            .map(Self::before_built_in)
    }

    fn before_built_in(own: Vec<Arc<Format>>) -> Self {
        Self { own: own.len(), all: own.into_iter().chain(BUILT_IN.iter().cloned()).collect() }
    }

    pub fn own_definitions(&self) -> Vec<(String, String)> {
        self.own().iter().map(|format| (format.name.clone(), format.text.clone())).collect()
    }

    pub fn own(&self) -> &[Arc<Format>] {
        &self.all[..self.own]
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Format>> {
        let find = |name: &str| self.all.iter().find(|format| format.name.eq_ignore_ascii_case(name));
        let synonym = || SYNONYMS.iter().find(|(others, _)| others.contains(&&*name.to_lowercase()));
        find(name).or_else(|| find(synonym()?.1)).ok_or_else(|| {
            let error = Error::usage(format!("there is no format `{name}`")).in_setting("format");
            error.suggesting(name, self.all.iter().map(|format| format.name.as_str()))
        })
    }
}
