//! What the stores that speak HTTP share: requests that are retried, ranges that are streamed, and credentials.
//! An error names a host and a service's error code. It never quotes a URL or a reply, which may hold secrets.

mod agent;
pub mod credentials;
pub mod growth;
mod netrc;
mod proxy;
mod reply;
pub mod streamed;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{ErrorKind, Seek};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::http::request::Parts;
use ureq::http::{self, Method};
use url::Url;

pub use self::reply::{Body, Reply, xml_text};
use super::retry::{USUAL_ATTEMPTS, with_backoff};
use crate::data::{Error, Result};
use crate::store::url_secrets;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_PATHS: &AsciiSet = &RESERVED.remove(b'/');
const MOST_REDIRECTS: usize = 10;

/// A host that has answered once is worth waiting for again. Any other may be a mistake, which should soon be told.
static ANSWERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// One that is empty is not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn encoded_path(path: &str) -> String {
    utf8_percent_encode(path, RESERVED_IN_PATHS).to_string()
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[derive(Clone)]
pub struct Request<'a> {
    pub method: Method,
    pub url: String,
    headers: Vec<(String, String)>,
    body: Payload<'a>,
    /// Whether a long reply is left to be read as it arrives.
    is_streamed: bool,
}

#[derive(Clone, Copy)]
enum Payload<'a> {
    Bytes(&'a [u8]),
    File(&'a File),
}

impl<'a> Request<'a> {
    pub fn new(method: Method, url: impl Into<String>) -> Self {
        Self { method, url: url.into(), headers: Vec::new(), body: Payload::Bytes(&[]), is_streamed: false }
    }

    pub fn get(url: impl Into<String>) -> Self {
        Self::new(Method::GET, url)
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        let separator = if self.url.contains('?') { '&' } else { '?' };
        self.url = format!("{}{separator}{name}={}", self.url, encoded(value));
        self
    }

    pub fn query_if(self, name: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |request, value| request.query(name, value))
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn header_if(self, name: &str, value: Option<impl Into<String>>) -> Self {
        value.into_iter().fold(self, |request, value| request.header(name, value))
    }

    pub fn body(self, bytes: &'a [u8]) -> Self {
        Self { body: Payload::Bytes(bytes), ..self }.header("content-length", bytes.len().to_string())
    }

    pub fn file(self, file: &'a File) -> Self {
        Self { body: Payload::File(file), ..self }
    }

    pub fn streamed(self) -> Self {
        Self { is_streamed: true, ..self }
    }

    /// The range is not empty.
    pub fn range(self, range: &Range<u64>) -> Self {
        self.header("range", format!("bytes={}-{}", range.start, range.end - 1)).streamed()
    }

    fn head(&self) -> Result<Parts> {
        let head = http::Request::builder().method(&self.method).uri(&self.url);
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value)).body(());
        let head = head.ok().filter(|head| head.uri().host().is_some_and(|host| !host.is_empty()));
        let head = head.filter(|head| matches!(head.uri().scheme_str(), Some("http" | "https")));
        let invalid = || Error::run("the server's address is no URL").with_help("write it as https://HOST[:PORT]");
        Ok(head.ok_or_else(invalid)?.into_parts().0)
    }
}

#[derive(Clone, Debug)]
pub struct Client {
    pub attempts: u32,
    /// A PEM file of the certificates to trust, in place of the system's.
    pub ca_bundle: Option<String>,
    /// Whether the server is part of this machine, if it is there at all: it needs no proxy, and little time.
    pub is_metadata: bool,
}

impl Default for Client {
    fn default() -> Self {
        Self { attempts: USUAL_ATTEMPTS, ca_bundle: None, is_metadata: false }
    }
}

impl Client {
    /// The server's last reply, of any status. `sign` is called for each attempt, since a signature covers the time.
    pub fn send(&self, request: &Request, sign: &dyn Fn(&mut Parts) -> Result<()>) -> Result<Reply> {
        let unsigned = request.head()?;
        let host = unsigned.uri.authority().map_or("", |host| host.as_str().rsplit('@').next().unwrap_or_default());
        let proxy = if self.is_metadata { None } else { proxy::for_uri(&unsigned.uri)? };
        let route = proxy.as_ref().map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        let agent = agent::for_request(self, &unsigned.uri, proxy)?;
        let mut pause = None;
        let attempt = || {
            pause.take().into_iter().for_each(std::thread::sleep);
            let mut head = unsigned.clone();
            sign(&mut head)?;
            let outcome = exchange(&agent, head, request);
            pause = outcome.as_ref().ok().and_then(Reply::retry_after);
            Ok(outcome)
        };
        let may_pass = |outcome: &Result<Result<Reply, ureq::Error>>| match outcome {
            Ok(Ok(reply)) => reply.may_pass(),
            Ok(Err(cause)) => is_broken(cause) || !is_about_tls(cause) && ANSWERED.lock().contains(host),
            Err(_) => false,
        };
        let reply = with_backoff(self.attempts, attempt, may_pass)?;
        let reply = reply.map_err(|cause| no_answer(&format!("{host}{}", route.unwrap_or_default()), &cause))?;
        ANSWERED.lock().insert(host.into());
        Ok(reply)
    }

    /// Follows redirects. Each host is sent its own password, if one was typed into a URL or is in `.netrc`.
    /// The `user` is for the first.
    pub fn follow(&self, request: &Request, user: &str) -> Result<(Reply, Url)> {
        let invalid = |_| Error::run("the server redirects to something that is no URL");
        let mut url = Url::parse(&request.url).map_err(|_| Error::usage("the URL is not valid"))?;
        let first = url.origin();
        for _ in 0..=MOST_REDIRECTS {
            let is_first = url.origin() == first;
            let user = if is_first { user } else { "" };
            let typed = url_secrets::login(url.host_str().unwrap_or_default(), url.port_or_known_default(), user);
            let login = typed.filter(|_| is_first).or_else(|| netrc::login(url.host_str()?, user));
            let basic = login.map(|login| format!("Basic {}", BASE64_STANDARD.encode(login)));
            url.set_fragment(None);
            let next = Request { url: url.to_string(), ..request.clone() }.header_if("authorization", basic);
            let reply = self.send(&next, &|_| Ok(()))?;
            let is_moved =
                matches!(reply.status, 307 | 308) || request.method == Method::GET && reply.status / 100 == 3;
            let Some(location) = reply.header("location").filter(|_| is_moved) else { return Ok((reply, url)) };
            let target = url.join(location).map_err(invalid)?;
            if url.scheme() == "https" && target.scheme() != "https" {
                return Err(Error::run("the server redirects from HTTPS to a URL that is not encrypted"));
            }
            url = target;
        }
        Err(Error::run(format!("the server redirects more than {MOST_REDIRECTS} times")))
    }
}

fn exchange(agent: &agent::Agent, mut head: Parts, request: &Request) -> Result<Reply, ureq::Error> {
    let agent = agent.addressed(&mut head)?;
    let response = match request.body {
        Payload::File(mut file) => {
            file.rewind()?;
            agent.run(http::Request::from_parts(head, file))
        }
        Payload::Bytes(bytes) if head.method == Method::PUT || head.method == Method::POST => {
            agent.run(http::Request::from_parts(head, bytes))
        }
        Payload::Bytes(_) => agent.run(http::Request::from_parts(head, ())),
    };
    let mut reply = Reply::receive(response?, request.is_streamed)?;
    // S3 may fail to complete an upload after it has sent its status.
    if request.method == Method::POST && reply.status == 200 && reply.xml_code().is_some() {
        reply.status = 500;
    }
    Ok(reply)
}

/// Whether something is at that address, but the exchange with it did not finish.
fn is_broken(cause: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionRefused, ConnectionReset, UnexpectedEof};
    let kinds = [BrokenPipe, ConnectionAborted, ConnectionRefused, ConnectionReset, UnexpectedEof];
    matches!(cause, ureq::Error::Io(cause) if kinds.contains(&cause.kind()))
}

fn is_about_tls(cause: &ureq::Error) -> bool {
    match cause {
        ureq::Error::Io(cause) => cause.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()),
        cause => matches!(cause, ureq::Error::Rustls(_) | ureq::Error::Tls(_)),
    }
}

fn no_answer(host: &str, cause: &ureq::Error) -> Error {
    use ureq::Error::{BodyExceedsLimit, ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Rustls, Timeout};
    // The other errors may quote the URL.
    let words = match cause {
        Io(cause) => cause.to_string(),
        Rustls(cause) => cause.to_string(),
        ConnectProxyFailed(_) | ConnectionFailed | HostNotFound | Timeout(_) => cause.to_string(),
        BodyExceedsLimit(_) => "its reply is too long".into(),
        _ => "the exchange broke down".into(),
    };
    if !is_about_tls(cause) {
        return Error::run(format!("no answer from {host}: {words}"));
    }
    Error::run(format!("no secure connection to {host}: {words}")).with_help(if words.contains("certificate") {
        "check the host's name, or name a PEM file with its certificate authority in SSL_CERT_FILE"
    } else {
        "check that the server speaks HTTPS on that port"
    })
}
