//! Following files. A refresh is an ordinary run, which the cache spares from parsing any line again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use crate::data::Result;
use crate::logs::{Difference, Source};
use crate::plan::Plan;
use crate::steps::{Cancel, Node, Step};

const LOCAL_PAUSE: Duration = Duration::from_millis(200);
const REMOTE_PAUSE: Duration = Duration::from_secs(1);
/// A pause is at least this many times what listing took.
const PAUSE_FACTOR: u32 = 5;

impl Engine {
    /// Returns once a file has changed, come or gone, of those that were planned for since it last returned.
    pub fn wait_for_change(&self, cancel: &Cancel) -> Result<()> {
        let watch = &self.catalog.watch;
        let mut listing = Duration::ZERO;
        loop {
            let least = if watch.is_remote() { REMOTE_PAUSE } else { LOCAL_PAUSE };
            pause(least.max(listing * PAUSE_FACTOR), cancel)?;
            let started = Instant::now();
            match watch.difference() {
                Difference::None => listing = started.elapsed(),
                Difference::Content => break,
                // Halfway through a rotation, lines may be in two files or in none.
                Difference::Names => break pause(2 * LOCAL_PAUSE, cancel)?,
            }
        }
        watch.clear();
        Ok(())
    }
}

fn pause(length: Duration, cancel: &Cancel) -> Result<()> {
    let end = Instant::now() + length;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        cancel.check()?;
        std::thread::sleep(left.min(LOCAL_PAUSE / 4));
    }
    Ok(())
}

impl Plan {
    pub fn sources(&self) -> Vec<Arc<Source>> {
        self.flow.nodes.iter().filter_map(Node::source).collect()
    }

    /// Whether new lines only add rows to its views, and change none.
    pub fn only_adds_rows(&self) -> bool {
        let nodes = &self.flow.nodes;
        let reads = |cell: &str| nodes.iter().any(|node| node.cell == cell && matches!(node.step, Step::Scan { .. }));
        nodes.iter().all(|node| match &node.step {
            Step::Output { destination, .. } => destination.is_none(),
            // This one only interleaves files of several formats.
            Step::Sort(sort) => sort.limit.is_none() && sort.group.is_empty() && reads(&node.cell),
            _ => node.is_row_by_row(),
        })
    }
}
