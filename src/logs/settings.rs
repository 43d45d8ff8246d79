//! What a user said about how to read some files.

use encoding_rs::Encoding;

use crate::data::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct ReadSettings {
    pub paths: Vec<String>,
    /// Names and expressions: the added fields, then the roles that are set.
    pub fields: Vec<(String, String)>,
}

/// The settings that decide how a file is cut into records and fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct LayoutSettings {
    pub format: Option<String>,
    pub pattern: Option<String>,
    pub delimiter: Option<String>,
    pub columns: Vec<String>,
    pub encoding: Option<String>,
    /// Whether JSON that wraps a list of records is one record all the same.
    pub keeps_envelopes: bool,
}

impl LayoutSettings {
    pub fn encoding(&self) -> Result<&'static Encoding> {
        let Some(name) = &self.encoding else { return Ok(encoding_rs::UTF_8) };
        let labelled = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        labelled(name).or_else(|| labelled(&name.replace(['-', '_'], ""))).ok_or_else(|| {
            let error = Error::usage(format!("unknown encoding `{name}`")).in_setting("encoding");
            error.with_help("use a name such as utf-8, windows-1252, utf-16le or shift_jis")
        })
    }
}

pub fn delimiter_byte(text: &str) -> Result<u8> {
    Ok(match text.to_lowercase().as_bytes() {
        b"\\t" | b"tab" => b'\t',
        b"space" => b' ',
        b"comma" => b',',
        b"semicolon" => b';',
        [byte] if !b"\"\r\n\0".contains(byte) && !byte.is_ascii_alphanumeric() => *byte,
        _ => {
            let error = Error::usage(format!("`{text}` cannot be a delimiter")).in_setting("delimiter");
            return Err(error.with_help("give one ASCII sign, `tab` or `space`; for anything longer, use `pattern`"));
        }
    })
}
