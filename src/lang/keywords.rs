//! The words that an editor highlights and completes.

use std::sync::LazyLock;

use super::{analytics, pig, sql};
use crate::expr::syntax;
use crate::ops::Kind;

static ANALYTICS: LazyLock<Vec<String>> =
    LazyLock::new(|| analytics::statement_names().chain(analytics::clause_keywords()).collect());

/// Those of `Kind::Query` or `Kind::Pig`, with those of the expressions in it.
pub fn keywords(language: Kind) -> Vec<&'static str> {
    let mut words = match language {
        Kind::Pig => [pig::KEYWORDS, &pig::builtin_names()].concat(),
        _ => {
            let shared = [&["TO", "AGO"], sql::KEYWORDS, syntax::KEYWORDS].concat();
            ANALYTICS.iter().flat_map(|phrase| phrase.split(' ')).chain(shared).collect()
        }
    };
    words.sort_unstable();
    words.dedup();
    words
}
