//! A server's reply, and what it says of a file or of a refusal.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use roxmltree::{Document, Node};
use ureq::http::{HeaderMap, Response, StatusCode};

use crate::data::{Error, Result};
use crate::store::backend::Entry;
use crate::store::backend::tree::whole_seconds;

const LONGEST_REPLY: u64 = 64 << 20;
/// A body of at most this length is read at once, so that its connection can be used again.
pub(super) const SHORT_REPLY: u64 = 256 << 10;
const LONGEST_PAUSE: u64 = 30;

pub type Body = Box<dyn Read + Send + Sync>;

pub struct Reply {
    pub status: u16,
    headers: HeaderMap,
    bytes: Vec<u8>,
    /// In place of `bytes`.
    stream: Option<Body>,
}

impl Reply {
    pub(super) fn receive(response: Response<ureq::Body>, is_streamed: bool) -> Result<Self, ureq::Error> {
        let (head, body) = response.into_parts();
        let mut reply = Self { status: head.status.as_u16(), headers: head.headers, bytes: Vec::new(), stream: None };
        if is_streamed && reply.is_success() && body.content_length().is_none_or(|length| length > SHORT_REPLY) {
            reply.stream = Some(Box::new(body.into_reader()));
        } else {
            reply.bytes = body.into_with_config().limit(LONGEST_REPLY).read_to_vec()?;
        }
        Ok(reply)
    }

    pub fn is_success(&self) -> bool {
        self.status / 100 == 2
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn into_response(self) -> Response<bytes::Bytes> {
        let mut response = Response::new(self.bytes.into());
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or_default();
        *response.headers_mut() = self.headers;
        response
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The start of the body, which is left to be read, also if it is streamed.
    pub fn peek(&mut self) -> Result<String> {
        const PEEKED: u64 = 1024;
        let Some(mut stream) = self.stream.take() else { return Ok(self.text().into()) };
        let mut start = Vec::new();
        let read = stream.by_ref().take(PEEKED).read_to_end(&mut start);
        read.map_err(|cause| Error::run(format!("the server broke off: {cause}")))?;
        let text = String::from_utf8_lossy(&start).into_owned();
        self.stream = Some(Box::new(Cursor::new(start).chain(stream)));
        Ok(text)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.bytes).ok()
    }

    /// What `read` makes of the document, if its root element has this name.
    pub fn xml<T>(&self, root: &str, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
        let text = self.text();
        let document = Document::parse(text.trim_start()).ok()?;
        Some(document.root_element()).filter(|element| element.has_tag_name(root)).and_then(read)
    }

    pub fn into_body(self) -> Body {
        self.stream.unwrap_or_else(|| Box::new(Cursor::new(self.bytes)))
    }

    /// The body, if it starts where the range that was asked for does.
    pub fn into_range(self, range: &Range<u64>) -> Result<Body> {
        let stated = self.header("content-range").and_then(|range| range.strip_prefix("bytes ")?.split_once('-'));
        let start = stated.map_or((self.status == 200).then_some(0), |(start, _)| start.parse().ok());
        if start.is_some_and(|start| start != range.start) {
            return Err(Error::run("the server sent another part of it than was asked for"));
        }
        Ok(Box::new(self.into_body().take(range.end - range.start)))
    }

    /// That of the whole file, even if the reply has only a range of it.
    pub fn size(&self) -> Option<u64> {
        match self.header("content-range") {
            Some(range) => range.rsplit_once('/')?.1.parse().ok(),
            None => self.header("content-length").filter(|_| self.status == 200)?.parse().ok(),
        }
    }

    pub fn time(&self, header: &str) -> Option<SystemTime> {
        Self::parse_time(self.header(header)?)
    }

    /// As headers or as listings write it.
    pub fn parse_time(text: &str) -> Option<SystemTime> {
        let time = text.parse().or_else(|_| jiff::fmt::rfc2822::parse(text).map(|time| time.timestamp()));
        whole_seconds(time.ok()?.as_second())
    }

    /// The file that the headers describe.
    pub fn entry(&self) -> Option<Entry> {
        let etag = self.header("etag").map(String::from);
        Some(Entry { size: self.size()?, modified: self.time("last-modified"), etag, ..Entry::default() })
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 429 | 500 | 502..=504) || self.code().as_deref() == Some("RequestTimeout")
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.header("retry-after")?.parse::<u64>().ok()?.min(LONGEST_PAUSE)))
    }

    pub(super) fn xml_code(&self) -> Option<String> {
        self.xml("Error", |error| xml_text(error, "Code").map(String::from))
    }

    /// The service's one word for a refusal.
    pub fn code(&self) -> Option<String> {
        let in_json = || {
            let json: serde_json::Value = self.json()?;
            let places = ["/error/errors/0/reason", "/RemoteException/exception"];
            places.iter().find_map(|place| json.pointer(place)?.as_str()).map(String::from)
        };
        let is_word = |code: &String| code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphabetic());
        let refusal = Some(self).filter(|reply| !reply.is_success())?;
        refusal.header("x-ms-error-code").map(String::from).or_else(|| self.xml_code()).or_else(in_json).filter(is_word)
    }

    /// `help` is for a refusal that trying again would not change.
    pub fn refusal(&self, help: &str) -> Error {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        let status = format!("{} {}", self.status, reason.unwrap_or_default());
        let code = self.code().map(|code| format!(", {code}")).unwrap_or_default();
        Error::run(format!("the server answered {}{code}", status.trim_end())).with_help(match self.status {
            407 => "the proxy wants a user and a password: put them in its variable, as in http://USER:PASSWORD@HOST",
            _ if self.may_pass() => "try again later",
            _ => help,
        })
    }
}

/// The text of an element's child.
pub fn xml_text<'a>(element: Node<'a, '_>, child: &str) -> Option<&'a str> {
    element.children().find(|node| node.has_tag_name(child))?.text()
}
