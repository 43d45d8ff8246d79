//! URLs that name several servers of one cluster, as in `kafka://a,b:9093/events`.

use crate::data::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    /// An IPv6 address has no brackets.
    pub name: String,
    pub port: Option<u16>,
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok()?)),
            None => (text, None),
        };
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
        };
        let is_ipv6 = |name: &&str| name.parse::<std::net::Ipv6Addr>().is_ok();
        let bracketed = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).filter(is_ipv6);
        Some(Self { name: bracketed.or(Some(name).filter(is_name))?.into(), port })
    }

    /// `HOST:PORT`.
    pub fn address(&self, usual_port: u16) -> String {
        let port = self.port.unwrap_or(usual_port);
        if self.name.contains(':') { format!("[{}]:{port}", self.name) } else { format!("{}:{port}", self.name) }
    }
}

pub fn has_scheme(url: &str, scheme: &str) -> bool {
    url.split_once("://").is_some_and(|(own, _)| own.eq_ignore_ascii_case(scheme))
}

/// The hosts, and the `N` names after them. `form` is how such a URL is written, and `logins` is where passwords belong.
pub fn parse<const N: usize>(url: &str, form: &str, logins: &str) -> Result<(Vec<Host>, [String; N])> {
    // Neither error repeats the URL, since a password may have been typed into it.
    if url.contains(['@', '?']) {
        return Err(Error::usage("this URL cannot hold a login or options").with_help(format!("put them in {logins}")));
    }
    let parts = || {
        let (scheme, rest) = url.split_once("://")?;
        let (hosts, names) = rest.split_once('/').filter(|_| has_scheme(form, scheme))?;
        let hosts = hosts.split(',').map(Host::parse).collect::<Option<_>>()?;
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        };
        let names = names.split('/').map(|name| Some(name).filter(is_name).map(String::from));
        Some((hosts, names.collect::<Option<Vec<_>>>()?.try_into().ok()?))
    };
    parts().ok_or_else(|| Error::usage(format!("the URL must be written as {form}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_hosts_and_holds_no_secret() {
        let parse = |url| parse::<1>(url, "kafka://HOST/TOPIC", "a file");
        let (hosts, names) = parse("Kafka://a,b:1,[::1],[::2]:3/web.events").unwrap();
        let addresses = Vec::from_iter(hosts.iter().map(|host| host.address(9092)));
        assert_eq!(addresses, ["a:9092", "b:1", "[::1]:9092", "[::2]:3"]);
        assert_eq!(names, ["web.events"]);
        let wrong = "a/events kafka://a kafka://a/ kafka:///events kafka://a/b/c s3://a/b kafka://a\\..\\b/c \
                     kafka://me:secret@a/b kafka://me:secret/b kafka://a/b?password=secret";
        for url in wrong.split(' ') {
            assert!(!parse(url).unwrap_err().to_string().contains("secret"), "{url}");
        }
    }
}
