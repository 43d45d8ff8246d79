//! Telling a log that has grown from one that was replaced, where the store's tag changes either way.
//!
//! When such a file is listed, a hash of both its ends is put beside its tag. A reply with another tag is accepted if
//! the file is longer, and still has those bytes in those places.

use std::io::Read;
use std::ops::Range;

use twox_hash::XxHash3_64;

use super::streamed::changed;
use super::{Body, Reply};
use crate::data::{Error, Result};
use crate::store::backend::{FileVersion, UNSETTLED};

pub const END_BYTES: u64 = 4096;
/// No header has one.
const SEPARATOR: char = '\n';

/// Asks for a range of the file as it is now.
pub type Fetch<'a> = &'a dyn Fn(&Range<u64>) -> Result<Reply>;

/// The `etag` of a file that may grow. `start` is a reply with its first bytes, if there has been one.
pub fn tag_with_ends(tag: &str, size: u64, mut start: Option<Reply>, fetch: Fetch) -> Result<String> {
    let mut bytes = Vec::new();
    let ends = [0..size.min(END_BYTES), size.saturating_sub(END_BYTES).max(END_BYTES)..size];
    for range in ends.iter().filter(|range| !range.is_empty()) {
        let mut body: Body = start.take().map_or_else(|| fetch(range), Ok)?.into_range(range)?;
        body.read_to_end(&mut bytes).map_err(|cause| Error::run(format!("the server broke off: {cause}")))?;
    }
    Ok(format!("{tag}{SEPARATOR}{:x}", XxHash3_64::oneshot(&bytes)))
}

pub fn has_ends(file: &FileVersion) -> bool {
    file.etag.as_ref().is_some_and(|etag| etag.contains(SEPARATOR))
}

/// Fails unless a reply with this tag, about a file of this size, has the bytes of the file that was listed.
pub fn check(file: &FileVersion, tag: &str, size: Option<u64>, fetch: Fetch) -> Result<()> {
    let listed = file.etag.as_deref().unwrap_or_default();
    let (listed_tag, _) = listed.split_once(SEPARATOR).unwrap_or_default();
    let is_as_long = size.is_none_or(|size| size == file.size);
    let may_be_same = is_as_long && listed_tag.strip_prefix(UNSETTLED) == Some(tag) || size > Some(file.size);
    if is_as_long && listed_tag == tag || may_be_same && tag_with_ends(listed_tag, file.size, None, fetch)? == listed {
        return Ok(());
    }
    Err(changed())
}
