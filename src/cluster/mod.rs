//! Running a plan on Apache Spark.
//!
//! Spark schedules, shuffles and retries. Each of its tasks starts this same binary, which makes the same plan again
//! and runs a share of the engine's own tasks, so no operator is written twice.

mod frames;
mod job;
mod permit;
mod schedule;
mod submit;
#[cfg(test)]
mod tests;
pub mod worker;

use std::io::BufReader;

use self::frames::Frame;
use self::job::Job;
use self::permit::Permit;
use self::schedule::Schedule;
use crate::data::Result;
use crate::engine::{Cluster, Control, Engine, Gathered};
use crate::plan::Plan;

#[derive(Clone, Debug, PartialEq)]
pub struct Spark {
    /// Anything that `spark-submit --master` takes.
    pub master: String,
    /// Each is `KEY=VALUE`.
    pub settings: Vec<String>,
}

impl Cluster for Spark {
    fn run(&self, engine: &Engine, plan: &Plan, control: &Control) -> Result<Gathered> {
        let schedule = Schedule::new(plan, &engine.options)?;
        let permit = Permit::issue(plan)?;
        let job = Job::new(engine, plan, &schedule, &permit)?;
        let mut result = BufReader::new(submit::run(self, &job, &schedule, control)?);
        let mut gathered = Gathered::new(&engine.options);
        loop {
            match frames::read(&mut result)? {
                Some(Frame::Block(block)) => gathered.add_block(&block)?,
                Some(Frame::Results(results)) => gathered.add_results(results),
                Some(Frame::Failure(error)) => return Err(error),
                Some(Frame::End) | None => return Ok(gathered),
            }
        }
    }
}
