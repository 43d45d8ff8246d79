//! S3, and the stores that speak its protocol.

mod client;
mod credentials;
mod settings;

use std::ops::Range;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use roxmltree::Node;
use ureq::http::Method;

pub use self::client::S3;
use super::objects::{Bucket, Page, Unfinished};
use super::web::streamed::changed;
use super::web::{Body, Reply, Request, decoded, encoded_path, xml_text};
use super::{ARCHIVED, Entry, FileVersion};
use crate::data::{Error, Result};

/// The tag of an object in a listing, if only its own headers can tell whether it is archived.
const MAYBE_ARCHIVED: &str = "maybe archived";
/// Intelligent-Tiering archives no younger object.
const AGE_FOR_TIERING: Duration = Duration::from_hours(89 * 24);

fn not_s3() -> Error {
    Error::run("the reply is not S3's").with_help("check AWS_ENDPOINT_URL")
}

/// The URL is a path within the bucket, until the request is sent.
fn about<'a>(method: Method, key: &str) -> Request<'a> {
    Request::new(method, format!("/{}", encoded_path(key)))
}

fn listed_object(object: Node, name: String) -> Option<Entry> {
    let modified = xml_text(object, "LastModified").and_then(Reply::parse_time);
    let is_doubtful = match xml_text(object, "StorageClass") {
        Some("GLACIER" | "DEEP_ARCHIVE") => true,
        Some("INTELLIGENT_TIERING") => modified.and_then(|time| time.elapsed().ok()) > Some(AGE_FOR_TIERING),
        _ => false,
    };
    let etag = if is_doubtful { Some(MAYBE_ARCHIVED) } else { xml_text(object, "ETag") }.map(String::from);
    Some(Entry { name, is_folder: false, size: xml_text(object, "Size")?.parse().ok()?, modified, etag })
}

fn listing(page: Node) -> Option<Page> {
    let is_encoded = xml_text(page, "EncodingType") == Some("url");
    let key = |node, tag| {
        xml_text(node, tag).map(|key| if is_encoded { decoded(&key.replace('+', " ")) } else { key.into() })
    };
    let mut entries = Vec::new();
    for node in page.children() {
        match node.tag_name().name() {
            "Contents" => entries.push(listed_object(node, key(node, "Key")?)?),
            "CommonPrefixes" => entries.push(Entry::folder(&key(node, "Prefix")?)),
            _ => {}
        }
    }
    let next = xml_text(page, "NextContinuationToken").map(String::from);
    // A server that knows only the older kind of listing would otherwise lose all but its first page.
    (next.is_some() || xml_text(page, "IsTruncated") != Some("true")).then_some((entries, next))
}

impl Bucket for S3 {
    const SCHEME: &str = "s3";
    const MAY_GROW: bool = false;

    fn new(name: &str) -> Result<Self> {
        Self::with_settings(name)
    }

    fn buckets(&self, token: Option<&str>) -> Result<Page> {
        let reply = self.send(Request::get("/").query_if("continuation-token", token))?;
        let names = |all: Node| {
            let buckets = all.descendants().filter(|node| node.has_tag_name("Bucket"));
            let names = buckets.filter_map(|bucket| xml_text(bucket, "Name")).map(Entry::folder);
            Some((names.collect(), xml_text(all, "ContinuationToken").map(String::from)))
        };
        reply.xml("ListAllMyBucketsResult", names).ok_or_else(not_s3)
    }

    fn head(&self, key: &str) -> Result<Option<Entry>> {
        let reply = self.ask(about(Method::HEAD, key))?;
        if !reply.is_success() {
            return Ok(None);
        }
        let mut object = reply.entry().ok_or_else(not_s3)?;
        let is_cold = matches!(reply.header("x-amz-storage-class"), Some("GLACIER" | "DEEP_ARCHIVE"));
        let is_restored = reply.header("x-amz-restore").is_some_and(|it| it.contains("ongoing-request=\"false\""));
        if is_cold && !is_restored || reply.header("x-amz-archive-status").is_some() {
            object.etag = Some(ARCHIVED.into());
        }
        Ok(Some(object))
    }

    fn page(&self, prefix: &str, one_level: bool, token: Option<&str>) -> Result<Page> {
        let request = Request::get("/").query("list-type", "2").query("encoding-type", "url").query("prefix", prefix);
        let request = request.query_if("delimiter", one_level.then_some("/")).query_if("continuation-token", token);
        self.send(request)?.xml("ListBucketResult", listing).ok_or_else(not_s3)
    }

    fn examine(&self, object: Entry) -> Result<Entry> {
        if object.etag.as_deref() != Some(MAYBE_ARCHIVED) {
            return Ok(object);
        }
        let unknown = || Error::run("the server does not say whether it is archived");
        Ok(Entry { name: object.name.clone(), ..self.head(&object.name)?.ok_or_else(unknown)? })
    }

    fn get(&self, key: &str, version: &FileVersion, range: &Range<u64>) -> Result<Body> {
        let etag = version.etag.as_deref().filter(|etag| !etag.is_empty());
        let reply = self.send(about(Method::GET, key).range(range).header_if("if-match", etag))?;
        // Not every store heeds the condition.
        let is_other = etag.zip(reply.header("etag")).is_some_and(|(a, b)| a.trim_matches('"') != b.trim_matches('"'));
        if is_other { Err(changed()) } else { reply.into_range(range) }
    }

    fn begin(&self, key: &str) -> Result<String> {
        let reply = self.send(about(Method::POST, key).query("uploads", ""))?;
        reply.xml("InitiateMultipartUploadResult", |it| xml_text(it, "UploadId").map(String::from)).ok_or_else(not_s3)
    }

    /// A bucket with Object Lock takes no part that lacks a checksum.
    fn send_part(&self, upload: &Unfinished, bytes: &[u8]) -> Result<String> {
        let request = about(Method::PUT, &upload.key).query("partNumber", &(upload.parts.len() + 1).to_string());
        let request = request.query("uploadId", &upload.id);
        let reply = self.send(request.header("content-md5", BASE64_STANDARD.encode(Md5::digest(bytes))).body(bytes))?;
        reply.header("etag").map(String::from).ok_or_else(not_s3)
    }

    fn complete(&self, upload: &Unfinished, _: &[u8]) -> Result<()> {
        let part = |(etag, number)| format!("<Part><ETag>{etag}</ETag><PartNumber>{number}</PartNumber></Part>");
        let parts = String::from_iter(upload.parts.iter().zip(1..).map(part));
        let body = format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>");
        self.send(about(Method::POST, &upload.key).query("uploadId", &upload.id).body(body.as_bytes())).map(drop)
    }

    fn abort(&self, upload: &Unfinished) -> Result<()> {
        self.ask(about(Method::DELETE, &upload.key).query("uploadId", &upload.id)).map(drop)
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.send(about(Method::DELETE, key)).map(drop)
    }
}
