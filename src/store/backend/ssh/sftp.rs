//! A client of SFTP version 3 over a pair of pipes. Any number of threads may have any number of requests under way.
//!
//! It is written here because russh-sftp keeps a handle as UTF-8 text, which corrupts OpenSSH's binary ones.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::data::Error;
use crate::store::backend::retry::{POLL, gives_up};

const VERSION: u32 = 3;
const LARGEST_PACKET: usize = 1 << 20;
/// What every server takes in one read or write.
const SMALL_PIECE: u32 = 32 << 10;
const LARGE_PIECE: u32 = 255 << 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(40);

#[derive(Clone, Copy)]
pub enum Request {
    Init = 1,
    Open = 3,
    Close = 4,
    Read = 5,
    Write = 6,
    LinkStat = 7,
    HandleStat = 8,
    SetStat = 9,
    OpenFolder = 11,
    ReadFolder = 12,
    Remove = 13,
    MakeFolder = 14,
    RemoveFolder = 15,
    RealPath = 16,
    Stat = 17,
    Rename = 18,
    Extended = 200,
}

pub enum Part<'a> {
    U32(u32),
    U64(u64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Debug)]
pub enum Failure {
    /// Of a file or a folder.
    End,
    NoSuchFile,
    Denied,
    /// Another connection may do better.
    Broken(Error),
    Other(Error),
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn into_error(self) -> Error {
        match self {
            Self::End => Error::run("the server gave no answer"),
            Self::NoSuchFile => Error::run("there is no such file on the server"),
            Self::Denied => Error::run("the server denies this user permission"),
            Self::Broken(error) | Self::Other(error) => error,
        }
    }
}

pub struct Session {
    input: Mutex<Box<dyn Write + Send>>,
    inbox: Arc<Mutex<Inbox>>,
    next_id: AtomicU32,
    extensions: Vec<Vec<u8>>,
    /// The most bytes to read or write with one request.
    pub piece: AtomicU32,
}

struct Inbox {
    waiting: HashMap<u32, Sender<Vec<u8>>>,
    last_heard: Instant,
    /// Why no more replies will come.
    end: Option<Failure>,
}

impl Inbox {
    fn close(&mut self, why: Failure) {
        self.end.get_or_insert(why);
        self.waiting.clear();
    }
}

fn broken() -> Failure {
    Failure::Broken(Error::run("the connection broke"))
}

fn garbled() -> Failure {
    let help = "if the user's shell prints something at login, have it do so only in a terminal";
    Failure::Other(Error::run("the server's answer is not SFTP").with_help(help))
}

impl Session {
    pub fn start(input: impl Write + Send + 'static, output: impl Read + Send + 'static) -> Outcome<Self> {
        let inbox = Arc::new(Mutex::new(Inbox { waiting: HashMap::new(), last_heard: Instant::now(), end: None }));
        let filled = inbox.clone();
        std::thread::spawn(move || {
            let why = deliver(BufReader::new(output), &filled).map_or_else(|_| broken(), |()| garbled());
            filled.lock().close(why);
        });
        // The first packet each way has the version where later ones have an id.
        let next_id = VERSION.into();
        let input = Mutex::new(Box::new(input) as _);
        let mut session = Self { input, inbox, next_id, extensions: Vec::new(), piece: SMALL_PIECE.into() };
        let mut reply = session.ask(Request::Init, &[])?;
        while let (Ok(name), Ok(_)) = (reply.bytes().map(Vec::from), reply.bytes()) {
            session.extensions.push(name);
        }
        if let Some(Ok(mut limits)) = session.extended("limits@openssh.com", &[]) {
            let [_packet, read, write] = [limits.u64()?, limits.u64()?, limits.u64()?];
            session.piece = (read.min(write).clamp(SMALL_PIECE.into(), LARGE_PIECE.into()) as u32).into();
        }
        Ok(session)
    }

    pub fn is_open(&self) -> bool {
        self.inbox.lock().end.is_none()
    }

    pub fn send(&self, request: Request, parts: &[Part]) -> Pending<'_> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut packet = vec![0, 0, 0, 0, request as u8];
        packet.extend(id.to_be_bytes());
        for part in parts {
            match part {
                Part::U32(number) => packet.extend(number.to_be_bytes()),
                Part::U64(number) => packet.extend(number.to_be_bytes()),
                Part::Bytes(bytes) => {
                    packet.extend((bytes.len() as u32).to_be_bytes());
                    packet.extend_from_slice(bytes);
                }
            }
        }
        let length = packet.len() as u32 - 4;
        packet[..4].copy_from_slice(&length.to_be_bytes());
        let (sender, reply) = channel();
        let mut inbox = self.inbox.lock();
        if inbox.end.is_none() {
            inbox.waiting.insert(id, sender);
            drop(inbox);
            if self.input.lock().write_all(&packet).is_err() {
                self.inbox.lock().close(broken());
            }
        }
        Pending { inbox: &self.inbox, reply }
    }

    pub fn ask(&self, request: Request, parts: &[Part]) -> Outcome<Reply> {
        self.send(request, parts).wait()
    }

    /// `None` if the server lacks the extension.
    pub fn extended(&self, name: &str, arguments: &[&[u8]]) -> Option<Outcome<Reply>> {
        self.extensions.iter().find(|own| *own == name.as_bytes())?;
        let parts = Vec::from_iter([name.as_bytes()].iter().chain(arguments).map(|bytes| Part::Bytes(bytes)));
        Some(self.ask(Request::Extended, &parts))
    }
}

/// Hands each packet to whoever waits for it. It returns `Ok` at something that is no packet.
fn deliver(mut output: impl Read, inbox: &Mutex<Inbox>) -> io::Result<()> {
    loop {
        let mut length = [0; 4];
        output.read_exact(&mut length)?;
        let length @ 5..=LARGEST_PACKET = u32::from_be_bytes(length) as usize else { return Ok(()) };
        let mut packet = vec![0; length];
        output.read_exact(&mut packet)?;
        let id = u32::from_be_bytes([packet[1], packet[2], packet[3], packet[4]]);
        let mut inbox = inbox.lock();
        inbox.last_heard = Instant::now();
        if let Some(waiting) = inbox.waiting.remove(&id) {
            _ = waiting.send(packet);
        }
    }
}

pub struct Pending<'a> {
    inbox: &'a Mutex<Inbox>,
    reply: Receiver<Vec<u8>>,
}

impl Pending<'_> {
    /// On a slow link a reply may be long in coming, but then others come meanwhile.
    pub fn wait(self) -> Outcome<Reply> {
        let asked = Instant::now();
        loop {
            let received = self.reply.recv_timeout(POLL);
            let mut inbox = self.inbox.lock();
            let silence = asked.max(inbox.last_heard).elapsed();
            match received {
                Ok(packet) => return Reply::of(packet),
                Err(RecvTimeoutError::Disconnected) => return Err(inbox.end.clone().unwrap_or_else(broken)),
                Err(_) if gives_up(silence) => return Err(Failure::Other(Error::cancelled())),
                Err(_) if silence < LONGEST_SILENCE => {}
                Err(_) => {
                    let seconds = LONGEST_SILENCE.as_secs();
                    inbox.close(Failure::Other(Error::run(format!("the server said nothing for {seconds} seconds"))));
                }
            }
        }
    }
}

/// A packet, whose fields are taken in order.
pub struct Reply {
    packet: Vec<u8>,
    at: usize,
}

#[derive(Default)]
pub struct Attributes {
    pub size: u64,
    /// The file's type and permissions, as `stat` gives them.
    pub mode: Option<u32>,
    pub modified: Option<u32>,
}

impl Attributes {
    pub const HAS_MODE: u32 = 4;

    pub fn is_folder(&self) -> bool {
        self.mode.is_some_and(|mode| mode >> 12 == 0o04)
    }

    pub fn is_link(&self) -> bool {
        self.mode.is_some_and(|mode| mode >> 12 == 0o12)
    }

    pub fn is_file(&self) -> bool {
        self.mode.is_none_or(|mode| matches!(mode >> 12, 0 | 0o10))
    }
}

impl Reply {
    fn of(packet: Vec<u8>) -> Outcome<Self> {
        const STATUS: u8 = 101;
        let mut reply = Self { packet, at: 5 };
        if reply.packet[0] != STATUS {
            return Ok(reply);
        }
        Err(match reply.u32()? {
            0 => return Ok(Self { at: reply.packet.len(), ..reply }),
            1 => Failure::End,
            2 => Failure::NoSuchFile,
            3 => Failure::Denied,
            _ => Failure::Other(Error::run(format!("the server answered {:?}", reply.text().unwrap_or_default()))),
        })
    }

    fn take(&mut self, count: usize) -> Outcome<&[u8]> {
        let bytes = self.packet[self.at..].get(..count).ok_or_else(garbled)?;
        self.at += count;
        Ok(bytes)
    }

    pub fn u32(&mut self) -> Outcome<u32> {
        Ok(u32::from_be_bytes(self.take(4)?.as_chunks().0[0]))
    }

    fn u64(&mut self) -> Outcome<u64> {
        Ok(u64::from_be_bytes(self.take(8)?.as_chunks().0[0]))
    }

    pub fn bytes(&mut self) -> Outcome<&[u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn text(&mut self) -> Outcome<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into())
    }

    pub fn attributes(&mut self) -> Outcome<Attributes> {
        let flags = self.u32()?;
        let has = |flag: u32| flags & flag != 0;
        let size = if has(1) { self.u64()? } else { 0 };
        let _owner_and_group = has(2).then(|| self.u64()).transpose()?;
        let mode = has(Attributes::HAS_MODE).then(|| self.u32()).transpose()?;
        let modified = has(8).then(|| self.u32().and_then(|_accessed| self.u32())).transpose()?;
        let extensions = if has(1 << 31) { self.u32()? } else { 0 };
        for _name_or_value in 0..2 * u64::from(extensions) {
            self.bytes()?;
        }
        Ok(Attributes { size, mode, modified })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Cancel;

    #[test]
    fn a_cancelled_run_does_not_wait_for_a_silent_server() {
        let cancel = Cancel::default();
        let _current = cancel.enter();
        cancel.cancel();
        let (silent, _server) = io::pipe().unwrap();
        assert_eq!(Session::start(io::sink(), silent).err().map(Failure::into_error), Some(Error::cancelled()));
    }
}
