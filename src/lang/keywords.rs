//! The words that an editor highlights and completes.

use super::{pig, sql};
use crate::expr::syntax;

const ANALYTICS: &str = "SEGMENT RETENTION FUNNEL UNIQUE MEASURE RETURN TIME TO STEP SPAN PERIODS WITHIN AGO";

/// Those of the language of a `query` or `pig` cell, with those of the expressions in it.
pub fn keywords(op: &str) -> Vec<&'static str> {
    let mut words = match op {
        "pig" => [pig::KEYWORDS, &pig::builtin_names()].concat(),
        _ => ANALYTICS.split_whitespace().chain([sql::KEYWORDS, syntax::KEYWORDS].concat()).collect(),
    };
    words.sort_unstable();
    words.dedup();
    words
}
