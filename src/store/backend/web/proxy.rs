//! Proxies, chosen by the variables that curl reads.
//!
//! ureq asks a proxy for a tunnel even for plain HTTP, which most proxies allow only to port 443. So such a request is
//! addressed to the proxy itself, with the real URL behind a marker in its path. The marker is cut out as it is sent.

use std::net::IpAddr;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::config::Config;
use ureq::http::request::Parts;
use ureq::http::{self, Uri};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport};
use ureq::{Proxy, ProxyProtocol};

use super::variable;
use crate::data::{Error, Result};

static MARKER: LazyLock<String> = LazyLock::new(|| format!("/{:032x}/", fastrand::u128(..)));

fn in_either_case(name: &str) -> Option<String> {
    variable(name).or_else(|| variable(&name.to_uppercase()))
}

pub fn for_uri(uri: &Uri) -> Result<Option<Proxy>> {
    let own = format!("{}_proxy", uri.scheme_str().unwrap_or_default());
    let set = [own.as_str(), "all_proxy"].into_iter().find_map(|name| Some((name, in_either_case(name)?)));
    let is_direct = || is_exempt(uri.host().unwrap_or_default(), &in_either_case("no_proxy").unwrap_or_default());
    let Some((name, url)) = set.filter(|_| !is_direct()) else { return Ok(None) };
    let proxy = Proxy::new(&url).ok().filter(|it| matches!(it.protocol(), ProxyProtocol::Http | ProxyProtocol::Https));
    let unusable = || Error::run(format!("{name} names no HTTP proxy")).with_help("write it as http://HOST:PORT");
    proxy.map(Some).ok_or_else(unusable)
}

/// `list` has domains, addresses and networks such as `10.0.0.0/8`.
fn is_exempt(host: &str, list: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    let in_network = |network: &str| {
        let (first, length) = network.split_once('/')?;
        let differing = match (host.parse().ok()?, first.parse().ok()?) {
            (IpAddr::V4(host), IpAddr::V4(first)) => u128::from(host.to_bits() ^ first.to_bits()) << 96,
            (IpAddr::V6(host), IpAddr::V6(first)) => host.to_bits() ^ first.to_bits(),
            _ => return None,
        };
        Some(differing.leading_zeros() >= length.parse().ok()?)
    };
    list.to_lowercase().split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        entry == "*" || host == domain || host.ends_with(&format!(".{domain}")) || in_network(entry) == Some(true)
    })
}

pub fn forwarding(config: Config) -> ureq::Agent {
    ureq::Agent::with_parts(config, DefaultConnector::new().chain(Unmarking(())), DefaultResolver::default())
}

pub fn address_to(proxy: &Proxy, head: &mut Parts) -> Result<(), http::Error> {
    let host = head.uri.authority().map_or("", |host| host.as_str()).try_into()?;
    head.headers.entry("host").or_insert(host);
    if let Some(user) = proxy.username() {
        let login = BASE64_STANDARD.encode(format!("{user}:{}", proxy.password().unwrap_or_default()));
        head.headers.insert("proxy-authorization", format!("Basic {login}").try_into()?);
    }
    let scheme = proxy.uri().scheme_str().unwrap_or("http");
    head.uri = format!("{scheme}://{}:{}{}{}", proxy.host(), proxy.port(), *MARKER, head.uri).try_into()?;
    Ok(())
}

#[derive(Debug)]
struct Unmarking<T>(T);

impl<T: Transport> Connector<T> for Unmarking<()> {
    type Out = Unmarking<T>;

    fn connect(&self, _: &ConnectionDetails, connected: Option<T>) -> Result<Option<Self::Out>, ureq::Error> {
        Ok(connected.map(Unmarking))
    }
}

impl<T: Transport> Transport for Unmarking<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        const LONGEST_METHOD: usize = 8;
        let output = self.0.buffers().output();
        let start = &output[..amount.min(LONGEST_METHOD + MARKER.len())];
        if let Some(at) = memchr::memmem::find(start, MARKER.as_bytes()) {
            output.copy_within(at + MARKER.len()..amount, at);
            amount -= MARKER.len();
        }
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn domains_and_networks_are_exempt() {
        let list = "localhost, .corp.example,Shop.example,10.0.0.0/8,::1";
        let exempt = ["localhost", "a.corp.example", "shop.example", "a.SHOP.example", "10.9.8.7", "[::1]"];
        assert!(exempt.iter().all(|host| is_exempt(host, list)) && is_exempt("any", "*"));
        assert!(!["myshop.example", "11.0.0.1", "example"].iter().any(|host| is_exempt(host, list)));
    }
}
