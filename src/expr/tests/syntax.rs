//! Parsing, printing, and the limits on size.

use super::Rows;
use crate::data::Looks;
use crate::expr::syntax::{Cursor, Dialect, NESTING_LIMIT, parse, parse_named};
use crate::expr::{quote_field, quote_text};

#[test]
fn printed_text_has_only_the_brackets_that_it_needs() {
    for text in [
        "a - (b - c) * -d // 2",
        "-(-1) + (-a)[0]",
        "NOT (a OR b) AND c IS NOT NULL",
        "(a = b) IS DISTINCT FROM (c NOT BETWEEN 1 AND 2)",
        "a || 'it''s' NOT ILIKE '%!%' ESCAPE '!'",
        "CASE `end` WHEN 1 THEN ${one} END",
        "CAST(`a b`.c AS decimal(10,2))",
        "count(DISTINCT a) FILTER (WHERE b IN (1, 2))",
        "sum(a) OVER (PARTITION BY b ORDER BY c DESC NULLS FIRST ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)",
    ] {
        assert_eq!(parse(text).unwrap().to_string(), text);
    }
    assert_eq!(
        parse("((a))==“b” -- why\n and not(c::INT<>1)").unwrap().to_string(),
        "a = 'b' AND NOT CAST(c AS int) != 1"
    );
}

#[test]
fn an_expression_ends_at_the_next_clause() {
    let mut cursor = Cursor::new("time > 1 TIME FROM", Dialect::Expression).unwrap();
    assert_eq!(cursor.expression().unwrap().span, 0..8);
    assert!(cursor.eat("time from"));
}

#[test]
fn a_column_is_named_by_its_alias_its_field_or_its_text() {
    let names = ["a AS \"b c\"", "`a b`.c", " a+1 "].map(|text| parse_named(text).unwrap().0);
    assert_eq!(names, ["b c", "a b.c", "a+1"]);
}

#[test]
fn any_name_and_any_text_can_be_quoted() {
    for odd in ["not", "a`b'c\"", "1st", "${a}", "$${a}", "${jndi:x}", "a.b", "-- c", "’"] {
        let rows = Rows::new(1).with(odd, Looks::Words, &["found"]);
        assert_eq!(rows.values(&quote_field(odd)), "found");
        assert_eq!(rows.values(&quote_text(odd)), odd);
    }
}

#[test]
fn errors_point_at_their_cause() {
    let rows = Rows::of(Looks::Number, &["1"]);
    for (text, place, words) in [
        ("x > 1 AND y < 2", "y", "no field `y`"),
        ("1 + lowr(x)", "lowr(x)", "did you mean `lower`"),
        ("x = 'a", "'a", "never closed"),
        ("x > AND", "AND", "expected a value"),
        ("1 < x < 3", "<", "BETWEEN"),
        ("substr(x)", "substr(x)", "substr(text, start[, length])"),
        ("x AND today()", "today()", "is a date"),
        ("now() > 'soon'", "now() > 'soon'", "`soon` is not a time"),
        ("sum(x) > 1", "sum(x)", "aggregate"),
        ("regex_match(x, '(')", "regex_match(x, '(')", "unclosed group"),
    ] {
        let error = rows.scope().bind(text).unwrap_err();
        assert_eq!(&text[error.snippet.clone().unwrap().span], place);
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let rows = Rows::of(Looks::Number, &["1"]);
    let shapes =
        [("(", ")"), ("abs(", ")"), ("- ", ""), ("", "::int"), ("CASE WHEN x > 0 THEN ", " END"), ("1*(", ")")];
    for (before, after) in shapes {
        let nested = |depth| format!("{}x{}", before.repeat(depth), after.repeat(depth));
        assert_eq!(rows.values(&nested(NESTING_LIMIT / 2)), "1");
        assert!(rows.error(&nested(5000)).contains("nested more than 100"));
    }
    assert_eq!(rows.values(&format!("{}x{}", "abs(".repeat(NESTING_LIMIT), ")".repeat(NESTING_LIMIT))), "1");
    let doubling = format!("{}x{}", "nullif(".repeat(40), ", 0)".repeat(40));
    assert!(rows.error(&doubling).contains("too large"));
}

#[test]
fn long_runs_are_not_nesting() {
    let rows = Rows::of(Looks::Number, &["4999"]);
    let run = |item: fn(usize) -> String, separator| (0..5000).map(item).collect::<Vec<_>>().join(separator);
    assert_eq!(rows.values(&run(|n| format!("x = {n}"), " OR ")), "true");
    assert_eq!(rows.values(&run(|_| "x".into(), " + ")), "24995000");
    assert_eq!(rows.values(&format!("x IN ({})", run(|n| n.to_string(), ", "))), "true");
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = "x ( ) , ' ` “ . [ ] - * :: ${ } 1 1e 0.5 'é' NULL NOT IN IS CASE WHEN THEN END AS LIKE BETWEEN AND \
                  INTERVAL DAY substr( round( date_add( today() 9223372036854775807 OVER FILTER /* ||";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let rows = Rows::of(Looks::Unknown, &["1", "é", "null"]);
    let mut text =
        || (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect::<Vec<_>>().join(" ");
    assert!((0..20_000).filter(|_| rows.run(&text()).is_ok()).count() > 100);
}
