//! Steps wired together: what a graph of cells expands to, and what the planner rewrites.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Step;
use crate::data::{Name, Type};
use crate::logs::Source;

/// An index into `Flow::nodes`. A node's inputs come before it.
pub type NodeId = usize;

#[derive(Clone, Debug, Hash)]
pub struct Node {
    pub step: Step,
    pub inputs: Vec<NodeId>,
    /// The cell that it came from.
    pub cell: String,
}

impl Node {
    pub fn source(&self) -> Option<Arc<Source>> {
        if let Step::Scan { source, .. } = &self.step { Some(source.clone()) } else { None }
    }

    /// Whether it reads files, or makes each row's output from that row alone.
    pub fn is_row_by_row(&self) -> bool {
        match self.step {
            Step::Combine(_) | Step::Sort(_) | Step::Lookup(_) => false,
            Step::Transform(_) => !self.inputs.is_empty(),
            _ => true,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    /// Every column that any step makes.
    pub types: HashMap<Name, Type>,
}

impl Flow {
    pub fn add(&mut self, step: Step, inputs: Vec<NodeId>, cell: &str) -> NodeId {
        self.nodes.push(Node { step, inputs, cell: cell.into() });
        self.nodes.len() - 1
    }

    /// `node` and all that it depends on, nearest first.
    pub fn upstream(&self, node: NodeId) -> Vec<&Node> {
        self.upstream_ids(node).into_iter().map(|id| &self.nodes[id]).collect()
    }

    pub fn upstream_ids(&self, node: NodeId) -> Vec<NodeId> {
        let mut reached = vec![false; node + 1];
        reached[node] = true;
        let mut found = Vec::new();
        for id in (0..=node).rev() {
            if reached[id] {
                self.nodes[id].inputs.iter().for_each(|input| reached[*input] = true);
                found.push(id);
            }
        }
        found
    }

    /// The nodes that both depend on.
    pub fn shared_upstream(&self, left: NodeId, right: NodeId) -> Vec<NodeId> {
        let of_right: HashSet<NodeId> = self.upstream_ids(right).into_iter().collect();
        self.upstream_ids(left).into_iter().filter(|id| of_right.contains(id)).collect()
    }

    /// Makes the same rows again from scans of their own, which may then read other parts of the files.
    pub fn copy_upstream(&mut self, node: NodeId) -> NodeId {
        let mut copies = HashMap::new();
        for id in self.upstream_ids(node).into_iter().rev() {
            let Node { mut step, inputs, cell } = self.nodes[id].clone();
            if let Step::Scan { source, .. } = &mut step {
                *source = Arc::new(source.detached());
            }
            let copy = self.add(step, inputs.iter().map(|input| copies[input]).collect(), &cell);
            copies.insert(id, copy);
        }
        copies[&node]
    }

    /// Like `copy_upstream`, but the cells that end at `counted` do not count their rows a second time.
    pub fn read_again(&mut self, node: NodeId, counted: &[NodeId]) -> NodeId {
        let first_copy = self.nodes.len();
        let last_copy = self.copy_upstream(node);
        let mut bypassed = HashMap::new();
        for (original, copy) in self.upstream_ids(node).into_iter().rev().zip(first_copy..) {
            let Node { step, inputs, .. } = &mut self.nodes[copy];
            inputs.iter_mut().for_each(|input| *input = *bypassed.get(input).unwrap_or(input));
            if matches!(step, Step::Mark(_)) && counted.contains(&original) {
                bypassed.insert(copy, inputs[0]);
            }
        }
        last_copy
    }

    /// For each node, the nodes that read it, and as which of their inputs.
    pub fn readers(&self) -> Vec<Vec<(NodeId, usize)>> {
        let mut readers = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().enumerate().for_each(|(index, input)| readers[*input].push((id, index)));
        }
        readers
    }
}
