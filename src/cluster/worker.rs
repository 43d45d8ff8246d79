//! One of Spark's tasks, in a process that the driver script starts on an executor.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::frames::{self, Frame};
use super::job::Job;
use super::permit;
use super::permit::unshared;
use crate::data::{Error, Result};
use crate::engine::{Control, Gathered, TaskResults};
use crate::steps::Step;

/// Reads the share's input frames from standard input, and writes its output frames to standard output.
pub fn run(job: &Path, share: usize, earlier_attempts: u64) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let last = work(job, share, &mut out).map_or_else(Frame::Failure, |mut results| {
        results.count_retries(earlier_attempts);
        Frame::Results(results)
    });
    frames::write(&mut out, &last)?;
    out.flush().map_err(|cause| Error::file("write to", "standard output", cause))
}

fn work(path: &Path, share: usize, out: &mut impl Write) -> Result<TaskResults> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    let Job { recipe, options, shares, agreements, permit } = postcard::from_bytes(&bytes).map_err(|_| {
        Error::run("Spark's workers were given another version of Felucca").with_help("rebuild FELUCCA_WORKER")
    })?;
    let plan = recipe.plan()?;
    let share = &shares[share];
    let mut gathered = Gathered::new(&options);
    // Every task looks, so that a job which could not write its result fails at its start.
    let permit = permit::find(&plan, &permit)?;
    let stage = &plan.stages[share.stages[0]];
    let root = &plan.flow.nodes[stage.root()];
    if let (Step::Scan { source, .. }, Some(agreement)) = (&root.step, &agreements[share.stages[0]]) {
        let files = share.task_ranges.iter().map(|task_range| task_range.feed);
        source.check_agreement(agreement, files).map_err(|error| unshared(error).in_cell(&root.cell))?;
    }
    while let Frame::Block(block) = frames::read(&mut io::stdin().lock())?.ok_or_else(Error::cancelled)? {
        gathered.add_block(&block)?;
    }
    let control = Control::default();
    let cancel = control.cancel.clone();
    // The input closes early only if Spark has killed the task, or its executor is gone.
    std::thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        cancel.cancel();
    });
    let mut send = |block| frames::write(out, &Frame::Block(block));
    let run = || gathered.run_share(&plan, share, &options, &control, &mut send);
    let writes = stage.ends().any(|end| plan.outputs.contains(&end));
    match permit.filter(|_| writes) {
        Some(permit) => permit::once(&permit, run),
        None => run(),
    }
}
