//! Google Cloud Storage, through its JSON API. An object's generation serves as its tag.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use reqsign::google::{Credential, FileCredentialProvider, RequestSigner, Token, VmMetadataCredentialProvider};
use serde::Deserialize;
use ureq::http::Method;

use super::objects::{Bucket, Page, Unfinished};
use super::web::credentials::{Credentials, Machine, Sources};
use super::web::streamed::changed;
use super::web::{Body, Reply, Request, encoded, variable};
use super::{Entry, FileVersion};
use crate::data::{Error, Result};

/// The status of an upload that is not yet complete.
const RESUME: u16 = 308;

static CREDENTIALS: Credentials<Credential> = Credentials::new();
/// It keeps the token that a service account's key was exchanged for.
static SIGNER: LazyLock<RequestSigner> = LazyLock::new(|| RequestSigner::new("storage"));

pub struct Gcs {
    bucket: String,
    endpoint: String,
    /// An emulator is sent no credentials.
    is_emulator: bool,
    /// The file of application default credentials.
    key_file: Option<PathBuf>,
    machine: Machine,
}

#[derive(Deserialize)]
struct Object {
    name: String,
    /// A bucket has none.
    size: Option<String>,
    generation: Option<String>,
    updated: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    items: Option<Vec<Object>>,
    prefixes: Option<Vec<String>>,
    next_page_token: Option<String>,
}

fn not_gcs() -> Error {
    Error::run("the reply is not Google Cloud Storage's").with_help("check STORAGE_EMULATOR_HOST")
}

impl Object {
    fn entry(self) -> Result<Entry> {
        // Emulators leave out a size of 0.
        let size = self.size.map_or(Ok(0), |size| size.parse()).map_err(|_| not_gcs())?;
        let modified = self.updated.as_deref().and_then(Reply::parse_time);
        Ok(Entry { name: self.name, is_folder: false, size, modified, etag: self.generation })
    }
}

fn key_file() -> Option<PathBuf> {
    let settings = crate::platform::tools_config_folder();
    let gcloud = variable("CLOUDSDK_CONFIG").map(PathBuf::from).or_else(|| Some(settings?.join("gcloud")));
    let usual = gcloud.map(|folder| folder.join("application_default_credentials.json")).filter(|it| it.exists());
    variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from).or(usual)
}

impl Sources for Gcs {
    type Credential = Credential;

    fn configured(&self) -> Result<Option<Credential>> {
        if self.is_emulator {
            return Ok(None);
        }
        if let Some(token) = variable("CLOUDSDK_AUTH_ACCESS_TOKEN") {
            return Ok(Some(Credential::with_token(Token::new(token, None))));
        }
        let Some(path) = self.key_file.as_ref().map(|path| path.to_string_lossy()) else {
            return Ok(variable("GCE_METADATA_HOST").and_then(|_| self.discovered(1)));
        };
        let found = self.machine.ask(&path, &FileCredentialProvider::new(path.to_string()));
        found.map_err(|error| error.with_help("check that file, or run: gcloud auth application-default login"))
    }

    fn discovered(&self, attempts: u32) -> Option<Credential> {
        let is_off = self.is_emulator || variable("NO_GCE_CHECK").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        if is_off { None } else { self.machine.ask_metadata(&VmMetadataCredentialProvider::new(), attempts) }
    }

    fn is_denial(&self, reply: &Reply, is_signed: bool) -> bool {
        reply.status == 401 || reply.status == 403 && !is_signed
    }
}

impl Gcs {
    fn objects(&self, service: &str) -> String {
        format!("{}{service}/storage/v1/b/{}/o", self.endpoint, self.bucket)
    }

    fn about<'a>(&self, method: Method, key: &str) -> Request<'a> {
        Request::new(method, format!("{}/{}", self.objects(""), encoded(key)))
    }

    fn ask(&self, request: &Request) -> Result<Reply> {
        CREDENTIALS.send(self, &self.machine.client, request, &|head, token| self.machine.sign(&*SIGNER, head, token))
    }

    fn send(&self, request: &Request) -> Result<Reply> {
        let reply = self.ask(request)?;
        if reply.is_success() { Ok(reply) } else { Err(explain(&reply)) }
    }
}

fn explain(refusal: &Reply) -> Error {
    refusal.refusal(match refusal.status {
        401 | 403 if CREDENTIALS.are_missing() => {
            "no credentials were found: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
        }
        401 | 403 => "check the credentials, and what they are allowed",
        400 => "check the path; if the bucket charges its readers, set GOOGLE_CLOUD_QUOTA_PROJECT",
        _ => "check the bucket's name",
    })
}

impl Bucket for Gcs {
    const SCHEME: &str = "gs";
    const PART_MULTIPLE: usize = 256 << 10;

    fn new(name: &str) -> Result<Self> {
        let emulator = variable("STORAGE_EMULATOR_HOST");
        let is_emulator = emulator.is_some();
        let emulator = emulator.map(|host| if host.contains("://") { host } else { format!("http://{host}") });
        let endpoint = emulator.or_else(|| variable("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE"));
        let endpoint = endpoint.as_deref().unwrap_or("https://storage.googleapis.com");
        let endpoint = endpoint.trim_end_matches('/').trim_end_matches("/storage/v1").into();
        let key_file = key_file();
        // reqsign would ask Google's usual address, whatever the file says.
        let key = key_file.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let tokens = key.and_then(|key: serde_json::Value| Some(("oauth2.", key["token_uri"].as_str()?.to_owned())));
        let machine = Machine { endpoints: Vec::from_iter(tokens), ..Machine::default() };
        Ok(Self { bucket: name.into(), endpoint, is_emulator, key_file, machine })
    }

    fn buckets(&self, token: Option<&str>) -> Result<Page> {
        let project = variable("GOOGLE_CLOUD_PROJECT").or_else(|| variable("CLOUDSDK_CORE_PROJECT"));
        if project.is_none() && !self.is_emulator {
            return Err(
                Error::run("buckets are listed by project").with_help("name a bucket, or set GOOGLE_CLOUD_PROJECT")
            );
        }
        let request = Request::get(format!("{}/storage/v1/b", self.endpoint)).query_if("project", project.as_deref());
        let page: Listing = self.send(&request.query_if("pageToken", token))?.json().ok_or_else(not_gcs)?;
        Ok((page.items.iter().flatten().map(|bucket| Entry::folder(&bucket.name)).collect(), page.next_page_token))
    }

    fn head(&self, key: &str) -> Result<Option<Entry>> {
        let reply = Some(self.ask(&self.about(Method::GET, key))?).filter(Reply::is_success);
        reply.map(|reply| reply.json::<Object>().ok_or_else(not_gcs)?.entry()).transpose()
    }

    fn page(&self, prefix: &str, one_level: bool, token: Option<&str>) -> Result<Page> {
        let request = Request::get(self.objects("")).query("prefix", prefix).query_if("pageToken", token);
        let request = request.query("fields", "items(name,size,generation,updated),prefixes,nextPageToken");
        let reply = self.send(&request.query_if("delimiter", one_level.then_some("/")))?;
        let page: Listing = reply.json().ok_or_else(not_gcs)?;
        let folders = page.prefixes.iter().flatten().map(|name| Ok(Entry::folder(name)));
        let entries = page.items.into_iter().flatten().map(Object::entry).chain(folders);
        Ok((entries.collect::<Result<_>>()?, page.next_page_token))
    }

    /// Unless gzip is accepted, an object that is stored so is unpacked on the way, and the range is ignored.
    fn get(&self, key: &str, version: &FileVersion, range: &Range<u64>) -> Result<Body> {
        let generation = version.etag.as_deref();
        let request = self.about(Method::GET, key).query("alt", "media").query_if("generation", generation);
        let reply = self.ask(&request.header("accept-encoding", "gzip").range(range))?;
        let is_other = reply.header("x-goog-generation").is_some_and(|sent| Some(sent) != generation);
        match reply.status {
            200 | 206 if !is_other => reply.into_range(range),
            200 | 206 | 404 | 412 | 416 => Err(changed()),
            _ => Err(explain(&reply)),
        }
    }

    /// The id is the URL of a resumable upload, which is as secret as a password.
    fn begin(&self, key: &str) -> Result<String> {
        let request = Request::new(Method::POST, self.objects("/upload")).query("uploadType", "resumable");
        let described = serde_json::json!({ "name": key }).to_string();
        let request = request.query("name", key).header("content-type", "application/json");
        self.send(&request.body(described.as_bytes()))?.header("location").map(String::from).ok_or_else(not_gcs)
    }

    /// The service may keep only the start of what it is sent, and then says how much it has.
    fn send_part(&self, upload: &Unfinished, bytes: &[u8]) -> Result<String> {
        let end = upload.sent + bytes.len() as u64;
        let mut kept = upload.sent;
        while kept < end {
            let request = Request::new(Method::PUT, &upload.id).body(&bytes[(kept - upload.sent) as usize..]);
            let reply = self.ask(&request.header("content-range", format!("bytes {kept}-{}/*", end - 1)))?;
            if reply.status != RESUME {
                return Err(explain(&reply));
            }
            let last = reply.header("range").and_then(|range| range.rsplit_once('-')?.1.parse::<u64>().ok());
            let none_kept = || Error::run("the server kept none of what it was sent").with_help("try again later");
            kept = last.filter(|last| (kept..end).contains(last)).ok_or_else(none_kept)? + 1;
        }
        Ok(String::new())
    }

    fn complete(&self, upload: &Unfinished, rest: &[u8]) -> Result<()> {
        let size = upload.sent + rest.len() as u64;
        let range = if rest.is_empty() { "*".into() } else { format!("{}-{}", upload.sent, size - 1) };
        let request = Request::new(Method::PUT, &upload.id).header("content-range", format!("bytes {range}/{size}"));
        self.send(&request.body(rest)).map(drop)
    }

    fn abort(&self, upload: &Unfinished) -> Result<()> {
        self.ask(&Request::new(Method::DELETE, &upload.id).body(&[])).map(drop)
    }

    fn delete(&self, key: &str) -> Result<()> {
        let reply = self.ask(&self.about(Method::DELETE, key))?;
        if reply.is_success() || reply.status == 404 { Ok(()) } else { Err(explain(&reply)) }
    }
}
