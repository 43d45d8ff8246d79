//! The usual AWS variables and profiles.

use std::path::PathBuf;

use ini::{Ini, ParseOption, Properties};

use crate::data::{Error, Result};
use crate::store::backend::retry::USUAL_ATTEMPTS;
use crate::store::backend::web::credentials::Machine;
use crate::store::backend::web::{Client, variable};

/// The services that give credentials: how each one's host starts, and its name in variables and profiles.
const SERVICES: [(&str, &str); 3] = [("sts.", "sts"), ("portal.sso.", "sso"), ("oidc.", "sso_oidc")];

pub struct AwsSettings {
    pub region: String,
    pub endpoint: Option<String>,
    /// Whether the user agrees to be charged by a bucket whose requester pays.
    pub pays: bool,
    pub machine: Machine,
}

impl AwsSettings {
    pub fn load() -> Result<Self> {
        let profile = Profile::load()?;
        let setting = |names: &[&str], key| names.iter().find_map(|name| variable(name)).or_else(|| profile.get(key));
        let is = |wanted: &str, name, key| setting(&[name], key).is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        let is_ignored = is("true", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls");
        let endpoint = |service: &str| {
            let own = variable(&format!("AWS_ENDPOINT_URL_{}", service.to_uppercase()));
            own.or_else(|| variable("AWS_ENDPOINT_URL")).or_else(|| profile.endpoint(service)).filter(|_| !is_ignored)
        };
        let region = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region").unwrap_or_else(|| "us-east-1".into());
        let attempts = setting(&["AWS_MAX_ATTEMPTS"], "max_attempts").and_then(|attempts| attempts.parse().ok());
        let ca_bundle = setting(&["AWS_CA_BUNDLE"], "ca_bundle");
        let machine = Machine {
            client: Client { attempts: attempts.unwrap_or(USUAL_ATTEMPTS), ca_bundle, is_metadata: false },
            defaults: vec![
                ("AWS_PROFILE", profile.name.clone()),
                ("AWS_REGION", region.clone()),
                ("AWS_STS_REGIONAL_ENDPOINTS", "regional".into()),
            ],
            endpoints: SERVICES.iter().filter_map(|(host, service)| Some((*host, endpoint(service)?))).collect(),
        };
        let pays = is("requester", "AWS_REQUEST_PAYER", "request_payer");
        Ok(Self { region, endpoint: endpoint("s3"), pays, machine })
    }
}

pub struct Profile {
    pub name: String,
    /// From the credentials file, then from the configuration file.
    sections: Vec<Properties>,
    /// The section that its `services` names.
    services: Properties,
}

impl Profile {
    pub fn load() -> Result<Self> {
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
        let mut profile = Self { name, sections, services: Properties::new() };
        if let Some(services) = profile.get("services") {
            let missing = || Error::run(format!("the AWS configuration has no section [services {services}]"));
            profile.services = config.section(Some(format!("services {services}"))).ok_or_else(missing)?.clone();
        }
        Ok(profile)
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.sections.iter().find_map(|section| section.get(key)).filter(|value| !value.is_empty()).map(String::from)
    }

    /// A service's settings are indented under its name, which the parser takes for a key with no value.
    fn endpoint(&self, service: &str) -> Option<String> {
        let own = self.services.iter().skip_while(|(key, _)| *key != service).skip(1);
        let mut own = own.take_while(|(_, value)| !value.is_empty());
        own.find(|(key, _)| *key == "endpoint_url").map(|(_, url)| url.into()).or_else(|| self.get("endpoint_url"))
    }
}

/// A file that is not there is empty.
fn file(path_variable: &str, usual_name: &str) -> Result<Ini> {
    let path = variable(path_variable)
        .map(PathBuf::from)
        .or_else(|| Some(crate::platform::home_folder()?.join(".aws").join(usual_name)));
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(Ini::new()) };
    let literally = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    Ini::load_from_file_opt(&path, literally).map_err(|cause| match cause {
        ini::Error::Io(cause) => Error::file("read", &path, cause),
        // The parser's own words could quote a secret.
        ini::Error::Parse(cause) => Error::file("read", &path, format_args!("line {} is broken", cause.line)),
    })
}
