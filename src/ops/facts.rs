//! What planning needs to know of the world. Planning only looks facts up, and notes the first that it lacks.
//!
//! The engine then finds that fact, with progress and a way to stop, and plans again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::data::{Error, Result, Value, fingerprint};
use crate::logs::{Demand, DiscoveredFiles, FileSet};
use crate::steps::{Flow, NodeId};
use crate::store::rollup::Definition;

/// By a hash of the steps that make them, the rows that operators have asked for.
pub type Answers = Vec<(u64, Vec<Vec<Value>>)>;

/// By its text, what each command in a script's backticks printed.
pub type CommandOutputs = HashMap<String, Result<String>>;

#[derive(Default)]
pub struct Facts {
    pub files: HashMap<FileSet, Result<DiscoveredFiles>>,
    pub rollups: HashMap<PathBuf, Result<Option<Definition>>>,
    pub targets: HashMap<PathBuf, Target>,
    pub answers: Answers,
    pub commands: CommandOutputs,
    lacking: Mutex<Option<Need>>,
}

/// A place that is to be written to.
pub struct Target {
    /// With no links or dots in it, if it exists.
    pub real_path: PathBuf,
    /// If it is an index, what its rows were made by.
    pub made_by: Vec<String>,
}

pub enum Need {
    Files(FileSet),
    /// A search of known files beyond their samples.
    Search(FileSet, Demand),
    Rollup(PathBuf),
    Target(PathBuf),
    /// The output of a command, and the folder to run it in.
    Command(String, PathBuf),
    /// The rows of an output, under their key.
    Rows(u64, Flow, NodeId),
}

impl Facts {
    pub fn files(&self, set: &FileSet, demand: &Demand) -> Result<&DiscoveredFiles> {
        let found = self.files.get(set).ok_or_else(|| self.lack(Need::Files(set.clone())))?;
        let found = found.as_ref().map_err(Error::clone)?;
        if found.meets(demand) { Ok(found) } else { Err(self.lack(Need::Search(set.clone(), demand.clone()))) }
    }

    /// `None` until a first run has filled it.
    pub fn rollup(&self, folder: &Path) -> Result<Option<Definition>> {
        self.rollups.get(folder).ok_or_else(|| self.lack(Need::Rollup(folder.into())))?.clone()
    }

    pub fn target(&self, path: &Path) -> Result<&Target> {
        self.targets.get(path).ok_or_else(|| self.lack(Need::Target(path.into())))
    }

    pub fn command_output(&self, command: &str, folder: &Path) -> Result<String> {
        self.commands.get(command).ok_or_else(|| self.lack(Need::Command(command.into(), folder.into())))?.clone()
    }

    pub fn rows(&self, flow: &Flow, output: NodeId) -> Result<&[Vec<Value>]> {
        let steps: Vec<_> = flow.upstream(output).into_iter().map(|node| &node.step).collect();
        let key = fingerprint(steps) as u64;
        let answer = self.answers.iter().find(|(known, _)| *known == key);
        answer.map(|(_, rows)| &rows[..]).ok_or_else(|| self.lack(Need::Rows(key, flow.clone(), output)))
    }

    /// If there is one, whatever was planned since the last call is void.
    pub fn take_need(&self) -> Option<Need> {
        self.lacking.lock().take()
    }

    /// The error only ends the attempt, and no user sees it.
    fn lack(&self, need: Need) -> Error {
        self.lacking.lock().get_or_insert(need);
        Error::cancelled()
    }
}
