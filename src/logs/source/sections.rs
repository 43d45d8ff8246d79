//! The parts of a source that can be left unread: each row group of a Parquet file, and each other file.

use std::collections::BTreeSet;

use super::Source;
use crate::data::{Bounds, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Section {
    pub file: usize,
    pub group: usize,
}

impl Source {
    /// Whether anything is known of its values beforehand, from `name=value` folders or from statistics.
    pub fn has_bounds(&self) -> bool {
        self.files.iter().any(|file| file.probe.layout.is_none() || !file.probe.partitions.is_empty())
    }

    pub fn sections(&self) -> impl Iterator<Item = Section> {
        (0..self.files.len()).flat_map(|file| self.sections_of(file))
    }

    fn sections_of(&self, file: usize) -> impl Iterator<Item = Section> {
        let groups = if self.is_text(file) { 1 } else { self.files[file].probe.statistics.len() };
        (0..groups).map(move |group| Section { file, group })
    }

    pub fn bounds(&self, Section { file, group }: Section, field: &str) -> Option<Bounds> {
        let probe = &self.files[file].probe;
        if let Some((_, value)) = probe.partitions.iter().find(|(name, _)| name == field) {
            return Some(Bounds::exactly(value.clone().map_or(Value::Null, Value::Text)));
        }
        let statistics = probe.statistics.get(group).filter(|_| field != super::POSITION)?;
        match probe.findings.fields.iter().position(|own| own.name == field) {
            Some(index) => statistics.get(index)?.clone(),
            None => Some(Bounds::exactly(Value::Null)),
        }
    }

    pub fn without(&self, skipped: BTreeSet<Section>) -> Self {
        Self { skipped, ..self.clone() }
    }

    pub fn skips_all_of(&self, file: usize) -> bool {
        !self.skipped.is_empty() && self.sections_of(file).all(|section| self.skipped.contains(&section))
    }
}
