//! From a URL to objects, by the same rules as for files, folders and globs.

use std::time::SystemTime;

use glob::{MatchOptions, Pattern};
use jiff::Timestamp;
use rusty_s3::actions::ListObjectsV2;

use super::Address;
use super::client::{Client, Request, not_s3};
use crate::data::{Error, Result};
use crate::store::paths::is_bookkeeping;

const WILDCARDS: [char; 3] = ['*', '?', '['];

pub struct Object {
    pub address: Address,
    pub size: u64,
    pub modified: Option<SystemTime>,
    pub etag: Option<String>,
}

/// The object that `url` names, or else those under the folders and among the keys that it matches.
pub fn list(url: &str) -> Result<Vec<Object>> {
    let address = Address::parse(url)?;
    let failed = |cause| Error::file("read", url, cause);
    let client = Client::new(&address.bucket)?;
    // Asking for one object needs no right to list. Some stores answer for a folder too, as if it were empty.
    let exact = head(&client, &address).map_err(failed)?;
    if exact.as_ref().is_some_and(|object| object.size > 0) {
        return Ok(Vec::from_iter(exact));
    }
    let (prefix, pattern) = match address.key.find(WILDCARDS) {
        Some(first) => (address.key[..first].to_owned(), address.key.trim_end_matches('/').to_owned()),
        None => (address.folder(), Pattern::escape(address.key.trim_end_matches('/'))),
    };
    let pattern =
        Pattern::new(&pattern).map_err(|error| Error::usage(format!("`{url}` is no valid glob: {}", error.msg)))?;
    let mut objects = under(&client, &address.bucket, &prefix, |key| is_matched(&pattern, key)).map_err(failed)?;
    objects.extend(exact.filter(|_| objects.is_empty()));
    if objects.is_empty() {
        return Err(Error::run(format!("no object matches {url}")));
    }
    objects.sort_by(|left, right| left.address.key.split('/').cmp(right.address.key.split('/')));
    Ok(objects)
}

/// Whether the pattern matches a key, or a folder in which the key is no hidden file or marker.
fn is_matched(pattern: &Pattern, key: &str) -> bool {
    let options =
        MatchOptions { require_literal_separator: true, require_literal_leading_dot: true, ..MatchOptions::new() };
    let folders = key.match_indices('/').map(|(end, _)| (&key[..end], &key[end + 1..]));
    let mut cuts = folders.chain([(key, "")]).chain(pattern.as_str().is_empty().then_some(("", key)));
    cuts.any(|(named, rest)| pattern.matches_with(named, options) && !rest.split('/').any(is_bookkeeping))
}

fn head(client: &Client, address: &Address) -> Result<Option<Object>> {
    if address.key == address.folder() {
        return Ok(None);
    }
    // A refusal has no words here. The listing that follows gets them.
    let Ok(reply) = client.ask(&|bucket, keys| Request::of(&bucket.head_object(keys, &address.key)))? else {
        return Ok(None);
    };
    let modified = reply.header("last-modified").and_then(|time| jiff::fmt::rfc2822::parse(time).ok());
    Ok(Some(Object {
        address: address.clone(),
        size: reply.header("content-length").and_then(|size| size.parse().ok()).ok_or_else(not_s3)?,
        modified: modified.and_then(|time| whole_seconds(time.timestamp())),
        etag: reply.header("etag").map(String::from),
    }))
}

/// All that a header gives, so that an object is the same however it was found.
fn whole_seconds(time: Timestamp) -> Option<SystemTime> {
    Some(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(time.as_second().try_into().ok()?))
}

/// The wanted objects whose keys start with `prefix`, from every page.
pub(super) fn under(client: &Client, bucket: &str, prefix: &str, wanted: impl Fn(&str) -> bool) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    let mut token = None::<String>;
    loop {
        let reply = client.send(&|bucket, keys| {
            let mut listing = bucket.list_objects_v2(keys);
            listing.with_prefix(prefix);
            token.iter().for_each(|token| listing.with_continuation_token(token));
            Request::of(&listing)
        })?;
        let page = reply.parse(ListObjectsV2::parse_response)?;
        for entry in page.contents.into_iter().filter(|entry| !entry.key.ends_with('/') && wanted(&entry.key)) {
            objects.push(Object {
                address: Address::parse(&Address { bucket: bucket.into(), key: entry.key }.to_string())?,
                size: entry.size.ok_or_else(not_s3)?,
                modified: entry.last_modified.and_then(|time| whole_seconds(time.parse().ok()?)),
                etag: entry.etag,
            });
        }
        match page.next_continuation_token {
            None => return Ok(objects),
            next if next == token => return Err(not_s3()),
            next => token = next,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_match_as_files_would() {
        let keys = ["a.log", "logs/1.gz", "logs/_SUCCESS", "logs/.tmp/2.gz", "logs/d=1/3.gz", "logs2/4.gz"];
        let matched =
            |glob| keys.into_iter().filter(|key| is_matched(&Pattern::new(glob).unwrap(), key)).collect::<Vec<_>>();
        assert_eq!(matched(""), ["a.log", "logs/1.gz", "logs/d=1/3.gz", "logs2/4.gz"]);
        assert_eq!(matched("logs"), ["logs/1.gz", "logs/d=1/3.gz"]);
        assert_eq!(matched("log*/*.gz"), ["logs/1.gz", "logs2/4.gz"]);
        assert_eq!(matched("logs/**/*.gz"), ["logs/1.gz", "logs/d=1/3.gz"]);
        assert_eq!(matched("logs/d=?"), ["logs/d=1/3.gz"]);
    }
}
