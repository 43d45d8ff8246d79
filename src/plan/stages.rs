//! Fusion: all that can be done to a source's or a shuffle's rows before the next shuffle is one stage.

use std::collections::{BTreeMap, BTreeSet};

use super::demand::wanted_columns;
use crate::steps::{Flow, Names, NodeId, Step};

/// One pass over some rows.
#[derive(Debug, Hash)]
pub struct Stage {
    /// The first is where the rows come from: a scan, the far side of a shuffle, or a transform with no input.
    /// The others are maps, and end in shuffles and outputs. Each comes before those that it feeds.
    pub steps: Vec<StageStep>,
    /// The shuffles that must be complete before it runs.
    pub waits_for: BTreeSet<NodeId>,
}

#[derive(Clone, Debug, Hash)]
pub struct StageStep {
    pub node: NodeId,
    /// The steps that get its rows, by their index in the stage.
    pub next: Vec<usize>,
    /// The columns that they need.
    pub keep: Names,
}

impl Stage {
    pub fn root(&self) -> NodeId {
        self.steps[0].node
    }

    /// For each step, the first of its cell that its rows went through. A cell that is asked for under two filters has
    /// two, so that the rows which both count in a warning are not added up.
    pub fn cell_starts(&self, flow: &Flow) -> Vec<usize> {
        let cell = |index: usize| &flow.nodes[self.steps[index].node].cell;
        let mut parents = vec![None; self.steps.len()];
        let mut starts: Vec<usize> = Vec::new();
        let mut met = BTreeSet::new();
        for (index, step) in self.steps.iter().enumerate() {
            let mut ancestors = std::iter::successors(parents[index], |parent: &usize| parents[*parent]);
            let earlier = match () {
                () if met.insert(cell(index)) => None,
                () if cell(index) == cell(0) => Some(0),
                () => ancestors.find(|ancestor| cell(*ancestor) == cell(index)),
            };
            starts.push(earlier.map_or(index, |earlier| starts[earlier]));
            step.next.iter().for_each(|next| _ = parents[*next].get_or_insert(index));
        }
        starts
    }

    /// The shuffles and outputs that it feeds.
    pub fn ends(&self) -> impl Iterator<Item = NodeId> {
        self.steps[1..].iter().filter(|step| step.next.is_empty()).map(|step| step.node)
    }
}

pub(super) fn fuse(flow: &Flow) -> Vec<Stage> {
    let wanted = wanted_columns(flow);
    let mut readers = flow.readers();
    // A lookup's side, which is always a shuffle, is read whole instead of flowing into it.
    for readers in &mut readers {
        readers.retain(|(reader, index)| *index == 0 || !matches!(flow.nodes[*reader].step, Step::Lookup(_)));
    }
    let is_root = |id: &NodeId| flow.nodes[*id].inputs.is_empty() || flow.nodes[*id].step.is_shuffle();
    let roots = (0..flow.nodes.len()).filter(is_root).filter(|root| !readers[*root].is_empty());
    in_running_order(roots.map(|root| stage_from(root, flow, &readers, &wanted)).collect())
}

fn stage_from(root: NodeId, flow: &Flow, readers: &[Vec<(NodeId, usize)>], wanted: &[Names]) -> Stage {
    let feeds = |id: NodeId| {
        let ends_here = id != root && flow.nodes[id].step.is_shuffle();
        readers[id].iter().map(|(reader, _)| *reader).filter(move |_| !ends_here)
    };
    let mut members = BTreeSet::new();
    let mut unvisited = vec![root];
    while let Some(id) = unvisited.pop() {
        if members.insert(id) {
            unvisited.extend(feeds(id));
        }
    }
    let index: BTreeMap<NodeId, usize> = members.iter().copied().zip(0..).collect();
    let step = |id: &NodeId| {
        let next: Vec<usize> = feeds(*id).map(|reader| index[&reader]).collect();
        StageStep { node: *id, keep: if next.is_empty() { Names::new() } else { wanted[*id].clone() }, next }
    };
    let sides = members.iter().filter(|id| matches!(flow.nodes[**id].step, Step::Lookup(_)));
    let own_shuffle = flow.nodes[root].step.is_shuffle().then_some(root);
    let waits_for = sides.map(|id| flow.nodes[*id].inputs[1]).chain(own_shuffle).collect();
    Stage { steps: members.iter().map(step).collect(), waits_for }
}

fn in_running_order(mut waiting: Vec<Stage>) -> Vec<Stage> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let unfinished: BTreeSet<NodeId> = waiting.iter().flat_map(Stage::ends).collect();
        let ready = waiting.iter().position(|stage| stage.waits_for.is_disjoint(&unfinished));
        ordered.push(waiting.remove(ready.expect("a lookup's side never depends on the rows that look it up")));
    }
    ordered
}
