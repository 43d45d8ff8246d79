//! The formats that are known: the user's own, and those of `assets/formats`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::{Format, in_definition};
use crate::data::{Error, Result};
use crate::logs::wrapper::Wrapper;

/// Each one's name and definition.
pub const BUILT_IN_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/formats.rs"));

static BUILT_IN: LazyLock<Vec<Arc<Format>>> =
    LazyLock::new(|| parse_all(BUILT_IN_FILES.iter().copied(), &[]).expect("the built-in formats are tested"));

const SYNONYMS: [(&[&str], &str); 4] = [
    (&["apache", "nginx", "common", "combined"], "access"),
    (&["jsonl", "ndjson", "mixpanel", "posthog"], "json"),
    (&["iis"], "w3c"),
    (&["excel"], "xlsx"),
];

/// The user's formats, then the built-in ones, each in the order in which they are tried.
#[derive(Clone)]
pub struct Formats {
    pub all: Vec<Arc<Format>>,
    /// The user's, as they are written.
    own: Vec<(String, String)>,
}

impl Formats {
    /// The user's are the `.toml` files in `folder`, if there is one.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let entries = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        paths.sort();
        let read = |path: &PathBuf| {
            let text = fs::read_to_string(path).map_err(|error| Error::file("read", path, error))?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            Format::parse(&name, &text).map_err(|error| in_definition(&path.to_string_lossy(), &error))?;
            Ok((name.into(), text))
        };
        Self::with_own(paths.iter().map(read).collect::<Result<_>>()?)
    }

    pub fn with_own(own: Vec<(String, String)>) -> Result<Self> {
        let mut all = parse_all(own.iter().map(|(name, text)| (name.as_str(), text.as_str())), &BUILT_IN)?;
        all.extend(BUILT_IN.iter().filter(|format| own.iter().all(|(name, _)| *name != format.name)).cloned());
        Ok(Self { all, own })
    }

    pub fn own_definitions(&self) -> &[(String, String)] {
        &self.own
    }

    pub fn is_own(&self, format: &Format) -> bool {
        self.own.iter().any(|(name, _)| *name == format.name)
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Format>> {
        let find = |name: &str| self.all.iter().find(|format| format.name.eq_ignore_ascii_case(name));
        let synonym = || SYNONYMS.iter().find(|(others, _)| others.contains(&&*name.to_lowercase()));
        find(name).or_else(|| find(synonym()?.1)).ok_or_else(|| {
            let error = Error::usage(format!("there is no format `{name}`")).in_setting("format");
            error.suggesting(name, self.all.iter().map(|format| format.name.as_str()))
        })
    }

    /// The layers of a name such as `syslog+access`, outermost first.
    pub fn layers(&self, name: &str) -> Result<Vec<&Arc<Format>>> {
        self.named(name)
            .map(|format| vec![format])
            .or_else(|_| name.split('+').map(|name| self.named(name.trim())).collect())
    }

    /// The format of records that lie in wrappers.
    pub fn stacked(&self, name: &str, wrappers: &[Wrapper]) -> Result<Arc<Format>> {
        wrappers.iter().rev().try_fold(self.named(name)?.clone(), |inner, wrapper| {
            Ok(Arc::new(Format::clone(&inner).inside(self.named(&wrapper.name)?, wrapper)))
        })
    }
}

/// They may extend each other, or one of `others`.
fn parse_all<'a>(files: impl Iterator<Item = (&'a str, &'a str)>, others: &[Arc<Format>]) -> Result<Vec<Arc<Format>>> {
    let parse = |(name, text)| Format::parse(name, text).map_err(|error| in_definition(name, &error));
    let mut pending = files.map(parse).collect::<Result<Vec<_>>>()?;
    let mut done: Vec<Arc<Format>> = Vec::new();
    while !pending.is_empty() {
        let waits = |format: &Format| {
            pending.iter().any(|other| format.extends.as_ref() == Some(&other.name) && other.name != format.name)
        };
        let next = pending.iter().position(|format| !waits(format)).unwrap_or(0);
        let mut format = pending.swap_remove(next);
        if let Some(name) = format.extends.clone() {
            let base = done.iter().chain(others).find(|base| base.name == name);
            let missing = || format.locate_error(&Error::usage(format!("there is no format `{name}` to extend")));
            format.extend(base.ok_or_else(missing)?);
        }
        done.push(format.into());
    }
    done.sort_by(|one, other| (one.rank, &one.name).cmp(&(other.rank, &other.name)));
    Ok(done)
}
