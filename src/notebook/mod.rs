//! The document: a `.felucca` file, its edits and their undoing.

#[cfg(all(test, feature = "gui"))]
mod analytics_tests;
#[cfg(feature = "gui")]
mod behind;
mod board;
#[cfg(feature = "gui")]
mod chain;
#[cfg(feature = "gui")]
mod document;
#[cfg(all(test, feature = "gui"))]
mod document_tests;
#[cfg(feature = "gui")]
pub mod drill_down;
#[cfg(feature = "gui")]
mod edit;
mod file;
mod overview;
#[cfg(feature = "gui")]
pub mod pattern;
pub mod profile;
#[cfg(feature = "gui")]
mod recovery;
#[cfg(feature = "gui")]
pub mod remedies;
mod script;
#[cfg(feature = "gui")]
pub mod table_edits;
#[cfg(all(test, feature = "gui"))]
mod table_edits_tests;
#[cfg(feature = "gui")]
pub mod templates;
#[cfg(all(test, feature = "gui"))]
mod templates_tests;
mod tour;
#[cfg(feature = "gui")]
pub mod user_details;

pub use board::{BOARD_COLUMNS, Tile, TileKind, TileUnit};
pub use file::{is_notebook, load, load_board, parse, path_setting, save, title_of, to_text};
#[cfg(feature = "gui")]
pub use overview::overview;
pub use overview::{ERROR_LEVELS, Overview, WARNING_LEVELS, overview_with};
pub use script::{is_script, load_script};
pub use tour::tour;
#[cfg(feature = "gui")]
pub use {
    behind::{Behind, ClickedNumber, behind},
    chain::chain,
    document::{Document, Saved},
    edit::{CellPositions, Edit, with_free_ids},
    recovery::{Autosave, UnsavedNotebook},
};
