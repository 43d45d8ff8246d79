//! TLS and SASL, from the keys of either Java's client or librdkafka.

use krafka::auth::{AuthConfig, TlsConfig};
use regex::Regex;

use super::properties::{Properties, unescaped};
use crate::data::{Error, Result};

pub fn configured(properties: &Properties) -> Result<AuthConfig> {
    match properties.get(&["security.protocol"]).unwrap_or("PLAINTEXT").to_uppercase().as_str() {
        "PLAINTEXT" => Ok(AuthConfig::plaintext()),
        "SSL" => Ok(AuthConfig::ssl(tls(properties)?)),
        "SASL_PLAINTEXT" => sasl(properties),
        "SASL_SSL" => Ok(sasl(properties)?.with_tls(tls(properties)?)),
        _ => Err(properties.error("`security.protocol` must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")),
    }
}

fn sasl(properties: &Properties) -> Result<AuthConfig> {
    let mechanism = properties.get(&["sasl.mechanism", "sasl.mechanisms"]).unwrap_or_default();
    let log_in: fn(String, String) -> AuthConfig = match mechanism.to_uppercase().as_str() {
        "PLAIN" => AuthConfig::sasl_plain,
        "SCRAM-SHA-256" => AuthConfig::sasl_scram_sha256,
        "SCRAM-SHA-512" => AuthConfig::sasl_scram_sha512,
        _ => return Err(properties.error("`sasl.mechanism` must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")),
    };
    let credential = |name: &str| {
        let key = format!("sasl.{name}");
        let in_jaas = || jaas_option(properties.get(&["sasl.jaas.config"])?, name);
        let missing = || properties.error(&format!("there is no `{key}`, nor a {name} in `sasl.jaas.config`"));
        properties.get(&[&key]).map(String::from).or_else(in_jaas).ok_or_else(missing)
    };
    Ok(log_in(credential("username")?, credential("password")?))
}

/// From `…LoginModule required username="ana" password="…";`.
fn jaas_option(config: &str, name: &str) -> Option<String> {
    let option =
        Regex::new(r#"(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;]+))"#).expect("it is valid");
    let mut options = option.captures_iter(config).map(|found| found.extract().1);
    options.find(|[own, _]| *own == name).map(|[_, value]| unescaped(value))
}

fn tls(properties: &Properties) -> Result<TlsConfig> {
    let is_checked = properties.get(&["enable.ssl.certificate.verification"]) != Some("false");
    let mut tls = if is_checked { TlsConfig::new() } else { TlsConfig::insecure() };
    let pem = |texts: &[&str], files: &[&str]| pem(properties, texts, files);
    tls = match pem(&["ssl.ca.pem", "ssl.truststore.certificates"], &["ssl.ca.location", "ssl.truststore.location"])? {
        Some(authorities) => tls.with_ca_cert_pem(authorities),
        None => tls.with_native_roots(),
    };
    let chain = pem(
        &["ssl.certificate.pem", "ssl.keystore.certificate.chain"],
        &["ssl.certificate.location", "ssl.keystore.location"],
    )?;
    let key = pem(&["ssl.key.pem", "ssl.keystore.key"], &["ssl.key.location", "ssl.keystore.location"])?;
    match (chain, key) {
        (_, Some(key)) if key.contains("ENCRYPTED") => Err(properties
            .error("the client's key is encrypted")
            .with_help("write it out with `openssl pkey -in KEY -out plain.pem`, and name that file")),
        (Some(chain), Some(key)) => Ok(tls.with_client_cert_pem(chain, key.into_bytes())),
        (None, None) => Ok(tls),
        _ => Err(properties.error("a client certificate needs both `ssl.certificate.location` and `ssl.key.location`")),
    }
}

/// What one of `texts` holds, or else the file that one of `files` names.
fn pem(properties: &Properties, texts: &[&str], files: &[&str]) -> Result<Option<String>> {
    if let Some(text) = properties.get(texts) {
        // A value that is continued over several lines has lost their breaks.
        let marker = Regex::new("-----[A-Z ]+-----").expect("it is valid");
        return Ok(Some(marker.replace_all(text, "\n$0\n").into()));
    }
    // `probe` is librdkafka's word for the system's authorities.
    let Some(path) = properties.get(files).filter(|path| *path != "probe") else { return Ok(None) };
    let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    let text = String::from_utf8(bytes).ok().filter(|text| text.contains("-----BEGIN "));
    text.map(Some).ok_or_else(|| {
        Error::file("read", path, "it is not in the PEM format").with_help(
            "convert a trust store with `keytool -list -rfc -keystore STORE > ca.pem`, and a PKCS #12 key store with \
             `openssl pkcs12 -in STORE -noenc -out client.pem`",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_found_in_a_jaas_entry() {
        let entry = r#"a.b.PlainLoginModule required password = "x username=\"y\";" username='$ana';"#;
        assert_eq!(jaas_option(entry, "username").unwrap(), "$ana");
        assert_eq!(jaas_option(entry, "password").unwrap(), r#"x username="y";"#);
        assert_eq!(jaas_option("M required username=ana;", "username").unwrap(), "ana");
    }

    #[test]
    fn certificates_are_checked_unless_the_file_says_not_to() {
        let is_checked = |text| {
            let security = configured(&Properties::parse("p".into(), text)).unwrap();
            security.tls_config().unwrap().verify_server_cert()
        };
        assert!(is_checked("security.protocol=ssl\nssl.endpoint.identification.algorithm="));
        assert!(!is_checked("security.protocol=SSL\nenable.ssl.certificate.verification=false"));
    }

    #[test]
    fn an_error_names_the_key_and_not_its_value() {
        for (text, key) in [
            ("security.protocol=secret", "security.protocol"),
            ("security.protocol=SASL_SSL\nsasl.mechanism=secret", "sasl.mechanism"),
            ("security.protocol=SASL_SSL\nsasl.mechanisms=PLAIN\nsasl.password=secret", "sasl.username"),
            ("security.protocol=SSL\nssl.key.pem=secret", "ssl.certificate.location"),
        ] {
            let error = configured(&Properties::parse("p".into(), text)).unwrap_err().to_string();
            assert!(error.contains(key) && !error.contains("secret"), "{error}");
        }
    }
}
