//! Joining with a side that is likely to be small, such as a summary, though only running it tells.
//!
//! The plan has both ways of joining. The side runs first, and its size then opens one way and closes the other.

use std::sync::Arc;

use super::broadcast::{self, least_source_bytes, most_bytes};
use super::gate::Gate;
use super::{How, JoinRules, Side, shuffle};
use crate::data::{Batch, Name, Result};
use crate::ops::{Builder, Relation};
use crate::steps::{Flow, Lookup, Names, NodeId, Sort, Step, Task, Transform};

/// Indexed, the side may take this many times the size of its records, and then still leaves most memory free.
const GROWTH: usize = 32;
/// One thread builds the index, so a larger side is quicker to shuffle.
const LARGEST: usize = 64 << 20;

/// The side to run first, if any. Its rows may be moved to scans of their own for that.
pub fn small_side(builder: &mut Builder, how: How, sides: &mut [Side; 2]) -> Option<usize> {
    // A cluster would send the side to every task before it knew its size.
    if builder.context.is_on_cluster {
        return None;
    }
    broadcast::holdable_sides(how).find(|small| {
        let [own, other] = [*small, 1 - small].map(|side| sides[side].rows.node);
        let Some(bytes) = most_bytes(builder.flow, own) else { return false };
        let shared = builder.flow.shared_upstream(own, other);
        let is_reduced = is_reduced(builder.flow, own, &shared);
        if shared.is_empty() {
            // As for a broadcast, waiting only for smaller sources rules out waiting in a circle.
            return bytes.saturating_mul(if is_reduced { 1 } else { 2 }) < least_source_bytes(builder.flow, other);
        }
        let is_worth_rereading = is_reduced && is_cheap_to_read_twice(builder.flow, own, &shared);
        if is_worth_rereading {
            sides[*small].rows.node = builder.flow.read_again(own, &shared);
        }
        is_worth_rereading
    })
}

/// Whether a step that the other side does not share drops or merges rows.
fn is_reduced(flow: &Flow, node: NodeId, shared: &[NodeId]) -> bool {
    flow.upstream_ids(node).into_iter().filter(|id| !shared.contains(id)).any(|id| match &flow.nodes[id].step {
        Step::Sort(sort) => sort.limit.is_some(),
        step => matches!(step, Step::Filter(_) | Step::Combine(_)),
    })
}

/// Parquet is, since each side reads only its own columns. Nothing else may be done twice.
fn is_cheap_to_read_twice(flow: &Flow, node: NodeId, shared: &[NodeId]) -> bool {
    flow.upstream_ids(node).into_iter().all(|id| match &flow.nodes[id].step {
        Step::Scan { source, .. } => shared.contains(&id) && (0..source.file_count()).all(|file| !source.is_text(file)),
        Step::Compute(_) | Step::Mark(_) | Step::Union => true,
        Step::Transform(transform) if !transform.is_pure() => false,
        _ => !shared.contains(&id),
    })
}

pub fn join(builder: &mut Builder, rules: JoinRules, mut sides: [Side; 2], small: usize) -> Relation {
    let most_bytes = (builder.context.memory / GROWTH).min(LARGEST);
    let by_key = Sort { group: vec![sides[small].key.column.clone()], ..Sort::default() };
    let gathered = builder.flow.add(Step::Sort(by_key), vec![sides[small].rows.node], builder.cell);
    let looked_up = broadcast::look_up(builder, rules.clone(), &sides, small, gathered, most_bytes);
    sides[small].rows.node = gathered;
    for side in &mut sides {
        let step = Step::Lookup(Arc::new(UnlessHeld { most_bytes }));
        side.rows.node = builder.flow.add(step, vec![side.rows.node, gathered], builder.cell);
    }
    let mut rows = shuffle::join(builder, rules, &sides);
    rows.node = builder.flow.add(Step::Union, vec![looked_up, rows.node], builder.cell);
    rows
}

/// Passes rows on only if the side is too large to hold.
#[derive(Debug, Hash)]
struct UnlessHeld {
    most_bytes: usize,
}

impl Lookup for UnlessHeld {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn side_reads(&self, _: &Names) -> Vec<Name> {
        Vec::new()
    }

    fn build_from_size(&self, side_bytes: usize) -> Option<Arc<dyn Transform>> {
        Some(Arc::new(Gate { is_open: side_bytes > self.most_bytes }))
    }

    fn build(&self, _: Vec<Batch>, _: &mut Task) -> Result<Arc<dyn Transform>> {
        unreachable!("the side's size is all that it needs")
    }
}
