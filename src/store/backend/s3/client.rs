//! Signed requests, retried while they may yet succeed. An error has the store's code, but none of its other words.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use ureq::Agent;
use ureq::http::{self, Response};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::settings::AwsSettings;
use crate::data::{Error, Result};
use crate::store::backend::retry::with_backoff;

const LARGEST_REPLY: u64 = 64 << 20;

/// One for the process, so that connections are reused.
static AGENT: OnceLock<Result<Agent>> = OnceLock::new();
/// The regions that buckets said they are in.
static REGIONS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

fn regions() -> MutexGuard<'static, BTreeMap<String, String>> {
    REGIONS.lock()
}

pub struct Request<'a> {
    method: &'static str,
    url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Cow<'a, [u8]>,
}

impl Request<'_> {
    pub fn of<'a, A: S3Action<'a>>(action: &A) -> Self {
        let url = action.sign(Duration::from_hours(1)).into();
        Self { method: A::METHOD.to_str(), url, headers: Vec::new(), body: Cow::default() }
    }
}

pub struct Reply(pub Response<Vec<u8>>);

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    pub fn parse<T, E>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
        parse(&String::from_utf8_lossy(self.0.body())).map_err(|_| not_s3())
    }

    fn code(&self) -> Option<&str> {
        let (_, error) = str::from_utf8(self.0.body()).ok()?.split_once("<Error")?;
        let (code, _) = error.split_once("<Code>")?.1.split_once("</Code>")?;
        Some(code).filter(|code| code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphabetic()))
    }
}

pub fn not_s3() -> Error {
    Error::run("the reply is not S3's").with_help("check AWS_ENDPOINT_URL")
}

pub struct Client {
    pub bucket: String,
    settings: AwsSettings,
}

/// Makes a request afresh for each attempt, since its signature covers the time and the region.
type Make<'m, 'b> = &'m dyn Fn(&Bucket, Option<&Credentials>) -> Request<'b>;

impl Client {
    pub fn new(bucket: &str) -> Result<Self> {
        Ok(Self { bucket: bucket.into(), settings: AwsSettings::load()? })
    }

    /// The reply, if it is a success.
    pub fn send(&self, make: Make) -> Result<Reply> {
        self.ask(make)?.map_err(|refusal| self.explain(&refusal))
    }

    /// A success, or the store's last refusal. It is an error if the store cannot be reached.
    pub fn ask(&self, make: Make) -> Result<Result<Reply, Reply>> {
        let agent = AGENT.get_or_init(|| self.agent()).clone()?;
        let ask_at = |bucket: &Bucket| {
            let attempt = || {
                let request = make(bucket, self.settings.credentials.as_ref());
                let reply = exchange(&agent, &request)?;
                // Completing an upload may fail after its status was sent.
                let is_done = reply.0.status().is_success() && (request.method != "POST" || reply.code().is_none());
                Ok(if is_done { Ok(reply) } else { Err(reply) })
            };
            let is_passing = |outcome: &Result<Result<Reply, Reply>, ureq::Error>| {
                outcome.as_ref().map_or(true, |reply| reply.as_ref().is_err_and(may_pass))
            };
            with_backoff(self.settings.attempts, attempt, is_passing).map_err(|cause| unreachable_host(bucket, &cause))
        };
        let bucket = self.bucket()?;
        match ask_at(&bucket)? {
            Err(refusal) if self.learn_region(&refusal, &bucket) => ask_at(&self.bucket()?),
            outcome => Ok(outcome),
        }
    }

    fn learn_region(&self, reply: &Reply, tried: &Bucket) -> bool {
        let region = reply.header("x-amz-bucket-region").filter(|region| *region != tried.region());
        region.map(|region| regions().insert(self.bucket.clone(), region.into())).is_some()
    }

    fn bucket(&self) -> Result<Bucket> {
        let region = regions().get(&self.bucket).unwrap_or(&self.settings.region).clone();
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_') {
            return Err(Error::run(format!("`{region}` is no region")).with_help("set AWS_REGION, as in eu-west-1"));
        }
        // No certificate covers a host with further dots in it.
        let is_host = self.bucket.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let style = if is_host && self.settings.endpoint.is_none() { UrlStyle::VirtualHost } else { UrlStyle::Path };
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let endpoint = self.settings.endpoint.clone().unwrap_or_else(|| format!("https://s3.{region}.{domain}"));
        let bucket = endpoint.parse().ok().and_then(|url| Bucket::new(url, style, self.bucket.clone(), region).ok());
        bucket.ok_or_else(|| Error::run("the S3 endpoint is no URL").with_help("write it as https://HOST[:PORT]"))
    }

    fn agent(&self) -> Result<Agent> {
        #[expect(deprecated, reason = "the post-quantum provider, AWS-LC, is a large C library to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        if let Some(path) = &self.settings.ca_bundle {
            let pem = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
            let certificate = |item| if let Ok(PemItem::Certificate(found)) = item { Some(found) } else { None };
            tls = tls.root_certs(RootCerts::new_with_certs(&Vec::from_iter(
                ureq::tls::parse_pem(&pem).filter_map(certificate),
            )));
        }
        let brief = Some(Duration::from_secs(5));
        let long = Some(Duration::from_secs(30));
        let config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false).max_redirects(0);
        let config = config.timeout_connect(brief).timeout_per_read(long).timeout_per_write(long);
        Ok(config.max_idle_connections(64).max_idle_connections_per_host(64).build().into())
    }

    fn explain(&self, refusal: &Reply) -> Error {
        let status = refusal.0.status();
        let code = refusal.code();
        let error = Error::run(format!(
            "the store answered {status}{}",
            code.map(|code| format!(", {code}")).unwrap_or_default()
        ));
        error.with_help(match (status.as_u16(), code.unwrap_or_default()) {
            (412, _) => "the object was replaced while it was being read: run again",
            (_, "NoSuchBucket") => "check the bucket's name",
            (_, "InvalidObjectState") => "the object is archived: restore it first",
            (_, "RequestTimeTooSkewed") => "set this machine's clock",
            (_, "ExpiredToken") => "renew the credentials",
            (401 | 403, _) if self.settings.credentials.is_none() => {
                "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
            }
            (401 | 403, _) => "check the credentials, and what they are allowed",
            _ if may_pass(refusal) => "try again later",
            _ => "check the path, AWS_REGION and AWS_ENDPOINT_URL",
        })
    }
}

fn may_pass(refusal: &Reply) -> bool {
    matches!(refusal.0.status().as_u16(), 200 | 408 | 429 | 500 | 502..=504) || refusal.code() == Some("RequestTimeout")
}

fn exchange(agent: &Agent, Request { method, url, headers, body }: &Request) -> Result<Reply, ureq::Error> {
    let request = http::Request::builder().method(*method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
    let has_body = matches!(*method, "PUT" | "POST");
    let response = if has_body { agent.run(request.body(&body[..])?) } else { agent.run(request.body(())?) };
    let (head, body) = response?.into_parts();
    Ok(Reply(Response::from_parts(head, body.into_with_config().limit(LARGEST_REPLY).read_to_vec()?)))
}

fn unreachable_host(bucket: &Bucket, cause: &ureq::Error) -> Error {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Rustls, Timeout};
    // The other errors may quote the signed URL.
    let cause = match cause {
        Io(cause) => cause.to_string(),
        ConnectionFailed | HostNotFound | Rustls(_) | Timeout(_) => cause.to_string(),
        _ => "the exchange broke down".into(),
    };
    Error::run(format!("no answer from {}: {cause}", bucket.base_url().authority()))
}
