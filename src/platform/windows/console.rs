//! The console. Felucca is a console program, since a shell waits only for those, and so gets their output and status.
//!
//! The standard library writes to a console in UTF-16, so its code page does not matter. Pipes and files get UTF-8.

use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, FreeConsole, GetConsoleMode, GetConsoleProcessList, STD_ERROR_HANDLE,
    STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleMode, SetStdHandle,
};

/// The older console obeys the codes for colours only when asked to.
pub fn prepare_process() {
    for handle in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        let mut mode = 0;
        // SAFETY: both calls fail harmlessly on a handle that is no console's.
        unsafe {
            if GetConsoleMode(handle, &mut mode) != 0 {
                SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
            }
        }
    }
}

pub fn has_display() -> bool {
    true
}

/// From Windows 11 24H2 on, the manifest keeps one from opening at all.
pub fn close_own_console() {
    if processes_on_console() == 1 && io::stderr().is_terminal() {
        // SAFETY: the standard library looks up its streams at each use, and takes a null handle for a closed one.
        unsafe {
            FreeConsole();
            for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
                SetStdHandle(stream, std::ptr::null_mut());
            }
        }
    }
}

pub fn is_started_from_desktop() -> bool {
    io::stderr().as_raw_handle().is_null()
}

/// Zero if this process has no console.
pub(super) fn processes_on_console() -> u32 {
    let mut first = 0;
    // SAFETY: it is given room for one id, and is told so.
    unsafe { GetConsoleProcessList(&mut first, 1) }
}
