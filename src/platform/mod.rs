//! All that differs between Linux, macOS and Windows. No other module calls the system's own interfaces.
//!
//! `unix` and `windows` define the same items, and `unix` says what each is for.

mod folders;
mod paths;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use folders::{cache_folder, config_folder, data_folder, home_folder, tools_config_folder};
pub use paths::{
    GLOB_OPTIONS, canonical, check_path, expand_patterns, in_home, is_absolute_anywhere, is_valid_name, native,
    portable,
};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Which file a name leads to, and when that last changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inode {
    device: u64,
    pub number: u64,
    /// In seconds and nanoseconds. Unlike the time of modification, copying and `touch` do not set it back.
    pub changed: (i64, i64),
}

/// The language of a user's commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Cmd,
}

pub const SHELL: Shell = if cfg!(windows) { Shell::Cmd } else { Shell::Posix };

pub const IS_MAC: bool = cfg!(target_os = "macos");

/// Whether the shell opened this file as standard input.
pub fn is_standard_input(path: &Path) -> bool {
    let inodes = || std::io::Result::Ok([inode_of(&standard_input()?)?, inode_at(path, &path.metadata()?)?]);
    inodes().is_ok_and(|[input, file]| input == file)
}

/// Shows a page in the user's browser, without waiting.
pub fn open_in_browser(page: &str) {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let mut command = command(opener);
    command.arg(page);
    std::thread::spawn(move || command.status());
}

/// Halves this thread's share of a busy core, and that of the threads that it starts, so that the window's frames go
/// first. Any less would starve it beside other programs. Only on Linux do threads inherit it.
#[cfg(feature = "gui")]
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    // SAFETY: it only changes a number, which on Linux is the calling thread's own.
    unsafe {
        libc::nice(3);
    }
}

/// Gives the system the memory that ended threads freed. glibc would keep it for threads that may never come.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only acts on memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
