//! Removes the shuffles that are needless if a scan gives each user's records together, in one task and in order of time.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Plan, Stage, stages};
use crate::data::{Name, Type};
use crate::steps::{ClusterAggregate, ClusterStarts, NodeId, Sort, Step, Transform};

/// The columns that a scan's records are sorted by. Those that tie are in the order of their files.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustering {
    pub user: Name,
    pub time: Option<Name>,
}

/// The user and the time of a sort that puts each user's rows in order of time.
fn by_user_and_time(sort: &Sort) -> Option<(&Name, &Name)> {
    let ([user], [time]) = (&sort.group[..], &sort.key[..]) else { return None };
    Some((user, time.as_column().filter(|_| time.ty == Type::Time)?))
}

impl Plan {
    /// The order that would spare a scan stage its shuffles by user. `None` if it has none, or needs the files' order.
    pub fn clustering_for(&self, stage: &Stage) -> Option<Clustering> {
        let steps = || stage.steps[1..].iter().map(|step| &self.flow.nodes[step.node].step);
        let sorted = steps().find_map(|step| if let Step::Sort(sort) = step { by_user_and_time(sort) } else { None });
        let grouped = steps().find_map(|step| {
            let Step::Combine(combine) = step else { return None };
            combine.keys.iter().find(|key| key.name == "user").map(|key| &key.column)
        });
        let user = sorted.map(|(user, _)| user).or(grouped)?.clone();
        Some(Clustering { user, time: sorted.map(|(_, time)| time.clone()) }).filter(|it| self.allows(stage, it))
    }

    /// Whether a scan stage gives the same results from records in that order as from those of the files.
    pub fn allows(&self, stage: &Stage, clustering: &Clustering) -> bool {
        // Rows of one user and time that several branches give would tie in another way.
        let has_union = |id: NodeId| self.flow.upstream(id).iter().any(|node| matches!(node.step, Step::Union));
        stage.steps[1..].iter().all(|own| match &self.flow.nodes[own.node].step {
            Step::Transform(transform) => transform.keeps_order(),
            Step::Sort(sort) => clustering.is_order_of(sort) && !has_union(own.node),
            step => step.is_plain_map() || matches!(step, Step::Combine(_)),
        })
    }

    /// The plan for when the scan gives its records in an order that it `allows`. Its nodes keep their numbers.
    pub fn clustered(&self, scan: NodeId, clustering: &Clustering) -> Self {
        let stages: HashMap<NodeId, &Stage> = self.stages.iter().map(|stage| (stage.root(), stage)).collect();
        // The stage after a shuffle joins the scan's, so it must not wait for another, or deliver rows.
        let can_join = |shuffle: NodeId| {
            let has_no_effect = |id: NodeId| match &self.flow.nodes[id].step {
                Step::Transform(transform) => transform.is_pure(),
                step => !matches!(step, Step::Lookup(_) | Step::Output { .. }),
            };
            stages.get(&shuffle).is_some_and(|stage| stage.steps.iter().all(|step| has_no_effect(step.node)))
        };
        let mut flow = self.flow.clone();
        let mut is_clustered = vec![false; flow.nodes.len()];
        is_clustered[scan] = true;
        for (id, node) in flow.nodes.iter_mut().enumerate() {
            if !matches!(node.inputs[..], [input] if is_clustered[input]) {
                continue;
            }
            if let Some(transform) = clustering.stand_in(&node.step).filter(|_| can_join(id)) {
                node.step = Step::Transform(transform);
            }
            is_clustered[id] = match &node.step {
                Step::Transform(transform) => transform.keeps_order(),
                step => step.is_plain_map(),
            };
        }
        let Self { outputs, zone, origin, .. } = self;
        Self { stages: stages::fuse(&flow), flow, outputs: outputs.clone(), zone: zone.clone(), origin: origin.clone() }
    }
}

impl Clustering {
    fn is_order_of(&self, sort: &Sort) -> bool {
        by_user_and_time(sort).is_some_and(|(user, time)| *user == self.user && Some(time) == self.time.as_ref())
    }

    /// What does the work of a shuffle on clustered rows, if anything.
    fn stand_in(&self, shuffle: &Step) -> Option<Arc<dyn Transform>> {
        let cluster = self.user.clone();
        match shuffle {
            Step::Combine(combine) if combine.keys.iter().any(|key| key.column == cluster) => {
                Some(Arc::new(ClusterAggregate { combine: combine.clone(), cluster }))
            }
            Step::Sort(sort) if self.is_order_of(sort) => {
                Some(Arc::new(ClusterStarts { cluster, starts: sort.starts.clone(), arrival: sort.arrival.clone() }))
            }
            _ => None,
        }
    }
}
