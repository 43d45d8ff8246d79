//! Running a whole plan: each stage in turn, here or on a cluster.

use std::time::Instant;

use super::run::{PlanRun, source_bytes, total_tasks};
use super::{Control, Engine, Gathered, Report, StageReport, runs_on_driver, sinks};
use crate::data::{Error, Result, Tally};
use crate::plan::{Plan, Stage};
use crate::steps::ShuffleStore;
use crate::store::Sink;

pub(super) fn to_completion(
    engine: &Engine,
    plan: &Plan,
    views: Vec<&mut dyn Sink>,
    control: &Control,
) -> Result<Report> {
    let started = Instant::now();
    let mut report = Report { written: plan.destinations(), ..Report::default() };
    let cluster = engine.cluster.as_ref();
    // A cluster chooses its own partitions.
    let options = &engine.options.for_input(source_bytes(plan).filter(|_| cluster.is_none()).unwrap_or(0));
    let is_here = |stage: &Stage| cluster.is_none() || runs_on_driver(plan, stage);
    let ends = plan.stages.iter().filter(|stage| is_here(stage)).flat_map(Stage::ends);
    let store = ShuffleStore::new(options.shuffle_memory());
    sinks::filling(plan, ends, views, control, |sinks| {
        let mut gathered = cluster.map_or(Ok(Gathered::new(options)), |cluster| cluster.run(engine, plan, control))?;
        let mut run = PlanRun::new(plan, options, control, &store, gathered.take_shuffles(), sinks);
        for (index, summary) in plan.summary().into_iter().enumerate() {
            let (stage, tally) = if is_here(&plan.stages[index]) {
                run.stage(index)?
            } else {
                let (finished, shuffled_bytes) = gathered.take_stage(index);
                total_tasks(plan, index, finished, Tally::default(), shuffled_bytes)
            };
            let StageReport { tasks, seconds, bytes_read, shuffled_bytes, .. } = stage;
            tracing::info!(stage = index + 1, cells = ?summary.cells, tasks, seconds, bytes_read, shuffled_bytes, "stage finished");
            report.stages.push(StageReport { cells: summary.cells, ..stage });
            report.tally.merge(tally);
            if let Some(summary) = report.rejected_summary().filter(|_| options.strict) {
                return Err(Error::run(summary).with_help("without --strict, such lines are counted and left out"));
            }
        }
        Ok(())
    })?;
    Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
}
