//! Feeding a store the source lines that it has not counted yet.

use std::sync::Arc;

use super::{Builder, Relation};
use crate::data::{Error, Field, Result};
use crate::logs::{EachLineOnce, Source};
use crate::steps::Node;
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
        let node = builder.flow.copy_upstream(rows.node);
        let sources = builder.flow.upstream(node).into_iter().rev().filter_map(Node::source).collect();
        Ok(Self { rows: Relation { node, ..rows.clone() }, sources })
    }

    pub fn store(self, builder: &mut Builder, fields: Vec<Field>, store: impl Store + 'static) {
        let destination = EachLineOnce { store: Box::new(store), sources: self.sources };
        builder.output(&self.rows, fields, Some(Arc::new(destination)));
    }
}
