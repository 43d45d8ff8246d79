//! The engine's random graphs, a share at a time: in this process, and on the cluster that `.ci/spark` starts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::frames::{self, Frame};
use super::schedule::Schedule;
use super::{Permit, Spark, permit};
use crate::data::{Error, Result};
use crate::engine::tests::random_graphs::random_graph;
use crate::engine::tests::sweep::{Fixture, engine, spelt};
use crate::engine::{Cluster, Control, Engine, Gathered, Options, PARTITIONS_PER_BUCKET, ShuffleBlock, TaskResults};
use crate::graph::{Cell, Goal, View};
use crate::ops::Purpose;
use crate::plan::Plan;

/// Does Spark's part, one share after another.
struct InTurn;

impl Cluster for InTurn {
    fn run(&self, engine: &Engine, plan: &Plan, control: &Control) -> Result<Gathered> {
        let schedule = Schedule::new(plan, &engine.options)?;
        let options = Options { partitions: schedule.partitions, ..engine.options.clone() };
        let mut blocks = Vec::new();
        let mut home = Gathered::new(&options);
        for share in &schedule.shares {
            let mut given = Gathered::new(&options);
            let mut sent = Vec::new();
            for stage in share.stages.iter().map(|index| &plan.stages[*index]) {
                let bucket = share.task_ranges[0].feed / PARTITIONS_PER_BUCKET;
                // The latest first, since Spark promises no order.
                for block in blocks.iter().rev() {
                    let ShuffleBlock { shuffle, bucket: own, .. } = block;
                    if stage.waits_for.contains(shuffle) && (*shuffle != stage.root() || *own == bucket) {
                        given.add_block(block)?;
                    }
                }
            }
            let mut send = |block| frames::write(&mut sent, &Frame::Block(block));
            home.add_results(given.run_share(plan, share, &options, control, &mut send)?);
            let mut sent = &sent[..];
            while let Some(Frame::Block(block)) = frames::read(&mut sent)? {
                blocks.push(block);
            }
        }
        blocks.iter().try_for_each(|block| home.add_block(block)).map(|()| home)
    }
}

/// Many graphs as one, since Spark is slow to start. Each is a view, and every fifth is written too.
struct Graphs {
    all: Fixture,
    goal: Goal,
    parts: Vec<(Fixture, Vec<String>)>,
}

impl Graphs {
    fn random(seeds: std::ops::Range<u64>) -> Self {
        let parts = Vec::from_iter(seeds.map(|seed| random_graph(seed, &format!("g{seed}c"))));
        let mut all = Fixture::new(&[], Vec::new());
        let mut goal = Goal::default();
        for (number, (part, _)) in parts.iter().enumerate() {
            let mut cells = part.graph.cells.clone();
            cells[0] = cells[0].clone().with("path", part.folder.path().to_str().unwrap());
            let last = cells[cells.len() - 1].id.clone();
            if number % 5 == 0 {
                let id = format!("out{number}");
                cells.push(Cell::new(&id, "write").reading(&last).with("path", format!("new/{number}.csv")));
                goal.sinks.push(id);
            }
            all.graph.cells.extend(cells);
            goal.views.push(View { wire: last, limit: None });
        }
        Self { all, goal, parts }
    }

    fn planned(&self, cluster: Option<Arc<dyn Cluster>>) -> (Engine, Plan) {
        let mut engine = engine(Options { split_bytes: 60, trusted: true, verbatim: true, ..Options::default() });
        engine.cluster = cluster;
        let plan = engine.plan(&self.all.graph, &self.goal, Purpose::Run, &Control::default()).unwrap();
        (engine, plan)
    }

    fn assert_rows_on(&self, cluster: impl Cluster + 'static) {
        let (engine, plan) = self.planned(Some(Arc::new(cluster)));
        let (tables, _) = engine.collect(&plan, &Control::default()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(tables.len(), self.goal.views.len());
        for (number, (table, (part, rows))) in tables.iter().zip(&self.parts).enumerate() {
            assert_eq!(spelt(table), *rows, "{}", crate::notebook::to_text(&part.graph));
            if number % 5 == 0 {
                let written = std::fs::read_to_string(self.all.folder.path().join(format!("new/{number}.csv")));
                assert_eq!(Vec::from_iter(written.unwrap().lines().skip(1)), *rows);
            }
        }
        let left = |folder: &str| std::fs::read_dir(self.all.folder.path().join(folder)).unwrap().count();
        assert_eq!(left("new"), self.goal.sinks.len(), "a draft was left behind");
    }
}

fn spark(settings: &[&str]) -> Spark {
    let master = std::env::var("SPARK_MASTER").expect("SPARK_MASTER names the cluster");
    let on_a_small_machine = ["executor.memory=512m", "scheduler.maxRegisteredResourcesWaitingTime=2min"];
    Spark { master, settings: settings.iter().chain(&on_a_small_machine).map(|it| format!("spark.{it}")).collect() }
}

#[test]
fn random_graphs_give_the_naive_rows_a_share_at_a_time() {
    Graphs::random(0..20).assert_rows_on(InTurn);
}

#[test]
fn sql_gives_the_naive_rows_a_share_at_a_time() {
    for (fixture, rows) in crate::engine::tests::sql::statements(0) {
        let mut engine = engine(Options { split_bytes: 600, ..Options::default() });
        engine.cluster = Some(Arc::new(InTurn));
        assert_eq!(spelt(&engine.show(&fixture.graph, "q", &Control::default()).unwrap().0), rows);
    }
}

/// Holds the rows and warnings of the analyses' options on a cluster to those in this process.
fn assert_analyses_on(cluster: impl Cluster + 'static) {
    const QUERIES: [&str; 8] = [
        "SEGMENT (* UNIQUE SPAN 3 days) AS a, ('pay' MEASURE sum(n)) AS b FORMULAS b / a AS c AVERAGE 2",
        "SEGMENT * UNIQUE BY n STEP ALL",
        "FUNNEL 'view', 'pay' ORDER any SAME n EXCLUDE 'help' STEP 1 day",
        "FUNNEL 'view', 'pay' ORDER strict BY n",
        "RETENTION * MEASURE sum(n) CUMULATIVE PROJECT 60",
        "CHANGE * WHERE time < '2026-01-05' OR n = 0 BEFORE 2026-01-01 TO 2026-01-04 AFTER 2026-01-05 TO 2026-01-08",
        "DRIVERS * GOAL 'pay' EARLY 1 day WITHIN 2 days",
        "EXPERIMENT 'view' VARIANT length(user) GOAL 'pay' MEASURE sum(n) WITHIN 2 days TREND",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let line = |_| {
        let event = ["view", "pay", "help"][random.usize(..3)];
        format!("2026-01-0{},u{},{event},{}\n", random.u8(1..10), random.u8(..40), random.u8(..3))
    };
    let text = String::from_iter(["time,user,event,n\n".into()].into_iter().chain((0..300).map(line)));
    let mut fixture = Fixture::new(&[("a.csv", &text)], vec![Cell::new("log", "read").with("path", "a.csv")]);
    let mut goal = Goal::default();
    for (number, query) in QUERIES.into_iter().enumerate() {
        fixture.graph.cells.push(Cell::new(format!("q{number}"), "query").reading("log").with("text", query));
        goal.views.push(View { wire: format!("q{number}"), limit: None });
    }
    let run = |cluster: Option<Arc<dyn Cluster>>| {
        let mut engine = engine(Options { split_bytes: 2000, ..Options::default() });
        engine.cluster = cluster;
        let (tables, report) = engine.run_goal(&fixture.graph, &goal, Purpose::Run, &Control::default()).unwrap();
        (Vec::from_iter(tables.iter().map(spelt)), report.tally.warnings())
    };
    let here = run(None);
    assert!(here.0.iter().all(|rows| !rows.is_empty()));
    assert_eq!(run(Some(Arc::new(cluster))), here);
}

#[test]
fn analyses_are_the_same_a_share_at_a_time() {
    assert_analyses_on(InTurn);
}

#[test]
#[ignore = "needs the cluster of .ci/spark"]
fn analyses_are_the_same_on_spark() {
    assert_analyses_on(spark(&[]));
}

#[test]
fn counts_and_rejected_lines_are_the_same_a_share_at_a_time() {
    let line =
        |row: usize| if row % 37 == 9 { "one,too,many\n".into() } else { format!("{},x\n", "7".repeat(row % 90)) };
    let text = String::from_iter(["n,word\n".into()].into_iter().chain((1..200).map(line)));
    let cells = vec![Cell::new("log", "read").with("path", "*.csv")];
    let fixture = Fixture::new(&[("a.csv", &text), ("b.csv", &text.replace('x', "y"))], cells);
    let run = |cluster: Option<Arc<dyn Cluster>>| {
        let mut engine = engine(Options { split_bytes: 16, ..Options::default() });
        engine.cluster = cluster;
        let (table, report) = engine.show(&fixture.graph, "log", &Control::default()).unwrap();
        (spelt(&table), report.tally)
    };
    let here = run(None);
    assert_eq!((here.1.counts.records, here.1.counts.rejected), (386, 12));
    assert_eq!(run(Some(Arc::new(InTurn))), here);
}

#[test]
#[ignore = "needs the cluster of .ci/spark"]
fn random_graphs_give_the_naive_rows_on_spark_under_speculation() {
    let eager = ["speculation=true", "speculation.multiplier=1", "speculation.task.duration.threshold=100ms"];
    Graphs::random(0..12).assert_rows_on(spark(&eager));
}

#[test]
#[ignore = "needs the cluster of .ci/spark"]
fn an_executor_that_is_killed_mid_stage_changes_nothing() {
    const KILL_ONCE: &str = r#"if mkdir killed; then pgrep -xP "$WORKER_ID" java > killed/id && kill -9 $(cat killed/id) && sleep 60; fi; cat"#;
    let mut graphs = Graphs::random(20..26);
    let has_rows = graphs.parts.iter().rposition(|(_, rows)| !rows.is_empty()).unwrap();
    let view = &mut graphs.goal.views[has_rows];
    let columns = vec!["k", "g", "n", "m"];
    let piped = Cell::new("piped", "map").reading(&view.wire).with("command", KILL_ONCE).with("columns", columns);
    view.wire.clone_from(&piped.id);
    graphs.all.graph.cells.push(piped);
    graphs.assert_rows_on(spark(&[]));
    let killed = std::fs::read_to_string(graphs.all.folder.path().join("killed/id")).unwrap();
    assert!(killed.trim().parse::<u32>().is_ok(), "not one executor was killed, but {killed:?}");
}

#[test]
fn only_a_worker_that_sees_the_permit_writes_and_only_one_commits() {
    let graphs = Graphs::random(0..1);
    let plan = graphs.planned(Some(Arc::new(InTurn))).1;
    let issued = Permit::issue(&plan).unwrap();
    let name = issued.name.clone();
    let file = permit::find(&plan, &issued.name).unwrap().unwrap();
    assert!(permit::once(&file, || Err(Error::cancelled())).is_err());
    let commits = AtomicUsize::new(0);
    let commit = || {
        commits.fetch_add(1, Ordering::Relaxed);
        Ok(TaskResults::default())
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| permit::once(&file, commit).unwrap())));
    assert_eq!(commits.into_inner(), 1);

    drop(issued);
    assert!(permit::find(&plan, &name).unwrap_err().message.contains("do not share its folder"));
    assert_eq!(std::fs::read_dir(graphs.all.folder.path()).unwrap().count(), 0);
}
