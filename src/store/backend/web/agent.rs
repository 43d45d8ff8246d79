//! The process's pools of connections: one for each way of reaching a server and trusting it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ureq::Proxy;
use ureq::http::Uri;
use ureq::http::request::Parts;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

use super::{Client, proxy};
use crate::data::{Error, Result};

const TO_CONNECT: Duration = Duration::from_secs(5);
const OF_SILENCE: Duration = Duration::from_secs(30);
const TO_CONNECT_TO_METADATA: Duration = Duration::from_secs(1);
const OF_SILENCE_FROM_METADATA: Duration = Duration::from_secs(3);
const MOST_IDLE: usize = 64;
/// Longer reads cost the kernel less, and shorter ones stay in the processor's cache.
const READ_BYTES: usize = 192 << 10;

/// Whether it has TLS, whether it is for metadata, its certificates and its proxy.
type Kind = (bool, bool, Option<String>, Option<String>);

static AGENTS: Mutex<BTreeMap<Kind, Agent>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Agent {
    pool: ureq::Agent,
    /// The proxy that is sent requests whole, rather than through a tunnel.
    forwarder: Option<Proxy>,
}

impl Agent {
    /// Makes a request ready for the pool that this gives.
    pub fn addressed(&self, head: &mut Parts) -> Result<&ureq::Agent, ureq::http::Error> {
        self.forwarder.iter().try_for_each(|forwarder| proxy::address_to(forwarder, head))?;
        Ok(&self.pool)
    }
}

pub fn for_request(client: &Client, uri: &Uri, proxy: Option<Proxy>) -> Result<Agent> {
    let is_secure = uri.scheme_str() == Some("https");
    let has_tls = is_secure || proxy.as_ref().is_some_and(|proxy| proxy.uri().scheme_str() == Some("https"));
    let route = proxy.as_ref().map(|proxy| format!("{is_secure} {}", proxy.uri()));
    let kind = (has_tls, client.is_metadata, client.ca_bundle.clone(), route);
    let mut agents = AGENTS.lock();
    if let Some(agent) = agents.get(&kind) {
        return Ok(agent.clone());
    }
    let to_connect = Some(if client.is_metadata { TO_CONNECT_TO_METADATA } else { TO_CONNECT });
    let of_silence = Some(if client.is_metadata { OF_SILENCE_FROM_METADATA } else { OF_SILENCE });
    let mut config = ureq::Agent::config_builder()
        .user_agent(concat!("felucca/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .input_buffer_size(READ_BYTES)
        .max_idle_connections(MOST_IDLE)
        .max_idle_connections_per_host(MOST_IDLE)
        .timeout_resolve(to_connect.filter(|_| client.is_metadata))
        .timeout_connect(to_connect)
        .timeout_per_read(of_silence)
        .timeout_per_write(of_silence);
    if has_tls {
        #[expect(deprecated, reason = "the post-quantum provider, AWS-LC, is a large C library to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        config = config.tls_config(tls.root_certs(authorities(client.ca_bundle.as_deref())?).build());
    }
    let agent = match proxy {
        Some(proxy) if !is_secure => {
            Agent { pool: proxy::forwarding(config.proxy(None).build()), forwarder: Some(proxy) }
        }
        tunnel => Agent { pool: config.proxy(tunnel).build().into(), forwarder: None },
    };
    Ok(agents.entry(kind).or_insert(agent).clone())
}

/// Those of the bundle, or else the system's, or else Mozilla's.
fn authorities(bundle: Option<&str>) -> Result<RootCerts> {
    if let Some(path) = bundle {
        let pem = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
        let certificate = |item| if let Ok(PemItem::Certificate(found)) = item { Some(found) } else { None };
        return Ok(RootCerts::new_with_certs(&Vec::from_iter(ureq::tls::parse_pem(&pem).filter_map(certificate))));
    }
    let system = rustls_native_certs::load_native_certs().certs;
    let system = Vec::from_iter(system.iter().map(|der| Certificate::from_der(der).to_owned()));
    Ok(if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) })
}
