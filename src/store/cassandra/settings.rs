//! The login, port and TLS settings, from where cqlsh has them.

use std::path::{Path, PathBuf};

use ini::{Ini, ParseOption};

use crate::data::{Error, Result};
use crate::store::resolve;

/// It has no `Debug`, since it holds a password.
#[derive(Hash)]
pub struct Settings {
    pub cqlshrc: PathBuf,
    pub credentials: PathBuf,
    pub login: Option<(String, String)>,
    pub port: u16,
    pub tls: Option<Tls>,
}

#[derive(Hash)]
pub struct Tls {
    pub validates: bool,
    /// Without it, the system's are trusted.
    pub authorities: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl Settings {
    pub fn of_user(host: &str) -> Result<Self> {
        Self::read(resolve(Path::new(""), "~/.cassandra/cqlshrc"), host, |name| std::env::var(name).ok())
    }

    pub(super) fn read(cqlshrc: PathBuf, host: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let general = load(&cqlshrc)?;
        let get = |section, key| value(&general, section, key);
        let path = |text: String| resolve(Path::new(""), &text);
        let credentials = get("authentication", "credentials").map_or(cqlshrc.with_file_name("credentials"), path);
        let secrets = load(&credentials)?;
        let credential = |key| {
            let own =
                ["plain_text_auth", "PlainTextAuthProvider"].into_iter().find_map(|name| value(&secrets, name, key));
            own.or_else(|| get("authentication", key)).or_else(|| get("auth_provider", key))
        };
        let port = variable("CQLSH_PORT").or_else(|| get("connection", "port")).map_or(Ok(9042), |port| port.parse());
        let is_on = |text: String| ["true", "yes", "on", "1"].contains(&text.to_lowercase().as_str());
        let tls = get("connection", "ssl").is_some_and(is_on).then(|| Tls {
            validates: variable("SSL_VALIDATE")
                .or_else(|| get("ssl", "validate"))
                .is_none_or(|text| !text.eq_ignore_ascii_case("false")),
            authorities: variable("SSL_CERTFILE")
                .or_else(|| get("certfiles", host))
                .or_else(|| get("ssl", "certfile"))
                .map(path),
            certificate: get("ssl", "usercert").map(path),
            key: get("ssl", "userkey").map(path),
        });
        Ok(Self {
            login: credential("username").map(|name| (name, credential("password").unwrap_or_default())),
            port: port
                .map_err(|_| Error::usage(format!("the port in CQLSH_PORT or {} is no number", cqlshrc.display())))?,
            tls,
            credentials,
            cqlshrc,
        })
    }
}

/// A missing file is an empty one.
fn load(path: &Path) -> Result<Ini> {
    let text = match std::fs::read_to_string(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|cause| Error::file("read", path, cause))?,
    };
    // As Python does, it takes quotes and backslashes as they are, and comments that are indented.
    let options = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    let lines = Vec::from_iter(text.lines().map(str::trim)).join("\n");
    Ini::load_from_str_opt(&lines, options)
        .map_err(|cause| Error::file("read", path, format_args!("line {} is no setting", cause.line)))
}

fn value(file: &Ini, section: &str, key: &str) -> Option<String> {
    let found = file.section(Some(section))?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key));
    found.map(|(_, value)| value.to_owned()).filter(|value| !value.is_empty())
}
