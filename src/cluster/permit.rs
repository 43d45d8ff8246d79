//! A hidden file beside each of a run's outputs, for as long as the run lasts.
//!
//! A worker that cannot see it would write to a folder of its own, or for a run that is over. Attempts at the writing
//! task take turns by locking it, and the first to commit leaves its results there for the others.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::data::{Error, Result};
use crate::engine::{TaskResults, runs_on_driver};
use crate::plan::Plan;
use crate::steps::Step;
use crate::store::is_url;

pub struct Permit {
    pub name: String,
    _files: Vec<TempPath>,
}

impl Permit {
    pub fn issue(plan: &Plan) -> Result<Self> {
        let name = format!(".felucca-permit-{:032x}", fastrand::u128(..));
        let mut files = Vec::new();
        for (cell, output) in outputs(plan) {
            let mut place = || {
                let folder = folders_above(&output).into_iter().find(|folder| folder.is_dir());
                let folder = folder.ok_or(ErrorKind::NotFound)?;
                let path = folder.join(&name);
                let file = File::create(folder.join(&name))?;
                files.push(TempPath::try_from_path(path)?);
                // Whoever may write the output may lock this. Some file systems have no permissions to set.
                _ = file.set_permissions(fs::metadata(folder)?.permissions());
                io::Result::Ok(())
            };
            place().map_err(|cause| Error::file("write", &output, cause).in_cell(cell))?;
        }
        Ok(Self { name, _files: files })
    }
}

/// On a worker: one of the permit's files, once all were found. Outputs at a URL have none.
pub fn find(plan: &Plan, name: &str) -> Result<Option<PathBuf>> {
    let beside = |(cell, output): (&str, PathBuf)| {
        let found = folders_above(&output).into_iter().map(|folder| folder.join(name)).find(|file| file.exists());
        let unseen = "Spark's workers do not share its folder with this machine";
        found.ok_or_else(|| unshared(Error::file("write", &output, unseen)).in_cell(cell))
    };
    Ok(outputs(plan).map(beside).collect::<Result<Vec<_>>>()?.into_iter().next())
}

/// Runs `commit`, unless another attempt has.
pub fn once(permit: &Path, commit: impl FnOnce() -> Result<TaskResults>) -> Result<TaskResults> {
    let failed = |cause| Error::file("lock", permit, cause);
    let mut file = File::options().read(true).append(true).open(permit).map_err(failed)?;
    let mut earlier = Vec::new();
    file.lock().and_then(|()| file.read_to_end(&mut earlier)).map_err(failed)?;
    if let Ok(results) = postcard::from_bytes(&earlier) {
        return Ok(results);
    }
    let results = commit()?;
    // Should this fail, a later attempt only replaces the outputs with the same rows.
    _ = postcard::to_stdvec(&results).map(|bytes| file.write_all(&bytes));
    Ok(results)
}

/// The files and folders that workers write, each with its cell.
fn outputs(plan: &Plan) -> impl Iterator<Item = (&str, PathBuf)> {
    let ends = plan.stages.iter().filter(|stage| !runs_on_driver(plan, stage)).flat_map(|stage| stage.ends());
    ends.map(|end| &plan.flow.nodes[end]).filter_map(|node| {
        let Step::Output { destination: Some(destination), .. } = &node.step else { return None };
        Some(destination.name()).filter(|name| !is_url(name)).map(|name| (&*node.cell, name.into()))
    })
}

/// The nearest first. An output that is a link is written through it.
fn folders_above(output: &Path) -> Vec<PathBuf> {
    let real = crate::platform::canonical(output).or_else(|_| std::path::absolute(output)).unwrap_or_default();
    real.ancestors().skip(1).map(PathBuf::from).collect()
}

/// For a path that was fine on the machine that made the plan.
pub fn unshared(error: Error) -> Error {
    error.with_help(
        "Spark's workers must see every path as this machine does: use a shared folder, or a URL such as s3://",
    )
}
