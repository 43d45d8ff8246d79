//! What the engine promises besides the right rows: spilling, stopping, and naming what went wrong.

use std::fmt::Write;

use super::sweep::{Fixture, engine, variations};
use crate::data::{Batch, Fault, Result};
use crate::engine::precedence::predecessors;
use crate::engine::{Control, Options};
use crate::graph::{Cell, Goal};
use crate::ops::Purpose;
use crate::store::Sink;

/// The numbers below `count`, each with its remainder by 1000.
fn numbers(count: usize, later: impl IntoIterator<Item = Cell>) -> Fixture {
    let mut text = String::from("n,k\n");
    (0..count).for_each(|n| writeln!(text, "{n},{}", n % 1000).unwrap());
    let mut cells = vec![Cell::new("read", "read").with("path", "n.csv")];
    for cell in later {
        cells.push(cell.reading(&cells[cells.len() - 1].id));
    }
    Fixture::new(&[("n.csv", &text)], cells)
}

#[test]
fn a_partition_larger_than_memory_is_cut_until_it_fits() {
    let by_number = Cell::new("each", "aggregate").with("by", "n").with("compute", "count(*) AS times");
    let fixture =
        numbers(20_000, [by_number, Cell::new("all", "aggregate").with("compute", vec!["sum(n)", "max(times)"])]);
    let options = Options { memory: 100_000, partitions: 1, threads: 1, ..Options::default() };
    let (table, report) = engine(options).show(&fixture.graph, "all", &Control::default()).unwrap();
    assert_eq!(super::sweep::spelt(&table), [format!("{},1", 19_999 * 10_000)]);
    assert!(report.tally.counts.spilled_bytes > 0);
}

#[test]
fn take_stops_reading_once_it_has_enough() {
    let fixture = numbers(20_000, [Cell::new("first", "take").with("rows", 3)]);
    let options = Options { split_bytes: 1000, threads: 4, ..Options::default() };
    let (table, report) = engine(options).show(&fixture.graph, "first", &Control::default()).unwrap();
    assert_eq!(super::sweep::spelt(&table), ["0,0", "1,1", "2,2"]);
    assert!(report.tally.counts.records < 200, "{:?}", report.tally.counts);
}

#[test]
fn rejected_lines_are_numbered_in_their_file_however_it_was_cut() {
    let line = |n: u64| if n % 37 == 5 { "{\"a\":\n".to_string() } else { format!("{{\"a\":{n}}}\n") };
    let text: String = (1..=300).map(line).collect();
    let fixture = Fixture::new(&[("a.jsonl", &text)], vec![Cell::new("read", "read").with("path", "a.jsonl")]);
    for (name, options) in variations() {
        let tally = engine(options).show(&fixture.graph, "read", &Control::default()).unwrap().1.tally;
        let lines: Vec<u64> = tally.rejected.iter().map(|rejected| rejected.line).collect();
        assert_eq!(lines, (5..=300).step_by(37).collect::<Vec<_>>(), "{name}");
        assert_eq!((tally.counts.records, tally.counts.rejected), (292, 8), "{name}");
    }
}

struct Calling<F>(F);

impl<F: FnMut() + Send> Sink for Calling<F> {
    fn write(&mut self, _: &Batch) -> Result<()> {
        self.0();
        Ok(())
    }
}

fn run_calling(control: &Control, on_batch: impl FnMut() + Send) -> Result<()> {
    let fixture = numbers(5000, []);
    let engine = engine(Options { split_bytes: 500, threads: 3, ..Options::default() });
    let plan = engine.plan(&fixture.graph, &Goal::show("read"), Purpose::Run, control)?;
    engine.run(&plan, vec![&mut Calling(on_batch)], control).map(drop)
}

#[test]
fn cancelling_stops_every_thread() {
    let control = Control::default();
    let mut batches = 0;
    let result = run_calling(&control, || {
        batches += 1;
        control.cancel.cancel();
    });
    assert_eq!(result.unwrap_err().fault, Fault::Cancelled);
    assert!(batches <= 3, "{batches} batches came");
}

#[test]
fn a_panic_in_a_task_is_an_error_on_its_cell() {
    let error = run_calling(&Control::default(), || panic!("the sink broke")).unwrap_err();
    assert_eq!((error.fault, error.cell.as_deref()), (Fault::Run, Some("read")));
    assert!(error.message.contains("the sink broke"), "{error}");
}

#[test]
fn a_filter_runs_before_the_columns_that_it_does_not_need() {
    let double = Cell::new("double", "project").with("columns", vec!["k", "n * 2 AS twice"]);
    let fixture = numbers(10, [double, Cell::new("few", "filter").with("where", "k = '3'")]);
    let plan = engine(Options::default()).plan(&fixture.graph, &Goal::show("few"), Purpose::Run, &Control::default());
    let stages = plan.unwrap().summary();
    let steps: Vec<&str> = stages[0].steps[1..].iter().map(|(_, step)| step.as_str()).collect();
    assert_eq!((stages.len(), steps), (1, vec!["filter", "compute twice", "show"]));
}

#[test]
fn only_stages_that_share_nothing_may_overlap() {
    let cells = vec![
        Cell::new("a", "read").with("path", "a.csv"),
        Cell::new("b", "read").with("path", "b.csv"),
        Cell::new("of_a", "aggregate").with("by", "k").reading("a"),
        Cell::new("of_b", "aggregate").with("by", "k").reading("b"),
        Cell::new("both", "concat").reading("of_a").reading("of_b"),
    ];
    let fixture = Fixture::new(&[("a.csv", "n,k\n1,x\n2,x\n"), ("b.csv", "n,k\n3,y\n4,y\n")], cells);
    let plan = engine(Options::default()).plan(&fixture.graph, &Goal::show("both"), Purpose::Run, &Control::default());
    let plan = plan.unwrap();
    // Each scan is followed by its reducer. The reducers write one shuffle, which the output reads.
    assert_eq!(predecessors(&plan, false), [vec![], vec![0], vec![], vec![1, 2], vec![0, 1, 2, 3]]);
    assert_eq!(predecessors(&plan, true)[2], [0, 1]);
}
