//! Which stages of a plan may run at the same time, with nothing to show for it but the time saved.

use crate::plan::{Plan, Stage};
use crate::steps::{NodeId, Step};

struct Constraints<'a> {
    stage: &'a Stage,
    ends: Vec<NodeId>,
    /// It delivers rows or runs a user's code, which must not happen early, or at all if an earlier stage fails.
    has_effects: bool,
    /// Early results run all the later stages on what it has written so far.
    gives_partials: bool,
    /// The memory budget allows for the indexes of one stage.
    holds_indexes: bool,
}

impl<'a> Constraints<'a> {
    fn of(plan: &Plan, stage: &'a Stage, wants_partials: bool) -> Self {
        let steps = || stage.steps.iter().map(|step| &plan.flow.nodes[step.node].step);
        let has_effects = steps().any(|step| match step {
            Step::Transform(transform) => !transform.is_pure(),
            step => matches!(step, Step::Output { .. }),
        });
        Self {
            stage,
            ends: stage.ends().collect(),
            has_effects,
            gives_partials: wants_partials && steps().any(|step| matches!(step, Step::Scan { .. })),
            holds_indexes: steps().any(|step| matches!(step, Step::Lookup(_))),
        }
    }

    fn follows(&self, earlier: &Self) -> bool {
        // Two stages that write one shuffle keep their order, since rows that tie keep that of their tasks.
        earlier.ends.iter().any(|end| self.stage.waits_for.contains(end) || self.ends.contains(end))
            || self.has_effects
            || self.gives_partials
            || earlier.gives_partials
            || self.holds_indexes && earlier.holds_indexes
    }
}

/// For each stage, the earlier ones that must have finished before it starts.
pub(super) fn predecessors(plan: &Plan, wants_partials: bool) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(plan.stages.iter().map(|stage| Constraints::of(plan, stage, wants_partials)));
    let of_stage = |index: usize| Vec::from_iter((0..index).filter(|earlier| all[index].follows(&all[*earlier])));
    (0..all.len()).map(of_stage).collect()
}
