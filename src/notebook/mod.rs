//! The document: a `.felucca` file, its edits and their undoing.

mod file;

pub use file::{load, parse, path_from, to_text};
