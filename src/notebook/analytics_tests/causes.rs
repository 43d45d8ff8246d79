//! `change`, `drivers` and `experiment` on made-up logs whose causes are known, and on input that they must refuse.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::{Bench, column, lines};
use crate::chart::Target;
use crate::data::{DAY, SECOND, Table};
use crate::engine::Control;
use crate::graph::{Cell, Graph};
use crate::notebook::drill_down::users_behind;
use crate::notebook::templates;
use crate::ops::TemplateInput;
use crate::render::CellCharts;
use crate::render::explain::{Question, explain};

/// Monday 2026-01-05.
const START: i64 = 1_767_571_200;
const MONDAYS: &str = "BEFORE 2026-01-05 AFTER 2026-01-12";

struct Visit {
    day: i64,
    user: usize,
    country: &'static str,
    app: &'static str,
    ms: u32,
}

/// So many users on each day, with up to three visits each. `change` may alter a visit or drop it.
fn visits(seed: u64, days: &[i64], users: usize, mut change: impl FnMut(&mut Visit, &mut Rng) -> bool) -> Vec<Visit> {
    let mut random = Rng::with_seed(seed);
    let mut all = Vec::new();
    for day in days {
        for _ in 0..users {
            let user = random.usize(..20 * users);
            let country = ["US", "US", "DE", "FR", "it's", ""][user % 6];
            let app = ["ios", "web"][user / 6 % 2];
            for _ in 0..random.usize(1..4) {
                let mut visit = Visit { day: *day, user, country, app, ms: random.u32(50..150) };
                all.extend(change(&mut visit, &mut random).then_some(visit));
            }
        }
    }
    all
}

fn bench_of(visits: &[Visit]) -> Bench {
    let mut text = "time,user,event,country,app,ms,request\n".to_string();
    for (index, Visit { day, user, country, app, ms }) in visits.iter().enumerate() {
        let time = START + day * 86_400 + index as i64 * 997 % 86_400;
        _ = writeln!(text, "{time},u{user},view,{country},{app},{ms},r{index}");
    }
    bench_with(&text)
}

fn bench_with(text: &str) -> Bench {
    let mut bench = Bench::new(text, "UTC", &mut Rng::with_seed(1));
    bench.engine.options.split_bytes = 1 << 15;
    bench
}

fn query(text: &str) -> Cell {
    Cell::new("asked", "query").reading("logs").with("text", text)
}

/// The result, and all that is said about it. An error has no rows.
fn ask(bench: &Bench, text: &str) -> (Option<Table>, String) {
    let graph = Graph { cells: [&bench.graph.cells[..], &[query(text)]].concat(), ..bench.graph.clone() };
    match bench.engine.show(&graph, "asked", &Control::default()) {
        Ok((table, report)) => {
            let subject = CellCharts::of(&graph, "asked", bench.engine.env(&graph).unwrap()).unwrap();
            subject.charts(&std::sync::Arc::new(table.clone()).into()).unwrap();
            let said = format!("{}\n{}", report.warnings().join("\n"), subject.reading(&table).unwrap());
            (Some(table), said)
        }
        Err(error) => (None, error.to_string()),
    }
}

#[track_caller]
fn answer(bench: &Bench, text: &str) -> Table {
    let (table, said) = ask(bench, text);
    table.unwrap_or_else(|| panic!("{said}"))
}

#[track_caller]
fn assert_says(bench: &Bench, text: &str, words: &str) {
    let said = ask(bench, text).1;
    assert!(said.contains(words), "{text}\n{said}");
}

fn days(first: i64, past: i64) -> std::ops::Range<i64> {
    START * SECOND + first * DAY..START * SECOND + past * DAY
}

fn number(table: &Table, name: &str) -> f64 {
    column(table, name)[0].parse().unwrap()
}

fn listed(bench: &Bench, text: &str, row: usize, column: &str) -> BTreeSet<String> {
    let cells = users_behind(&bench.graph, &query(text), &answer(bench, text), &Target::new(row, column));
    lines(&bench.run(&cells.unwrap())).into_iter().collect()
}

#[test]
fn a_slices_values_are_those_of_its_condition() {
    let is_hit = |visit: &Visit| (visit.country, visit.app) == ("it's", "ios");
    let log = visits(1, &[0, 7], 2500, |visit, _| visit.day == 0 || !is_hit(visit) || visit.user % 5 == 0);
    let bench = bench_of(&log);
    let users = |visits: &[&Visit]| BTreeSet::from_iter(visits.iter().map(|visit| format!("u{}", visit.user)));
    type Naive<'a> = &'a dyn Fn(&[&Visit]) -> usize;
    let measures: [(&str, Naive); 3] = [
        ("", &|visits| visits.len()),
        ("UNIQUE", &|visits| users(visits).len()),
        ("MEASURE sum(ms)", &|visits| visits.iter().map(|visit| visit.ms as usize).sum()),
    ];
    let of = |day, only_hit: bool| Vec::from_iter(log.iter().filter(|it| it.day == day && (!only_hit || is_hit(it))));
    for (measure, naive) in measures {
        let table = answer(&bench, &format!("CHANGE * {measure} {MONDAYS}"));
        assert_eq!(column(&table, "condition"), ["country = 'it''s' AND app = 'ios'"]);
        let expected = [(0, true), (7, true), (0, false), (7, false)].map(|(day, hit)| naive(&of(day, hit)) as f64);
        assert_eq!(["before", "after", "total_before", "total_after"].map(|name| number(&table, name)), expected);
        assert_eq!(number(&table, "share"), 100.0 * (expected[1] - expected[0]) / (expected[3] - expected[2]));
        assert_eq!(column(&table, "kind"), ["size"]);
    }
    assert_eq!(listed(&bench, &format!("CHANGE * {MONDAYS}"), 0, "after"), users(&of(7, true)));
    assert_says(&bench, &format!("CHANGE * {MONDAYS}"), "`request` are left out, since they have too many values");
}

#[test]
fn a_cause_may_be_new_gone_or_null() {
    type Change = fn(&mut Visit, &mut Rng) -> bool;
    let cases: [(Change, &str); 4] = [
        (|visit, _| visit.day == 0 || visit.country != "DE", "country = 'DE'"),
        (|visit, _| visit.day == 7 || visit.country != "DE", "country = 'DE'"),
        (|visit, _| visit.day == 0 || !visit.country.is_empty(), "country IS NULL"),
        (|visit, _| visit.day == 0 || visit.app != "web" || visit.user % 5 < 2, "app = 'web'"),
    ];
    for (change, condition) in cases {
        let table = answer(&bench_of(&visits(2, &[0, 7], 1000, change)), &format!("CHANGE * {MONDAYS}"));
        assert_eq!(column(&table, "condition"), [condition]);
    }
}

#[test]
fn a_change_of_mix_is_told_from_a_change_of_rate() {
    let mix = visits(3, &[0, 7], 1500, |visit, _| {
        visit.ms *= if visit.country == "FR" { 5 } else { 1 };
        visit.day == 7 || visit.country != "FR" || visit.user % 5 == 0
    });
    let rate = visits(3, &[0, 7], 1500, |visit, _| {
        visit.ms *= if visit.country == "FR" && visit.day == 7 { 2 } else { 1 };
        true
    });
    for (log, kind) in [(mix, "mix"), (rate, "rate")] {
        let bench = bench_of(&log);
        for measure in ["avg(ms)", "round(100 * count(*) FILTER (WHERE ms > 140) / count(*), 2)", "quantile(ms, 0.9)"] {
            let table = answer(&bench, &format!("CHANGE * MEASURE {measure} {MONDAYS}"));
            assert_eq!(
                [column(&table, "condition"), column(&table, "kind")],
                [["country = 'FR'"], [kind]],
                "{measure}"
            );
            assert!((number(&table, "share") - 100.0).abs() < 25.0, "{:?}", lines(&table));
            for (name, day) in [("weight_before", 0), ("weight_after", 7)] {
                let all = log.iter().filter(|visit| visit.day == day);
                let weight =
                    100.0 * all.clone().filter(|visit| visit.country == "FR").count() as f64 / all.count() as f64;
                assert!((number(&table, name) - weight).abs() < 1e-9, "{name}");
            }
        }
    }
}

#[test]
fn what_happens_to_everyone_or_to_one_user_is_no_slice() {
    let slower = visits(4, &[0, 7], 1000, |visit, _| {
        visit.ms *= (1 + visit.country.len() as u32) * if visit.day == 7 { 2 } else { 1 };
        true
    });
    assert_says(&bench_of(&slower), &format!("CHANGE * MEASURE avg(ms) {MONDAYS}"), "No slice moved");
    let mut crawled = visits(5, &[0, 7], 1000, |_, _| true);
    crawled.extend((0..1500).map(|_| Visit { day: 7, user: 1, country: "DE", app: "web", ms: 5 }));
    let (table, said) = ask(&bench_of(&crawled), &format!("CHANGE * {MONDAYS}"));
    assert_eq!(table.unwrap().rows(), 0);
    assert!(said.contains("one user, \"u1\", went from 0 to 1,500"), "{said}");
}

#[test]
fn periods_of_different_lengths_are_compared_per_day() {
    let bench = bench_of(&visits(6, &[0, 1, 2, 3], 600, |visit, _| visit.day < 3 || visit.country != "US"));
    for measure in ["", "UNIQUE"] {
        let (table, said) =
            ask(&bench, &format!("CHANGE * {measure} BEFORE 2026-01-05 TO 2026-01-07 AFTER 2026-01-08"));
        let table = table.unwrap();
        assert_eq!(column(&table, "condition"), ["country = 'US'"]);
        assert!((number(&table, "share") - 100.0).abs() < 15.0 && (number(&table, "total_change") + 33.0).abs() < 5.0);
        assert!(said.contains("differ in length") && said.contains("% per day"), "{said}");
    }
    assert_says(&bench, "CHANGE *", "compares 2026-01-08 with 2026-01-07");
}

#[test]
fn a_change_that_cannot_be_told_gets_a_message() {
    let bench = bench_of(&visits(7, &[0, 7], 5, |_, _| true));
    for (clauses, words) in [
        (MONDAYS, "too few users"),
        ("BEFORE 2026-01-06 AFTER 2026-01-12", "the period 2026-01-06 is empty"),
        ("BEFORE 2026-01-05 AFTER 2026-03-01", "the data is from 2026-01-05"),
        ("BEFORE 2026-01-05 TO 2026-01-12 AFTER 2026-01-12", "overlap"),
        ("BEFORE 2026-01-07 TO 2026-01-05", "ends before it starts"),
        ("MEASURE max(ms)", "cannot be divided among slices"),
    ] {
        assert_says(&bench, &format!("CHANGE * {clauses}"), words);
    }
    let (table, said) = ask(&bench, "CHANGE *");
    assert!(table.is_some_and(|table| table.rows() == 0) && said.contains("is empty"), "{said}");
    assert_says(&bench, &format!("CHANGE 'veiw' {MONDAYS}"), "did you mean \"view\"");
    let dated = bench_of(&visits(7, &[0, 7], 100, |_, _| true));
    assert_says(&dated, &format!("CHANGE * {MONDAYS} DIMENSIONS date(time), app"), "`date(time)` is left out");
}

#[test]
fn a_formula_on_a_chart_is_explained_as_a_ratio() {
    let bench = bench_of(&visits(8, &[0, 7], 800, |visit, _| {
        visit.ms += if visit.app == "ios" && visit.day == 7 { 100 } else { 0 };
        true
    }));
    let cell = query("SEGMENT ('view' WHERE ms > 140) AS slow, (*) AS views FORMULAS 100 * slow / views AS share");
    let graph = Graph { cells: [&bench.graph.cells[..], std::slice::from_ref(&cell)].concat(), ..bench.graph.clone() };
    let question = Question::about(&graph, &cell, "share", None).unwrap();
    let found = explain(&bench.engine, &graph, &question, &days(7, 8), &days(0, 8), &Control::default()).unwrap();
    assert_eq!(found.title, "2026-01-12 against 2026-01-05");
    assert_eq!([column(&found.table, "condition"), column(&found.table, "kind")], [["app = 'ios'"], ["rate"]]);
    assert!(question.is_exact && found.figures[0].is_some());

    let mut ranged = graph.clone();
    ranged.filters.since = Some("2026-01-11".into());
    let within = explain(&bench.engine, &ranged, &question, &days(7, 8), &days(6, 8), &Control::default()).unwrap();
    assert_eq!(within.title, found.title);
    assert_eq!(column(&within.table, "condition"), ["app = 'ios'"]);
}

#[test]
fn a_spike_from_nothing_is_explained_as_a_share_of_all_events() {
    let bench = bench_of(&visits(9, &[0, 7], 500, |visit, _| {
        visit.ms += if visit.country == "DE" && visit.day == 7 { 1000 } else { 0 };
        true
    }));
    let cell = query("SEGMENT * WHERE ms > 1000");
    let graph = Graph { cells: [&bench.graph.cells[..], std::slice::from_ref(&cell)].concat(), ..bench.graph.clone() };
    let question = Question::about(&graph, &cell, "value", None).unwrap();
    let found = explain(&bench.engine, &graph, &question, &days(7, 8), &days(0, 8), &Control::default()).unwrap();
    assert!(lines(&found.table)[0].starts_with("1,country = 'DE',0,100,"), "{:?}", lines(&found.table));
}

#[test]
fn nested_fields_are_tried_one_by_one() {
    let log = visits(10, &[0, 7], 500, |visit, _| visit.day == 0 || visit.country != "US");
    let line = |Visit { day, user, country, app, .. }: &Visit| {
        let time = START + day * 86_400;
        format!(r#"{{"time":{time},"user":"u{user}","context":{{"app":"{app}","geo":{{"$country":"{country}"}}}}}}"#)
            + "\n"
    };
    let table = answer(&bench_with(&String::from_iter(log.iter().map(line))), &format!("CHANGE * {MONDAYS}"));
    assert!(column(&table, "condition")[0].starts_with("context.geo."), "{:?}", lines(&table));
    assert_eq!((table.rows(), number(&table, "after")), (1, 0.0));
}

#[test]
fn a_member_that_is_measured_is_no_slice_and_its_siblings_are() {
    let line = |Visit { day, user, app, .. }: &Visit| {
        let status = if *day == 7 && *app == "ios" && user % 5 < 2 || user % 50 == 0 { 500 } else { 200 };
        let time = START + day * 86_400;
        format!(r#"{{"time":{time},"user":"u{user}","request":{{"app":"{app}","status":{status}}}}}"#) + "\n"
    };
    let bench = bench_with(&String::from_iter(visits(11, &[0, 7], 500, |_, _| true).iter().map(line)));
    let table = answer(&bench, &format!("CHANGE * MEASURE count_if(request.status >= 500) / count(*) {MONDAYS}"));
    assert_eq!(column(&table, "condition"), ["request.app = 'ios'"]);
}

#[test]
fn an_aggregate_is_explained_by_its_own_time_and_within_the_clicked_group() {
    let mut text = "time,shipped,user,country,app\n".to_string();
    for Visit { day, user, country, app, .. } in
        visits(12, &[0, 7], 900, |visit, _| visit.day == 0 || (visit.country, visit.app) != ("DE", "ios"))
    {
        _ = writeln!(text, "{START},2026-01-{:02},u{user},{country},{app}", 5 + day);
    }
    let bench = bench_with(&text);
    let cell = Cell::new("daily", "aggregate").reading("logs").with("by", vec!["app", "date(shipped) AS day"]);
    let cell = cell.with("compute", "count(*) AS orders");
    let graph = Graph { cells: [&bench.graph.cells[..], std::slice::from_ref(&cell)].concat(), ..bench.graph.clone() };
    let daily = bench.engine.show(&graph, "daily", &Control::default()).unwrap().0;
    let ios = column(&daily, "app").iter().position(|app| app == "ios").unwrap();
    let question = Question::about(&graph, &cell, "orders", Some((&daily, ios))).unwrap();
    let found = explain(&bench.engine, &graph, &question, &days(7, 8), &days(0, 8), &Control::default()).unwrap();
    assert_eq!(column(&found.table, "condition"), ["country = 'DE'"]);
    assert!(found.reading.unwrap().starts_with("orders fell"));
}

#[test]
fn a_slice_whose_total_is_negative_is_found() {
    let log = visits(13, &[0, 7], 900, |visit, _| visit.day == 7 || visit.country != "DE" || visit.user % 5 == 0);
    let bench = bench_of(&log);
    for amount in ["-ms", "CASE WHEN country = 'DE' THEN -ms ELSE ms END"] {
        let table = answer(&bench, &format!("CHANGE * MEASURE sum({amount}) {MONDAYS} DIMENSIONS country, app"));
        assert_eq!(column(&table, "condition"), ["country = 'DE'"], "{amount}");
    }
}

#[test]
fn records_that_lost_a_value_do_not_make_a_second_slice_of_the_rest() {
    let log = visits(14, &[0, 7], 3000, |visit, random| {
        if visit.day == 7 && visit.app == "ios" && random.bool() {
            visit.country = "";
        }
        true
    });
    let table = answer(&bench_of(&log), &format!("CHANGE * {MONDAYS} DIMENSIONS country, app"));
    assert_eq!(column(&table, "condition"), ["country IS NULL AND app = 'ios'"]);
}

/// `events` gives each user's events, as a day, a name and the rest of the line.
fn bench_of_users(users: usize, events: impl Fn(usize) -> Vec<(i64, &'static str, String)>) -> Bench {
    let line = |user| move |(day, event, rest)| format!("{},u{user},{event},{rest}\n", START + 3600 + day * 86_400);
    let lines = (0..users).flat_map(|user| events(user).into_iter().map(line(user)));
    bench_with(&format!("time,user,event,plan,amount\n{}", lines.collect::<String>()))
}

#[test]
fn a_fall_in_conversion_is_explained_by_how_users_entered() {
    let bench = bench_of_users(800, |user| {
        let day = if user < 400 { 0 } else { 7 };
        let plan = ["free", "pro"][user % 2];
        let pays = user / 2 % if (day, plan) == (7, "pro") { 10 } else { 2 } == 0;
        let visit = (day, "visit", format!("{plan},"));
        [visit, (day + 20, "mail", ",".into())].into_iter().chain(pays.then(|| (day + 2, "pay", ",5".into()))).collect()
    });
    let cell = query("FUNNEL 'visit', 'pay' WITHIN 3 days STEP 1 week");
    let graph = Graph { cells: [&bench.graph.cells[..], std::slice::from_ref(&cell)].concat(), ..bench.graph.clone() };
    for (is_share, expected) in
        [(true, ["plan = 'pro'", "50", "10", "30"]), (false, ["plan = 'pro'", "100", "20", "120"])]
    {
        let question = Question::about_funnel(&cell, None, is_share).unwrap();
        let found = explain(&bench.engine, &graph, &question, &days(7, 14), &days(0, 14), &Control::default()).unwrap();
        assert_eq!(
            ["condition", "before", "after", "total_after"].map(|name| column(&found.table, name).concat()),
            expected
        );
        assert!(found.figures[0].is_some());
    }
}

#[test]
fn the_other_events_of_users_who_are_accounted_for_are_no_second_cause() {
    let bench = bench_of_users(1500, |user| {
        let day = if user < 400 { 0 } else { 7 };
        let plan = if user >= 800 || user % 10 == 0 { "trial" } else { ["free", "pro"][user % 2] };
        [(day, "visit", format!("{plan},"))]
            .into_iter()
            .chain((user % 3 == 0).then(|| (day, "read", ",".into())))
            .collect()
    });
    let table = answer(&bench, &format!("CHANGE * UNIQUE {MONDAYS}"));
    assert_eq!(column(&table, "condition"), ["plan = 'trial'"]);
}

#[test]
fn a_moving_average_is_never_ringed_and_is_explained_by_its_values() {
    let days = Vec::from_iter((0..42).chain([20, 20, 20]));
    let bench = bench_of(&visits(15, &days, 60, |_, _| true));
    for (clauses, is_ringed) in [("", true), ("AVERAGE 7", false)] {
        let cell = query(&format!("SEGMENT * MEASURE sum(ms) {clauses}"));
        let graph =
            Graph { cells: [&bench.graph.cells[..], std::slice::from_ref(&cell)].concat(), ..bench.graph.clone() };
        let table = bench.engine.show(&graph, "asked", &Control::default()).unwrap().0;
        let subject = CellCharts::of(&graph, "asked", bench.engine.env(&graph).unwrap()).unwrap();
        let charts = subject.charts(&std::sync::Arc::new(table).into()).unwrap();
        assert_eq!(charts[0].notes.iter().any(|note| note.starts_with("Ringed")), is_ringed);
        let question = Question::about(&graph, &cell, if is_ringed { "value" } else { "average" }, None).unwrap();
        assert_eq!(question.change.settings["measure"].as_str(), Some("sum(ms)"));
    }
}

#[test]
fn drivers_see_only_what_was_known_early() {
    let bench = bench_of_users(100, |user| {
        let plain = |day, event| (day, event, ",".to_string());
        let mut events = vec![(0, "signup", format!("free,{user}")), plain(28, "mail")];
        // The early time includes its end, and so does the window.
        events.extend((0..if user < 40 { 3 } else { 0 }).map(|_| (7, "invite", "team,".to_string())));
        events.extend((!(30..85).contains(&user)).then(|| (28, "pay", "pro,".to_string())));
        events.extend((user % 2 == 0).then(|| plain(29, "pay")));
        events
    });
    let text = "DRIVERS 'signup' GOAL 'pay'";
    let (table, said) = ask(&bench, text);
    let leading = |line: &String| Vec::from_iter(line.split(',').take(4)).join(",");
    let expected =
        ["did invite,40,75,25", "did invite 3+ times,40,75,25", "plan = 'team',40,75,25", "plan = 'free',60,25,75"];
    assert_eq!(Vec::from_iter(lines(&table.unwrap()).iter().map(leading)), expected);
    assert!(said.contains("`amount` is left out") && said.contains("association"), "{said}");
    assert_eq!(listed(&bench, text, 0, "users").len(), 40);
    assert_eq!(listed(&bench, text, 0, "rate"), (0..30).map(|user| format!("u{user}")).collect());

    assert_says(&bench, &format!("{text} WITHIN 60 days"), "longer than the data");
    assert_says(&bench, &format!("{text} EARLY 28 days"), "leaves no time");
    assert_says(&bench, &format!("{text} WHERE length(user) = 2"), "too few users");
    assert_says(&bench, "DRIVERS 'signp' GOAL 'pay'", "did you mean \"signup\"");
}

#[test]
fn an_experiment_counts_each_user_once_within_their_window() {
    let bench = bench_of_users(201, |user| {
        let mut events = vec![(1, "seen", format!("{},", ["new", "old"][user % 2])), (0, "pay", ",1000".into())];
        events.extend((user == 200).then(|| (2, "seen", "old,".into())));
        let days = if user % 2 == 0 { user < 100 } else { user < 40 }.then_some([1, 3, 4]);
        events.extend(days.into_iter().flatten().map(|day| (day, "pay", ",5".into())));
        events
    });
    let text = "EXPERIMENT 'seen' VARIANT plan GOAL 'pay' MEASURE sum(amount) WITHIN 2 days";
    let (table, said) = ask(&bench, text);
    let table = table.unwrap();
    let expected = [["old", "new"], ["100", "100"], ["2", "5"], ["", "150"]];
    assert_eq!(["variant", "users", "value", "lift"].map(|name| column(&table, name)), expected);
    assert!(said.contains("1 user seen in several") && said.contains("150% higher in new than in old"), "{said}");
    assert_eq!(listed(&bench, text, 1, "value").len(), 100);
    let trend = answer(&bench, &format!("{text} TREND"));
    assert_eq!(column(&trend, "value"), ["1", "2.5", "1", "2.5", "2", "5"]);
    assert_eq!(lines(&trend)[5], format!("2026-01-08,{}", lines(&table)[1]));

    for (clauses, words) in [
        ("WEIGHTS 90, 10", "sample ratio"),
        ("WEIGHTS 'new = 1', 'old = 1', 'lost = 1'", "sample ratio"),
        ("WEIGHTS 1", "more variants than weights"),
        ("WEIGHTS 1, -1", "not a weight"),
        ("CONTROL a", "the variants are: new, old"),
        ("WHERE plan IS DISTINCT FROM 'new'", "only one arm"),
        ("WHERE length(user) = 2", "too few users"),
        ("TIME FROM 2026-02-01", "no user was exposed"),
    ] {
        assert_says(&bench, &format!("{text} {clauses}"), words);
    }
    assert_says(&bench, "EXPERIMENT 'seen' VARIANT plan GOAL 'pay'", "longer than the data");
    assert_says(&bench, "EXPERIMENT 'seen' VARIANT user GOAL 'pay'", "too many variants");
}

#[test]
fn an_experiment_that_rests_on_a_few_users_says_so() {
    let bench = bench_of_users(200, |user| {
        let seen = (0, "seen", format!("{},", ["new", "old"][user % 2]));
        let paid = (1, "pay", format!(",{}", if user == 0 { 9000 } else { 5 + user % 7 }));
        let upgraded = (1, "upgrade", ",".into());
        [seen, paid].into_iter().chain((user % 40 == 0).then_some(upgraded)).collect()
    });
    let text = "EXPERIMENT 'seen' VARIANT plan WITHIN 1 day GOAL";
    assert_says(&bench, &format!("{text} 'pay' MEASURE sum(amount)"), "one user in \"new\", at 9,000");
    assert!(!ask(&bench, &format!("{text} 'pay' MEASURE least(sum(amount), 12)")).1.contains("one user"));
    assert_says(&bench, &format!("{text} 'upgrade'"), "Too few users reached the goal to compare");
}

#[test]
fn the_starting_questions_find_what_was_planted() {
    let mut text = "time,user,event,variant\n".to_string();
    for user in 0..600 {
        let variant = ["control", "short"][user % 2];
        let pays = user % if variant == "short" { 3 } else { 10 } == 0;
        let events = [(0, "Signed Up", true), (1, "invite", pays), (10, "pay", pays), (21, "view", pays)];
        let events = events.into_iter().chain([(28, "view", pays && variant == "control")]);
        for (day, event, _) in events.filter(|(.., happens)| *happens) {
            _ = writeln!(text, "{},u{user},{event},{variant}", START + 86_400 * (day + 3));
        }
    }
    _ = writeln!(text, "{},late,view,", START + 86_400 * 35);
    let bench = bench_with(&text);
    let schema = &bench.engine.check(&bench.graph, &Control::default()).unwrap().remove("logs").unwrap().unwrap()[0];
    let input =
        TemplateInput { events: &["Signed Up", "invite", "pay"].map(String::from), ..TemplateInput::new(schema) };
    let offered = templates::offered(&bench.graph, "logs", &input);
    for (title, first) in [
        ("What changed", "1,variant = 'short',100,0,100,"),
        ("What goes with staying", "did invite,160,100,0,"),
        ("A/B test", "control,300,20,"),
    ] {
        let (_, cells) = offered.iter().find(|(template, _)| template.title == title).unwrap();
        let found = lines(&bench.run(cells));
        assert!(found[0].starts_with(first), "{title}: {found:?}");
    }
}
