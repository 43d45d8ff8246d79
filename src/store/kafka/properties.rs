//! The client properties file, as Kafka's own tools or librdkafka's read it.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::data::{Error, Result};
use crate::store::cluster_url::Host;

pub const VARIABLE: &str = "FELUCCA_KAFKA_CONFIG";

/// Only librdkafka has these keys, and to it a backslash is a character like any other.
const VERBATIM: [&str; 5] =
    ["sasl.username", "sasl.password", "ssl.ca.location", "ssl.certificate.location", "ssl.key.location"];

/// It has no `Debug`, since it holds passwords.
pub struct Properties {
    /// Where the file is, or would be.
    path: PathBuf,
    values: HashMap<String, String>,
}

impl Properties {
    /// The usual file is named after the first broker, so that each cluster has its own.
    pub fn of(brokers: &[Host]) -> Result<Self> {
        let path = match std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => {
                let folder = crate::platform::config_folder().unwrap_or_default().join("kafka");
                let path = folder.join(format!("{}.properties", brokers[0].name.replace(':', "-")));
                if !path.is_file() {
                    return Ok(Self::parse(path, ""));
                }
                path
            }
        };
        let bytes = std::fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
        Ok(Self::parse(path, &String::from_utf8_lossy(&bytes)))
    }

    pub fn parse(path: PathBuf, text: &str) -> Self {
        let mut values = HashMap::new();
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        while let Some(line) = lines.next() {
            let entry = line.split_once(['=', ':', ' ', '\t']).filter(|_| !line.starts_with(['#', '!']));
            let Some((key, value)) = entry else { continue };
            let has_sign = line[key.len()..].starts_with(['=', ':']);
            let value = value.trim_start();
            let mut value = value.strip_prefix(['=', ':']).filter(|_| !has_sign).unwrap_or(value).trim().to_owned();
            if !VERBATIM.contains(&key) {
                while (value.len() - value.trim_end_matches('\\').len()) % 2 == 1 {
                    value.pop();
                    value.push_str(lines.next().unwrap_or_default());
                }
                value = unescaped(&value);
            }
            values.insert(key.into(), value);
        }
        Self { path, values }
    }

    /// The value of the first of these keys that has one.
    pub fn get(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().filter_map(|key| self.values.get(*key)).map(String::as_str).find(|value| !value.is_empty())
    }

    pub fn place(&self) -> String {
        self.path.display().to_string()
    }

    pub fn error(&self, message: &str) -> Error {
        Error::usage(format!("{}: {message}", self.place()))
    }
}

/// Undoes Java's backslashes.
pub fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        plain.extend(match letter {
            '\\' => match letters.next() {
                Some('n') => Some('\n'),
                Some('r') => Some('\r'),
                Some('t') => Some('\t'),
                Some('u') => {
                    u32::from_str_radix(&String::from_iter(letters.by_ref().take(4)), 16).ok().and_then(char::from_u32)
                }
                other => other,
            },
            _ => Some(letter),
        });
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_dialects_are_read() {
        let text = "# a=1\r\n b = x\\\n   y\\u00e9\\\\\nc:=1\nd 2\nsasl.password=p\\n=#\\\ne=\n";
        let properties = Properties::parse(PathBuf::new(), text);
        let values = ["a", "b", "c", "d", "sasl.password", "e"].map(|key| properties.get(&[key]));
        assert_eq!(values, [None, Some("xyé\\"), Some("=1"), Some("2"), Some("p\\n=#\\"), None]);
    }
}
