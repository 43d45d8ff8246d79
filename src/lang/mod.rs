//! Queries, SQL and Pig, each turned into ordinary cells before planning.

use crate::data::{Error, Result};
use crate::graph::{Cell, TranslateInput};
use crate::ops::Surroundings;

/// The cells that the text of a `query` or `pig` cell stands for. See `graph::Translate`.
pub fn translate(op: &str, _text: &str, _inputs: &[TranslateInput], _around: &Surroundings) -> Result<Vec<Cell>> {
    Err(Error::usage(format!("`{op}` has no language yet")))
}
