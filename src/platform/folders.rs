//! Where Felucca keeps a user's files. The XDG variables move them on every system.

use std::path::PathBuf;

pub fn home_folder() -> Option<PathBuf> {
    std::env::home_dir()
}

pub fn cache_folder() -> Option<PathBuf> {
    own_folder("XDG_CACHE_HOME", dirs::cache_dir)
}

pub fn config_folder() -> Option<PathBuf> {
    own_folder("XDG_CONFIG_HOME", dirs::config_dir)
}

pub fn data_folder() -> Option<PathBuf> {
    own_folder("XDG_DATA_HOME", dirs::data_dir)
}

/// Where command-line tools such as `gcloud` keep their settings, which on a Mac is not where applications do.
pub fn tools_config_folder() -> Option<PathBuf> {
    if cfg!(windows) { std::env::var_os("APPDATA").map(PathBuf::from) } else { Some(home_folder()?.join(".config")) }
}

fn own_folder(variable: &str, usual: fn() -> Option<PathBuf>) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.has_root());
    Some(chosen.or_else(usual)?.join("felucca"))
}
