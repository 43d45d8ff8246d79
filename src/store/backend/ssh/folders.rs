//! A server's folders: listing, making, renaming and removing.

use std::sync::Arc;

use super::address::Destination;
use super::connection::Connection;
use super::file::{Handle, RemoteFile, TO_CREATE, TO_READ, TO_WRITE, Upload};
use super::sftp::Part::{Bytes, U32};
use super::sftp::{Attributes, Failure, Outcome, Request, Session};
use crate::data::{Error, Result};
use crate::store::backend::Entry;
use crate::store::backend::growing::{OpenFile, Server};
use crate::store::backend::renamed_draft::{FileSystem, NewFile};
use crate::store::backend::tree::{self, Tree};

/// As SFTP spells it, where a relative path starts from the home folder.
fn on_server(path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ => format!("/{path}"),
    }
}

fn if_there<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    if let Err(Failure::NoSuchFile) = outcome { Ok(None) } else { outcome.map(Some) }
}

fn stat(session: &Session, request: Request, path: &str) -> Outcome<Option<Attributes>> {
    if_there(session.ask(request, &[Bytes(path.as_bytes())]).and_then(|mut reply| reply.attributes()))
}

fn real_path(session: &Session, path: &str) -> Outcome<String> {
    let mut names = session.ask(Request::RealPath, &[Bytes(path.as_bytes())])?;
    names.u32().and_then(|_count| names.text())
}

/// `None` for a pipe, a device or a socket.
fn entry(name: String, attributes: &Attributes) -> Option<Entry> {
    let is_folder = attributes.is_folder();
    let modified = attributes.modified.and_then(|time| tree::whole_seconds(time.into()));
    (is_folder || attributes.is_file()).then_some(Entry {
        name,
        is_folder,
        size: attributes.size,
        modified,
        etag: None,
    })
}

/// Links are not followed.
fn names_in(connection: &Arc<Connection>, folder: &str, most: usize) -> Outcome<Vec<(String, Attributes)>> {
    let handle = Handle::of_folder(connection, folder)?;
    let mut found = Vec::new();
    while found.len() < most {
        let mut names = match connection.session.ask(Request::ReadFolder, &[Bytes(&handle.name)]) {
            Err(Failure::End) => break,
            names => names?,
        };
        for _ in 0..names.u32()? {
            let name = names.text()?;
            let attributes = names.bytes().map(drop).and_then(|()| names.attributes())?;
            found.extend((!matches!(&*name, "." | "..") && !name.contains('/')).then_some((name, attributes)));
        }
    }
    Ok(found)
}

/// A link stands for what it leads to, unless that is nothing, or a folder that it lies in.
fn entries_in(connection: &Arc<Connection>, folder: &str, most: usize) -> Outcome<Vec<Entry>> {
    let session = &connection.session;
    let path_of = |name: &str| format!("{}/{name}", folder.trim_end_matches('/'));
    let (links, others): (Vec<_>, Vec<_>) =
        names_in(connection, folder, most)?.into_iter().partition(|(_, attributes)| attributes.is_link());
    let mut entries = Vec::from_iter(others.into_iter().filter_map(|(name, attributes)| entry(name, &attributes)));
    let follow = |(name, _): &(String, _)| session.send(Request::Stat, &[Bytes(path_of(name).as_bytes())]);
    let targets = Vec::from_iter(links.iter().map(follow));
    for ((name, _), target) in links.into_iter().zip(targets) {
        let target = match target.wait() {
            Err(Failure::NoSuchFile) => continue,
            // Reading it says so, and the folder's other files can still be read.
            Err(Failure::Denied) => Attributes::default(),
            reply => reply?.attributes()?,
        };
        let real_folder = |path: &str| real_path(session, path).map(|path| format!("{}/", path.trim_end_matches('/')));
        if !target.is_folder() || !real_folder(folder)?.starts_with(&real_folder(&path_of(&name))?) {
            entries.extend(entry(name, &target));
        }
    }
    Ok(entries)
}

impl Tree for Destination {
    fn url(&self, path: &str) -> String {
        format!("ssh://{self}/{path}")
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let found = self.with(|connection| stat(&connection.session, Request::Stat, &on_server(path)));
        let ordinary = |found| entry(String::new(), &found).ok_or_else(|| Error::run("it is a pipe or a device"));
        found.map_err(unreadable)?.map(ordinary).transpose()
    }

    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        if_there(self.with(|connection| entries_in(connection, &on_server(folder), most))).map_err(|failure| {
            let is_denied = matches!(failure, Failure::Denied);
            let error = unreadable(failure);
            if is_denied { error.reworded(|message| format!("{message} to list /{folder}")) } else { error }
        })
    }
}

fn unreadable(failure: Failure) -> Error {
    let help = "log in as a user who may read it; logs often belong to the group `adm`";
    if let Failure::Denied = failure { failure.into_error().with_help(help) } else { failure.into_error() }
}

impl Server for Destination {
    fn open(&self, path: &str) -> Result<Box<dyn OpenFile>> {
        Ok(Box::new(RemoteFile::open(self, on_server(path), TO_READ).map_err(unreadable)?))
    }

    fn real_path(&self, path: &str) -> Result<String> {
        self.with(|connection| real_path(&connection.session, &on_server(path))).map_err(Failure::into_error)
    }
}

fn make_folders_above(session: &Session, path: &str) -> Outcome<()> {
    for (end, _) in path.match_indices('/').filter(|(end, _)| *end > 0) {
        if stat(session, Request::Stat, &path[..end])?.is_none() {
            session.ask(Request::MakeFolder, &[Bytes(&path.as_bytes()[..end]), U32(0)])?;
        }
    }
    Ok(())
}

fn remove(connection: &Arc<Connection>, path: &str, is_folder: bool) -> Outcome<()> {
    if is_folder {
        for (name, attributes) in names_in(connection, path, usize::MAX)? {
            remove(connection, &format!("{path}/{name}"), attributes.is_folder())?;
        }
    }
    let request = if is_folder { Request::RemoveFolder } else { Request::Remove };
    connection.session.ask(request, &[Bytes(path.as_bytes())]).map(drop)
}

fn set_mode(session: &Session, path: &str, mode: Option<u32>) -> Outcome<()> {
    let Some(mode) = mode else { return Ok(()) };
    session.ask(Request::SetStat, &[Bytes(path.as_bytes()), U32(Attributes::HAS_MODE), U32(mode & 0o777)]).map(drop)
}

fn rename(session: &Session, from: &str, to: &str) -> Outcome<()> {
    let earlier = stat(session, Request::Stat, to)?;
    let paths = [from.as_bytes(), to.as_bytes()];
    set_mode(session, from, earlier.as_ref().and_then(|earlier| earlier.mode))?;
    match session.extended("posix-rename@openssh.com", &paths) {
        Some(renamed) => renamed.map(drop),
        None if earlier.is_none() => session.ask(Request::Rename, &paths.map(Bytes)).map(drop),
        None => Err(Failure::Other(Error::run("this server cannot replace a file in one step: remove it first"))),
    }
}

impl FileSystem for Destination {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        let open = || RemoteFile::open(self, on_server(path), TO_WRITE | TO_CREATE);
        let file = match open() {
            Err(Failure::NoSuchFile) => {
                self.with(|connection| make_folders_above(&connection.session, &on_server(path))).and_then(|()| open())
            }
            opened => opened,
        };
        Ok(Box::new(Upload::new(file.map_err(Failure::into_error)?)))
    }

    fn keep_private(&self, new: &str, earlier: &str) -> Result<()> {
        const OWNER_MAY_WRITE: u32 = 0o200;
        self.with(|connection| {
            let mode = stat(&connection.session, Request::Stat, &on_server(earlier))?.and_then(|earlier| earlier.mode);
            set_mode(&connection.session, &on_server(new), mode.map(|mode| mode | OWNER_MAY_WRITE))
        })
        .map_err(Failure::into_error)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let mut was_sent = false;
        self.with(|connection| match rename(&connection.session, &on_server(from), &on_server(to)) {
            // Only the reply was lost.
            Err(Failure::NoSuchFile) if was_sent => Ok(()),
            outcome => {
                was_sent = true;
                outcome
            }
        })
        .map_err(Failure::into_error)
    }

    fn remove(&self, path: &str) -> Result<()> {
        let path = on_server(path);
        self.with(|connection| {
            let found = stat(&connection.session, Request::LinkStat, &path)?;
            found.map_or(Ok(()), |found| remove(connection, &path, found.is_folder()))
        })
        .map_err(Failure::into_error)
    }
}
