//! The HTTP server: its limits, its key and its answers.

use std::convert::Infallible;
use std::io::Read;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::Warn;
use super::segment::{self, Body, Received, Refusal};
use super::writer::Writer;
use crate::data::{Error, Result};

/// Before and after gzip.
const LARGEST_BODY: usize = 1 << 20;
/// So much of a body that is too large is still read, since a client that is cut off never sees the answer.
const LARGEST_DISCARDED: usize = 64 << 20;
const LARGEST_HEAD: usize = 64 << 10;
/// For a request's head, and again for its body.
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_CONNECTIONS: usize = 512;
const MOST_REASONS: usize = 100;

pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    key: Option<String>,
}

impl Listener {
    pub fn bind(address: &str, key: Option<String>) -> Result<Self> {
        let found = address.to_socket_addrs().ok().and_then(|mut found| found.next()).ok_or_else(|| {
            Error::usage(format!("`{address}` is not an address to listen on"))
                .with_help("write HOST:PORT, such as 127.0.0.1:8080")
        })?;
        if key.as_ref().is_some_and(|key| key.trim().is_empty() || key.contains(':')) {
            return Err(Error::usage("the key cannot be empty or hold a colon"));
        }
        if key.is_none() && !found.ip().is_loopback() {
            let error = Error::usage(format!("anyone who can reach {found} could add events"));
            return Err(error.with_help("set a write key with --key, or listen on 127.0.0.1"));
        }
        let bound = std::net::TcpListener::bind(found).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket, key })
        });
        bound.map_err(|cause| Error::run(format!("cannot listen on {found}: {cause}")))
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) async fn serve(self, writer: Writer, warn: Warn) -> Result<()> {
        let socket = tokio::net::TcpListener::from_std(self.socket)
            .map_err(|cause| Error::run(format!("cannot listen on {}: {cause}", self.address)))?;
        let endpoint = Arc::new(Endpoint { key: self.key, writer, warn, rejected: AtomicUsize::new(0) });
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        loop {
            let place = places.clone().acquire_owned().await;
            let Ok((stream, _)) = socket.accept().await else {
                // Such as too many open files, which passes as connections end.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            let endpoint = endpoint.clone();
            tokio::spawn(async move {
                let service = service_fn(|request| async { Ok::<_, Infallible>(endpoint.answer(request).await) });
                let mut server = http1::Builder::new();
                server
                    .timer(TokioTimer::new())
                    .header_read_timeout(PATIENCE)
                    .max_buf_size(LARGEST_HEAD)
                    .half_close(true);
                // A connection that breaks is its client's concern.
                _ = server.serve_connection(TokioIo::new(stream), service).await;
                drop(place);
            });
        }
    }
}

struct Endpoint {
    key: Option<String>,
    writer: Writer,
    warn: Warn,
    /// How many events were left out of batches that were stored.
    rejected: AtomicUsize,
}

impl Endpoint {
    async fn answer(&self, request: Request<Incoming>) -> Response<String> {
        let asked_headers = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let (status, body) = match self.take(request).await {
            Ok(rejected) if rejected.is_empty() => (StatusCode::OK, json!({ "success": true })),
            Ok(rejected) => (StatusCode::OK, json!({ "success": true, "rejected": rejected })),
            Err(Refusal(status, message)) => {
                (status, json!({ "success": false, "code": status.canonical_reason(), "message": message }))
            }
        };
        let mut response = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::ALLOW, "POST, OPTIONS")
            .header(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")
            .header(header::ACCESS_CONTROL_ALLOW_METHODS, "POST, OPTIONS")
            .header(header::ACCESS_CONTROL_MAX_AGE, "86400");
        let usual_headers = HeaderValue::from_static("Authorization, Content-Type, Content-Encoding");
        response = response.header(header::ACCESS_CONTROL_ALLOW_HEADERS, asked_headers.unwrap_or(usual_headers));
        if status == StatusCode::UNAUTHORIZED {
            response = response.header(header::WWW_AUTHENTICATE, "Basic realm=\"capture\"");
        }
        response.body(body.to_string()).expect("every header is valid")
    }

    /// Gives the reasons for the first events that it left out.
    async fn take(&self, request: Request<Incoming>) -> Result<Vec<String>, Refusal> {
        let (head, body) = request.into_parts();
        let slow =
            |_| Refusal(StatusCode::REQUEST_TIMEOUT, format!("the body took over {} seconds", PATIENCE.as_secs()));
        let bytes = timeout(PATIENCE, receive(body)).await.map_err(slow)??;
        let call = segment::call_at(head.uri.path()).ok_or_else(|| {
            Refusal(StatusCode::NOT_FOUND, "post to /v1/track, /v1/page, /v1/identify or /v1/batch".into())
        })?;
        match head.method {
            Method::POST => {}
            Method::OPTIONS => return Ok(Vec::new()),
            _ => return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "use POST".into())),
        }
        let bytes = decoded(&head.headers, bytes)?;
        let body = Body::parse(&bytes);
        if let Some(key) = &self.key {
            let offered = basic_user(&head.headers).or_else(|| body.as_ref().ok()?.write_key());
            if !offered.is_some_and(|offered| is_same_secret(&offered, key)) {
                return Err(Refusal(StatusCode::UNAUTHORIZED, "the write key is missing or wrong".into()));
            }
        }
        let Received { events, mut rejected } = body?.events(call, jiff::Timestamp::now())?;
        // The cause names paths, so it goes to the terminal and not to the client.
        let unstored =
            |_| Refusal(StatusCode::SERVICE_UNAVAILABLE, "the events could not be stored: send them again".into());
        self.writer.store(events).await.map_err(unstored)?;
        self.report(&rejected);
        rejected.truncate(MOST_REASONS);
        Ok(rejected)
    }

    /// Few clients read a success, so the terminal hears too, each time that the total has doubled.
    fn report(&self, rejected: &[String]) {
        let Some(latest) = rejected.last() else { return };
        let before = self.rejected.fetch_add(rejected.len(), Ordering::Relaxed);
        let total = before + rejected.len();
        if before.checked_ilog2() < total.checked_ilog2() {
            (self.warn)(&format!("events left out of their batches so far: {total}. The latest was {latest}"));
        }
    }
}

async fn receive(mut body: Incoming) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    let mut length = 0;
    let is_hopeless = body.size_hint().lower() > LARGEST_DISCARDED as u64;
    while !is_hopeless
        && length <= LARGEST_DISCARDED
        && let Some(frame) = body.frame().await
    {
        let frame = frame.map_err(|cause| Refusal::malformed(format!("the body is broken: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        length += data.len();
        if length <= LARGEST_BODY {
            bytes.extend_from_slice(&data);
        }
    }
    if is_hopeless || length > LARGEST_BODY { Err(Refusal::too_large("the body", LARGEST_BODY)) } else { Ok(bytes) }
}

fn decoded(headers: &HeaderMap, bytes: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    match headers.get(header::CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => Ok(bytes),
        Some(b"gzip" | b"x-gzip") => {
            let mut plain = Vec::new();
            let read = MultiGzDecoder::new(&*bytes).take(LARGEST_BODY as u64 + 1).read_to_end(&mut plain);
            let length = read.map_err(|cause| Refusal::malformed(format!("the body is not gzip: {cause}")))?;
            if length > LARGEST_BODY { Err(Refusal::too_large("the unpacked body", LARGEST_BODY)) } else { Ok(plain) }
        }
        Some(_) => Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the only content encoding is gzip".into())),
    }
}

/// Segment's clients send the key as a user name with no password.
fn basic_user(headers: &HeaderMap) -> Option<String> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(decoded).ok()?.split(':').next().map(String::from)
}

/// It takes as long wherever the first difference is.
fn is_same_secret(offered: &str, key: &str) -> bool {
    offered.len() == key.len()
        && offered.bytes().zip(key.bytes()).fold(0, |differs, (one, other)| differs | one ^ other) == 0
}
