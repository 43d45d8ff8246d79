//! Pig Latin, lowered to ordinary cells. A statement names its input before its expressions, so one pass does it all.

mod builtins;
mod combine;
mod expression;
mod files;
mod foreach;
mod parameters;
mod relation;
mod script;

pub use parameters::Backticks;
pub use script::{Lowered, Shown, lower};
#[cfg(feature = "gui")]
pub use {builtins::builtin_names, script::KEYWORDS};

use crate::data::Result;
use crate::graph::{Cell, TranslateInput};
use crate::ops::{Purpose, Surroundings};

/// The cells of a `pig` cell, with its result last.
pub fn translate(text: &str, inputs: &[TranslateInput], around: &Surroundings) -> Result<Vec<Cell>> {
    let backticks = match around.purpose {
        Purpose::Check => Backticks::Pretend,
        _ if around.trusted => Backticks::Run,
        _ => Backticks::Refuse,
    };
    let Lowered { mut cells, result, .. } = lower(text, inputs, &around.env.params, backticks, around.folder)?;
    cells.extend(result.map(|wire| Cell::new("#result", "project").reading(wire).with("columns", vec!["*"])));
    Ok(cells)
}
