//! How text gets its type, and what happens to values that do not fit.

use super::Rows;
use crate::data::{Looks, Value, Zone};
use crate::expr::syntax::Comparison;

#[test]
fn text_is_typed_by_its_use_and_the_rest_is_counted() {
    let rows = Rows::of(Looks::Number, &["007", " $50.67 ", "n/a", "", "null"]);
    assert_eq!(rows.values("x * 1"), "7|50.67|null|null|null");
    assert_eq!(rows.values("x = '7'"), "false|false|false|false|null");
    assert_eq!(rows.values("x IN (7, 'n/a')"), "true|false|true|null|null");
    for text in ["x > 1", "x BETWEEN 1 AND 9"] {
        assert_eq!(
            rows.warnings(text),
            "1 value of `x` could not be read as a number: taken as null (such as \"n/a\")"
        );
    }
}

#[test]
fn an_ambiguous_date_names_the_value_and_the_fix() {
    let error = Rows::of(Looks::Time, &["03/04/2025"]).error("date(x)");
    assert!(["03/04/2025", "day/month", "parse_time(x,"].iter().all(|words| error.contains(words)), "{error}");
}

#[test]
fn overflow_fails_only_in_rows_that_reach_it() {
    let rows = Rows::of(Looks::Number, &["9223372036854775807", "1"]);
    for text in ["x + 1", "x * 2", "-x - 2", "abs(-x - 1)", "(-x - 1) / -1", "round(x, -1)"] {
        assert!(rows.error(text).contains("overflow"), "{text}");
    }
    assert_eq!(rows.values("CASE WHEN x < 5 THEN x + 1 WHEN x < 0 THEN 9223372036854775807 + 1 END"), "null|2");
    assert_eq!(rows.values("coalesce(x + 0, x + x)"), "9223372036854775807|1");
}

#[test]
fn long_ids_keep_every_digit() {
    let rows = Rows::of(Looks::Number, &["12345678901234567890", "12345678901234567891", "9007199254740993"]);
    assert_eq!(rows.values("x = 12345678901234567891"), "false|true|false");
    assert_eq!(rows.values("x < 12345678901234567891"), "true|false|true");
    assert_eq!(rows.values("x IN (9007199254740992, 12345678901234567890)"), "true|false|false");
}

#[test]
fn text_orders_as_what_it_looks_like() {
    let sorted = |looks, values: &[&str], key: &str| {
        let rows = Rows::of(looks, values);
        let (keys, _) = rows
            .evaluate(
                &rows.scope().bind_sort_key(key, &crate::expr::syntax::Term::parse_sort_key(key).unwrap()).unwrap(),
            )
            .unwrap();
        let mut pairs: Vec<_> = keys.into_iter().zip(values).collect();
        pairs.sort();
        pairs.into_iter().map(|(_, value)| *value).collect::<Vec<_>>().join(" ")
    };
    let mixed = ["10", "null", "#", "9", "-1"];
    assert_eq!(sorted(Looks::Number, &mixed, "x"), "-1 9 10 # null");
    assert_eq!(sorted(Looks::Number, &mixed, "x DESC"), "10 9 -1 # null");
    assert_eq!(sorted(Looks::Unknown, &mixed, "x DESC NULLS FIRST"), "null # 10 9 -1");
    assert_eq!(sorted(Looks::Words, &mixed, "x"), "# -1 10 9 null");
    assert_eq!(sorted(Looks::Time, &["2 Feb 2026", "soon", "10 Jan 2026"], "x"), "10 Jan 2026 2 Feb 2026 soon");
    assert_eq!(Rows::of(Looks::Number, &mixed).values("x < '10'"), "false|null|false|true|true");
    assert_eq!(Rows::of(Looks::Time, &["2 Feb 2026", "10 Jan 2026"]).values("x > '2026-01-20'"), "true|false");
}

#[test]
fn a_choice_never_loses_text_to_a_number() {
    assert_eq!(Rows::of(Looks::Words, &["ana", "null"]).values("coalesce(x, 0)"), "ana|0");
    assert_eq!(Rows::of(Looks::Number, &["$5", "null"]).values("coalesce(x, 0)"), "5|0");
    assert_eq!(Rows::of(Looks::Number, &["1", "2"]).values("CASE x WHEN 1 THEN 1 ELSE 'many' END"), "1|many");
}

#[test]
fn a_path_takes_the_longest_field_and_then_reads_json() {
    let json = [
        r#"{"a":{"b":12345678901234567890}}"#,
        r#" { "a" : {"b":1}, "s":"}\"", "\u0061" : {"c":[{"b":0}], "b" : "x\n\u00e9" } }"#,
        r#"{"a":"{\"b\":[1, 2]}"}"#,
        r#"{"a":{"b":null}}"#,
        r#"{"a":{"b":1}"#,
        "plain",
    ];
    let rows = Rows::of(Looks::Words, &json);
    assert_eq!(rows.values("x.a.b"), "12345678901234567890|x\né|[1, 2]|null|null|null");
    assert_eq!(rows.values("x.a.b[-1] || x['a'].b.0"), "null|null|21|null|null|null");
    assert_eq!((rows.warnings("x.a.b").as_str(), rows.warnings("x.z").as_str()), ("", "no record has `x.z`"));
    let rows = Rows::of(Looks::Words, &json[..1]).with("x.a", Looks::Words, &[r#"{"b":"own"}"#]);
    assert_eq!(rows.values("X.A.b"), "own");
}

#[test]
fn a_parameter_is_one_value() {
    let mut rows = Rows::of(Looks::Words, &["007", "7"]);
    let values = [("id", "007"), ("n", "-7"), ("sly", "x' OR 'a' = 'a"), ("loop", "${loop}")];
    rows.env.params = values.map(|(name, value)| (name.into(), value.into())).into();
    assert_eq!(rows.values("x = ${id}"), "true|false");
    assert_eq!(rows.values("x-${n}"), "14|14");
    assert_eq!(rows.values("x = '${sly}' OR x = ${sly}"), "false|false");
    assert_eq!(rows.values("'${loop}$${n}'"), "${loop}${n}|${loop}${n}");
    assert!(rows.error("'${idd}'").contains("did you mean `id`"));
}

#[test]
fn days_follow_the_zone_through_daylight_saving() {
    let mut rows = Rows::of(Looks::Time, &["2026-03-28T23:30:00Z", "2026-10-24T22:30:00Z"]);
    rows.env.zone = Zone::named("Europe/Berlin").unwrap();
    assert_eq!(rows.values("date(x) || ' ' || hour(x)"), "2026-03-29 0|2026-10-25 0");
    assert_eq!(rows.values("x + INTERVAL 1 DAY"), "2026-03-30T00:30:00+02:00|2026-10-26T00:30:00+01:00");
    assert_eq!(rows.values("date_diff('hour', x, date_add('day', 1, x))"), "23|25");
    assert_eq!(rows.values("x::timestamp >= '2026-03-29' AND date(x) < '2026-10-25 00:01'"), "true|true");
    assert_eq!(rows.values("date_add('year', 9223372036854775807, x)"), "null|null");
    assert!(rows.warnings("x::timestamp <= '2026-03-29'").contains("midnight"));
}

#[test]
fn constants_fold_and_plain_comparisons_show_their_parts() {
    let rows = Rows::of(Looks::Words, &["a"]);
    assert_eq!(rows.scope().bind("weekday(today() + 1) * 2").unwrap().as_constant(), Some(&Value::int(10)));
    let test = rows.scope().bind("lower('B') > x").unwrap();
    assert_eq!(test.as_comparison(), Some((&"x".into(), Comparison::Less, &[Value::Text("b".into())][..])));
}

#[test]
fn text_functions_count_characters_at_any_length() {
    for repeats in 0..30 {
        let text = "aç€".repeat(repeats) + "z";
        let rows = Rows::of(Looks::Words, &[&text, "null"]);
        assert_eq!(rows.values("length(x)"), format!("{}|null", 3 * repeats + 1));
        assert_eq!(rows.values("upper(x) || x"), format!("{}{text}|null", text.to_uppercase()));
        assert_eq!(rows.values("concat(x, '-', x)"), format!("{text}-{text}|-"));
    }
}
