//! Writing objects. Each is a multipart upload, which nobody sees until it is completed, and is aborted otherwise.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rusty_s3::actions::CreateMultipartUpload;

use super::Address;
use super::client::{Client, Request, not_s3};
use crate::data::{Error, Result};
use crate::store::draft::Draft;
use crate::store::whole_folder::{MARKER, check_replaceable};

/// Parts double in size after so many, since an object has at most 10,000.
const PART_BYTES: usize = 8 << 20;
const PARTS_OF_A_SIZE: usize = 1500;
const MOST_PARTS: usize = 10_000;

struct Unfinished {
    key: String,
    id: String,
    etags: Vec<String>,
}

pub struct Upload {
    client: Client,
    address: Address,
    /// For a folder, whether it may take the place of an earlier export.
    folder: Option<bool>,
    /// The last is being written, and `part` is what has not been sent of it.
    objects: Vec<Unfinished>,
    part: Vec<u8>,
}

impl Upload {
    pub fn object(url: &str) -> Result<Self> {
        let mut upload = Self::new(url, None)?;
        if upload.address.key == upload.address.folder() {
            return Err(Error::usage(format!("{url} names no object")).with_help("end it with a file's name"));
        }
        upload.start(upload.address.key.clone()).map_err(|cause| Error::file("write", url, cause))?;
        Ok(upload)
    }

    pub fn folder(url: &str, replaces: bool) -> Result<Self> {
        let upload = Self::new(url, Some(replaces))?;
        upload.earlier_keys().map_err(|cause| Error::file("write", url, cause))?;
        Ok(upload)
    }

    fn new(url: &str, folder: Option<bool>) -> Result<Self> {
        let address = Address::parse(url)?;
        Ok(Self { client: Client::new(&address.bucket)?, address, folder, objects: Vec::new(), part: Vec::new() })
    }

    /// Those of the export that is in this folder's place. Anything else there is an error.
    fn earlier_keys(&self) -> Result<BTreeSet<String>> {
        let (Some(replaces), prefix) = (self.folder, self.address.folder()) else { return Ok(BTreeSet::new()) };
        let objects = self.client.pages(&prefix, None, &|_| true)?;
        let keys: BTreeSet<String> = objects.into_iter().map(|object| object.name).collect();
        let names: Vec<String> = keys.iter().map(|key| key.strip_prefix(&prefix).unwrap_or(key).into()).collect();
        if !names.is_empty() {
            check_replaceable(&names, replaces).map_err(|cause| Error::run(cause.to_string()))?;
        }
        Ok(keys)
    }

    fn start(&mut self, key: String) -> Result<()> {
        let reply = self.client.send(&|bucket, keys| Request::of(&bucket.create_multipart_upload(keys, &key)))?;
        let id = reply.parse(CreateMultipartUpload::parse_response)?.upload_id().into();
        self.objects.push(Unfinished { key, id, etags: Vec::new() });
        Ok(())
    }

    /// An empty object is one empty part.
    fn send_part(&mut self) -> Result<()> {
        let unsent = self.objects.last_mut().filter(|object| object.etags.is_empty() || !self.part.is_empty());
        let Some(Unfinished { key, id, etags }) = unsent else { return Ok(()) };
        if etags.len() == MOST_PARTS {
            return Err(Error::run("the object is too large").with_help("divide it with `partition_by`"));
        }
        let reply = self.client.send(&|bucket, keys| {
            let mut request = Request::of(&bucket.upload_part(keys, key, etags.len() as u16 + 1, id));
            request.body = self.part[..].into();
            request
        })?;
        etags.push(reply.header("etag").ok_or_else(not_s3)?.into());
        self.part.clear();
        Ok(())
    }

    fn complete(&self, Unfinished { key, id, etags }: &Unfinished) -> Result<()> {
        let reply = self.client.send(&|bucket, keys| {
            let action = bucket.complete_multipart_upload(keys, key, id, etags.iter().map(String::as_str));
            let mut request = Request::of(&action);
            request.body = action.body().into_bytes().into();
            request
        });
        reply.map(drop)
    }

    /// S3 cannot show several objects at one moment, so a folder has its marker only while it is whole.
    fn complete_all(&mut self) -> Result<()> {
        let delete =
            |client: &Client, key: &str| client.send(&|bucket, keys| Request::of(&bucket.delete_object(keys, key)));
        let mut stale = self.earlier_keys()?;
        let marker = self.address.folder() + MARKER;
        if stale.remove(&marker) {
            delete(&self.client, &marker)?;
        }
        while let Some(object) = self.objects.last() {
            self.complete(object)?;
            stale.remove(&object.key);
            self.objects.pop();
        }
        stale.iter().try_for_each(|key| delete(&self.client, key).map(drop))?;
        if self.folder.is_some() {
            self.client.send(&|bucket, keys| Request::of(&bucket.put_object(keys, &marker)))?;
        }
        Ok(())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part_bytes = PART_BYTES << (self.objects.last().map_or(0, |object| object.etags.len()) / PARTS_OF_A_SIZE);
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

impl Draft for Upload {
    fn start_file(&mut self, name: &str) -> io::Result<()> {
        self.send_part().and_then(|()| self.start(self.address.folder() + name)).map_err(io::Error::other)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.send_part().map_err(io::Error::other)
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        self.complete_all().map_err(|cause| Error::file("write", self.address.to_string(), cause))
    }
}

/// Parts are paid for until they are aborted. If the store cannot be reached, there is no use in going on.
impl Drop for Upload {
    fn drop(&mut self) {
        _ = self.objects.iter().try_for_each(|Unfinished { key, id, .. }| {
            self.client.ask(&|bucket, keys| Request::of(&bucket.abort_multipart_upload(keys, key, id))).map(drop)
        });
    }
}
