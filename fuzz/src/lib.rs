//! The scanners, under the paths that they have in felucca, and the laws that they must obey.

#[path = "../../src/data/mod.rs"]
mod data;
#[path = "../../src/logs/wrapper/tests/laws.rs"]
mod laws;
#[path = "../../src/logs"]
mod logs {
    pub mod framing;
    pub mod record;
    pub mod wrapper;
}

use std::sync::OnceLock;

use logs::record::{RecordLines, Syntax};
use logs::wrapper::Stack;

/// Checks the laws for each of the stacks that `laws::stack` knows by these names.
pub fn check(names: &[&str], bytes: &[u8]) {
    // Building a stack may compile a regular expression, which takes far longer than checking it.
    static STACKS: OnceLock<Vec<Stack>> = OnceLock::new();
    let stacks = STACKS.get_or_init(|| names.iter().map(|name| laws::stack(name)).collect());
    stacks.iter().for_each(|stack| laws::check(stack, bytes));
}

/// Takes the first line as a pasted log format, and the rest as its log.
pub fn check_pattern(bytes: &[u8]) {
    let (pattern, log) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
    if let Ok(syntax) = Syntax::from_patterns(&[String::from_utf8_lossy(pattern).into()], RecordLines::One) {
        laws::check(&syntax.into(), log);
    }
}
