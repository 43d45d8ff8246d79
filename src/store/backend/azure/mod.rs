//! Azure Blob Storage. Its containers are the buckets, and `CONTAINER@ACCOUNT` names one in another account.

mod account;

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::Node;
use ureq::http::Method;

use self::account::Account;
use super::objects::{Bucket, Page, Unfinished};
use super::web::streamed::changed;
use super::web::{Body, Reply, Request, decoded, encoded_path, growth, xml_text};
use super::{ARCHIVED, Entry, FileVersion};
use crate::data::{Error, Result};

/// Starts the tag of an append blob until it is examined. Azure's own logs are such blobs, and grow as they are read.
const APPENDED: &str = "appended ";

pub struct Azure {
    account: Account,
    container: String,
}

fn not_azure() -> Error {
    Error::run("the reply is not Azure's").with_help("check the account's endpoint")
}

/// Headers have quotes around an ETag, and listings do not.
fn tag(etag: &str, kind: Option<&str>, tier: Option<&str>) -> String {
    match (kind, tier) {
        (_, Some("Archive")) => ARCHIVED.into(),
        (Some("AppendBlob"), _) => format!("{APPENDED}{}", etag.trim_matches('"')),
        _ => etag.trim_matches('"').into(),
    }
}

fn listed(node: Node) -> Option<Entry> {
    let name = node.children().find(|child| child.has_tag_name("Name"))?;
    let name = if name.attribute("Encoded") == Some("true") { decoded(name.text()?) } else { name.text()?.into() };
    let text = |tag| node.descendants().find(|child| child.has_tag_name(tag))?.text();
    // In an account with a hierarchical namespace, a folder is listed as an empty blob.
    if !node.has_tag_name("Blob") || text("ResourceType") == Some("directory") || text("hdi_isfolder") == Some("true") {
        return Some(Entry::folder(&name));
    }
    let modified = text("Last-Modified").and_then(Reply::parse_time);
    let etag = Some(tag(text("Etag")?, text("BlobType"), text("AccessTier")));
    Some(Entry { name, is_folder: false, size: text("Content-Length")?.parse().ok()?, modified, etag })
}

fn block_id(upload: &Unfinished) -> String {
    BASE64_STANDARD.encode(format!("{}{:05}", upload.id, upload.parts.len()))
}

impl Azure {
    fn about<'a>(&self, method: Method, key: &str) -> Request<'a> {
        Request::new(method, format!("{}/{}/{}", self.account.endpoint, self.container, encoded_path(key)))
    }

    fn send(&self, request: Request) -> Result<Reply> {
        let reply = self.account.ask(request)?;
        match reply.status {
            200..300 => Ok(reply),
            412 | 416 => Err(changed()),
            _ => Err(self.account.explain(&reply)),
        }
    }

    fn list(&self, request: Request, token: Option<&str>) -> Result<Page> {
        let page = |page: Node| {
            let lists = page.children().filter(|node| matches!(node.tag_name().name(), "Blobs" | "Containers"));
            let entries = lists.flat_map(|list| list.children()).filter(Node::is_element).map(listed);
            Some((entries.collect::<Option<_>>()?, xml_text(page, "NextMarker").map(String::from)))
        };
        let reply = self.send(request.query("comp", "list").query_if("marker", token))?;
        reply.xml("EnumerationResults", page).ok_or_else(not_azure)
    }
}

impl Bucket for Azure {
    const SCHEME: &str = "az";

    fn new(name: &str) -> Result<Self> {
        let (container, account) = name.split_once('@').map_or((name, None), |(name, account)| (name, Some(account)));
        let account = account.map(|account| account.trim_end_matches(".blob.core.windows.net"));
        Ok(Self { account: Account::new(account)?, container: container.into() })
    }

    fn buckets(&self, token: Option<&str>) -> Result<Page> {
        self.list(Request::get(format!("{}/", self.account.endpoint)), token)
    }

    fn head(&self, key: &str) -> Result<Option<Entry>> {
        let reply = self.account.ask(self.about(Method::HEAD, key))?;
        if !reply.is_success() || reply.header("x-ms-meta-hdi_isfolder") == Some("true") {
            return Ok(None);
        }
        let blob = reply.entry().ok_or_else(not_azure)?;
        let etag =
            blob.etag.as_ref().map(|it| tag(it, reply.header("x-ms-blob-type"), reply.header("x-ms-access-tier")));
        Ok(Some(Entry { etag, ..blob }))
    }

    fn page(&self, prefix: &str, one_level: bool, token: Option<&str>) -> Result<Page> {
        let request = Request::get(format!("{}/{}", self.account.endpoint, self.container));
        let request = request.query("restype", "container").query("include", "metadata");
        let request = request.query_if("prefix", Some(prefix).filter(|prefix| !prefix.is_empty()));
        self.list(request.query_if("delimiter", one_level.then_some("/")), token)
    }

    fn examine(&self, blob: Entry) -> Result<Entry> {
        let Some(etag) = blob.etag.as_ref().and_then(|etag| etag.strip_prefix(APPENDED)) else { return Ok(blob) };
        let fetch = |range: &Range<u64>| self.send(self.about(Method::GET, &blob.name).range(range));
        Ok(Entry { etag: Some(growth::tag_with_ends(etag, blob.size, None, &fetch)?), ..blob })
    }

    fn get(&self, key: &str, version: &FileVersion, range: &Range<u64>) -> Result<Body> {
        let fetch = |range: &Range<u64>| self.send(self.about(Method::GET, key).range(range));
        if !growth::has_ends(version) {
            let etag = version.etag.as_ref().map(|etag| format!("\"{etag}\""));
            return self.send(self.about(Method::GET, key).range(range).header_if("if-match", etag))?.into_range(range);
        }
        let reply = fetch(range)?;
        growth::check(version, &tag(reply.header("etag").unwrap_or_default(), None, None), reply.size(), &fetch)?;
        reply.into_range(range)
    }

    /// Blocks need no upload to be started. The id only keeps them apart from those of another run.
    fn begin(&self, _: &str) -> Result<String> {
        Ok(format!("{:016x}", fastrand::u64(..)))
    }

    fn send_part(&self, upload: &Unfinished, bytes: &[u8]) -> Result<String> {
        if bytes.is_empty() {
            return Ok(String::new());
        }
        let id = block_id(upload);
        self.send(self.about(Method::PUT, &upload.key).query("comp", "block").query("blockid", &id).body(bytes))?;
        Ok(format!("<Latest>{id}</Latest>"))
    }

    fn complete(&self, upload: &Unfinished, _: &[u8]) -> Result<()> {
        let list =
            format!("<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>{}</BlockList>", upload.parts.concat());
        let request = self.about(Method::PUT, &upload.key);
        self.send(match upload.sent {
            0 => request.header("x-ms-blob-type", "BlockBlob").body(&[]),
            _ => request.query("comp", "blocklist").body(list.as_bytes()),
        })?;
        Ok(())
    }

    /// Azure has no request for it, and drops blocks that were never committed after a week.
    fn abort(&self, _: &Unfinished) -> Result<()> {
        Ok(())
    }

    fn delete(&self, key: &str) -> Result<()> {
        let reply = self.account.ask(self.about(Method::DELETE, key))?;
        if reply.is_success() || reply.status == 404 { Ok(()) } else { Err(self.account.explain(&reply)) }
    }
}
