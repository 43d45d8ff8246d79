//! A source's parse tree as indented lines, for `explain` and the window.

use std::collections::HashMap;

use super::Source;

/// One field of an outline.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldNode {
    /// 0 for a field that the scanner finds.
    pub depth: usize,
    pub name: String,
    /// How it is made from the field above it, and perhaps from others. `None` if the scanner finds it.
    pub expression: Option<String>,
}

impl Source {
    /// Each field, followed by those that are made from it.
    pub fn outline(&self) -> Vec<FieldNode> {
        let scanned = self.fields.iter().map(|field| &field.name).chain(&self.unsampled);
        let mut nodes: Vec<FieldNode> =
            scanned.map(|name| FieldNode { depth: 0, name: name.clone(), expression: None }).collect();
        let mut latest: HashMap<String, usize> = nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
        let mut roots = Vec::from_iter(0..nodes.len());
        let mut children = vec![Vec::new(); nodes.len() + self.tree.len()];
        for branch in self.tree.iter().filter(|branch| branch.expression != branch.name) {
            // A field with several parents goes under the one that is made last.
            let parent = branch.parents.iter().filter_map(|name| latest.get(name).copied()).max();
            parent.map_or(&mut roots, |parent| &mut children[parent]).push(nodes.len());
            latest.insert(branch.name.clone(), nodes.len());
            let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
            nodes.push(FieldNode { depth, name: branch.name.clone(), expression: Some(branch.expression.clone()) });
        }
        roots.reverse();
        let next = || {
            let index = roots.pop()?;
            roots.extend(children[index].iter().rev());
            Some(nodes[index].clone())
        };
        std::iter::from_fn(next).collect()
    }
}
