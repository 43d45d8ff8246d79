//! Linux and macOS.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::Inode;

/// Two changes to a file that are this far apart get different times, where times have fractions of a second.
pub const FILE_CLOCK_TICK: Duration = Duration::from_millis(12);

/// `metadata` is that of the file at the path.
pub fn inode_at(_: &Path, metadata: &Metadata) -> io::Result<Inode> {
    Ok(inode(metadata))
}

pub fn inode_of(file: &File) -> io::Result<Inode> {
    Ok(inode(&file.metadata()?))
}

fn inode(metadata: &Metadata) -> Inode {
    Inode { device: metadata.dev(), number: metadata.ino(), changed: (metadata.ctime(), metadata.ctime_nsec()) }
}

/// Opens a file to read, while other programs may write, rename or delete it.
pub fn open_shared(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Opens a file to read and, where its permissions allow, to set its time.
pub fn open_to_touch(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub(super) fn standard_input() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Whether a write failed because its reader has left.
pub fn is_closed_pipe(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::BrokenPipe
}

/// Threads may do this at once. It leaves the file's own position undefined.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(into, offset)
}

/// For appending to a file that, if it is deleted meanwhile, must not seem to be still there.
pub fn append_options() -> OpenOptions {
    File::options().append(true).clone()
}

/// Cuts a file that was opened for appending.
pub fn truncate(file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)
}

/// Makes a file's bytes durable.
pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|cause| match cause.raw_os_error() {
        // A Mac's network shares lack the full flush that the standard library asks for.
        // SAFETY: the descriptor is open for as long as `file` is borrowed.
        Some(libc::ENOTSUP | libc::ENOTTY) if unsafe { libc::fsync(file.as_raw_fd()) } == 0 => Ok(()),
        _ => Err(cause),
    })
}

/// Makes the new names in a folder durable.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    sync_file(&File::open(path)?)
}

/// Moves a file or a folder in one step. A file takes the place of any that is there.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// Fails if another program keeps the file from being replaced.
pub fn check_not_held(_: &Path) -> io::Result<()> {
    Ok(())
}

/// The result serves only to `mark_in_use`.
pub fn open_folder(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Makes `take_if_unused` fail until this is closed, or the process ends. The file can still be read and renamed.
pub fn mark_in_use(opened: &File) {
    // Where there are no locks, nothing is ever taken for unused either.
    _ = opened.lock();
}

/// Opens a file or a folder and marks it as in use, unless it is so already.
pub fn take_if_unused(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|opened| opened.try_lock().is_ok())
}

/// Makes a folder and those above it, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// A temporary folder for this user alone.
pub fn private_temporary_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(PermissionsExt::from_mode(0o700)).tempdir()
}

/// The variable that says where temporary files go.
pub const TEMPORARY_FOLDER_VARIABLE: &str = "TMPDIR";

/// Use this in place of `Command::new`, so that a program which the window starts shows no console.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

/// Runs a user's command in `folder`.
pub fn shell(script: &str, folder: &Path) -> io::Result<Command> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).current_dir(folder);
    Ok(command)
}

/// A process and all that it starts. They are killed when this is dropped, or however this process ends.
pub struct ProcessGroup {
    guard: Child,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        // It waits for a pipe to close, and then kills its whole group.
        const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";
        let mut guard = shell(GUARD, Path::new("/"))?;
        guard.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let group = Self { guard: guard.spawn()? };
        let child = command.process_group(group.guard.id().try_into().map_err(io::Error::other)?).spawn()?;
        Ok((group, child))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Waiting for the guard closes its pipe first.
        _ = self.guard.wait();
    }
}

/// The program calls this first, before any other thread exists.
pub fn prepare_process() {
    // A write past `ulimit -f` then fails like any other, which the cache shrugs off, instead of ending the process.
    // SAFETY: it installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };

    // Each task frees tables that the next one needs again. By default glibc hands those back to the system at once,
    // and faulting them in anew is slow.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }

    // A Mac starts a program with room for only 256 open files.
    #[cfg(target_os = "macos")]
    // SAFETY: both calls only use the struct that they are given.
    unsafe {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max.min(10_240).max(limit.rlim_cur);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

pub fn has_display() -> bool {
    super::IS_MAC || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Closes a console that the system opened just for this program.
pub fn close_own_console() {}

/// Whether an icon or a menu started the program, so that nobody reads its standard error.
pub fn is_started_from_desktop() -> bool {
    // The system's own launcher is the parent of a Mac's applications.
    let is_launched = match super::IS_MAC {
        true => std::os::unix::process::parent_id() == 1,
        false => ["GIO_LAUNCHED_DESKTOP_FILE", "DESKTOP_STARTUP_ID", "XDG_ACTIVATION_TOKEN"].into_iter().any(is_set),
    };
    is_launched && !io::stderr().is_terminal() && !is_set("TERM")
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
