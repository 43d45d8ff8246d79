//! Starting other programs.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::ptr::null;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::console::processes_on_console;
use super::succeeded;

// The documented `ResumeThread` needs a handle that the standard library keeps to itself.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    if processes_on_console() == 0 {
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command
}

pub fn shell(script: &str, folder: &Path) -> io::Result<Command> {
    let script = script.trim();
    if script.contains(['\n', '\r']) {
        return Err(io::Error::other("cmd.exe would run only its first line: put it in a file, and run that"));
    }
    let folder = std::path::absolute(folder)?;
    let mut command = Command::new(std::env::var_os("ComSpec").unwrap_or("cmd.exe".into()));
    // cmd.exe cannot start in a network share, and would run the command somewhere else.
    let entering = match folder.to_string_lossy() {
        share if share.starts_with(r"\\") => format!("(pushd \"{share}\" || exit 1) & "),
        _ => {
            command.current_dir(&folder);
            String::new()
        }
    };
    // With `/s` it removes the outer quotes and no others.
    command.args(["/d", "/v:off", "/s", "/c"]).raw_arg(format!("\"{entering}{script}\""));
    // Rows are UTF-8, and Python would take them for the machine's code page.
    command.env("PYTHONUTF8", "1");
    Ok(command)
}

/// A job, whose processes the system kills when its one handle closes.
pub struct ProcessGroup(OwnedHandle);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let group = Self::empty()?;
        // Suspended, it can start nothing before it is in the job.
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        // SAFETY: both handles are open.
        let started = unsafe {
            succeeded(AssignProcessToJobObject(group.0.as_raw_handle(), child.as_raw_handle()))
                .and_then(|()| succeeded((NtResumeProcess(child.as_raw_handle()) >= 0).into()))
        };
        started.inspect_err(|_| _ = child.kill())?;
        Ok((group, child))
    }

    fn empty() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: nothing else owns the new handle, and the size is that of the struct that is given.
        unsafe {
            let job = HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()));
            let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
            let kind = JobObjectExtendedLimitInformation;
            let size = size_of_val(&limits) as u32;
            succeeded(SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size))?;
            Ok(Self(job))
        }
    }
}
