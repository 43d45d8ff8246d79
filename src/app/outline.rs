//! What the window works out about a graph once for each edit: its wires, its order, and what each cell depends on.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::graph::{Cell, Graph};
use crate::ops::Inputs;

/// A wire, by the indices of its cells and of their ports.
#[derive(Clone, Copy, PartialEq)]
pub struct Link {
    pub source: usize,
    pub output: usize,
    pub target: usize,
    pub input: usize,
}

#[derive(Default)]
pub struct Outline {
    pub graph: Arc<Graph>,
    pub links: Vec<Link>,
    /// For each cell, the cells that it reads.
    pub inputs: Vec<Vec<usize>>,
    pub readers: Vec<Vec<usize>>,
    /// Every cell after its inputs, a branch at a time. Those in a cycle come last.
    pub order: Vec<usize>,
    indices: HashMap<String, usize>,
    fingerprints: Vec<u64>,
}

impl Outline {
    pub fn of(graph: Arc<Graph>) -> Self {
        let cells = &graph.cells;
        let indices = cells.iter().enumerate().rev().map(|(index, cell)| (cell.id.clone(), index)).collect();
        let unwired = vec![Vec::new(); cells.len()];
        let mut outline =
            Self { graph: graph.clone(), indices, inputs: unwired.clone(), readers: unwired, ..Self::default() };
        for (target, cell) in cells.iter().enumerate() {
            for (input, wire) in cell.from.iter().enumerate() {
                let Some(source) = outline.index(wire) else { continue };
                let output = cells[source].output_wires().iter().position(|own| own == wire).unwrap_or(0);
                outline.links.push(Link { source, output, target, input });
                outline.inputs[target].push(source);
                outline.readers[source].push(target);
            }
        }
        outline.order = outline.depth_first();
        outline.fingerprints = vec![0; cells.len()];
        for index in outline.order.clone() {
            outline.fingerprints[index] = outline.hash(index);
        }
        outline
    }

    fn depth_first(&self) -> Vec<usize> {
        let mut waiting: Vec<usize> = self.inputs.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..waiting.len()).rev().filter(|index| waiting[*index] == 0).collect();
        let mut order = Vec::new();
        while let Some(index) = ready.pop() {
            order.push(index);
            for reader in self.readers[index].iter().rev() {
                waiting[*reader] -= 1;
                ready.extend((waiting[*reader] == 0).then_some(*reader));
            }
        }
        order.extend((0..waiting.len()).filter(|index| waiting[*index] > 0));
        order
    }

    fn hash(&self, index: usize) -> u64 {
        let Graph { timezone, params, folder, filters, .. } = &*self.graph;
        let cell = &self.graph.cells[index];
        // Of the keys that say how a result is shown, only the formats are in its table.
        let settings =
            format!("{:?}", (crate::ops::Presentation::other_settings(&cell.settings), cell.settings.get("formats")));
        let mut hasher = DefaultHasher::new();
        (&cell.id, &cell.op, &cell.from, &settings, timezone, folder, filters).hash(&mut hasher);
        params
            .iter()
            .filter(|(name, _)| settings.contains(*name) || !filters.is_empty())
            .for_each(|param| param.hash(&mut hasher));
        self.inputs[index].iter().for_each(|input| self.fingerprints[*input].hash(&mut hasher));
        hasher.finish()
    }

    /// The cell that has this id, or that this wire starts at.
    pub fn index(&self, wire: &str) -> Option<usize> {
        self.indices.get(wire).or_else(|| self.indices.get(wire.rsplit_once('.')?.0)).copied()
    }

    pub fn cell(&self, wire: &str) -> Option<&Cell> {
        self.index(wire).map(|index| &self.graph.cells[index])
    }

    /// What the window calls the cell that a wire starts at, with its output if it has several.
    pub fn name(&self, wire: &str) -> String {
        self.cell(wire).map_or_else(|| wire.into(), |cell| format!("{}{}", cell.name(), &wire[cell.id.len()..]))
    }

    /// It changes exactly when an edit could change the rows on the wire.
    pub fn fingerprint(&self, wire: &str) -> Option<u64> {
        self.index(wire).map(|index| self.fingerprints[index])
    }

    /// For each cell, whether it is one of `ends` or feeds one.
    pub fn upstream(&self, ends: impl IntoIterator<Item = usize>) -> Vec<bool> {
        reachable(&self.inputs, ends)
    }

    /// For each cell, whether it is one of `starts` or is fed by one.
    pub fn downstream(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        reachable(&self.readers, starts)
    }
}

fn reachable(neighbours: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut reached = vec![false; neighbours.len()];
    let mut next = Vec::from_iter(starts);
    while let Some(index) = next.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            next.extend(&neighbours[index]);
        }
    }
    reached
}

/// How many wires a cell can take.
pub fn most_inputs(cell: &Cell) -> usize {
    match cell.operator().map_or(Inputs::One, |operator| operator.inputs) {
        Inputs::None => 0,
        Inputs::One => 1,
        Inputs::Two => 2,
        Inputs::Many | Inputs::Any => usize::MAX,
    }
}
