//! One of Spark's tasks, in a process that the driver script starts on an executor.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::frames::{self, Frame};
use super::job::{Job, PARTITIONS_PER_BUCKET};
use crate::data::{Error, Result};
use crate::engine::{Control, Engine, Gathered};
use crate::lang;
use crate::logs::Catalog;

/// Reads the task's input frames from standard input, and writes its output frames to standard output.
pub fn run(job: &Path, stage: usize, task: usize) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if let Err(error) = work(job, stage, task, &mut out) {
        frames::write(&mut out, &Frame::Failure(error))?;
    }
    out.flush().map_err(|cause| Error::file("write to", "standard output", cause))
}

fn work(path: &Path, stage: usize, task: usize, out: &mut impl Write) -> Result<()> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    let job: Job = postcard::from_bytes(&bytes).map_err(|cause| Error::file("read", path, cause))?;
    let mut gathered = Gathered::new(&job.options, []);
    while let Frame::Parcel(parcel) = frames::read(&mut io::stdin().lock())?.ok_or_else(Error::cancelled)? {
        gathered.add_parcel(parcel)?;
    }
    let control = Control::default();
    let cancel = control.cancel.clone();
    // The input closes early only if Spark has killed the task.
    std::thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        cancel.cancel();
    });
    let mut engine = Engine::new(job.planned_with.0, lang::translate);
    engine.catalog = Catalog::from_snapshot(job.catalog)?.into();
    let plan = engine.plan_again(&job.origin)?;
    if plan.flow.nodes.len() != job.planned_with.1 {
        let help = "every worker must run this version of Felucca, and see the notebook's stores as this machine does";
        return Err(Error::run("a worker of Spark's made another plan").with_help(help));
    }
    let mut send = |parcel| frames::write(out, &Frame::Parcel(parcel));
    let share = (stage, job.tasks[stage][task].as_slice());
    let receipt = gathered.run_share(&plan, share, &job.options, &control, PARTITIONS_PER_BUCKET, &mut send)?;
    frames::write(out, &Frame::Receipt(receipt))
}
