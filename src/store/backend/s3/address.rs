//! A bucket and a key.

use std::fmt;

use crate::data::{Error, Result};

const SCHEME: &str = "s3://";

#[derive(Clone)]
pub struct Address {
    pub bucket: String,
    /// As it is stored: a URL's key is not percent-decoded.
    pub key: String,
}

impl Address {
    /// `url` starts with the scheme.
    pub fn parse(url: &str) -> Result<Self> {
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
    pub fn folder(&self) -> String {
        if self.key.is_empty() || self.key.ends_with('/') { self.key.clone() } else { format!("{}/", self.key) }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{SCHEME}{}/{}", self.bucket, self.key)
    }
}
