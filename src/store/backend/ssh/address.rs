//! `ssh://[USER@]HOST[:PORT]/PATH`. The user and the host become arguments of `ssh`, so they are checked here.

use std::fmt;

use crate::data::{Error, Result};
use crate::store::backend::tree;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub user: Option<String>,
    /// An IPv6 address has no brackets here.
    pub host: String,
    pub port: Option<u16>,
}

/// The destination, and the path as `Tree` spells it.
pub fn parse(url: &str) -> Result<(Destination, String)> {
    // The URL is not repeated, since a password may have been typed into it.
    let refused = |what: &str| {
        Error::usage(format!("this ssh:// URL {what}"))
            .with_help("write ssh://[USER@]HOST[:PORT]/PATH, or ssh://HOST/~/PATH for a path in the home folder")
    };
    let (authority, path) = tree::authority_and_path(url);
    let (user, place) = authority.rsplit_once('@').map_or((None, authority), |(user, place)| (Some(user), place));
    if user.is_some_and(|user| user.contains(':')) {
        return Err(Error::usage("an ssh:// URL cannot hold a password").with_help("log in with a key instead"));
    }
    let (host, port) = match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => place.split_once(':').unwrap_or((place, "")),
    };
    let port = (!port.is_empty()).then(|| port.parse()).transpose().map_err(|_| refused("has no valid port"))?;
    // ssh would take a leading `-` for an option, and gives both names to the shell that runs a ProxyCommand.
    let is_name = |name: &str, others: &str| {
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-._".contains(letter) || others.contains(letter);
        !name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed)
    };
    if !is_name(host, ":%+") {
        return Err(refused("has no valid host name"));
    }
    if user.is_some_and(|user| !is_name(user, "@\\+")) {
        return Err(refused("has no valid user name"));
    }
    Ok((Destination { user: user.map(String::from), host: host.into(), port }, path))
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.user.iter().try_for_each(|user| write!(out, "{user}@"))?;
        if self.host.contains(':') {
            write!(out, "[{}]", self.host)?
        } else {
            out.write_str(&self.host)?
        }
        self.port.iter().try_for_each(|port| write!(out, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_a_destination_and_a_path_that_stays_text() {
        let parts = |url| parse(url).map(|(destination, path)| format!("{destination} {path}")).unwrap();
        assert_eq!(parts("ssh://ana@corp@web-1:2222/var/log/*.gz"), "ana@corp@web-1:2222 var/log/*.gz");
        assert_eq!(parts("ssh://[::1]:22/~/a b/$(c)%20/"), "[::1]:22 ~/a b/$(c)%20/");
        assert_eq!(parts("SSH://web://var/./log"), "web var/log");
        assert_eq!(parts("ssh://web"), "web ");
    }

    #[test]
    fn what_ssh_or_a_shell_could_misread_is_refused_and_not_repeated() {
        for start in
            ["-V", "-l@web", "ana@-V", "a b", "web;ls", "`ls`@web", "", "web:logs", "ana:hush@web", "a:hush/@b"]
        {
            let error = parse(&format!("ssh://{start}/a.log")).unwrap_err();
            assert!(!error.to_string().contains("hush"), "{error}");
        }
    }
}
