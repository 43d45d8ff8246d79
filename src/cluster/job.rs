//! What every worker is told, from which it makes the same plan as this machine did.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::permit::Permit;
use super::permit::unshared;
use super::schedule::Schedule;
use crate::data::{self, Error, Result};
use crate::engine::{Engine, Options, Share};
use crate::logs::{Agreement, Catalog, Snapshot};
use crate::plan::{Plan, PlanRequest, Rules, Stage};
use crate::steps::Step;
use crate::store::url_secrets;

/// A task is no part of the executor's heap, so it must keep to what an executor has beside that.
const MOST_TASK_MEMORY: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub recipe: JobSpec,
    /// As each task has them.
    pub options: Options,
    pub shares: Vec<Share>,
    /// For each stage that reads files.
    pub agreements: Vec<Option<Agreement>>,
    /// The name of the run's `Permit`.
    pub permit: String,
}

#[derive(Serialize, Deserialize)]
pub struct JobSpec {
    origin: PlanRequest,
    options: Options,
    /// What relative paths start from.
    working_folder: PathBuf,
    /// What was learnt about the files, so that no worker samples them again or comes to another view.
    catalog: Snapshot,
    fingerprint: u64,
}

impl Job {
    pub fn new(engine: &Engine, plan: &Plan, schedule: &Schedule, permit: &Permit) -> Result<Self> {
        // A job is written to a file, which Spark copies to every worker.
        let graph = &plan.origin.graph;
        let mut parameters = graph.params.values().chain(engine.options.params.values());
        if url_secrets::are_used_in(&format!("{graph:?}")) || parameters.any(|value| url_secrets::is_secret(value)) {
            return Err(Error::usage("a URL with a password or a signature in it is not sent to Spark")
                .with_help("put the password in ~/.netrc on every worker, or run without Spark"));
        }
        let given = &engine.options;
        let recipe = JobSpec {
            origin: plan.origin.clone(),
            options: Options { rules: Rules { isolate_outputs: true, ..given.rules }, ..given.clone() },
            working_folder: std::env::current_dir().map_err(|cause| Error::file("find", ".", cause))?,
            catalog: engine.catalog.snapshot()?,
            fingerprint: fingerprint(plan),
        };
        let memory = given.memory.min(MOST_TASK_MEMORY);
        let partitions = schedule.partitions;
        let options = Options { threads: 1, memory, partitions, cache: false, ..given.clone() };
        let agree = |stage: &Stage| match &plan.flow.nodes[stage.root()].step {
            Step::Scan { source, .. } => source.agreement().map(Some),
            _ => Ok(None),
        };
        let agreements = plan.stages.iter().map(agree).collect::<Result<_>>()?;
        Ok(Self { recipe, options, shares: schedule.shares.clone(), agreements, permit: permit.name.clone() })
    }
}

impl JobSpec {
    /// For a worker, whose working folder it changes.
    pub fn plan(self) -> Result<Plan> {
        let entered = std::env::set_current_dir(&self.working_folder);
        let mut engine = Engine::new(self.options);
        engine.catalog = Catalog::from_snapshot(self.catalog)?.into();
        let plan = engine.plan_again(&self.origin).map_err(unshared)?;
        if fingerprint(&plan) != self.fingerprint {
            let help = "every worker must run this version of Felucca, and see the notebook's stores as they are here";
            return Err(Error::run("a worker of Spark's made another plan").with_help(help));
        }
        // Inputs and outputs are checked one by one, but nothing says which paths a command uses.
        if !plan.commands().is_empty() && self.origin.graph.folder.is_relative() {
            entered.map_err(|cause| unshared(Error::file("run a command in", &self.working_folder, cause)))?;
        }
        Ok(plan)
    }
}

/// A hash of all that the plan computes.
fn fingerprint(plan: &Plan) -> u64 {
    let steps = plan.flow.nodes.iter().filter(|node| !matches!(node.step, Step::Output { .. }));
    data::fingerprint((Vec::from_iter(steps), &plan.stages)) as u64
}
