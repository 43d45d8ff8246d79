//! A run's sinks: none commits until all have finished.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Control;
use super::pipeline::attributing_errors;
use crate::data::{Batch, Result};
use crate::plan::Plan;
use crate::steps::{NodeId, Step};
use crate::store::{LineEncoder, Sink};

/// By their `Output` nodes.
pub(super) struct Sinks<'a> {
    plan: &'a Plan,
    sinks: HashMap<NodeId, Mutex<&'a mut dyn Sink>>,
    encoders: HashMap<NodeId, Arc<dyn LineEncoder>>,
}

/// A batch with as much done to it as a task can do before its turn.
pub(super) enum Prepared {
    Rows(Batch),
    Lines(Vec<u8>),
}

impl Prepared {
    pub fn memory(&self) -> usize {
        match self {
            Self::Rows(batch) => batch.memory(),
            Self::Lines(lines) => lines.capacity(),
        }
    }
}

impl<'a> Sinks<'a> {
    pub fn new(plan: &'a Plan, sinks: impl Iterator<Item = (NodeId, &'a mut dyn Sink)>) -> Self {
        let mut all = Self { plan, sinks: HashMap::new(), encoders: HashMap::new() };
        for (output, sink) in sinks {
            all.encoders.extend(sink.as_lines().map(|lines| (output, lines.encoder())));
            all.sinks.insert(output, Mutex::new(sink));
        }
        all
    }

    /// Rows that must wait for their turn are copied, so as not to keep their input alive.
    pub fn prepare(&self, output: NodeId, batch: Batch, must_wait: bool) -> Prepared {
        match self.encoders.get(&output) {
            Some(encoder) => Prepared::Lines(encoder.lines(&batch)),
            None => Prepared::Rows(if must_wait { batch.detached() } else { batch }),
        }
    }

    pub fn write(&self, output: NodeId, rows: &Prepared) -> Result<()> {
        self.with(output, |sink| match rows {
            Prepared::Rows(batch) => sink.write(batch),
            Prepared::Lines(lines) => sink.as_lines().expect("it gave the encoder").write_lines(lines),
        })
    }

    fn with(&self, output: NodeId, action: impl FnOnce(&mut dyn Sink) -> Result<()>) -> Result<()> {
        let mut sink = self.sinks[&output].lock();
        attributing_errors(&self.plan.flow.nodes[output], || action(*sink))
    }

    fn each(&self, action: fn(&mut dyn Sink) -> Result<()>) -> Result<()> {
        self.plan
            .outputs
            .iter()
            .filter(|output| self.sinks.contains_key(output))
            .try_for_each(|output| self.with(*output, action))
    }
}

/// Opens the destinations among `nodes`, lets `work` write to them and to the plan's views, and commits them all.
pub(super) fn filling<T>(
    plan: &Plan,
    nodes: impl Iterator<Item = NodeId>,
    views: Vec<&mut dyn Sink>,
    control: &Control,
    work: impl FnOnce(&Sinks) -> Result<T>,
) -> Result<T> {
    let _current = control.cancel.enter();
    let mut opened = Vec::new();
    for (id, node) in nodes.map(|id| (id, &plan.flow.nodes[id])) {
        if let Step::Output { destination: Some(destination), .. } = &node.step {
            opened.push((id, attributing_errors(node, || destination.open())?));
        }
    }
    let views = plan.outputs.iter().zip(views).map(|(output, sink)| (*output, sink as &mut dyn Sink));
    let sinks = Sinks::new(plan, views.chain(opened.iter_mut().map(|(id, sink)| (*id, &mut **sink as &mut dyn Sink))));
    let result = work(&sinks)?;
    sinks.each(|sink| sink.finish())?;
    control.cancel.check()?;
    sinks.each(|sink| sink.commit()).map(|()| result)
}
