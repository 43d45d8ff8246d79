//! What the window remembers between launches.

use std::path::{Path, PathBuf};

use egui::ThemePreference;
use serde::{Deserialize, Serialize};

use crate::data::{Error, Result};
use crate::store::{WholeFile, url_secrets};

const VERSION: u32 = 1;
const FILE: &str = "window.toml";
const RECENT_KEPT: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    /// Whether the theme is dark. It follows the system's if absent.
    dark: Option<bool>,
    pub scale: f32,
    /// Whether a log opens on its overview, or else alone on the canvas.
    pub opens_overview: bool,
    /// Notebooks and logs, the latest first.
    pub recent: Vec<PathBuf>,
    /// Where "Open from…" has opened logs, the latest first.
    pub places: Vec<String>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { version: VERSION, dark: None, scale: 1.0, opens_overview: true, recent: Vec::new(), places: Vec::new() }
    }
}

impl Preferences {
    pub fn load(folder: &Path) -> Self {
        let text = std::fs::read_to_string(folder.join(FILE)).unwrap_or_default();
        toml::from_str(&text).unwrap_or_default()
    }

    /// Those of a newer Felucca are left as they are.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let text = toml::to_string(self).map_err(|cause| Error::file("write", FILE, cause))?;
        if self.version > VERSION { Ok(()) } else { WholeFile::save(&folder.join(FILE), text.as_bytes()) }
    }

    pub fn theme(&self) -> ThemePreference {
        self.dark.map_or(ThemePreference::System, |dark| egui::Theme::from_dark_mode(dark).into())
    }

    pub fn set_theme(&mut self, theme: ThemePreference) {
        self.dark = (theme != ThemePreference::System).then_some(theme == ThemePreference::Dark);
    }

    pub fn apply(&mut self, ctx: &egui::Context) {
        self.scale = if self.scale.is_finite() { (self.scale.clamp(0.6, 2.5) * 10.0).round() / 10.0 } else { 1.0 };
        ctx.set_theme(self.theme());
        ctx.set_zoom_factor(self.scale);
    }

    pub fn note_recent(&mut self, path: &Path) {
        let text = path.to_string_lossy();
        if url_secrets::hide(&text) != text {
            return;
        }
        self.recent.retain(|known| known != path);
        self.recent.insert(0, path.into());
        self.recent.truncate(RECENT_KEPT);
    }
}
