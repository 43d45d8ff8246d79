//! Leaves unread the partitions and row groups that filters rule out.

use std::sync::Arc;

use crate::steps::{Flow, Route, Step};

pub(super) fn ruled_out_sections(flow: &mut Flow) {
    for scan in 0..flow.nodes.len() {
        let Step::Scan { source, fields } = &flow.nodes[scan].step else { continue };
        let Some(routes) = source.has_bounds().then(|| routes_from(flow, scan)).flatten() else { continue };
        let skipped = source.sections().filter(|section| routes.iter().all(|route| route.rules_out(*section)));
        flow.nodes[scan].step =
            Step::Scan { source: Arc::new(source.without(skipped.collect())), fields: fields.clone() };
    }
}

/// To each step that does something with the scan's rows.
fn routes_from(flow: &Flow, scan: usize) -> Option<Vec<Route<'_>>> {
    let mut routes = Vec::new();
    for input in flow.nodes.iter().filter(|node| !node.step.is_plain_map()).flat_map(|node| &node.inputs) {
        routes.extend(flow.routes_to(*input)?.into_iter().filter(|route| route.origin == scan));
    }
    Some(routes)
}
