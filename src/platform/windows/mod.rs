//! Windows 10 and later. `../unix.rs` says what each item is for.

mod console;
mod files;
mod process;

pub use console::{close_own_console, has_display, is_started_from_desktop, prepare_process};
pub use files::*;
pub use process::{ProcessGroup, command, shell};

/// For a call that gives zero when it fails.
fn succeeded(result: i32) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
