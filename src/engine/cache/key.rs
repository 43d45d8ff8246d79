//! What a stage's output depends on besides its split.

use std::hash::Hash;
use std::sync::LazyLock;
use std::time::SystemTime;

use twox_hash::XxHash3_128;

use super::folder::Key;
use crate::data::fingerprint;
use crate::engine::pipeline::{Pipeline, Shuffles};
use crate::steps::Step;

/// Any other build may compute, hash or encode differently.
static BUILD: LazyLock<Option<(&str, u64, SystemTime)>> = LazyLock::new(|| {
    let program = std::env::current_exe().ok()?.metadata().ok()?;
    Some((env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?))
});

/// The key of an entry that depends on `parts`, and on the build that computed it.
pub fn of(parts: impl Hash) -> Key {
    fingerprint((*BUILD, parts))
}

/// `None` for a stage that does more than fill shuffles, or that may stop before the end of its input.
pub fn of_stage(pipeline: &Pipeline, shuffles: &Shuffles) -> Option<Key> {
    let nodes = &pipeline.flow.nodes;
    if pipeline.stage.ends().all(|end| matches!(&nodes[end].step, Step::Sort(sort) if sort.presorted)) {
        return None;
    }
    let mut key = BUILD.map(|_| of(pipeline.partitions))?;
    for step in &pipeline.stage.steps {
        let node = &nodes[step.node];
        key = of((key, &node.step, &step.next, &step.keep));
        match &node.step {
            Step::Output { .. } => return None,
            Step::Transform(transform) if !transform.is_pure() => return None,
            Step::Lookup(_) if !pipeline.lookups[&step.node].is_pure() => return None,
            Step::Lookup(_) => {
                key = of((key, &nodes[node.inputs[1]].step));
                for segment in shuffles.get(&node.inputs[1]).into_iter().flatten() {
                    key = of((key, XxHash3_128::oneshot(&segment.bytes(0..segment.size()).ok()?)));
                }
            }
            _ => {}
        }
    }
    Some(key)
}
