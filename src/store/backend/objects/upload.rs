//! Writing objects. Each is sent in parts, which nobody sees until the upload is completed.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::{Bucket, Named};
use crate::data::{Cancel, Error, Result};
use crate::store::backend::DraftKind;
use crate::store::backend::tree::{self, Tree};
use crate::store::draft::Draft;
use crate::store::whole_folder::{MARKER, check_replaceable};

/// Parts double in size after so many, since an object in S3 has at most 10,000.
const PART_BYTES: usize = 8 << 20;
const PARTS_OF_A_SIZE: usize = 1500;
const MOST_PARTS: usize = 10_000;

pub struct Unfinished {
    pub key: String,
    pub id: String,
    /// What `send_part` gave for each.
    pub parts: Vec<String>,
    /// The length of those parts.
    pub sent: u64,
    /// Where its last bytes start among the upload's `rests`, and how many they are.
    rest: (u64, usize),
}

pub(super) struct Upload<B: Bucket> {
    named: Named<B>,
    key: String,
    kind: DraftKind,
    /// The last is being written, and `part` is what has not been sent of it.
    objects: Vec<Unfinished>,
    part: Vec<u8>,
    /// The ends of objects that the service takes only as it completes them.
    rests: SpooledTempFile,
}

fn rest_failure(cause: io::Error) -> Error {
    Error::run(format!("cannot use a temporary file: {cause}"))
}

impl<B: Bucket> Upload<B> {
    pub fn start(named: Named<B>, key: &str, kind: DraftKind) -> Result<Self> {
        let url = named.url(key);
        let name = key.trim_end_matches('/');
        if kind == DraftKind::File && (name.is_empty() || name != key) {
            return Err(Error::usage(format!("{url} names no object")).with_help("end it with a file's name"));
        }
        let rests = SpooledTempFile::new(PART_BYTES);
        let mut upload = Self { named, key: name.into(), kind, objects: Vec::new(), part: Vec::new(), rests };
        let started = if kind == DraftKind::File { upload.begin(key.into()) } else { upload.earlier_keys().map(drop) };
        started.map_err(|cause| Error::file("write", url, cause))?;
        Ok(upload)
    }

    /// Those of the export that is in this folder's place. Anything else there is an error.
    fn earlier_keys(&self) -> Result<BTreeSet<String>> {
        let DraftKind::Folder { replaces } = self.kind else { return Ok(BTreeSet::new()) };
        let prefix = tree::join(&self.key, "");
        let keys = BTreeSet::from_iter(self.named.objects(&prefix, &|_| true)?.into_iter().map(|object| object.name));
        let names = Vec::from_iter(keys.iter().map(|key| key[prefix.len()..].to_owned()));
        if !names.is_empty() {
            check_replaceable(&names, replaces).map_err(|cause| Error::run(cause.to_string()))?;
        }
        Ok(keys)
    }

    fn begin(&mut self, key: String) -> Result<()> {
        let id = self.named.bucket.begin(&key)?;
        self.objects.push(Unfinished { key, id, parts: Vec::new(), sent: 0, rest: (0, 0) });
        Ok(())
    }

    fn send_part(&mut self) -> Result<()> {
        let Some(object) = self.objects.last_mut() else { return Ok(()) };
        if object.parts.len() == MOST_PARTS {
            return Err(Error::run("the object is too large").with_help("divide it with `partition_by`"));
        }
        let (whole, rest) = self.part.split_at(self.part.len() / B::PART_MULTIPLE * B::PART_MULTIPLE);
        if object.parts.is_empty() || !whole.is_empty() {
            object.parts.push(self.named.bucket.send_part(object, whole)?);
            object.sent += whole.len() as u64;
        }
        if !rest.is_empty() {
            object.rest = (self.rests.seek(SeekFrom::End(0)).map_err(rest_failure)?, rest.len());
            self.rests.write_all(rest).map_err(rest_failure)?;
        }
        self.part.clear();
        Ok(())
    }

    fn complete_last(&mut self) -> Result<()> {
        let Some(object) = self.objects.last() else { return Ok(()) };
        let (start, length) = object.rest;
        let mut rest = vec![0; length];
        self.rests.seek(SeekFrom::Start(start)).and_then(|_| self.rests.read_exact(&mut rest)).map_err(rest_failure)?;
        self.named.bucket.complete(object, &rest)?;
        self.objects.pop();
        Ok(())
    }

    /// No service shows several objects at one moment, so a folder has its marker only while it is whole.
    fn complete_all(&mut self) -> Result<()> {
        let mut stale = self.earlier_keys()?;
        let marker = tree::join(&self.key, MARKER);
        if stale.remove(&marker) {
            self.named.bucket.delete(&marker)?;
        }
        while let Some(object) = self.objects.last() {
            stale.remove(&object.key);
            self.complete_last()?;
        }
        stale.iter().try_for_each(|key| self.named.bucket.delete(key))?;
        if self.kind != DraftKind::File {
            self.begin(marker)?;
            self.send_part()?;
            self.complete_last()?;
        }
        Ok(())
    }
}

impl<B: Bucket> Write for Upload<B> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part_bytes = PART_BYTES << (self.objects.last().map_or(0, |object| object.parts.len()) / PARTS_OF_A_SIZE);
        let taken = bytes.len().min(part_bytes - self.part.len());
        self.part.extend_from_slice(&bytes[..taken]);
        if self.part.len() == part_bytes {
            self.send_part().map_err(io::Error::other)?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<B: Bucket> Draft for Upload<B> {
    fn start_file(&mut self, name: &str) -> io::Result<()> {
        self.send_part().and_then(|()| self.begin(tree::join(&self.key, name))).map_err(io::Error::other)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.send_part().map_err(io::Error::other)
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        // To give up between two objects would leave a part of the output.
        let _current = Cancel::default().enter();
        self.complete_all().map_err(|cause| Error::file("write", self.named.url(&self.key), cause))
    }
}

/// Parts are paid for until they are aborted. If the service cannot be reached, there is no use in going on.
impl<B: Bucket> Drop for Upload<B> {
    fn drop(&mut self) {
        _ = self.objects.iter().try_for_each(|object| self.named.bucket.abort(object));
    }
}
