//! Files on web servers. Asking for a file's first bytes tells whether it can be read in ranges, and needs no `HEAD`,
//! which some servers and most signed URLs refuse.

mod address;
mod copy;
mod index;

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Method;

use self::address::Address;
use self::copy::{Download, HASHED, encoding_of, tag_of};
use super::spooled::Spooled;
use super::tree::{self, Tree};
use super::web::streamed::{FIRST_BLOCK, Ranges, Streamed, changed};
use super::web::{Body, Reply, Request, decoded, growth};
use super::{DraftKind, Entry, FileVersion, Listed, ReadAt, Store, UNSETTLED};
use crate::data::{Error, Result};
use crate::store::draft::Draft;

/// A file that was changed more lately than this may well change again during a run.
const AT_REST: Duration = Duration::from_hours(1);
/// Of the clock in a server's headers.
const TICK: Duration = Duration::from_secs(1);

pub struct Http;

enum Found {
    File(Entry),
    Folder,
    Nothing(Reply),
}

/// A large file that has only just changed is given a moment, since the cache cannot trust its tag until then.
fn look_at(address: &Address) -> Result<Found> {
    const WORTH_WAITING_FOR: u64 = 16 << 20;
    let is_unsettled = |file: &Entry| file.etag.as_ref().is_some_and(|etag| etag.starts_with(UNSETTLED));
    match look_once(address)? {
        Found::File(file) if file.size > WORTH_WAITING_FOR && is_unsettled(&file) => {
            std::thread::sleep(TICK);
            look_once(address)
        }
        found => Ok(found),
    }
}

fn look_once(address: &Address) -> Result<Found> {
    let (mut reply, url) = address.get(Some(&(0..growth::END_BYTES)))?;
    let media = reply.header("content-type").unwrap_or_default().to_owned();
    let is_html = media.starts_with("text/html");
    let text = if is_html { reply.peek()?.trim_start().to_lowercase() } else { String::new() };
    let is_page = is_html && (text.starts_with("<!doctype html") || text.starts_with("<html"));
    let is_own_folder = url.path() == format!("{}/", address.url.path().trim_end_matches('/'));
    let is_index = || {
        is_html
            || media.starts_with("application/json")
                && address.children(address.path().trim_end_matches('/'), 1).is_ok()
    };
    match reply.status {
        403 if is_own_folder => Ok(Found::Folder),
        200 | 206 if is_own_folder && is_index() => Ok(Found::Folder),
        200 | 206 if is_page => Err(Error::run("the server sends a web page in its place")
            .with_help("give the URL of the file itself, or the credentials that the page asks for")),
        200 | 206 | 416 => describe(address, reply).map(Found::File),
        404 | 410 => Ok(Found::Nothing(reply)),
        _ => Err(address.explain(&reply)),
    }
}

/// `start` is the reply to a request for its first bytes.
fn describe(address: &Address, start: Reply) -> Result<Entry> {
    let tag = tag_of(&start);
    let modified = start.time("last-modified");
    let age = modified.zip(start.time("date")).and_then(|(modified, now)| now.duration_since(modified).ok());
    let is_known = !tag.is_empty() && encoding_of(&start).is_none();
    let (size, etag) = match (start.status, start.size().filter(|_| is_known)) {
        (206, Some(size)) => {
            let mark = if modified.is_some() && age < Some(TICK) { UNSETTLED } else { "" };
            (size, growth::tag_with_ends(&format!("{mark}{tag}"), size, Some(start), &|range| fetch(address, range))?)
        }
        (200, Some(size)) if age > Some(AT_REST) => (size, tag),
        // Nothing but a copy can keep such a file as it is now.
        (status, _) => {
            let copy = Download::fresh(address, Some(start).filter(|_| status == 200))?;
            (copy.size, copy.hash.clone())
        }
    };
    Ok(Entry { size, modified, etag: Some(etag), ..Entry::default() })
}

fn fetch(address: &Address, range: &Range<u64>) -> Result<Reply> {
    let (reply, _) = address.get(Some(range))?;
    match reply.status {
        200 | 206 if encoding_of(&reply).is_none() => Ok(reply),
        200 | 206 | 404 | 410 | 416 => Err(changed()),
        _ => Err(address.explain(&reply)),
    }
}

fn list(url: &str) -> Result<Vec<Listed>> {
    let mut address = Address::parse(url)?;
    let sheet = address.url.fragment().map(decoded);
    address.url.set_fragment(None);
    let listed = |address: &Address, file: Entry| Listed {
        name: address.name(),
        sheet: sheet.clone(),
        ..file.listed(address.url.to_string())
    };
    let failed = |address: &Address, cause| Error::file("read", address.name(), cause);
    let path = address.path();
    if !path.contains('*') {
        match look_at(&address).map_err(|cause| failed(&address, cause))? {
            Found::File(file) => return Ok(vec![listed(&address, file)]),
            Found::Nothing(reply) if !path.contains('[') => return Err(failed(&address, address.explain(&reply))),
            Found::Nothing(_) | Found::Folder => {}
        }
    }
    tree::concurrently(tree::find(&address, &path)?.0, |named| {
        let address = address.at(&named.name);
        match look_at(&address).map_err(|cause| failed(&address, cause))? {
            Found::File(file) => Ok(listed(&address, file)),
            Found::Folder => Err(failed(&address, Error::run("the index shows a file, but it is a folder"))),
            Found::Nothing(reply) => Err(failed(&address, address.explain(&reply))),
        }
    })
}

impl Store for Http {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        Ok(tree::concurrently(urls.to_vec(), |url| list(&url))?.into_iter().flatten().collect())
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let address = Address::parse(folder)?;
        let found = address.children(address.path().trim_end_matches('/'), most);
        found.map_err(|cause| Error::file("list", address.name(), cause))
    }

    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let address = Address::parse(&file.path.to_string_lossy()).map_err(io::Error::other)?;
        let version = file.clone();
        let tag = version.etag.clone().unwrap_or_default();
        if growth::has_ends(file) {
            return Ok(Arc::new(Streamed::new(file.size, InRanges { address, version })));
        }
        Ok(Arc::new(Streamed::new(file.size, OnlyWhole { address, tag, size: file.size, copy: Default::default() })))
    }

    fn create(&self, url: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        let address = Address::parse(&url.to_string_lossy())?;
        if kind != DraftKind::File || address.url.path().ends_with('/') {
            return Err(Error::usage(format!("cannot write a folder to {}", address.name()))
                .with_help("over HTTP, write one file, with no `parts` or `partition_by`"));
        }
        Ok(Box::new(Spooled::new(move |file| put(&address, file))?))
    }
}

/// Each reply's tag is compared, since a server may ignore `If-Match`, and a log that grows should still be read.
struct InRanges {
    address: Address,
    version: FileVersion,
}

impl Ranges for InRanges {
    fn open(&self, range: &Range<u64>) -> Result<Body> {
        let reply = fetch(&self.address, range)?;
        growth::check(&self.version, &tag_of(&reply), reply.size(), &|range| fetch(&self.address, range))?;
        reply.into_range(range)
    }

    fn confirm(&self) -> Result<()> {
        self.open(&(0..1)).map(drop)
    }
}

struct OnlyWhole {
    address: Address,
    tag: String,
    size: u64,
    copy: std::sync::OnceLock<Result<Arc<Download>>>,
}

impl Ranges for OnlyWhole {
    /// Finding out what a file holds does not take all of it.
    fn open(&self, range: &Range<u64>) -> Result<Body> {
        if *range == (0..FIRST_BLOCK) && !self.tag.starts_with(HASHED) {
            let reply = fetch(&self.address, range)?;
            let is_same = tag_of(&reply) == self.tag && reply.size() == Some(self.size);
            return if is_same { reply.into_range(range) } else { Err(changed()) };
        }
        let copy = self.copy.get_or_init(|| Download::of_version(&self.address, &self.tag, self.size));
        Ok(copy.clone()?.range(range))
    }
}

fn put(address: &Address, file: &File) -> Result<()> {
    let sent = address.send(Request::new(Method::PUT, "").file(file));
    let done = sent.and_then(|(reply, _)| match reply.status {
        200..300 => Ok(()),
        405 | 501 => Err(reply.refusal("the server takes no PUT requests there")),
        _ => Err(address.explain(&reply)),
    });
    done.map_err(|cause| Error::file("write", address.name(), cause))
}
