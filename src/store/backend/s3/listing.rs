//! The objects of a bucket.

use jiff::Timestamp;
use rusty_s3::actions::ListObjectsV2;

use super::Address;
use super::client::{Client, Request, not_s3};
use crate::data::Result;
use crate::store::backend::Entry;
use crate::store::backend::tree::{self, Tree, whole_seconds};

impl Tree for Client {
    fn url(&self, key: &str) -> String {
        Address { bucket: self.bucket.clone(), key: key.into() }.to_string()
    }

    fn entry(&self, key: &str) -> Result<Option<Entry>> {
        // A refusal has no words here. The listing that follows gets them.
        let Ok(reply) = self.ask(&|bucket, keys| Request::of(&bucket.head_object(keys, key)))? else {
            return Ok(None);
        };
        let modified = reply.header("last-modified").and_then(|time| jiff::fmt::rfc2822::parse(time).ok());
        Ok(Some(Entry {
            size: reply.header("content-length").and_then(|size| size.parse().ok()).ok_or_else(not_s3)?,
            modified: modified.and_then(|time| whole_seconds(time.timestamp().as_second())),
            etag: reply.header("etag").map(String::from),
            ..Entry::default()
        }))
    }

    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let prefix = tree::join(folder, "");
        let mut children = self.pages(&prefix, Some(most), &|_| true)?;
        children.iter_mut().for_each(|child| child.name = child.name[prefix.len()..].into());
        Ok((folder.is_empty() || !children.is_empty()).then_some(children))
    }

    fn starting_with(&self, prefix: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>> {
        self.pages(prefix, None, wanted).map(Some)
    }
}

impl Client {
    /// The wanted objects whose keys start with `prefix`. Given `most`, it is one level of them, with its folders.
    pub fn pages(&self, prefix: &str, most: Option<usize>, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut token = None::<String>;
        loop {
            let reply = self.send(&|bucket, keys| {
                let mut listing = bucket.list_objects_v2(keys);
                listing.with_prefix(prefix);
                most.iter().for_each(|_| listing.with_delimiter("/"));
                token.iter().for_each(|token| listing.with_continuation_token(token));
                Request::of(&listing)
            })?;
            let page = reply.parse(ListObjectsV2::parse_response)?;
            let folders = page.common_prefixes.iter().filter_map(|folder| folder.prefix.strip_suffix('/'));
            entries.extend(folders.map(Entry::folder));
            for entry in page.contents.into_iter().filter(|entry| !entry.key.ends_with('/') && wanted(&entry.key)) {
                let modified = entry.last_modified.and_then(|time| time.parse::<Timestamp>().ok());
                entries.push(Entry {
                    name: Address::parse(&self.url(&entry.key))?.key,
                    is_folder: false,
                    size: entry.size.ok_or_else(not_s3)?,
                    modified: modified.and_then(|time| whole_seconds(time.as_second())),
                    etag: entry.etag,
                });
            }
            entries.retain(|entry| entry.name.starts_with(prefix));
            match page.next_continuation_token.filter(|_| most.is_none_or(|most| entries.len() < most)) {
                None => return Ok(entries),
                next if next == token => return Err(not_s3()),
                next => token = next,
            }
        }
    }
}
