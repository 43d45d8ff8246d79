//! Running a plan on Apache Spark.
//!
//! Spark schedules, shuffles and retries. Each of its tasks starts this same binary, which makes the same plan again
//! and runs a few of the engine's own tasks, so no operator is written twice.

mod frames;
mod job;
mod submit;
pub mod worker;

use std::io::BufReader;

use self::frames::Frame;
use self::job::{Job, Schedule};
use crate::data::{Error, Result};
use crate::engine::{Cluster, Control, Engine, Gathered, Report};
use crate::plan::Plan;
use crate::store::Sink;

#[derive(Clone, Debug)]
pub struct Spark {
    /// Anything that `spark-submit --master` takes.
    pub master: String,
    /// Each is `KEY=VALUE`.
    pub settings: Vec<String>,
}

impl Cluster for Spark {
    fn run(&self, engine: &Engine, plan: &Plan, views: Vec<&mut dyn Sink>, control: &Control) -> Result<Report> {
        let job = Job::new(engine, plan)?;
        let schedule = Schedule::new(plan, &job);
        let mut result = BufReader::new(submit::run(self, &job, &schedule, control)?);
        let mut gathered = Gathered::new(&job.options, schedule.stages.iter().map(|stage| stage.number));
        loop {
            match frames::read(&mut result)? {
                Some(Frame::Parcel(parcel)) => gathered.add_parcel(parcel)?,
                Some(Frame::Receipt(receipt)) => gathered.add_receipt(receipt),
                Some(Frame::End | Frame::Failure(_)) => return Err(Error::run("Spark's result is damaged")),
                None => return gathered.finish(plan, views, &engine.options, control),
            }
        }
    }
}
