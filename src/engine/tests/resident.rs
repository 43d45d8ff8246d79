//! Runs on records that are kept in memory, against the same runs on their files.

use fastrand::Rng;

use super::sweep::{Fixture, engine, resident_engine, spelt};
use crate::engine::{Control, Engine, Options, Report};
use crate::graph::{Cell, Filters, Goal, Graph, View};
use crate::notebook::{self, Tile};
use crate::ops::Purpose;
use crate::plan::Plan;
use crate::render::board::BoardQuery;

/// A moment in the five days around the start of Berlin's summer time. Many are equal, and many are half an hour apart.
fn moment(rng: &mut Rng) -> [u32; 3] {
    [rng.u32(26..31), rng.u32(..5), 10 * rng.u32(..6)]
}

/// One user has more records than a batch, and some have one.
fn user(rng: &mut Rng) -> u32 {
    if rng.u8(..5) == 0 { 0 } else { rng.u32(1..12) * rng.u32(1..12) }
}

fn access_log(rng: &mut Rng) -> String {
    let line = |_| {
        let [day, hour, minute] = moment(rng);
        let path = ["/", "/a", "/a?utm_campaign=x", "/b/7", "/c.css", "/ü"][rng.usize(..6)];
        let status = [200, 200, 200, 304, 404, 500][rng.usize(..6)];
        let bytes = if status == 304 { "-".into() } else { rng.u32(..5000).to_string() };
        let referrer = ["-", "https://www.google.com/", "https://news.example/x"][rng.usize(..3)];
        let agent = ["Mozilla/5.0 (X11; Linux) Firefox/130.0", "Mozilla/5.0 (iPhone) Safari/604.1", "Googlebot/2.1"];
        let (user, agent) = (user(rng), agent[rng.usize(..3)]);
        match rng.u8(..80) {
            0 => "no request at all\n".into(),
            1 => {
                format!("81.2.69.{user} - - [45/Mar/2026:00:00:00 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"{agent}\"\n")
            }
            _ => format!(
                "81.2.69.{user} - - [{day}/Mar/2026:{hour:02}:{minute:02}:00 +0000] \"GET {path} HTTP/1.1\" {status} {bytes} \
                 \"{referrer}\" \"{agent}\"\n"
            ),
        }
    };
    (0..400).map(line).collect()
}

fn events(rng: &mut Rng) -> String {
    let line = |_| {
        let [day, hour, minute] = moment(rng);
        let time = if rng.u8(..60) == 0 { "soon".into() } else { format!("2026-03-{day} {hour:02}:{minute:02}") };
        let user = if rng.u8(..30) == 0 { String::new() } else { format!("u{}", user(rng)) };
        let event = ["view", "edit", "pay"][rng.usize(..3)];
        let amount = if event == "pay" { (f64::from(rng.u32(..400)) / 4.0).to_string() } else { "n/a".into() };
        format!("{time},{user},{event},{amount},{}\n", ["free", "pro", ""][rng.usize(..3)])
    };
    "time,user,event,amount,plan\n".to_owned() + &String::from_iter((0..400).map(line))
}

fn plan_of(engine: &Engine, graph: &Graph, views: Vec<View>) -> Plan {
    engine.plan(graph, &Goal { sinks: Vec::new(), views }, Purpose::Run, &Control::default()).unwrap()
}

fn board_plan(engine: &Engine, graph: &Graph, cards: &[Tile]) -> Plan {
    let query = BoardQuery::of_cards(engine, graph, cards, &Control::default()).unwrap();
    plan_of(engine, &query.graph, query.views)
}

/// Each view's rows, the warnings and the rejected lines.
fn outcome(engine: &Engine, plan: &Plan) -> (Vec<Vec<String>>, Report) {
    let (tables, report) = engine.collect(plan, &Control::default()).unwrap();
    let rejected = report.tally.rejected.iter().map(|it| format!("{}:{} {}", it.file, it.line, it.text)).collect();
    let counts = vec![format!("{:?} {}", report.tally.cell_rows, report.tally.counts.records)];
    (tables.iter().map(spelt).chain([report.warnings(), rejected, counts]).collect(), report)
}

#[test]
fn a_board_is_the_same_from_memory_as_from_its_files_under_any_filter() {
    let mut rng = Rng::with_seed(1);
    let web = ["path = '/a'", "source <> 'Google'", "status = 404", "NOT (browser = 'Firefox')", "path = '/none'"];
    let logs = [
        ("log", [access_log(&mut rng), access_log(&mut rng)], &web[..]),
        ("csv", [events(&mut rng), events(&mut rng)], &["event = 'pay'", "plan IS NULL", "user <> 'u0'"]),
    ];
    for (extension, [first, second], conditions) in logs {
        let [a, b] = ["a", "b"].map(|name| format!("{name}.{extension}"));
        let read = Cell::new("logs", "read").with("path", format!("*.{extension}"));
        let mut fixture = Fixture::new(&[(&a, &first), (&b, &second)], vec![read]);
        fixture.graph.timezone = Some("Europe/Berlin".into());
        let (plain, resident, control) = (engine(Options::default()), resident_engine(3), Control::default());
        let overview = notebook::overview(&plain, &fixture.graph, &control).unwrap();
        assert!(resident.keep_in_memory(&board_plan(&resident, &overview.graph, &overview.tiles), &control).unwrap());

        for (index, condition) in conditions.iter().map(Some).chain([None]).enumerate() {
            let since = [None, Some("2026-03-29"), Some("2026-03-27 02:10")][index % 3].map(String::from);
            let until = since.as_ref().map(|_| "2026-03-30".into());
            let conditions = Vec::from_iter(condition.map(|text| text.to_string()));
            let graph =
                Graph { filters: Filters { since, until, conditions, compare: true }, ..overview.graph.clone() };
            let plan = board_plan(&resident, &graph, &overview.tiles);
            let ((wanted, from_files), (got, from_memory)) = (outcome(&plain, &plan), outcome(&resident, &plan));
            wanted.iter().zip(&got).for_each(|(wanted, got)| assert_eq!(got, wanted, "{:?}", graph.filters));
            assert_eq!(from_memory.tally.counts.bytes_read, 0, "{:?}", graph.filters);
            assert!(from_memory.stages.len() < from_files.stages.len());
        }
    }
}

/// The last cell's plan, for a log of events that is then in memory.
fn kept(log: &str, cells: Vec<Cell>) -> (Fixture, Engine, impl Fn(&Engine, &Graph) -> Plan + use<>) {
    let fixture = Fixture::new(&[("a.csv", log)], cells);
    let last = |engine: &Engine, graph: &Graph| {
        plan_of(engine, graph, vec![View { wire: graph.cells.last().unwrap().id.clone(), limit: None }])
    };
    let engine = resident_engine(2);
    assert!(engine.keep_in_memory(&last(&engine, &fixture.graph), &Control::default()).unwrap());
    (fixture, engine, last)
}

#[test]
fn the_files_are_read_if_they_changed_or_a_question_needs_their_order_or_another_field() {
    let log = events(&mut Rng::with_seed(2));
    let read = Cell::new("logs", "read").with("path", "a.csv");
    let (fixture, resident, last) = kept(&log, vec![read.clone(), Cell::new("top", "top").reading("logs")]);
    let is_from_memory = |cells: Vec<Cell>| {
        let plan = last(&resident, &Graph { cells, ..fixture.graph.clone() });
        let (got, report) = outcome(&resident, &plan);
        assert_eq!(got, outcome(&engine(Options::default()), &plan).0);
        report.tally.counts.bytes_read == 0
    };
    let ask =
        |op: &str, key: &str, value: &str| vec![read.clone(), Cell::new("q", op).reading("logs").with(key, value)];
    assert!(is_from_memory(ask("top", "by", "upper(event)")));
    assert!(!is_from_memory(ask("top", "by", "plan")));
    assert!(!is_from_memory(ask("unique", "by", "user")));
    assert!(!is_from_memory(vec![read.clone().with("user", "plan"), Cell::new("q", "top").reading("logs")]));
    std::fs::write(fixture.folder.path().join("a.csv"), log.replace("pay", "buy")).unwrap();
    assert!(!is_from_memory(fixture.graph.cells.clone()));
}

#[test]
fn a_field_that_warns_or_fails_only_in_rows_that_a_filter_drops_does_neither() {
    let mut fields = toml::Table::new();
    fields.insert("cents".into(), "amount * 100".into());
    fields.insert("large".into(), "if(event = 'pay', 1, 9223372036854775807) + 1".into());
    let cells = vec![
        Cell::new("logs", "read").with("path", "a.csv").with("fields", fields),
        Cell::new("paid", "filter").reading("logs").with("where", "event = 'pay'"),
        Cell::new("sums", "aggregate")
            .reading("paid")
            .with("by", "user")
            .with("compute", vec!["sum(cents)", "sum(large)"]),
    ];
    let (fixture, resident, last) = kept(&events(&mut Rng::with_seed(3)), cells);
    let plan = last(&resident, &fixture.graph);
    let (got, report) = outcome(&resident, &plan);
    assert_eq!(got, outcome(&engine(Options::default()), &plan).0);
    assert_eq!((report.warnings(), report.tally.counts.bytes_read), (Vec::new(), 0));
}

#[test]
fn a_log_that_does_not_fit_is_not_kept() {
    let cells = vec![Cell::new("logs", "read").with("path", "a.csv"), Cell::new("top", "top").reading("logs")];
    let (fixture, _, last) = kept(&events(&mut Rng::with_seed(4)), cells);
    let mut small = resident_engine(1);
    small.options.memory = 4000;
    assert!(!small.keep_in_memory(&last(&small, &fixture.graph), &Control::default()).unwrap());
}

#[test]
fn each_input_of_a_union_keeps_its_own_values_and_warnings_are_counted_once() {
    let cells = vec![
        Cell::new("logs", "read").with("path", "a.csv"),
        Cell::new("later", "project").reading("logs").with("columns", vec!["*", "time + INTERVAL 9 DAY AS time"]),
        Cell::new("both", "concat").reading("logs").reading("later"),
        Cell::new("days", "top").reading("both").with("by", "date(time)"),
    ];
    let (fixture, resident, last) = kept(&events(&mut Rng::with_seed(5)), cells);
    let plan = last(&resident, &fixture.graph);
    let (got, report) = outcome(&resident, &plan);
    assert_eq!(got, outcome(&engine(Options::default()), &plan).0);
    assert_eq!((got[0].len(), report.tally.counts.bytes_read), (10, 0));
}
