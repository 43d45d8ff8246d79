//! The columns of a scan stage that belong to its `read` cell, and so are the same whatever the question.

use std::collections::HashMap;

use crate::data::{Field, Name, Type, fingerprint};
use crate::expr::Expr;
use crate::logs::{POSITION, Source};
use crate::plan::Stage;
use crate::steps::{Flow, Names, Step};

pub type Key = u128;

#[derive(Clone)]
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
    /// Whether some step computes it for every record.
    pub is_unfiltered: bool,
}

#[derive(Clone)]
pub struct SourceColumns<'a> {
    pub source: &'a Source,
    /// The fields that the scanner gives, positions included.
    pub scanned: &'a [Field],
    pub all: Vec<SourceColumn<'a>>,
    /// The name of the records' positions, if the stage reads them.
    pub position: Option<Name>,
}

impl<'a> SourceColumns<'a> {
    /// `None` unless it is a scan stage.
    pub fn of(flow: &'a Flow, stage: &Stage) -> Option<Self> {
        let mut excluded = Names::new();
        loop {
            let (columns, varying) = Self::without(&excluded, flow, stage)?;
            if varying.is_empty() {
                return Some(columns);
            }
            excluded.extend(varying);
        }
    }

    /// Also those of them that some branch computes in another way or out of a supply's reach, as a union's inputs may.
    fn without(excluded: &Names, flow: &'a Flow, stage: &Stage) -> Option<(Self, Names)> {
        let steps = &stage.steps;
        let node = |index: usize| &flow.nodes[steps[index].node];
        let Step::Scan { source, fields: scanned } = &node(0).step else { return None };
        let mut columns = Self { source, scanned, all: Vec::new(), position: None };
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
        let mut is_filtered = vec![false; steps.len()];
        for (index, step) in steps.iter().enumerate() {
            if !is_reached[index] {
                continue;
            }
            match &node(index).step {
                Step::Scan { fields, .. } => {
                    for field in fields.iter().filter(|field| field.name != POSITION) {
                        indexes.insert(field.column.clone(), columns.all.len());
                        let key = fingerprint((&field.name, field.ty));
                        columns.add(&field.column, field.ty, key, None, Vec::new());
                    }
                    let position = fields.iter().find(|field| field.name == POSITION);
                    columns.position = position.map(|field| field.column.clone());
                }
                Step::Compute(computed) => {
                    for (field, value) in computed {
                        let is_own =
                            (is_field(field) || own_parts.contains(&field.column)) && !excluded.contains(&field.column);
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
                        columns.all[indexes[&field.column]].is_unfiltered |= !is_filtered[index];
                    }
                }
                Step::Filter(condition) => used.extend(condition.columns()),
                _ => {}
            }
            for next in &step.next {
                is_reached[*next] = node(*next).step.takes_supplied_columns();
                is_filtered[*next] = is_filtered[index] || matches!(node(index).step, Step::Filter(_));
                match &node(*next).step {
                    _ if is_reached[*next] => {}
                    // The step before may keep more, for another branch.
                    Step::Combine(combine) => used.extend(combine.reads()),
                    _ => used.extend(step.keep.iter().cloned()),
                }
            }
        }
        columns.all.iter_mut().for_each(|column| column.is_used = used.contains(&column.name));
        let mut varying = Names::new();
        for (index, is_reached) in is_reached.into_iter().enumerate() {
            for (field, value) in node(index).step.computed() {
                let is_same =
                    |own: &usize| is_reached && columns.key_of(value, &indexes) == Some(columns.all[*own].key);
                varying.extend(indexes.get(&field.column).filter(|own| !is_same(own)).map(|_| field.column.clone()));
            }
        }
        Some((columns, varying))
    }

    /// Asks `supply` for each column that is used, and for the inputs of one that it lacks. Gives the columns that are
    /// then not to be computed, or `None` if it lacks one that only the scanner gives.
    pub fn supplied(&self, mut supply: impl FnMut(usize, &SourceColumn) -> bool) -> Option<Names> {
        let mut is_needed = Vec::from_iter(self.all.iter().map(|column| column.is_used));
        let mut skipped = Names::new();
        for (index, column) in self.all.iter().enumerate().rev() {
            if is_needed[index] && !supply(index, column) {
                column.value?;
                column.inputs.iter().for_each(|input| is_needed[*input] = true);
            } else {
                skipped.insert(column.name.clone());
            }
        }
        Some(skipped)
    }

    /// For each column, whether values that were computed for every record give the warnings that the stage would.
    /// They do not if it, or one that it is made from, counts rows in a warning and is computed after a filter.
    pub fn with_the_same_warnings(&self, counts_rows: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut are_same = Vec::new();
        for (index, column) in self.all.iter().enumerate() {
            let own = column.is_unfiltered || !counts_rows(index);
            are_same.push(own && column.inputs.iter().all(|input| are_same[*input]));
        }
        are_same
    }

    fn add(&mut self, name: &Name, ty: Type, key: Key, value: Option<&'a Expr>, inputs: Vec<usize>) {
        self.all.push(SourceColumn {
            name: name.clone(),
            ty,
            key,
            value,
            inputs,
            is_used: false,
            is_unfiltered: value.is_none(),
        });
    }

    /// `None` if it reads any other column.
    fn key_of(&self, value: &Expr, indexes: &HashMap<Name, usize>) -> Option<Key> {
        if let Some(name) = value.as_column() {
            return Some(self.all[*indexes.get(name)?].key);
        }
        let arguments = value.arguments().map(|(argument, _)| self.key_of(argument, indexes));
        let arguments: Vec<Key> = arguments.collect::<Option<_>>()?;
        Some(fingerprint((value.own_fingerprint(), value.as_constant(), value.ty, arguments)))
    }
}
