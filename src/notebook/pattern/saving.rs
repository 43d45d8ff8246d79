//! Keeping a pattern as one of the user's own formats.

use regex::Regex;
use toml_edit::{Array, DocumentMut, Table, value};

use super::{SampledFiles, literal};
use crate::data::{Error, Result};
use crate::logs::Formats;
use crate::steps::Cancel;
use crate::store::WholeFile;

/// The signs that give a line its layout, as a class has them.
const SIGNS: &str = r#"\t|;=\[\]<>{}""#;

#[derive(Debug, PartialEq)]
pub enum Saved {
    Detected,
    /// It was written, but the files are read by it only where it is named.
    NotDetected,
    /// Nothing was written, since the user has a format of that name.
    NameIsTaken,
}

pub fn save_format(files: &SampledFiles, name: &str, pattern: &str, sample: &[String], replace: bool) -> Result<Saved> {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_".contains(letter);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
        let error = Error::usage(format!("`{name}` cannot be the name of a format"));
        return Err(error.with_help("use lower-case letters, digits and dashes, as in shop-orders"));
    }
    let folder =
        files.engine.catalog.formats.as_ref().ok_or_else(|| Error::run("this account has no configuration folder"))?;
    let path = folder.join(format!("{name}.toml"));
    if Formats::load(None)?.named(name).is_ok() {
        return Err(Error::usage(format!("`{name}` is a built-in format")).with_help("choose another name"));
    }
    let definition = definition(name, pattern, sample)?;
    if !replace && path.symlink_metadata().is_ok() {
        return Ok(Saved::NameIsTaken);
    }
    WholeFile::save(&path, definition.as_bytes())?;
    Ok(if files.are_detected_as(name, &Cancel::default()) { Saved::Detected } else { Saved::NotDetected })
}

/// A user's format is tried before all others, so it must not take every file.
fn definition(name: &str, pattern: &str, sample: &[String]) -> Result<String> {
    const PROSE: &str = "these words are no log at all and yet there are many of them in this one line";
    let regex = Regex::new(pattern).map_err(|cause| Error::usage(cause.to_string()))?;
    let starts = shared_signs(&Vec::from_iter(sample.iter().filter(|line| regex.is_match(line))), sample);
    if starts.is_none() && regex.is_match(PROSE) {
        let error = Error::usage("this pattern matches any words, so every log would be taken for this format");
        return Err(error.with_help("mark the time too, or use the pattern for this notebook alone"));
    }
    let mut file = DocumentMut::new();
    file["title"] = value(format!("Your own format, {name}"));
    file["scanner"] = value("pattern");
    file["pattern"] = value(pattern);
    if let Some(starts) = starts {
        file["starts"] = value(starts);
    }
    add_general_fields(&mut file, &regex)?;
    Ok(file.to_string())
}

/// A cell's `pattern` lists `time` first, makes a `path` of a `request`, and so on. The saved format must read the same.
fn add_general_fields(file: &mut DocumentMut, regex: &Regex) -> Result<()> {
    let formats = Formats::load(None)?;
    let general = formats.named("pattern")?;
    let is_web_field = |name: &str| name != "time" && general.listed.iter().any(|listed| listed == name);
    file["listed"] = value(Array::from_iter(["time"]));
    if regex.capture_names().flatten().any(is_web_field) {
        file["listed"] = value(Array::from_iter(&general.listed));
        for (key, table) in [("fields", &general.fields), ("roles", &general.roles)] {
            let entries = table.iter().map(|(name, expressions)| (name, Array::from_iter(expressions.all())));
            file[key] = Table::from_iter(entries.map(|(name, list)| (name.as_str(), value(list)))).into();
        }
    }
    Ok(())
}

/// An expression for the first signs that all records have, if one of the lines that detection tries has them too.
fn shared_signs(records: &[&String], sample: &[String]) -> Option<String> {
    const MOST_SIGNS: usize = 6;
    const TRIED_LINES: usize = 5;
    let sign = Regex::new(&format!("[{SIGNS}]")).expect("the pattern is valid");
    let signs = |line: &str| String::from_iter(sign.find_iter(line).take(MOST_SIGNS).map(|found| found.as_str()));
    let mut shared = signs(records.first()?);
    for other in records.iter().map(|line| signs(line)) {
        shared.truncate(shared.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count());
    }
    let is_tried = sample.iter().take(TRIED_LINES).any(|line| signs(line).starts_with(&shared));
    let steps = shared.chars().map(|sign| literal(&sign.to_string()));
    (is_tried && !shared.is_empty()).then(|| Vec::from_iter(steps).join(".*"))
}
