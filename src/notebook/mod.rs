//! The document: a `.felucca` file, its edits and their undoing.

#[cfg(all(test, feature = "gui"))]
mod analytics_tests;
#[cfg(feature = "gui")]
mod chain;
#[cfg(feature = "gui")]
pub mod drill_down;
#[cfg(feature = "gui")]
mod edit;
mod file;
#[cfg(feature = "gui")]
pub mod templates;
mod tour;

#[cfg(feature = "gui")]
pub use chain::chain;
#[cfg(feature = "gui")]
pub use edit::{Edit, Layout};
pub use file::{load, parse, path_from, title_of, to_text};
pub use tour::tour;
