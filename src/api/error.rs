//! The API's error.

use std::fmt;

use crate::data;

/// The outcome of anything in this module.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which cell, and what to do about it.
#[derive(Clone)]
pub struct Error(pub(super) data::Error);

impl Error {
    /// An error for a closure to stop the run with.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(data::Error::run(message.to_string()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The same words, since this is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
