//! What is known of rows before they are read, as they would pass from a scan through computed columns and filters.

use super::{Flow, NodeId, Step};
use crate::data::{Bounds, Name};
use crate::logs::Section;

/// One way that rows reach a node.
#[derive(Clone)]
pub struct Route<'a> {
    flow: &'a Flow,
    /// The nearest step that is no plain map.
    pub origin: NodeId,
    /// The last first.
    steps: Vec<&'a Step>,
}

impl Step {
    /// Whether a route passes through it.
    pub fn is_plain_map(&self) -> bool {
        matches!(self, Self::Compute(_) | Self::Filter(_) | Self::Mark(_) | Self::Union)
    }
}

impl Flow {
    /// `None` if there are too many.
    pub fn routes_to(&self, node: NodeId) -> Option<Vec<Route<'_>>> {
        const MOST: usize = 256;
        let mut routes = Vec::new();
        let mut pending = vec![Route { flow: self, origin: node, steps: Vec::new() }];
        while let Some(mut route) = pending.pop().filter(|_| routes.len() <= MOST) {
            let node = &self.nodes[route.origin];
            if node.step.is_plain_map() {
                route.steps.push(&node.step);
                let copies = std::iter::repeat_n(route, node.inputs.len());
                pending.extend(node.inputs.iter().zip(copies).map(|(input, route)| Route { origin: *input, ..route }));
            } else {
                routes.push(route);
            }
        }
        (routes.len() <= MOST).then_some(routes)
    }
}

impl Route<'_> {
    pub fn has_filter(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Filter(_)))
    }

    /// Those of a column, in the rows from one section of the origin's source.
    pub fn bounds(&self, section: Section, column: &Name) -> Option<Bounds> {
        self.bounds_within(section, column, 16)
    }

    /// `depth` bounds the work, since a column may be made from another twice, and that from a third.
    fn bounds_within(&self, section: Section, column: &Name, depth: usize) -> Option<Bounds> {
        for (field, value) in self.steps.iter().flat_map(|step| step.computed()) {
            if field.column == *column {
                let depth = depth.checked_sub(if value.as_column().is_some() { 1 } else { 4 })?;
                return value.bounds(&|column| self.bounds_within(section, column, depth));
            }
        }
        let Step::Scan { source, fields } = &self.flow.nodes[self.origin].step else { return None };
        source.bounds(section, &fields.iter().find(|field| field.column == *column)?.name)
    }

    /// Whether some filter is sure to drop all the rows of a section.
    pub fn rules_out(&self, section: Section) -> bool {
        self.steps.iter().any(|step| {
            let Step::Filter(condition) = step else { return false };
            condition.bounds(&|column| self.bounds(section, column)).is_some_and(|bounds| bounds.is_never_true())
        })
    }
}
