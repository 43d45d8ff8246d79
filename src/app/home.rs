//! The folder where the window keeps its preferences and unsaved work.

use std::path::PathBuf;

use super::preferences::Preferences;
use crate::data::Result;
use crate::notebook::{Autosave, UnsavedNotebook};

/// The folder in it that holds the drafts.
pub const RECOVERY: &str = "recovery";

/// It is read before there is a window to hold up.
pub struct Home {
    pub folder: PathBuf,
    pub preferences: Preferences,
    pub drafts: Vec<UnsavedNotebook>,
    pub autosave: Result<Autosave>,
}

impl Home {
    pub fn read(folder: PathBuf) -> Self {
        let recovery = folder.join(RECOVERY);
        Self {
            preferences: Preferences::load(&folder),
            drafts: UnsavedNotebook::abandoned_in(&recovery),
            autosave: Autosave::start(&recovery),
            folder,
        }
    }
}
