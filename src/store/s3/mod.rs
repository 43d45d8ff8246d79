//! S3, and the stores that speak its protocol. Credentials and signed URLs never leave this module.

mod client;
mod download;
mod listing;
mod settings;
mod upload;

use std::fmt;
use std::time::SystemTime;

pub use download::{Block, Download};
pub use listing::list;
use serde::{Deserialize, Serialize};
pub use upload::Upload;

use crate::data::{Error, Result};

const SCHEME: &str = "s3://";

pub fn is_url(path: &str) -> bool {
    path.get(..SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCHEME))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    bucket: String,
    /// As it is stored: a URL's key is not percent-decoded.
    key: String,
}

impl Address {
    /// `url` passes `is_url`.
    fn parse(url: &str) -> Result<Self> {
        let rest = &url[SCHEME.len()..];
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        // The URL is not repeated, since a password may have been typed into it.
        if !is_name {
            return Err(Error::usage("an S3 URL must start with a bucket's name")
                .with_help("write s3://BUCKET/KEY, and give credentials in AWS_ACCESS_KEY_ID or a profile"));
        }
        // HTTP would resolve these, and so reach another object.
        if key.split('/').any(|part| part == "." || part == "..") {
            return Err(Error::usage(format!("{url} has `.` or `..` in its key")).with_help("write the key in full"));
        }
        Ok(Self { bucket: bucket.into(), key: key.into() })
    }

    /// The key as a prefix that only what lies under it has.
    fn folder(&self) -> String {
        if self.key.is_empty() || self.key.ends_with('/') { self.key.clone() } else { format!("{}/", self.key) }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{SCHEME}{}/{}", self.bucket, self.key)
    }
}

/// An object as it was listed. Every read is pinned to its ETag, so a run never mixes two versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Object {
    pub address: Address,
    pub size: u64,
    pub modified: Option<SystemTime>,
    etag: String,
}
