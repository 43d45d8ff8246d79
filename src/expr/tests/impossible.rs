//! Comparisons that cannot hold get a warning, and their sound neighbours do not.

use super::Rows;
use crate::data::{Looks, Tally};

fn rows() -> Rows {
    Rows::of(Looks::Words, &["Pro"]).with("t", Looks::Time, &["2026-01-05 10:00"])
}

#[test]
fn a_value_that_the_other_side_never_has_is_named() {
    for (text, expected) in [
        ("weekday(t) = 0", "`weekday(t)` is never 0: it goes from 1 to 7, with 1 for Monday"),
        ("weekday(t) NOT IN (6, 0)", "never 0"),
        ("weekday(t) BETWEEN 0 AND 4", "never 0"),
        ("CASE weekday(t) WHEN 0 THEN 'rest' END", "never 0"),
        ("'24' = hour(t)", "never '24': it goes from 0 to 23"),
        ("23 < hour(t)", "never above 23"),
        ("hour(t) BETWEEN 22 AND 2", "the lower limit comes first"),
        ("t BETWEEN '2026-02-01 10:00' AND '2026-01-01 10:00'", "the lower limit comes first"),
        ("date_part('MONTH', t) = 13", "from 1 to 12"),
        ("EXTRACT(minute FROM t) >= 60", "from 0 to 59"),
        ("lower(x) = 'PRO'", "`lower(x)` is never 'PRO': did you mean 'pro'?"),
        ("upper(x) LIKE 'p%'", "did you mean 'P%'?"),
        ("trim(x, '/') != '/a'", "did you mean 'a'?"),
        ("round(length(x), 1) = 1.26", "did you mean 1.3?"),
        ("url_host(x) = 'https://example.org/'", "did you mean 'example.org'?"),
        ("x = NULL", "IS NULL"),
        ("x NOT IN ('Pro', NULL)", "IS NULL"),
        ("browser(x) = 'chrome'", "did you mean 'Chrome'?"),
        ("browser(x) = 'Microsoft Edge'", "did you mean 'Edge'?"),
        ("os(x) IN ('Linux', 'Windows 10')", "did you mean 'Windows'?"),
        ("date(t) = '2026-01-05 10:00'", "did you mean '2026-01-05'?"),
        ("month(t) = '2026-01-15'", "did you mean '2026-01-01'?"),
        ("week(t) BETWEEN '2026-01-06' AND '2026-02-01'", "did you mean '2026-01-05'?"),
        ("date_trunc('hour', t) = '2026-01-05 10:30'", "did you mean '2026-01-05T10:00:00Z'?"),
    ] {
        let warnings = rows().warnings(text);
        assert!(warnings.contains(expected) && warnings.lines().count() == 1, "{text}: {warnings}");
    }
}

#[test]
fn sound_comparisons_get_no_warning() {
    for text in [
        "weekday(t) IN (6, 7) OR hour(t) < 24 OR hour(t) >= 23 OR hour(t) = 0.0 OR hour(t) = weekday(t)",
        "lower(x) = 'free' OR lower(x) ILIKE 'P%' OR lower(x) < 'Z' OR trim(x, '/') = 'Pro' OR x = 'free'",
        "browser(x) IN ('Chrome', 'Googlebot', 'Other') OR os(x) IN ('macOS', 'iOS', 'Windows', 'Android')",
        "date(t) = '2026-01-05 00:00' OR date(t) = 20260105 OR date(t) < '2026-01-05 10:00' OR date(t) = today()",
        "month(t) BETWEEN '2026-01-01' AND '2026-03-31' OR x BETWEEN '9' AND '10' OR x IS DISTINCT FROM NULL",
    ] {
        assert_eq!(rows().warnings(text), "", "{text}");
    }
}

#[test]
fn another_spelling_is_noted_only_if_no_batch_has_the_text() {
    let warnings = |text: &str, batches: &[&[&str]]| {
        let mut tally = Tally::default();
        for rows in batches.iter().map(|values| Rows::of(Looks::Unknown, values)) {
            rows.scope().bind(text).unwrap().evaluate(&rows.batch, &mut tally).unwrap();
        }
        tally.warnings().join("\n")
    };
    assert!(warnings("x = '19'", &[&["5", "null"], &["19.00"]]).ends_with("write 19 without quotes"));
    assert!(warnings("x IN ('free', 'pro')", &[&["free", "Pro "]]).starts_with("no row has 'pro' as `x`"));
    assert_eq!(warnings("x = '19'", &[&["19.00"], &["19"], &["019"]]), "");
    assert_eq!(warnings("x IN ('null', 'NULL')", &[&["NULL"]]), "");
    assert_eq!(warnings("x = '12345678901234567890'", &[&["12345678901234567891"]]), "");
}
