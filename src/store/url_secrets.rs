//! Passwords and signatures that were typed into URLs. They are taken out where a path enters the program and kept
//! only in this process's memory, so that no plan, notebook, cache or message can hold one.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use url::Url;

use super::paths::{is_scheme, is_web};
use crate::data::{Error, Result, fingerprint};

pub const STAND_IN: &str = "REDACTED";
/// A parameter is a secret if its name has one of these, or its value has so many letters and digits in a row.
const SECRET_WORDS: [&str; 13] =
    ["sig", "token", "key", "secret", "pass", "pwd", "auth", "credential", "jwt", "hmac", "md5", "hash", "delegation"];
const RANDOM_RUN: usize = 20;
/// Outside HTTP a `?` is a wildcard, unless one of these follows it.
const QUERIES_OF_OTHER_TOOLS: [&str; 3] = ["sig=", "password=", "delegation="];

struct Secrets {
    /// `USER:PASSWORD`, by host, port and the user that is left in the URL.
    logins: BTreeMap<(String, Option<u16>, String), String>,
    /// By what stands in for each.
    queries: BTreeMap<String, String>,
    /// Each URL that had a secret, and what it became.
    urls: BTreeMap<String, String>,
}

static SECRETS: Mutex<Secrets> =
    Mutex::new(Secrets { logins: BTreeMap::new(), queries: BTreeMap::new(), urls: BTreeMap::new() });

fn looks_random(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|run| run.len() >= RANDOM_RUN)
}

fn is_parameter(text: &str) -> bool {
    text.starts_with("${")
}

/// The path without its password, and with a stand-in for each secret in its query. Only a web server is sent such
/// secrets. For any other store a password has a stand-in too, so that the store can say where it belongs.
pub fn hide(path: &str) -> String {
    let Some((scheme, rest)) = path.split_once("://") else { return hide_in_mistyped(path) };
    let (login, rest) = split_login(rest);
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let is_token = is_web(path) && looks_random(user);
    let has_password = is_token || !password.is_empty() && !is_parameter(password);
    let shown = match (has_password, is_web(path)) {
        (false, _) => login.into(),
        (true, false) => format!("{user}:{STAND_IN}"),
        (true, true) => if is_token { "" } else { user }.to_owned(),
    };
    let mut hidden = format!("{scheme}://{shown}{}{rest}", if shown.is_empty() { "" } else { "@" });
    let mut secrets = SECRETS.lock();
    if has_password && let Ok(url) = Url::parse(&hidden) {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let place = (url.host_str().unwrap_or_default().into(), url.port_or_known_default(), decoded(&shown));
        secrets.logins.insert(place, decoded(login) + if login.contains(':') { "" } else { ":" });
    }
    let is_query = |text: &str| is_web(path) || QUERIES_OF_OTHER_TOOLS.iter().any(|name| text.contains(name));
    if let Some((start, query)) = hidden.split_once('?').filter(|(_, query)| is_query(query)) {
        let (query, fragment) = query.split_at(query.find('#').unwrap_or(query.len()));
        hidden = format!("{start}?{}{fragment}", secrets.hide_query(start, query));
    }
    if hidden != path {
        secrets.urls.insert(path.into(), hidden.clone());
    }
    hidden
}

/// `https:/ana:password@host` is taken for a local path, which an error would repeat.
fn hide_in_mistyped(path: &str) -> String {
    let hidden = [":/", "//"].into_iter().find_map(|slip| {
        let (scheme, rest) = path.split_once(slip)?;
        let url = format!("{scheme}://{rest}");
        // `logs//` starts a local path.
        let is_meant = is_scheme(scheme) && (slip == ":/" || is_web(&url));
        let hidden = is_meant.then(|| hide(&url)).filter(|hidden| *hidden != url)?;
        Some(hidden.replacen("://", slip, 1))
    });
    hidden.inspect(|hidden| _ = SECRETS.lock().urls.insert(path.into(), hidden.clone())).unwrap_or_else(|| path.into())
}

/// What comes before the host, and the rest. A password may hold a `/` or a `?`, though it ought to be escaped.
fn split_login(url: &str) -> (&str, &str) {
    let end_from = |start: usize| url[start..].find(['/', '?', '#']).map_or(url.len(), |end| start + end);
    let authority = &url[..end_from(0)];
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()) || is_parameter(text);
    let is_cut = !authority.contains(['@', ']']) && authority.rsplit_once(':').is_some_and(|(_, end)| !is_port(end));
    let end = url.find('@').filter(|_| is_cut).map_or(authority.len(), end_from);
    url[..end].rfind('@').map_or(("", url), |at| (&url[..at], &url[at + 1..]))
}

impl Secrets {
    /// The stand-in follows from the whole URL, so that one in a saved notebook is not taken for another URL's secret.
    fn hide_query(&mut self, start: &str, query: &str) -> String {
        let with = |stand_in: &str| {
            let hidden = query.split('&').map(|pair| {
                let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
                let is_named = SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word));
                let is_open = value.is_empty() || is_parameter(value) || value.starts_with(STAND_IN);
                if !is_open && (is_named || looks_random(value)) { format!("{name}{stand_in}") } else { pair.into() }
            });
            Vec::from_iter(hidden).join("&")
        };
        let mut number = u32::from(fingerprint((start, query)) as u16);
        let mut hidden = with(&format!("{STAND_IN}-{number}"));
        while hidden != query && self.queries.entry(hidden.clone()).or_insert_with(|| query.into()) != query {
            number += 1;
            hidden = with(&format!("{STAND_IN}-{number}"));
        }
        hidden
    }
}

/// Any text, such as a script, with the secrets taken out of each URL that has been used as a path.
pub fn hide_known(text: &str) -> String {
    // A URL comes before those that it starts with.
    SECRETS.lock().urls.iter().rev().fold(text.into(), |text, (url, hidden)| text.replace(url, hidden))
}

/// Whether a text has a URL that was used with a secret, with that or without.
pub fn are_used_in(text: &str) -> bool {
    SECRETS.lock().urls.iter().any(|(url, hidden)| text.contains(url) || text.contains(hidden))
}

/// Whether a parameter's value is, or holds, a secret of a URL that has been used.
pub fn is_secret(value: &str) -> bool {
    const SHORTEST: usize = 4;
    let was_hidden = |(url, hidden): (&String, &String)| url.contains(value) && !hidden.contains(value);
    value.len() >= SHORTEST && SECRETS.lock().urls.iter().any(was_hidden)
}

pub fn login(host: &str, port: Option<u16>, user: &str) -> Option<String> {
    SECRETS.lock().logins.get(&(host.into(), port, user.into())).cloned()
}

pub fn revealed_query(query: &str) -> Result<String> {
    if !query.contains(STAND_IN) {
        return Ok(query.into());
    }
    let plain = |query| percent_decode_str(query).collect::<Vec<u8>>();
    let secrets = SECRETS.lock();
    let known = secrets.queries.get(query).or_else(|| {
        secrets.queries.iter().find(|(hidden, _)| plain(hidden.as_str()) == plain(query)).map(|(_, query)| query)
    });
    known.cloned().ok_or_else(|| {
        Error::usage("the secret in its URL was not saved")
            .with_help(format!("put it back in place of {STAND_IN}, or write a ${{parameter}} there"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_taken_out_and_can_be_had_back() {
        assert_eq!(hide("https://ana:p%40s/s@one.test/a.log?day=1"), "https://ana@one.test/a.log?day=1");
        assert_eq!(login("one.test", Some(443), "ana").unwrap(), "ana:p@s/s");
        assert_eq!(login("one.test", Some(80), "ana"), None);
        assert_eq!(hide("https://0123456789abcdefghijk@two.test/a"), "https://two.test/a");
        let query = |url: &str| hide(url).split(['?', '#']).nth(1).unwrap().to_owned();
        let first = query("http://h/a.xlsx?v=7&sig=x%2B#Orders");
        assert!(first.starts_with("v=7&sig=REDACTED-"));
        assert_eq!(hide("http://h/a.xlsx?v=7&sig=x%2B#Orders"), format!("http://h/a.xlsx?{first}#Orders"));
        assert_eq!(revealed_query(&first).unwrap(), "v=7&sig=x%2B");
        let second = query("http://h/a.xlsx?v=7&sig=y");
        assert!(first != second && second != query("http://other/a.xlsx?v=7&sig=y"));
        assert!(is_secret("x%2B") && !is_secret("a.xlsx"));
        assert_eq!(hide("s3://id:a/b@logs/a"), "s3://id:REDACTED@logs/a");
        assert_eq!(hide("https:/ana:word@three.test/a"), "https:/ana@three.test/a");
        assert_eq!(hide("https//ana:word@three.test/a"), "https//ana@three.test/a");
        assert_eq!(hide_known("LOAD 'https:/ana:word@three.test/a';"), "LOAD 'https:/ana@three.test/a';");
        assert_eq!(hide("logs//2026-01-05T10:00@web1.log"), "logs//2026-01-05T10:00@web1.log");
        assert!(revealed_query("v=8&sig=REDACTED").is_err());
        assert_eq!(hide_known("LOAD 'http://h/a.xlsx?v=7&sig=y';"), format!("LOAD 'http://h/a.xlsx?{second}';"));
        for kept in ["s3://b/day=0?/key=a", "http://h:80/a@b", "ssh://ana@h/a", "http://a:${p}@h/?token=${t}", "a.log"]
        {
            assert_eq!(hide(kept), kept);
        }
    }
}
