//! Text from a file is typed by its use, and no use gives a plausible wrong number.

use crate::workspace::Workspace;

/// The rows after the header, and the warnings.
#[track_caller]
fn ask(text: &str, query: &str, flags: &[&str]) -> (String, String) {
    let ran = Workspace::with(&[("a", text)]).run(&[&["query", query, "a"], flags].concat());
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    (ran.out.split_once('\n').unwrap().1.trim_end().into(), ran.err)
}

#[track_caller]
fn refusal(text: &str, query: &str) -> String {
    Workspace::with(&[("a", text)]).failure(2, &["query", query, "a"])
}

#[test]
fn dates_subtract_to_days_and_times_to_seconds() {
    let text = "ordered,shipped,seen\n2026-01-05,2026-01-08,2026-01-05 00:01\n";
    let query =
        "SELECT shipped - ordered, DATE '2026-02-05' - ordered, ordered + 7 - shipped, seen - ordered FROM logs";
    assert_eq!(ask(text, query, &[]).0, "3,31,4,60");
}

#[test]
fn a_constant_is_compared_as_what_the_field_holds_or_refused() {
    let text = "created,seen,size\n1767607200,2026-01-05 10:00,5\n1736071200,2025-01-05 10:00,7\n";
    assert_eq!(ask(text, "SELECT size FROM logs WHERE created >= '2026-01-01'", &[]), ("5".into(), "".into()));
    for field in ["created", "seen"] {
        let (rows, warning) = ask(text, &format!("SELECT size FROM logs WHERE {field} <= '2026-01-05'"), &[]);
        assert!(rows == "7" && warning.contains("midnight"), "{rows} {warning}");
    }
    for (condition, cause) in
        [("size > 'big'", "not a number"), ("seen > 'monday'", "not a time"), ("seen >= '2026'", "not a time")]
    {
        assert!(refusal(text, &format!("SELECT size FROM logs WHERE {condition}")).contains(cause), "{condition}");
    }
}

#[test]
fn an_id_that_a_number_cannot_hold_is_pointed_out() {
    let (_, warning) = ask("id,n\n18446744073709551557,1\n", "SELECT avg(id) FROM logs", &[]);
    assert!(warning.contains("1 value of `id` had too many digits"), "{warning}");
}

#[test]
fn text_made_from_a_field_keeps_its_decimal_comma() {
    let text = "a;b;weight\n1,250;0,5;1,250 kg\n";
    let sums = ["greatest(a, b)", "replace(weight, ' kg', '')", "split_part(weight, ' ', 1)", "lower(a)", "a || ''"];
    for sum in sums.into_iter().chain(["replace(a, ',', '.')"]) {
        assert_eq!(ask(text, &format!("SELECT sum({sum}) FROM logs"), &[]).0, "1.25", "{sum}");
    }
}

#[test]
fn a_field_that_only_has_a_role_s_name_does_not_play_it() {
    let timed = "page,time,user\n/slow,0.9,ana\n/last,0.1,ana\n";
    assert!(refusal(timed, "SEGMENT *").contains("recognised as the time"));
    assert_eq!(ask(timed, "SELECT last(page), sum(time) FROM logs", &[]).0, "/last,1");
    let nested = r#"{"time":"2026-01-05T10:00:00Z","user":{"nick":"ana","credits":5}}"#;
    assert!(refusal(nested, "SEGMENT * UNIQUE").contains("recognised as the user"));
}

#[test]
fn the_notebook_s_zone_has_first_claim_on_an_abbreviation() {
    let text = "time,n\nMon Jan 05 10:00:00 CST 2026,1\n";
    let query = "SELECT time FROM logs";
    assert_eq!(ask(text, query, &[]).0, "2026-01-05T16:00:00Z");
    assert_eq!(ask(text, query, &["--tz", "Asia/Shanghai"]).0, "2026-01-05T10:00:00+08:00");
}

#[test]
fn groups_that_are_the_same_number_do_not_mix() {
    let text = "time,user,version\n2026-01-05,a,1.1\n2026-01-05,b,1.10\n2026-01-06,a,1.1\n2026-01-06,b,1.10\n";
    let (rows, _) = ask(text, "RETENTION * STEP 1 day BY version", &[]);
    assert_eq!(Vec::from_iter(rows.lines().map(|row| row.contains("1.10,"))), [false, false, true, true]);
}

#[test]
fn a_date_equals_itself_in_any_spelling() {
    for [first, second] in [["1/20/2009", "1/21/2009"], ["20090120", "20090121"], ["20 Jan 2009", "21 Jan 2009"]] {
        let text = format!("date,n\n{first},1\n{second},2\n");
        for (condition, n) in [("= '2009-01-20'", "1"), ("!= '2009-01-20'", "2"), ("IN ('2009-01-21', 'never')", "2")] {
            let found = ask(&text, &format!("SELECT n FROM logs WHERE date {condition}"), &[]);
            assert_eq!(found, (n.into(), "".into()), "{first} {condition}");
        }
    }
}

#[test]
fn dates_written_as_numbers_count_days() {
    let text = "date,n\n19970131,1\n19970301,2\n";
    assert_eq!(ask(text, "SELECT max(date) - min(date), min(date) FROM logs", &[]).0, "29,19970131");
    let query = "SELECT date + 30, date - 19961231, date // 100 FROM logs WHERE date = 19970131";
    assert_eq!(ask(text, query, &[]).0, "1997-03-02,31,199701");
    assert_eq!(ask("id,n\n19970131,1\n19970132,2\n", "SELECT max(id + 30) FROM logs", &[]).0, "19970162");
}

#[test]
fn a_time_may_start_with_a_short_year() {
    for (time, day) in [("970916105432", "1997-09-16"), ("260105100000", "2026-01-05"), ("201001051000", "2010-01-05")]
    {
        assert_eq!(ask(&format!("time,user\n{time},a\n"), "SELECT date(time) FROM logs", &[]).0, day);
    }
}

#[test]
fn a_test_of_a_time_that_could_never_mean_what_it_says_is_pointed_out() {
    let text = "time,n\n2026-02-05 10:00,1\n";
    for condition in ["month(time) = 2", "week(time) > '5'", "month(time) IN (1, 2)", "date(time) BETWEEN 1 AND 9"] {
        assert!(refusal(text, &format!("SELECT n FROM logs WHERE {condition}")).contains("date_part"), "{condition}");
    }
    assert!(refusal(text, "SELECT n FROM logs WHERE time LIKE '2026-02-05 %'").contains("never match"));
    assert_eq!(ask(text, "SELECT n FROM logs WHERE time LIKE '2026-02%' AND date(time) = 20260205", &[]).0, "1");
    assert!(ask(text, "SELECT n FROM logs WHERE time IN ('2026-02-05')", &[]).1.contains("midnight"));
}

#[test]
fn neighbouring_times_are_each_read_in_full() {
    let lines = [
        ("05/Jan/2026:10:00:00 +0100", "2026-01-05T09:00:00Z"),
        ("05/Jan/2026:23:59:59 +0100", "2026-01-05T22:59:59Z"),
        ("05/Jan/2026:23:59:59 -0100", "2026-01-06T00:59:59Z"),
        ("05/Jan/2026:25:00:00 -0100", ""),
        ("06/Jan/2026:00:00:00 -0100", "2026-01-06T01:00:00Z"),
        ("2026-01-05T10:00:00Z", "2026-01-05T10:00:00Z"),
        ("2026-01-05T11:00:01Z", "2026-01-05T11:00:01Z"),
        ("2026-01-05T11:00:01.5Z", "2026-01-05T11:00:01.5Z"),
        ("2026-01-05 11:00:01+02:00", "2026-01-05T09:00:01Z"),
        ("2026-01-05 12:00:01+02:30", "2026-01-05T09:30:01Z"),
    ];
    let text = String::from_iter(lines.iter().map(|(time, _)| format!("{{\"time\":\"{time}\"}}\n")));
    assert_eq!(ask(&text, "SELECT 1, time FROM logs", &[]).0, lines.map(|(_, time)| format!("1,{time}")).join("\n"));
}
