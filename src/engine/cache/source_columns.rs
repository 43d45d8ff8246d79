//! The columns of a scan stage that belong to its `read` cell, and so are the same whatever the question.

use std::collections::HashMap;

use super::folder::Key;
use super::key;
use crate::data::{Field, Name, Type};
use crate::engine::pipeline::Pipeline;
use crate::expr::Expr;
use crate::logs::{POSITION, Source};
use crate::steps::{Names, Step};

pub struct SourceColumn<'a> {
    pub name: Name,
    pub ty: Type,
    /// Of its definition, whatever the plan calls it and the columns that it reads.
    pub key: Key,
    /// `None` if the scanner gives it.
    pub value: Option<&'a Expr>,
    /// The indexes of those that it reads, which come before it.
    pub inputs: Vec<usize>,
    /// Whether anything but another of these reads it.
    pub is_used: bool,
}

pub struct SourceColumns<'a> {
    pub all: Vec<SourceColumn<'a>>,
    /// The name of the records' positions, if the stage reads them.
    pub position: Option<Name>,
}

impl<'a> SourceColumns<'a> {
    pub fn of(pipeline: &Pipeline<'a>, source: &Source) -> Self {
        let steps = &pipeline.stage.steps;
        let node = |index: usize| &pipeline.flow.nodes[steps[index].node];
        let mut columns = Self { all: Vec::new(), position: None };
        let mut indexes = HashMap::new();
        let mut used = Names::new();
        // The planner may have lifted a repeated part out of a field's formula. That part is the source's too.
        let mut own_parts = Names::new();
        let is_field = |field: &Field| source.tree.iter().any(|branch| branch.name == field.name);
        for (field, value) in (0..steps.len()).flat_map(|index| node(index).step.computed()).rev() {
            if is_field(field) || own_parts.contains(&field.column) {
                own_parts.extend(value.columns());
            }
        }
        let mut is_reached = vec![false; steps.len()];
        is_reached[0] = true;
        for (index, step) in steps.iter().enumerate() {
            if !is_reached[index] {
                continue;
            }
            match &node(index).step {
                Step::Scan { fields, .. } => {
                    for field in fields.iter().filter(|field| field.name != POSITION) {
                        indexes.insert(field.column.clone(), columns.all.len());
                        let key = key::of((&field.name, field.ty));
                        columns.add(&field.column, field.ty, key, None, Vec::new());
                    }
                    let position = fields.iter().find(|field| field.name == POSITION);
                    columns.position = position.map(|field| field.column.clone());
                }
                Step::Compute(computed) => {
                    for (field, value) in computed {
                        let is_own = is_field(field) || own_parts.contains(&field.column);
                        let Some(key) = columns.key_of(value, &indexes).filter(|_| is_own) else {
                            used.extend(value.columns());
                            continue;
                        };
                        // Each branch of a stage may compute it.
                        if !indexes.contains_key(&field.column) {
                            let inputs = value.columns().iter().map(|name| indexes[name]).collect();
                            indexes.insert(field.column.clone(), columns.all.len());
                            columns.add(&field.column, field.ty, key, Some(value), inputs);
                        }
                    }
                }
                Step::Filter(condition) => used.extend(condition.columns()),
                _ => {}
            }
            for next in &step.next {
                is_reached[*next] = node(*next).step.takes_supplied_columns();
                match &node(*next).step {
                    _ if is_reached[*next] => {}
                    // The step before may keep more, for another branch.
                    Step::Combine(combine) => used.extend(combine.reads()),
                    _ => used.extend(step.keep.iter().cloned()),
                }
            }
        }
        columns.all.iter_mut().for_each(|column| column.is_used = used.contains(&column.name));
        columns
    }

    fn add(&mut self, name: &Name, ty: Type, key: Key, value: Option<&'a Expr>, inputs: Vec<usize>) {
        self.all.push(SourceColumn { name: name.clone(), ty, key, value, inputs, is_used: false });
    }

    /// `None` if it reads any other column.
    fn key_of(&self, value: &Expr, indexes: &HashMap<Name, usize>) -> Option<Key> {
        if let Some(name) = value.as_column() {
            return Some(self.all[*indexes.get(name)?].key);
        }
        let arguments = value.arguments().map(|(argument, _)| self.key_of(argument, indexes));
        let arguments: Vec<Key> = arguments.collect::<Option<_>>()?;
        Some(key::of((value.own_fingerprint(), value.as_constant(), value.ty, arguments)))
    }
}
