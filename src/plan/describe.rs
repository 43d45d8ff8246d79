//! A plan in the user's terms, for `explain` and the window.

use serde::Serialize;

use super::{Plan, Stage};
use crate::logs::Twig;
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
    pub tree: Vec<Twig>,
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
        for (index, node) in stage.steps.iter().map(|step| &self.flow.nodes[step.node]).enumerate() {
            add_once(&mut summary.cells, &node.cell);
            let extracted = match &node.step {
                Step::Scan { fields, .. } => fields.as_slice(),
                Step::Compute { field, .. } if kind == StageKind::Map && node.cell == root.cell => {
                    std::slice::from_ref(field)
                }
                _ => &[],
            };
            for field in extracted.iter().filter(|field| !field.name.starts_with('#')) {
                add_once(&mut summary.fields, &field.name);
            }
            summary.steps.extend(describe(&node.step, index == 0).map(|text| (node.cell.clone(), text)));
        }
        summary
    }
}

fn add_once(names: &mut Vec<String>, name: &str) {
    if names.iter().all(|known| known != name) {
        names.push(name.into());
    }
}

fn describe(step: &Step, is_root: bool) -> Option<String> {
    Some(match step {
        Step::Scan { source, .. } if source.file_count() == 1 => {
            format!("read {} as {}", source.file_name(0), source.format.name)
        }
        Step::Scan { source, .. } => format!("read {} files as {}", source.file_count(), source.format.name),
        Step::Compute { field, .. } if !field.name.starts_with('#') => format!("compute {}", field.name),
        Step::Compute { .. } | Step::Union | Step::Mark(_) => return None,
        Step::Filter(_) => "filter".into(),
        Step::Transform(transform) => {
            transform.command().map_or("transform".into(), |command| format!("run {command}"))
        }
        Step::Lookup(_) => "look up in the broadcast side".into(),
        Step::Combine(_) if is_root => "merge by key".into(),
        Step::Combine(_) => "combine by key".into(),
        Step::Sort(_) if is_root => "merge sorted runs".into(),
        Step::Sort(sort) => sort.limit.map_or("sort".into(), |rows| format!("keep the first {rows}")),
        Step::Output { destination, .. } => {
            destination.as_ref().map_or("show".into(), |to| format!("write {}", to.name()))
        }
    })
}
