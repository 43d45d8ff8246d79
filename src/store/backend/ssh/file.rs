//! An open file on a server, with all the requests for a range under way at once.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::address::Destination;
use super::connection::Connection;
use super::sftp::Part::{Bytes, U32, U64};
use super::sftp::{Failure, Outcome, Part, Pending, Request, Session};
use crate::data::Result;
use crate::store::backend::growing::{OpenFile, Reading};
use crate::store::backend::renamed_draft::NewFile;
use crate::store::backend::tree::whole_seconds;

pub const TO_READ: u32 = 1;
pub const TO_WRITE: u32 = 2;
pub const TO_CREATE: u32 = 8;

const WRITTEN_AT_ONCE: usize = 4 << 20;

/// The server's name for an open file or folder, which holds for one connection.
pub struct Handle {
    connection: Arc<Connection>,
    pub name: Vec<u8>,
    /// It must be closed only once, since the server gives its name to the next file.
    is_closed: AtomicBool,
}

impl Handle {
    fn open(connection: &Arc<Connection>, request: Request, parts: &[Part]) -> Outcome<Self> {
        let name = connection.session.ask(request, parts)?.bytes()?.into();
        Ok(Self { connection: connection.clone(), name, is_closed: false.into() })
    }

    pub fn of_folder(connection: &Arc<Connection>, path: &str) -> Outcome<Self> {
        Self::open(connection, Request::OpenFolder, &[Bytes(path.as_bytes())])
    }

    fn of_file(connection: &Arc<Connection>, path: &str, mode: u32) -> Outcome<Self> {
        Self::open(connection, Request::Open, &[Bytes(path.as_bytes()), U32(mode), U32(0)])
    }

    fn close(&self) -> Option<Pending<'_>> {
        let is_open = !self.is_closed.swap(true, Ordering::Relaxed);
        is_open.then(|| self.connection.session.send(Request::Close, &[Bytes(&self.name)]))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.close();
    }
}

pub struct RemoteFile {
    destination: Destination,
    path: String,
    mode: u32,
    handle: Mutex<Arc<Handle>>,
}

impl RemoteFile {
    pub fn open(destination: &Destination, path: String, mode: u32) -> Outcome<Self> {
        let handle = Arc::new(destination.with(|connection| Handle::of_file(connection, &path, mode))?).into();
        // If it has gone by the time that it is opened again, its first bytes have gone too.
        Ok(Self { destination: destination.clone(), path, mode: mode & !TO_CREATE, handle })
    }

    /// It is opened again on a new connection.
    fn with<T>(&self, work: impl Fn(&Session, &Handle) -> Outcome<T>) -> Outcome<T> {
        self.destination.with(|connection| {
            let mut held = self.handle.lock();
            if !Arc::ptr_eq(&held.connection, connection) {
                *held = Handle::of_file(connection, &self.path, self.mode)?.into();
            }
            let handle = held.clone();
            drop(held);
            work(&connection.session, &handle)
        })
    }
}

impl OpenFile for RemoteFile {
    fn read(&self, ranges: &[Range<u64>]) -> Result<Reading> {
        self.with(|session, handle| read(session, &handle.name, ranges)).map_err(Failure::into_error)
    }
}

fn read(session: &Session, handle: &[u8], ranges: &[Range<u64>]) -> Outcome<Reading> {
    const SMALLEST_PIECE: u32 = 4096;
    let piece = session.piece.load(Ordering::Relaxed);
    let pieces = ranges.iter().flat_map(|range| {
        range.clone().step_by(piece as usize).map(|start| (start, (range.end - start).min(piece.into()) as u32))
    });
    let ask = |(start, length)| session.send(Request::Read, &[Bytes(handle), U64(start), U32(length)]);
    let replies = Vec::from_iter(pieces.clone().map(ask));
    let now = session.send(Request::HandleStat, &[Bytes(handle)]).wait()?.attributes()?;
    let mut bytes = Vec::with_capacity(pieces.clone().map(|(_, length)| length as usize).sum());
    for ((start, length), reply) in pieces.zip(replies) {
        let before = bytes.len();
        match reply.wait() {
            Err(Failure::End) => {}
            reply => bytes.extend_from_slice(reply?.bytes()?),
        }
        let given = (bytes.len() - before) as u32;
        if given == length {
            continue;
        }
        // Some servers give less at a time than they should.
        if (SMALLEST_PIECE..length).contains(&given) && start + u64::from(length) <= now.size {
            session.piece.fetch_min(given, Ordering::Relaxed);
            return read(session, handle, ranges);
        }
        break;
    }
    Ok(Reading { bytes, size: now.size, modified: now.modified.and_then(|time| whole_seconds(time.into())) })
}

pub struct Upload {
    file: RemoteFile,
    written: u64,
    /// Kept until the server has it, so that it can be sent again.
    buffer: Vec<u8>,
}

impl Upload {
    pub fn new(file: RemoteFile) -> Self {
        Self { file, written: 0, buffer: Vec::new() }
    }

    fn send(&mut self) -> Result<()> {
        let sent = self.file.with(|session, handle| {
            let piece = session.piece.load(Ordering::Relaxed) as usize;
            let pieces = (self.written..).step_by(piece).zip(self.buffer.chunks(piece));
            let send = |(start, bytes)| session.send(Request::Write, &[Bytes(&handle.name), U64(start), Bytes(bytes)]);
            Vec::from_iter(pieces.map(send)).into_iter().try_for_each(|reply| reply.wait().map(drop))
        });
        sent.map_err(|failure| match failure {
            Failure::Other(error) if error.help.is_none() => error.with_help("its disk may be full"),
            failure => failure.into_error(),
        })?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() >= WRITTEN_AT_ONCE {
            self.send().map_err(io::Error::other)?;
        }
        self.buffer.write(&bytes[..bytes.len().min(WRITTEN_AT_ONCE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Upload {
    fn close(mut self: Box<Self>) -> Result<()> {
        self.send()?;
        self.file
            .with(|session, handle| {
                session.extended("fsync@openssh.com", &[&handle.name]).transpose()?;
                // A server may store a file only as it is closed, so that reply counts.
                handle.close().map(Pending::wait).transpose().map(drop)
            })
            .map_err(Failure::into_error)
    }
}
