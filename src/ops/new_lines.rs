//! Feeding a store the source lines that it has not counted yet.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Builder, Relation};
use crate::data::{Error, Field, Result};
use crate::expr::Env;
use crate::expr::syntax::{Ast, Form, parse};
use crate::logs::{EachLineOnce, Source};
use crate::steps::{Node, Step};
use crate::store::AppendableStore;

/// Rows that come from a store's own sources, which it limits to their new lines when it is opened.
pub(super) struct NewLines {
    pub rows: Relation,
    pub warnings: Vec<String>,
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
        let warnings = Vec::from_iter(clock_warning(builder, rows));
        let node = builder.flow.copy_upstream(rows.node);
        let sources = builder.flow.upstream(node).into_iter().rev().filter_map(Node::source).collect();
        Ok(Self { rows: Relation { node, ..rows.clone() }, warnings, sources })
    }

    pub fn store(self, builder: &mut Builder, fields: Vec<Field>, store: impl AppendableStore + 'static) {
        let destination = EachLineOnce { store: Box::new(store), sources: self.sources, warnings: self.warnings };
        builder.output(&self.rows, fields, Some(Arc::new(destination)));
    }
}

/// The settings of the cells that the rows come through, in their order, and which output of each they take.
pub(super) fn upstream_settings(builder: &Builder, input: &Relation) -> Vec<String> {
    let mut lines = Vec::new();
    let mut seen = BTreeSet::new();
    for node in builder.flow.upstream(input.node).into_iter().rev() {
        let Some((op, given)) = builder.cells.get(&node.cell) else { continue };
        if seen.insert(&node.cell) {
            // Logs may move.
            let given = given.iter().filter(|(key, _)| *key != "path");
            let spelt = given.map(|(key, value)| {
                let mut json = serde_json::json!(value);
                json.sort_all_objects();
                format!("{op}.{key} = {json}")
            });
            lines.extend(BTreeSet::from_iter(spelt));
        }
        if let Step::Mark(wire) = &node.step
            && let Some(output) = wire.strip_prefix(&format!("{}.", node.cell))
        {
            lines.push(format!("{op}.output = {output}"));
        }
    }
    lines
}

pub(super) fn parameters_in(text: &str, env: &Env) -> BTreeMap<String, String> {
    let mut params = env.params.clone();
    params.retain(|name, _| text.contains(&format!("${{{name}}}")));
    params
}

/// A line that a condition passes over today is counted all the same, so it is not looked at again tomorrow.
fn clock_warning(builder: &Builder, rows: &Relation) -> Option<String> {
    let is_timely = |node: &&Node| {
        let condition = builder.cells.get(&node.cell).and_then(|(_, given)| given.get("where")?.as_str());
        condition.is_some_and(|text| parse(text).is_ok_and(|ast| reads_clock(&ast)))
    };
    let cell = &builder.flow.upstream(rows.node).into_iter().find(is_timely)?.cell;
    Some(format!(
        "`{cell}` depends on the present time, but a store sees each line only once: what it leaves out now is never \
         added. A store needs no such condition to take only new lines"
    ))
}

fn reads_clock(ast: &Ast) -> bool {
    let name = match &ast.form {
        Form::Call { name, .. } => name.clone(),
        Form::Path(steps) => steps.join(".").to_lowercase(),
        _ => String::new(),
    };
    ["today", "now", "current_date", "current_timestamp"].contains(&name.as_str())
        || ast.children.iter().any(reads_clock)
}

/// All that decides what a relation's rows are, but for the logs.
pub(super) fn made_by(builder: &Builder, input: &Relation) -> Vec<String> {
    let env = builder.env();
    let upstream = upstream_settings(builder, input);
    let params = parameters_in(&upstream.concat(), env).into_iter().map(|(name, value)| format!("{name} = {value}"));
    [format!("timezone = {}", env.zone.name())].into_iter().chain(upstream).chain(params).collect()
}
