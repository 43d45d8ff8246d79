//! How a graph is run, as opposed to what it asks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::plan::Rules;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    pub threads: usize,
    /// The bytes that a run may hold before it spills.
    pub memory: usize,
    pub split_bytes: u64,
    /// How many reduce tasks a shuffle by key has, at least.
    pub partitions: usize,
    pub rules: Rules,
    pub cache: bool,
    /// Whether files are still being written, so that a last line with no end is left for a later run.
    pub follow: bool,
    /// Whether a rejected line fails the run.
    pub strict: bool,
    pub trusted: bool,
    pub verbatim: bool,
    /// Files that the caller will write, and that therefore must not be among those read.
    pub also_written: Vec<PathBuf>,
    /// These three override the graph's own.
    pub timezone: Option<String>,
    pub now: Option<i64>,
    pub params: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            memory: machine_memory() / 4,
            split_bytes: 16 << 20,
            partitions: 64,
            rules: Rules::default(),
            cache: false,
            follow: false,
            strict: false,
            trusted: false,
            verbatim: false,
            also_written: Vec::new(),
            timezone: None,
            now: None,
            params: BTreeMap::new(),
        }
    }
}

impl Options {
    /// With more partitions for a large input, so that each stays small. They grow in few steps, since the cache
    /// holds partitioned output.
    pub(super) fn for_input(&self, stored_bytes: u64) -> Self {
        let factor = match stored_bytes >> 30 {
            ..2 => 1,
            2..16 => 4,
            _ => 16,
        };
        Self { partitions: self.partitions * factor, ..self.clone() }
    }

    /// With fewer partitions for records that are in memory, since their shuffles are small and each task has a cost.
    pub(super) fn for_resident(&self) -> Self {
        Self { partitions: self.partitions.min(8 * self.threads), ..self.clone() }
    }

    /// Half of the budget holds finished shuffle output.
    pub(super) fn shuffle_memory(&self) -> usize {
        self.memory / 2
    }

    /// The other half is shared by the steps that hold rows, with room for their vectors to double.
    pub(super) fn step_memory(&self, holding_steps: usize) -> usize {
        self.memory / 4 / self.threads / holding_steps.max(1)
    }
}

/// In a container, what the container may use.
fn machine_memory() -> usize {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(bytes).unwrap_or(usize::MAX).max(1 << 28)
}
