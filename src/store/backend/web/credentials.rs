//! Finding a cloud's credentials with reqsign, and keeping them until they expire or are refused.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use reqsign::time::Timestamp;
use reqsign::{CommandExecute, CommandOutput, Context, Env, FileRead, HttpSend};
use reqsign::{ProvideCredential, RustCryptoProvider, SignRequest, SigningCredential};
use ureq::http::request::Parts;
use ureq::http::{self, Response, Uri};

use super::{Client, Reply, Request, variable};
use crate::data::{Error, Result};
use crate::platform::{self, Shell};

/// For so long, credentials that are about to expire are not asked for again.
const BETWEEN_RENEWALS: Duration = Duration::from_secs(5);
/// Nor is a metadata service that had none.
const BETWEEN_PROBES: Duration = Duration::from_secs(60);

/// This machine's files, programs, variables and network, as reqsign may use them.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub client: Client,
    /// For variables that are not set.
    pub defaults: Vec<(&'static str, String)>,
    /// Requests to a host whose name starts with the first go to the second, a URL.
    pub endpoints: Vec<(&'static str, String)>,
}

impl Machine {
    pub fn context(&self) -> Context {
        let context = Context::new().with_crypto(RustCryptoProvider).with_env(self.clone());
        context.with_file_read(self.clone()).with_http_send(self.clone()).with_command_execute(self.clone())
    }

    /// `source` names the provider, for an error.
    pub fn ask<P: ProvideCredential>(&self, source: &str, provider: &P) -> Result<Option<P::Credential>> {
        let found = pollster::block_on(provider.provide_credential(&self.context()));
        found.map_err(|cause| failure(&format!("get credentials from {source}"), &cause))
    }

    /// Asks a service that only a cloud's own machines have. It is no error if there is none.
    pub fn ask_metadata<P: ProvideCredential>(&self, provider: &P, attempts: u32) -> Option<P::Credential> {
        let client = Client { attempts, is_metadata: true, ..self.client.clone() };
        Self { client, ..self.clone() }.ask("", provider).ok()?
    }

    pub fn sign<S: SignRequest>(&self, signer: &S, head: &mut Parts, credential: &S::Credential) -> Result<()> {
        let signed = pollster::block_on(signer.sign_request(&self.context(), head, Some(credential), None));
        signed.map_err(|cause| failure("use the credentials", &cause))
    }

    fn rerouted(&self, uri: &Uri) -> String {
        let host = uri.host().unwrap_or_default();
        match self.endpoints.iter().find(|(start, _)| host.starts_with(start)) {
            Some((_, endpoint)) if endpoint.ends_with(uri.path()) => endpoint.clone(),
            Some((_, endpoint)) => {
                format!("{}{}", endpoint.trim_end_matches('/'), uri.path_and_query().map_or("", |rest| rest.as_str()))
            }
            None => uri.to_string(),
        }
    }
}

/// reqsign puts a server's own words after a colon, and they may quote the request.
fn failure(verb: &str, cause: &reqsign::Error) -> Error {
    let words = cause.to_string();
    let ours = std::iter::successors(Some(cause as &dyn std::error::Error), |cause| cause.source());
    let ours = ours.filter_map(|cause| cause.downcast_ref::<Error>()).last();
    let words = ours.map_or_else(|| words.split(": ").next().unwrap_or_default().to_owned(), Error::to_string);
    Error::run(format!("cannot {verb}: {words}"))
}

fn wrapped(cause: Error) -> reqsign::Error {
    reqsign::Error::unexpected(cause.to_string()).with_source(cause)
}

impl Env for Machine {
    fn var(&self, name: &str) -> Option<String> {
        variable(name).or_else(|| self.defaults.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone()))
    }

    fn vars(&self) -> HashMap<String, String> {
        let set = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let names = set.chain(self.defaults.iter().map(|(name, _)| name.to_string()));
        names.filter_map(|name| self.var(&name).map(|value| (name, value))).collect()
    }

    fn home_dir(&self) -> Option<PathBuf> {
        platform::home_folder()
    }
}

impl FileRead for Machine {
    async fn file_read(&self, path: &str) -> reqsign::Result<Vec<u8>> {
        Ok(std::fs::read(path)?)
    }
}

impl HttpSend for Machine {
    async fn http_send(&self, sent: http::Request<Bytes>) -> reqsign::Result<Response<Bytes>> {
        let mut request = Request::new(sent.method().clone(), self.rerouted(sent.uri()));
        for (name, value) in sent.headers().iter().filter(|(name, _)| *name != "content-length") {
            request = request.header(name.as_str(), value.to_str()?);
        }
        request.body = super::Payload::Bytes(sent.body());
        // Without TLS it is a service of this machine's, such as a container's agent, which no proxy reaches.
        let is_metadata = self.client.is_metadata || request.url.starts_with("http://");
        let reply = Client { is_metadata, ..self.client.clone() }.send(&request, &|_| Ok(()));
        reply.map(Reply::into_response).map_err(wrapped)
    }
}

impl CommandExecute for Machine {
    async fn command_execute<'a>(&'a self, program: &'a str, args: &'a [&'a str]) -> reqsign::Result<CommandOutput> {
        let run = |program: &str| platform::command(program).args(args).stdin(Stdio::null()).output();
        // On Windows, `az` is a script.
        let output = run(program).or_else(|cause| match platform::SHELL {
            Shell::Cmd => run(&format!("{program}.cmd")),
            Shell::Posix => Err(cause),
        });
        let output = output.map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => reqsign::Error::command_unavailable(format!("there is no program {program}")),
            _ => wrapped(Error::file("run", program, cause)),
        })?;
        Ok(CommandOutput { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr: output.stderr })
    }
}

/// Where a cloud's credentials come from.
pub trait Sources {
    type Credential: SigningCredential;

    /// Those that the user has set up. It is an error if they cannot be had.
    fn configured(&self) -> Result<Option<Self::Credential>>;

    /// Those that take a while to look for, such as the machine's own. A public file is read without them.
    fn discovered(&self, attempts: u32) -> Option<Self::Credential>;

    /// Whether other credentials, or any, might have been given a better answer.
    fn is_denial(&self, reply: &Reply, is_signed: bool) -> bool;
}

/// One cloud's credentials, for the whole process.
pub struct Credentials<C>(Mutex<Held<C>>);

struct Held<C> {
    credential: Option<C>,
    /// When they were last looked for.
    loaded: Option<Instant>,
    is_discovered: bool,
    /// Whether a request was refused, after which the user may well have put others in their place.
    is_doubted: bool,
    /// When discovery last found none.
    probed: Option<Instant>,
}

impl<C: SigningCredential> Credentials<C> {
    pub const fn new() -> Self {
        Self(Mutex::new(Held { credential: None, loaded: None, is_discovered: false, is_doubted: false, probed: None }))
    }

    pub fn are_missing(&self) -> bool {
        self.0.lock().credential.is_none()
    }

    /// Sends a request, signed if there are credentials. After a denial it looks for them afresh, and tries again.
    pub fn send(
        &self,
        sources: &impl Sources<Credential = C>,
        client: &Client,
        request: &Request,
        sign: &dyn Fn(&mut Parts, &C) -> Result<()>,
    ) -> Result<Reply> {
        let used = Mutex::new(None);
        let signing = |head: &mut Parts| {
            let mut held = self.0.lock();
            held.renew_if_old(sources)?;
            *used.lock() = held.loaded.filter(|_| held.credential.is_some());
            let credential = held.credential.clone();
            drop(held);
            credential.map_or(Ok(()), |credential| sign(head, &credential))
        };
        let reply = client.send(request, &signing)?;
        self.0.lock().is_doubted |= matches!(reply.status, 401 | 403);
        let used_at = *used.lock();
        if !sources.is_denial(&reply, used_at.is_some()) || !self.0.lock().replace(sources, used_at)? {
            return Ok(reply);
        }
        client.send(request, &signing)
    }
}

impl<C: SigningCredential> Held<C> {
    fn lasts(&self) -> bool {
        const TO_SEND: Duration = Duration::from_secs(20);
        self.credential.as_ref().is_some_and(|credential| credential.is_valid_at(Timestamp::now() + TO_SEND))
    }

    fn renew_if_old(&mut self, sources: &impl Sources<Credential = C>) -> Result<()> {
        let is_recent = self.loaded.is_some_and(|loaded| loaded.elapsed() < BETWEEN_RENEWALS);
        let is_good = |held: &C| held.is_valid() && !self.is_doubted || is_recent && self.lasts();
        if self.credential.as_ref().map_or(is_recent, is_good) {
            return Ok(());
        }
        // While the old ones last, there is time to try again.
        self.load(sources, false).or_else(|cause| if self.lasts() { Ok(()) } else { Err(cause) })
    }

    /// After those that were loaded at `refused` were denied. True if there are any to try.
    fn replace(&mut self, sources: &impl Sources<Credential = C>, refused: Option<Instant>) -> Result<bool> {
        if self.credential.is_none() || self.loaded == refused {
            self.load(sources, self.probed.is_none_or(|probed| probed.elapsed() > BETWEEN_PROBES))?;
        }
        Ok(self.credential.is_some())
    }

    fn load(&mut self, sources: &impl Sources<Credential = C>, discovers: bool) -> Result<()> {
        let mut found = sources.configured()?;
        if found.is_none() && self.is_discovered {
            found = sources.discovered(Client::default().attempts);
            found.as_ref().ok_or_else(|| Error::run("cannot renew the credentials that this machine gave"))?;
        } else if found.is_none() && discovers {
            found = sources.discovered(1);
            self.is_discovered = found.is_some();
            self.probed = Some(Instant::now());
        }
        self.credential = found;
        self.is_doubted = false;
        self.loaded = Some(Instant::now());
        Ok(())
    }
}
