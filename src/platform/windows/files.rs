//! Files. Whoever opens one says what others may do with it meanwhile, and the system enforces that.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle};
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_PIPE_NOT_CONNECTED, ERROR_SHARING_VIOLATION, GENERIC_WRITE, INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FileBasicInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx, ReOpenFile,
};

use super::succeeded;
use crate::platform::Inode;

/// The system's clock steps 64 times a second.
pub const FILE_CLOCK_TICK: Duration = Duration::from_millis(20);

pub const TEMPORARY_FOLDER_VARIABLE: &str = "TMP";

pub fn inode_at(path: &Path, _: &Metadata) -> io::Result<Inode> {
    inode_of(&File::options().access_mode(FILE_READ_ATTRIBUTES).open(path).map_err(explained)?)
}

pub fn inode_of(file: &File) -> io::Result<Inode> {
    // Times count tenths of a microsecond from the year 1601.
    const STEPS_IN_A_SECOND: i64 = 10_000_000;
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    let mut identity = BY_HANDLE_FILE_INFORMATION::default();
    let mut times = FILE_BASIC_INFO::default();
    // SAFETY: the handle is open, and each call is given the struct that it fills.
    unsafe {
        let size = size_of_val(&times) as u32;
        succeeded(GetFileInformationByHandle(file.as_raw_handle(), &mut identity))?;
        succeeded(GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size))?;
    }
    // FAT keeps no time of change.
    let changed = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
    Ok(Inode {
        device: identity.dwVolumeSerialNumber.into(),
        number: u64::from(identity.nFileIndexHigh) << 32 | u64::from(identity.nFileIndexLow),
        changed: (changed / STEPS_IN_A_SECOND - SECONDS_BEFORE_1970, changed % STEPS_IN_A_SECOND * 100),
    })
}

pub fn open_shared(path: &Path) -> io::Result<File> {
    File::open(path).map_err(explained)
}

/// The time can be set only through a handle that may write.
pub fn open_to_touch(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path).or_else(|_| File::open(path))
}

pub(in crate::platform) fn standard_input() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

pub fn is_closed_pipe(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::BrokenPipe || is(cause, ERROR_PIPE_NOT_CONNECTED)
}

pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(into, offset)
}

/// On some disks a deleted file keeps its name until it is closed, so it may not be deleted at all.
pub fn append_options() -> OpenOptions {
    File::options().append(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE).clone()
}

/// A handle for appending has no right to do that itself.
pub fn truncate(file: &File, length: u64) -> io::Result<()> {
    let shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the handle is open, and nothing else owns the new one.
    let writable = unsafe {
        let handle = ReOpenFile(file.as_raw_handle(), GENERIC_WRITE, shared, 0);
        succeeded((handle != INVALID_HANDLE_VALUE).into())?;
        File::from_raw_handle(handle)
    };
    writable.set_len(length)
}

pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// NTFS keeps names in its journal, and has no such call.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_refused = |cause: &io::Error| is(cause, ERROR_ACCESS_DENIED) || is(cause, ERROR_SHARING_VIOLATION);
    retried(|| fs::rename(from, to), is_refused).map_err(|cause| match is(&cause, ERROR_ACCESS_DENIED) {
        true => io::Error::new(cause.kind(), "it is read-only, or another program has it or a file in it open"),
        false => explained(cause),
    })
}

pub fn check_not_held(path: &Path) -> io::Result<()> {
    let is_held = |cause: &io::Error| is(cause, ERROR_SHARING_VIOLATION);
    match retried(|| File::options().access_mode(DELETE).open(path), is_held) {
        Err(cause) if is_held(&cause) => Err(explained(cause)),
        _ => Ok(()),
    }
}

pub fn open_folder(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// Being open is the mark. A lock would keep others from reading a file, and a folder cannot have one.
pub fn mark_in_use(_: &File) {}

pub fn take_if_unused(path: &Path) -> Option<File> {
    // The first handle would also keep this process from removing it.
    drop(File::options().read(true).share_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?);
    open_folder(path).ok()
}

/// The user's folders pass on their own permissions.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_temporary_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir()
}

/// Virus scanners and search indexers hold a new file for a moment.
fn retried<T>(attempt: impl Fn() -> io::Result<T>, may_pass: impl Fn(&io::Error) -> bool) -> io::Result<T> {
    for pause in [5, 20, 75, 200, 400, 800] {
        match attempt() {
            Err(cause) if may_pass(&cause) => std::thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    attempt()
}

fn is(cause: &io::Error, code: u32) -> bool {
    cause.raw_os_error() == Some(code as i32)
}

fn explained(cause: io::Error) -> io::Error {
    const HELD: &str = "another program, such as Excel, has it open: close it there, and try again";
    if is(&cause, ERROR_SHARING_VIOLATION) { io::Error::new(io::ErrorKind::ResourceBusy, HELD) } else { cause }
}
