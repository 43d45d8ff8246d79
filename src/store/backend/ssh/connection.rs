//! One `ssh` process for each destination, which all its readers and writers share.
//!
//! However Felucca ends, the process then finds its input closed, and ends too.

use std::collections::HashMap;
use std::io::{ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::channel;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::address::Destination;
use super::sftp::{Failure, Outcome, Session};
use crate::data::Error;
use crate::platform;
use crate::store::backend::retry::with_backoff;

/// Their pauses add up to about ten seconds, which lets a server restart.
const ATTEMPTS: u32 = 7;
const LONGEST_IDLE: Duration = Duration::from_secs(120);

/// Nothing here weakens a check. Most are what `sftp` itself passes, so that settings for a shell do not apply.
const OPTIONS: [&str; 11] = [
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "ForwardAgent=no",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "LogLevel=ERROR",
];

static SLOTS: LazyLock<Mutex<HashMap<Destination, Arc<Mutex<Slot>>>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Slot {
    connection: Option<Arc<Connection>>,
    last_used: Option<Instant>,
    last_failure: Option<(Instant, Failure)>,
}

pub struct Connection {
    pub session: Session,
    _process: Process,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Destination {
    /// If the connection breaks, the work is done again on a new one.
    pub fn with<T>(&self, mut work: impl FnMut(&Arc<Connection>) -> Outcome<T>) -> Outcome<T> {
        with_backoff(ATTEMPTS, || work(&self.connection()?), |outcome| matches!(outcome, Err(Failure::Broken(_))))
    }

    fn connection(&self) -> Outcome<Arc<Connection>> {
        let asked = Instant::now();
        let shared = SLOTS.lock().entry(self.clone()).or_default().clone();
        let mut slot = shared.lock();
        slot.connection.take_if(|connection| !connection.session.is_open());
        let connection = match (&slot.connection, &slot.last_failure) {
            (Some(connection), _) => connection.clone(),
            // Another thread tried while this one waited.
            (_, Some((when, failure))) if *when > asked => return Err(failure.clone()),
            _ => {
                let connected = self.connect(slot.last_used.is_some());
                slot.last_failure = connected.as_ref().err().map(|failure| (Instant::now(), failure.clone()));
                let connection = slot.connection.insert(Arc::new(connected?)).clone();
                let watched = shared.clone();
                std::thread::spawn(move || close_when_idle(&watched));
                connection
            }
        };
        slot.last_used = Some(Instant::now());
        Ok(connection)
    }

    fn command(&self) -> Command {
        let mut command = platform::command("ssh");
        command.args(OPTIONS.iter().flat_map(|option| ["-o", option]));
        command.args(self.user.iter().flat_map(|user| ["-l", user]));
        command.args(self.port.iter().flat_map(|port| ["-p".into(), port.to_string()]));
        command.args(["-T", "-s", "--", &self.host, "sftp"]);
        // The ssh that reaches a jump host gets no options, so its questions go to a program that declines them.
        command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn connect(&self, was_reached: bool) -> Outcome<Connection> {
        let mut child = self.command().spawn().map_err(|cause| {
            Failure::Other(match cause.kind() {
                ErrorKind::NotFound => Error::run("there is no `ssh` on PATH").with_help("install OpenSSH's client"),
                _ => Error::run(format!("cannot start `ssh`: {cause}")),
            })
        })?;
        let (Some(input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let process = Process(child);
        let (sender, said) = channel();
        std::thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(count @ 1..) = errors.read(&mut piece) {
                _ = sender.send(piece[..count].to_vec());
            }
        });
        match Session::start(input, output) {
            Ok(session) => Ok(Connection { session, _process: process }),
            Err(Failure::Broken(_)) => {
                let pieces = std::iter::from_fn(|| said.recv_timeout(Duration::from_secs(1)).ok());
                let said = Vec::from_iter(pieces.take(100).flatten());
                Err(self.explain(&String::from_utf8_lossy(&said), was_reached))
            }
            Err(failure) => Err(failure),
        }
    }

    /// From what `ssh` said as it gave up.
    fn explain(&self, said: &str, was_reached: bool) -> Failure {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let user = self.user.as_ref().map_or(String::new(), |user| format!("{user}@"));
        let port = self.port.map_or(String::new(), |port| format!("-p {port} "));
        let login = format!("`ssh {port}{user}{}`", self.host);
        let lines = Vec::from_iter(said.lines().map(str::trim).filter(|line| !line.is_empty()));
        let last_words = lines[lines.len().saturating_sub(4)..].join("; ").replace(char::is_control, " ");
        // When the ssh that reaches a jump host gives up, the other finds its connection closed.
        let whose =
            if says(&["Connection closed"]) { format!("a jump host on the way to {self}") } else { self.to_string() };
        let error = if says(&["IDENTIFICATION HAS CHANGED"]) {
            Error::run(format!("the host key of {whose} has changed"))
                .with_help(format!("someone may be posing as it: run {login} for the details"))
        } else if says(&["Host key verification failed"]) {
            Error::run(format!("the host key of {whose} is not known"))
                .with_help(format!("run {login} once in a terminal, check the key, and accept it"))
        } else if says(&["Permission denied", "Too many authentication failures"]) {
            Error::run(format!("{whose} accepted no key: {last_words}")).with_help(format!(
                "Felucca asks for no password or passphrase, so {login} must work without one: see ssh-add and ssh-copy-id"
            ))
        } else if says(&["subsystem request failed"]) {
            Error::run(format!("{self} does not offer SFTP")).with_help("add `Subsystem sftp` to its sshd_config")
        } else {
            let error = Error::run(format!("cannot connect to {self}: {last_words}"));
            let is_absent = says(&["refused", "resolve", "unreachable", "No route"]);
            let may_pass = if is_absent { was_reached } else { says(&["reset", "closed"]) && !says(&["timed out"]) };
            return if may_pass { Failure::Broken(error) } else { Failure::Other(error) };
        };
        Failure::Other(error)
    }
}

fn close_when_idle(slot: &Mutex<Slot>) {
    loop {
        std::thread::sleep(LONGEST_IDLE / 4);
        let mut slot = slot.lock();
        let is_idle = slot.last_used.is_some_and(|time| time.elapsed() > LONGEST_IDLE);
        slot.connection.take_if(|connection| is_idle && Arc::strong_count(connection) == 1);
        if slot.connection.is_none() {
            return;
        }
    }
}
