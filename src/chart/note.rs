//! What a reader must know not to misread a chart. Its kind lets a sheet or a terminal, which draw no dashes, say it in
//! their own way.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter};
use std::ops::Deref;

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    text: String,
    pub kind: NoteKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoteKind {
    Plain,
    Dashed(Dashed),
    /// The chart has no room for some of the table.
    LeftOut,
    /// What the rings around some points mean.
    Ringed,
}

/// What the dashed marks of a chart mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dashed(pub &'static str);

impl Note {
    pub fn left_out(text: String) -> Self {
        Self { text, kind: NoteKind::LeftOut }
    }

    pub fn ringed(text: &str) -> Self {
        Self { text: text.into(), kind: NoteKind::Ringed }
    }

    /// Its text where `mark` stands for dashes.
    pub fn marked_by(&self, mark: &str) -> String {
        match self.kind {
            NoteKind::Dashed(Dashed(meaning)) => format!("{mark}: {meaning}"),
            _ => self.text.clone(),
        }
    }
}

impl From<Dashed> for Note {
    fn from(dashed: Dashed) -> Self {
        Self { text: format!("Dashed: {}", dashed.0), kind: NoteKind::Dashed(dashed) }
    }
}

impl From<String> for Note {
    fn from(text: String) -> Self {
        Self { text, kind: NoteKind::Plain }
    }
}

impl From<&str> for Note {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Deref for Note {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Note {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl Display for Note {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}
