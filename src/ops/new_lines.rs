//! Feeding a store the source lines that it has not counted yet.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{Builder, Relation};
use crate::data::{Error, Field, Result};
use crate::logs::{EachLineOnce, Source};
use crate::steps::{Node, Step};
use crate::store::Store;

/// Rows that come from a store's own sources, which it limits to their new lines when it is opened.
pub(super) struct NewLines {
    pub rows: Relation,
    sources: Vec<Arc<Source>>,
}

impl NewLines {
    /// Copies the steps that make `rows`, since other cells still need every line. `what` names the store's kind.
    pub fn of(builder: &mut Builder, rows: &Relation, what: &str) -> Result<Self> {
        if let Some(node) = builder.flow.upstream(rows.node).into_iter().find(|node| !node.is_row_by_row()) {
            let cell = &node.cell;
            let error = Error::usage(format!("{what} takes only row-by-row cells upstream, and `{cell}` is not one"));
            return Err(error.with_help("wire it to `read`, through cells such as `filter` and `project`"));
        }
        let mut upstream = BTreeSet::from([rows.node]);
        for id in (0..=rows.node).rev() {
            if upstream.contains(&id) {
                upstream.extend(&builder.flow.nodes[id].inputs);
            }
        }
        let (mut copies, mut sources) = (HashMap::new(), Vec::new());
        for id in upstream {
            let Node { mut step, inputs, cell } = builder.flow.nodes[id].clone();
            if let Step::Scan { source, .. } = &mut step {
                *source = Arc::new(source.detached());
                sources.push(source.clone());
            }
            let copy = builder.flow.add(step, inputs.iter().map(|input| copies[input]).collect(), &cell);
            copies.insert(id, copy);
        }
        Ok(Self { rows: Relation { node: copies[&rows.node], ..rows.clone() }, sources })
    }

    pub fn store(self, builder: &mut Builder, fields: Vec<Field>, store: impl Store + 'static) {
        let destination = EachLineOnce { store: Box::new(store), sources: self.sources };
        builder.output(&self.rows, fields, Some(Arc::new(destination)));
    }
}
