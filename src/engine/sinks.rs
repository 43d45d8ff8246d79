//! A run's sinks: none commits until all have finished.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Control;
use super::pipeline::blaming;
use crate::data::{Batch, Result};
use crate::plan::Plan;
use crate::steps::{NodeId, Step};
use crate::store::Sink;

/// By their `Output` nodes.
pub(super) struct Sinks<'a> {
    plan: &'a Plan,
    sinks: HashMap<NodeId, Mutex<&'a mut dyn Sink>>,
}

impl<'a> Sinks<'a> {
    pub fn new(plan: &'a Plan, sinks: impl Iterator<Item = (NodeId, &'a mut dyn Sink)>) -> Self {
        Self { plan, sinks: sinks.map(|(output, sink)| (output, Mutex::new(sink))).collect() }
    }

    pub fn write(&self, output: NodeId, batch: &Batch) -> Result<()> {
        self.with(output, |sink| sink.write(batch))
    }

    fn with(&self, output: NodeId, action: impl FnOnce(&mut dyn Sink) -> Result<()>) -> Result<()> {
        let mut sink = self.sinks[&output].lock();
        blaming(&self.plan.flow.nodes[output], || action(*sink))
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
    let mut opened = Vec::new();
    for (id, node) in nodes.map(|id| (id, &plan.flow.nodes[id])) {
        if let Step::Output { destination: Some(destination), .. } = &node.step {
            opened.push((id, blaming(node, || destination.open())?));
        }
    }
    let views = plan.outputs.iter().zip(views).map(|(output, sink)| (*output, sink as &mut dyn Sink));
    let sinks = Sinks::new(plan, views.chain(opened.iter_mut().map(|(id, sink)| (*id, &mut **sink as &mut dyn Sink))));
    let result = work(&sinks)?;
    sinks.each(|sink| sink.finish())?;
    control.cancel.check()?;
    sinks.each(|sink| sink.commit()).map(|()| result)
}
