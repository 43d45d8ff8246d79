//! The one error type: what went wrong, where, and what to do about it.

use std::fmt::{self, Display};
use std::ops::{Deref, Range};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Remedy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an error is, which decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The command, query or notebook is wrong.
    Usage,
    /// The question is sound but could not be answered.
    Run,
    /// The user stopped the run, or whoever read its output left.
    Cancelled,
}

/// The text that an error is about, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub fault: Fault,
    pub message: String,
    pub help: Option<String>,
    pub cell: Option<String>,
    pub setting: Option<String>,
    pub snippet: Option<Snippet>,
    pub remedies: Vec<Remedy>,
}

/// Boxed, so that a `Result` on a hot path stays small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<Details>);

impl Error {
    fn new(fault: Fault, message: String) -> Self {
        Self(Box::new(Details {
            fault,
            message,
            help: None,
            cell: None,
            setting: None,
            snippet: None,
            remedies: Vec::new(),
        }))
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Fault::Usage, message.into())
    }

    pub fn run(message: impl Into<String>) -> Self {
        Self::new(Fault::Run, message.into())
    }

    pub fn cancelled() -> Self {
        Self::new(Fault::Cancelled, "the run was cancelled".into())
    }

    /// A failed file operation, as in "cannot read a.log: permission denied".
    pub fn file(verb: &str, path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::run(format!("cannot {verb} {}: {cause}", path.as_ref().display()))
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.0.remedies.push(remedy);
        self
    }

    /// Says which cell its remedies change, where that is not the one that will report it.
    pub fn remedied_in(mut self, cell: &str) -> Self {
        self.0.remedies.iter_mut().for_each(|remedy| remedy.cell = Some(cell.into()));
        self
    }

    /// The same error in other words.
    pub fn reworded(mut self, reword: impl Fn(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self.0.help = self.0.help.as_deref().map(reword);
        self
    }

    /// Suggests the candidate nearest to `wrong`, or else lists the first few.
    pub fn suggesting<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 30;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        match nearest(wrong, candidates.iter().copied()) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")).with_remedy(Remedy::respell(wrong, name)),
            None if candidates.is_empty() => self,
            None => {
                let more = if candidates.len() > LISTED { ", …" } else { "" };
                self.with_help(format!("choose from: {}{more}", candidates[..candidates.len().min(LISTED)].join(", ")))
            }
        }
    }

    /// Points at part of a text. Like the cell and the setting, the innermost place given is kept.
    pub fn at(mut self, text: &str, span: Range<usize>) -> Self {
        // A generated expression has no place of its own, so one around it is used.
        if span.end > 0 || text.is_empty() {
            self.0.snippet.get_or_insert_with(|| Snippet { text: text.into(), span });
        }
        self
    }

    pub fn in_cell(mut self, cell: &str) -> Self {
        self.0.cell.get_or_insert_with(|| cell.into());
        self
    }

    pub fn in_setting(mut self, key: &str) -> Self {
        self.0.setting.get_or_insert_with(|| key.into());
        self
    }

    /// Forgets the cell and setting, for an error in a generated cell that the user never saw.
    pub fn unplaced(mut self) -> Self {
        self.0.cell = None;
        self.0.setting = None;
        self
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(cell) = &self.cell {
            write!(out, "cell `{cell}`: ")?;
        }
        out.write_str(&self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(out, " ({help})"))
    }
}

impl std::error::Error for Error {}

/// The candidate that `wrong` is most likely a slip for.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 200;
    let fold = |text: &str| text.chars().take(LONGEST_COMPARED).collect::<String>().to_lowercase();
    let wrong = fold(wrong);
    let allowed = wrong.chars().count().div_ceil(3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&wrong, &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
