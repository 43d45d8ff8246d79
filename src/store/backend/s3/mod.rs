//! S3, and the stores that speak its protocol. Credentials and signed URLs never leave this module.

mod address;
mod client;
mod listing;
mod settings;
mod upload;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use self::address::Address;
use self::client::{Client, Request, not_s3};
use self::upload::Upload;
use super::read_ahead::ReadAhead;
use super::tree::{self, Tree};
use super::{DraftKind, Entry, FileVersion, Listed, ReadAt, Store};
use crate::data::Result;
use crate::store::draft::Draft;

pub struct S3;

impl Store for S3 {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        for url in urls {
            let address = Address::parse(url)?;
            files.extend(tree::list(&Client::new(&address.bucket)?, &address.key)?);
        }
        Ok(files)
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let address = Address::parse(folder)?;
        Client::new(&address.bucket)?.children(address.key.trim_end_matches('/'), most)
    }

    /// Every read is pinned to the listed ETag, so a run never mixes two versions. Each range is retried alone.
    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let address = Address::parse(&file.path.to_string_lossy()).map_err(io::Error::other)?;
        let client = Client::new(&address.bucket).map_err(io::Error::other)?;
        let etag = file.etag.clone().filter(|etag| !etag.is_empty());
        let fetch = move |Range { start, end }: Range<u64>| {
            let reply = client.send(&|bucket, keys| {
                let mut request = Request::of(&bucket.get_object(keys, &address.key));
                request.headers.push(("range", format!("bytes={start}-{}", end - 1)));
                request.headers.extend(etag.clone().map(|etag| ("if-match", etag)));
                request
            })?;
            let bytes = reply.0.into_body();
            if bytes.len() as u64 == end - start { Ok(bytes) } else { Err(not_s3()) }
        };
        Ok(Arc::new(ReadAhead::new(file.size, fetch)))
    }

    fn create(&self, url: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        let url = url.to_string_lossy();
        Ok(Box::new(match kind {
            DraftKind::File => Upload::object(&url)?,
            DraftKind::Folder { replaces } => Upload::folder(&url, replaces)?,
        }))
    }
}
