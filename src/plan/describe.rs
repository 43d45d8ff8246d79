//! A plan in the user's terms, for `explain` and the window.

use std::collections::HashSet;

use serde::Serialize;

use super::{Plan, Stage};
use crate::data::Field;
use crate::logs::FieldNode;
use crate::steps::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StageKind {
    /// One pass over a source.
    Map,
    /// One pass over a shuffle.
    Reduce,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StageSummary {
    pub kind: StageKind,
    /// The cells that work in it. One with a shuffle is in the stages on both sides.
    pub cells: Vec<String>,
    /// The source's fields that it extracts.
    pub fields: Vec<String>,
    /// The stages whose output it reads, by their index.
    pub after: Vec<usize>,
    /// What it does, a step at a time, each with its cell.
    #[serde(skip)]
    pub steps: Vec<(String, String)>,
    /// The parse tree of its source, of which it walks the part that is in `fields`.
    #[serde(skip)]
    pub tree: Vec<FieldNode>,
}

impl Plan {
    pub fn summary(&self) -> Vec<StageSummary> {
        self.stages.iter().map(|stage| self.summarise(stage)).collect()
    }

    fn summarise(&self, stage: &Stage) -> StageSummary {
        let root = &self.flow.nodes[stage.root()];
        let kind = if root.step.is_shuffle() { StageKind::Reduce } else { StageKind::Map };
        let feeds_it = |index: &usize| self.stages[*index].ends().any(|end| stage.waits_for.contains(&end));
        let after = (0..self.stages.len()).filter(feeds_it).collect();
        let tree = if let Step::Scan { source, .. } = &root.step { source.outline() } else { Vec::new() };
        let mut summary = StageSummary { tree, kind, cells: Vec::new(), fields: Vec::new(), after, steps: Vec::new() };
        let mut listed = HashSet::new();
        for (index, node) in stage.steps.iter().map(|step| &self.flow.nodes[step.node]).enumerate() {
            if !summary.cells.contains(&node.cell) {
                summary.cells.push(node.cell.clone());
            }
            let computed = shown_names(node.step.computed().iter().map(|(field, _)| field));
            let extracted = match &node.step {
                Step::Scan { fields, .. } => shown_names(fields.iter()),
                _ if kind == StageKind::Map && node.cell == root.cell => computed.clone(),
                _ => Vec::new(),
            };
            summary.fields.extend(extracted.into_iter().filter(|name| listed.insert(*name)).map(String::from));
            let texts = computed.iter().map(|name| format!("compute {name}")).chain(describe(&node.step, index == 0));
            summary.steps.extend(texts.map(|text| (node.cell.clone(), text)));
        }
        summary
    }
}

fn shown_names<'a>(fields: impl Iterator<Item = &'a Field>) -> Vec<&'a str> {
    fields.map(|field| field.name.as_str()).filter(|name| !name.starts_with('#')).collect()
}

fn describe(step: &Step, is_root: bool) -> Option<String> {
    Some(match step {
        Step::Scan { source, .. } if source.file_count() == 1 => {
            format!("read {} as {}", source.file_name(0), source.format.name)
        }
        Step::Scan { source, .. } => format!("read {} files as {}", source.file_count(), source.format.name),
        Step::Compute(_) | Step::Union | Step::Mark(_) => return None,
        Step::Filter(_) => "filter".into(),
        Step::Transform(transform) => {
            transform.command().map_or("transform".into(), |command| format!("run {command}"))
        }
        Step::Lookup(_) => "look up in the broadcast side".into(),
        Step::Combine(_) if is_root => "merge by key".into(),
        Step::Combine(_) => "combine by key".into(),
        Step::Sort(sort) if is_root && sort.group.is_empty() => "merge sorted runs".into(),
        Step::Sort(_) if is_root => "sort each group".into(),
        Step::Sort(sort) if !sort.group.is_empty() => "partition by key".into(),
        Step::Sort(sort) => sort.limit.map_or("sort".into(), |rows| format!("keep the first {rows}")),
        Step::Output { destination, .. } => {
            destination.as_ref().map_or("show".into(), |to| format!("write {}", to.name()))
        }
    })
}
