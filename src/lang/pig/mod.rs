//! Pig Latin, lowered to ordinary cells. A statement names its input before its expressions, so one pass does it all.

mod builtins;
mod combine;
mod expression;
mod files;
mod foreach;
mod parameters;
mod relation;
mod script;

pub use script::{Backticks, Lowered, Shown, lower};
#[cfg(feature = "gui")]
pub use {builtins::builtin_names, script::KEYWORDS};

use crate::data::{Error, Result};
use crate::graph::{Cell, TranslateInput};
use crate::ops::{PlanContext, Purpose};
use crate::store::is_url;

/// The cells of a `pig` cell, with its result last.
pub fn translate(text: &str, inputs: &[TranslateInput], context: &PlanContext) -> Result<Vec<Cell>> {
    let backticks = match context.purpose {
        Purpose::Check => Backticks::Pretend,
        _ if context.trusted => Backticks::LookUp(context.facts),
        _ => Backticks::Refuse,
    };
    let Lowered { mut cells, result, .. } = lower(text, inputs, &context.env.params, backticks, context.folder)?;
    // The window asks before a host is contacted, and can only ask about what it sees.
    let used = context.env.params.iter().filter(|(name, _)| text.contains(*name)).map(|(_, value)| value.as_str());
    let is_remote = |cell: &Cell| cell.settings.get("path").is_some_and(|path| is_url(&path.to_string()));
    if cells.iter().any(is_remote) && !used.chain([text]).any(is_url) {
        return Err(Error::usage("the script puts a URL together from pieces")
            .with_help("write the `s3://` or `https://` in one piece"));
    }
    cells.extend(result.map(|wire| Cell::new("#result", "project").reading(wire).with("columns", vec!["*"])));
    Ok(cells)
}
