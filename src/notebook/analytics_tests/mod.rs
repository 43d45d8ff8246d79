//! Holds every analysis to a naive evaluator, and every drill-down to the number that it came from.

mod causes;
mod derived;
mod log;
mod naive;
mod naive_funnel;
mod naive_series;

use std::collections::BTreeSet;

use fastrand::Rng;
use log::{Event, HOUR, Log};
use naive::{Question, Row};
use tempfile::TempDir;

use super::drill_down::{timeline, users_behind};
use crate::chart::Target;
use crate::data::{Table, Value};
use crate::engine::{Control, Engine, Options};
use crate::graph::{Cell, Graph};

/// A file, a graph that reads it as `logs`, and an engine.
struct Bench {
    graph: Graph,
    engine: Engine,
    _folder: TempDir,
}

impl Bench {
    fn new(text: &str, zone: &str, random: &mut Rng) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("log"), text).unwrap();
        let cells = vec![Cell::new("logs", "read").with("path", "log")];
        let graph = Graph { timezone: Some(zone.into()), folder: folder.path().into(), ..Graph::of(cells) };
        let options = Options {
            threads: random.usize(1..3),
            split_bytes: log::pick(random, &[700, 1 << 20]),
            partitions: random.usize(1..4),
            memory: log::pick(random, &[1 << 14, 1 << 26, 1 << 26]),
            ..Options::default()
        };
        Self { graph, engine: Engine::new(options), _folder: folder }
    }

    /// The result of the last cell.
    fn run(&self, cells: &[Cell]) -> Table {
        let graph = Graph { cells: [&self.graph.cells, cells].concat(), ..self.graph.clone() };
        let shown = self.engine.show(&graph, &cells.last().unwrap().id, &Control::default());
        shown.unwrap_or_else(|error| panic!("{error}\n{cells:?}")).0
    }
}

fn lines(table: &Table) -> Vec<String> {
    let line = |row| Vec::from_iter(table.row(row).iter().map(|value| value.to_text(&table.zone))).join(",");
    (0..table.rows()).map(line).collect()
}

fn column(table: &Table, name: &str) -> Vec<String> {
    (0..table.rows()).map(|row| table.value(row, table.position(name).unwrap()).to_text(&table.zone)).collect()
}

fn for_random_logs(cases: u64, check: impl Fn(&Log, &Bench, &mut Rng)) {
    for seed in 0..cases {
        let mut random = Rng::with_seed(seed);
        let log = Log::random(&mut random);
        check(&log, &Bench::new(&log.csv(), log.zone.name(), &mut random), &mut random);
    }
}

fn agrees(op: &str, cases: u64, naive: fn(&mut Question) -> Vec<Row>) {
    for_random_logs(cases, |log, bench, random| {
        let mut question = Question::new(op, log, random.fork());
        let expected = naive(&mut question);
        let cell = question.cell;
        let context = format!("{}in {:?}\n{}", cell.settings, log.zone, log.csv());
        let table = bench.run(std::slice::from_ref(&cell));
        let found = if op == "cohort" { column(&table, "user") } else { lines(&table) };
        assert_eq!(found, Vec::from_iter(expected.iter().map(|(line, _)| line.clone())), "{context}");

        let counts =
            expected.iter().enumerate().flat_map(|(row, (_, counts))| counts.iter().map(move |count| (row, count)));
        let (empty, others): (Vec<_>, Vec<_>) = counts.partition(|(_, (_, users))| users.is_empty());
        for (row, (name, users)) in [random.choice(empty), random.choice(others)].into_iter().flatten() {
            let mut listed =
                lines(&bench.run(&users_behind(&bench.graph, &cell, &table, &Target::new(row, name)).unwrap()));
            listed.sort();
            assert_eq!(listed, Vec::from_iter(users.iter().copied()), "`{name}` in row {row} of\n{context}");
        }
    });
}

#[test]
fn segment_agrees_with_its_definition() {
    agrees("segment", 120, naive::segment);
}

#[test]
fn retention_agrees_with_its_definition() {
    agrees("retention", 80, naive::retention);
}

#[test]
fn funnel_agrees_with_its_definition() {
    agrees("funnel", 150, naive_funnel::plain);
}

#[test]
fn funnel_options_agree_with_their_definitions() {
    agrees("funnel", 250, naive_funnel::with_options);
}

#[test]
fn series_agree_with_their_definition() {
    agrees("segment", 60, naive_series::by_period);
}

#[test]
fn the_whole_range_agrees_with_its_definition() {
    agrees("segment", 40, naive_series::whole_range);
}

#[test]
fn lifecycle_agrees_with_its_definition() {
    agrees("lifecycle", 50, naive::lifecycle);
}

#[test]
fn stickiness_agrees_with_its_definition() {
    agrees("stickiness", 30, naive::stickiness);
}

#[test]
fn paths_agree_with_their_definition() {
    agrees("paths", 40, naive::paths);
}

#[test]
fn cohorts_agree_with_their_definition() {
    agrees("cohort", 40, naive::cohort);
}

/// Checks the field that a cell adds to each row that has a user, given that user's events and the row's place in them.
fn adds_for_each_user(cell: Cell, field: &str, expected: impl Fn(&[&Event], usize) -> String) {
    let cell = cell.reading("logs");
    for_random_logs(30, |log, bench, _| {
        let by_user = log.by_user(|_| true);
        let value = |event: &Event| {
            by_user
                .iter()
                .find_map(|own| Some(expected(own, own.iter().position(|other| std::ptr::eq(*other, event))?)))
        };
        let mut found = column(&bench.run(std::slice::from_ref(&cell)), field);
        if cell.op == "attribute" {
            let mut events = log.events.iter();
            found.retain(|user| events.next().is_some_and(|event| !event.user.is_empty() || *user != event.plan));
        }
        assert_eq!(found, Vec::from_iter(log.events.iter().filter_map(value)), "{}", log.csv());
    });
}

#[test]
fn a_pause_longer_than_the_gap_starts_a_session() {
    adds_for_each_user(Cell::new("cell", "sessions").with("gap", "5 hours"), "session", |events, index| {
        (1 + events[..=index].windows(2).filter(|pair| pair[1].time - pair[0].time > 5 * HOUR).count()).to_string()
    });
}

#[test]
fn a_property_is_the_first_or_last_value() {
    for pick in ["first", "last"] {
        let cell = Cell::new("cell", "property").with("name", "touch").with("value", "plan").with("pick", pick);
        adds_for_each_user(cell.with("where", "amount > 4"), "touch", |events, _| {
            let mut plans =
                events.iter().filter(|event| event.amount > 4 && !event.plan.is_empty()).map(|event| event.plan);
            if pick == "first" { plans.next() } else { plans.next_back() }.unwrap_or_default().into()
        });
    }
}

/// The log's users stand in for devices, and its plans for logins. A row with no device keeps its own login.
#[test]
fn events_go_to_the_next_login_or_else_the_last() {
    adds_for_each_user(
        Cell::new("cell", "attribute").with("device", "user").with("login", "plan"),
        "user",
        |events, index| {
            let mut nearest = events[index..].iter().chain(events[..index].iter().rev());
            nearest.find(|event| !event.plan.is_empty()).map_or(events[0].user, |event| event.plan).into()
        },
    );
}

#[test]
fn one_device_with_more_rows_than_memory_gets_its_login() {
    let anonymous: String = (1..10_000).map(|second| format!("{},abc,\n", 1_780_000_000 + second)).collect();
    let mut bench =
        Bench::new(&format!("time,device,login\n1780000000,abc,ana\n{anonymous}"), "UTC", &mut Rng::with_seed(1));
    bench.engine.options.memory = 1 << 18;
    bench.engine.options.split_bytes = 1 << 16;
    let cell = Cell::new("cell", "attribute").reading("logs").with("device", "device").with("login", "login");
    assert_eq!(column(&bench.run(&[cell]), "user"), vec!["ana"; 10_000]);
}

#[test]
fn a_timeline_has_all_of_a_users_events_in_order() {
    for_random_logs(5, |log, bench, _| {
        let query = Cell::new("query", "query").reading("logs").with("text", "SEGMENT 'pay' UNIQUE");
        let schema =
            bench.engine.check(&bench.graph, &Control::default()).unwrap().remove("logs").unwrap().unwrap().remove(0);
        for events in log.by_user(|_| true) {
            let user = Value::Text(events[0].user.into());
            let table = bench.run(&timeline(&bench.graph, &query, &schema, &user, &log.zone).unwrap());
            assert_eq!(column(&table, "amount"), Vec::from_iter(events.iter().map(|event| event.amount.to_string())));
            assert_eq!(BTreeSet::from_iter(column(&table, crate::logs::POSITION)).len(), events.len());
        }
    });
}
