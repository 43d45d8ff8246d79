//! The words that an editor highlights and completes.

use super::sql;
use crate::expr::syntax;

const ANALYTICS: &str = "SEGMENT RETENTION FUNNEL UNIQUE MEASURE RETURN TIME TO STEP SPAN PERIODS WITHIN AGO";
const PIG: &str = "LOAD USING PigStorage FOREACH GENERATE FLATTEN GROUP ALL BY JOIN LEFT RIGHT FULL OUTER ORDER LIMIT \
                   UNION SPLIT INTO IF OTHERWISE SAMPLE STREAM THROUGH STORE DUMP DESCRIBE DEFINE MATCHES";

/// Those of the language of a `query` or `pig` cell, with those of the expressions in it.
pub fn keywords(op: &str) -> Vec<&'static str> {
    let mut words: Vec<&str> = if op == "pig" { PIG } else { ANALYTICS }.split_whitespace().collect();
    words.extend(sql::KEYWORDS.iter().filter(|_| op != "pig").chain(syntax::KEYWORDS));
    words.sort_unstable();
    words.dedup();
    words
}
