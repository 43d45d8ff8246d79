//! The scanners, under the paths that they have in felucca, and the laws that they must obey.

#[path = "../../src/data/mod.rs"]
mod data;
#[path = "../../src/logs/scan/tests/laws.rs"]
mod laws;
#[path = "../../src/logs"]
mod logs {
    pub mod scan;
}

/// Checks the laws for each of the syntaxes that `laws::syntax` knows by these names.
pub fn check(names: &[&str], bytes: &[u8]) {
    names.iter().for_each(|name| laws::check(&laws::syntax(name), bytes));
}

/// Takes the first line as a pasted log format, and the rest as its log.
pub fn check_pattern(bytes: &[u8]) {
    let (pattern, log) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
    if let Ok(syntax) = logs::scan::Syntax::from_patterns(&[String::from_utf8_lossy(pattern).into()]) {
        laws::check(&syntax, log);
    }
}
