//! The usual AWS variables and profiles. No metadata service is ever asked, and no program run.

use std::path::PathBuf;

use ini::{Ini, ParseOption};
use rusty_s3::Credentials;

use crate::data::{Error, Result};
use crate::store::backend::retry::USUAL_ATTEMPTS;

/// Profile keys that ask for credentials to be fetched from elsewhere.
const FETCHED: [&str; 5] = ["role_arn", "sso_session", "sso_start_url", "credential_process", "login_session"];

/// It has no `Debug`, so that it cannot be printed.
pub struct AwsSettings {
    /// With none, requests are not signed, which suits public buckets.
    pub credentials: Option<Credentials>,
    pub region: String,
    pub endpoint: Option<String>,
    pub attempts: u32,
    pub ca_bundle: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl AwsSettings {
    pub fn load() -> Result<Self> {
        let profile = Profile::load()?;
        let setting = |names: &[&str], key| names.iter().find_map(|name| variable(name)).or_else(|| profile.get(key));
        let attempts = setting(&["AWS_MAX_ATTEMPTS"], "max_attempts").and_then(|attempts| attempts.parse().ok());
        Ok(Self {
            credentials: credentials(&profile)?,
            region: setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region").unwrap_or_else(|| "us-east-1".into()),
            endpoint: setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], "endpoint_url"),
            attempts: attempts.unwrap_or(USUAL_ATTEMPTS),
            ca_bundle: setting(&["AWS_CA_BUNDLE"], "ca_bundle"),
        })
    }
}

fn credentials(profile: &Profile) -> Result<Option<Credentials>> {
    const KEYS: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    let found = match KEYS.map(|key| variable(&key.to_uppercase())) {
        [None, None, _] => {
            if let Some(key) = FETCHED.iter().find(|key| profile.get(key).is_some()) {
                return Err(Error::run(format!(
                    "the AWS profile `{}` uses `{key}`, which is not supported",
                    profile.name
                ))
                .with_help("first run: eval \"$(aws configure export-credentials --format env)\""));
            }
            KEYS.map(|key| profile.get(key))
        }
        given => given,
    };
    match found {
        [Some(key), Some(secret), Some(token)] => Ok(Some(Credentials::new_with_token(key, secret, token))),
        [Some(key), Some(secret), None] => Ok(Some(Credentials::new(key, secret))),
        [None, None, _] => Ok(None),
        _ => Err(Error::run("only half of the AWS credentials are set")
            .with_help("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")),
    }
}

struct Profile {
    name: String,
    /// From the credentials file, then from the configuration file.
    sections: Vec<ini::Properties>,
}

impl Profile {
    fn load() -> Result<Self> {
        let asked = variable("AWS_PROFILE").or_else(|| variable("AWS_DEFAULT_PROFILE"));
        let name = asked.clone().unwrap_or_else(|| "default".into());
        let keys = file("AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        let config = file("AWS_CONFIG_FILE", "config")?;
        let configured = config.section(Some(format!("profile {name}"))).or_else(|| config.section(Some(&name)));
        let sections: Vec<_> = keys.section(Some(&name)).into_iter().chain(configured).cloned().collect();
        if asked.is_some() && sections.is_empty() {
            let known =
                keys.sections().chain(config.sections()).flatten().map(|name| name.trim_start_matches("profile "));
            return Err(Error::run(format!("there is no AWS profile `{name}`")).suggesting(&name, known));
        }
        Ok(Self { name, sections })
    }

    fn get(&self, key: &str) -> Option<String> {
        self.sections.iter().find_map(|section| section.get(key)).filter(|value| !value.is_empty()).map(String::from)
    }
}

/// A file that is not there is empty.
fn file(path_variable: &str, usual_name: &str) -> Result<Ini> {
    let path =
        variable(path_variable).map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".aws").join(usual_name)));
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(Ini::new()) };
    let literally = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    Ini::load_from_file_opt(&path, literally).map_err(|cause| match cause {
        ini::Error::Io(cause) => Error::file("read", &path, cause),
        // The parser's own words could quote a secret.
        ini::Error::Parse(cause) => Error::file("read", &path, format_args!("line {} is broken", cause.line)),
    })
}
