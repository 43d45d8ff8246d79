//! The fields that a cell's rows have, known before any run.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::{Error, Field, Fields, Result, Type};

pub const ROLES: [&str; 3] = ["time", "user", "event"];

/// What a graph asked of a source whose records may have keys that its sample lacked.
///
/// The graph is expanded again once something was added here, and the source then offers those fields too.
#[derive(Debug, Default)]
pub struct OpenFields {
    names: Mutex<BTreeSet<String>>,
    all: AtomicBool,
}

impl OpenFields {
    /// Fields that an expression named.
    pub fn named(&self) -> BTreeSet<String> {
        self.names.lock().clone()
    }

    /// Whether something shows or stores every field.
    pub fn all_wanted(&self) -> bool {
        self.all.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub fields: Fields,
    /// Roles that could not be detected, each with what to tell the question that needs it.
    pub missing: Vec<(String, Error)>,
    /// The open sources whose unsampled fields still reach this point.
    pub open: Vec<Arc<OpenFields>>,
}

impl Schema {
    pub fn closed(fields: Vec<Field>) -> Self {
        Self { fields: fields.into(), ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields.position(name).map(|position| &self.fields[position])
    }

    /// Like `get`, but where all fields are known, letter case matters only between those that differ in nothing else.
    pub fn find(&self, name: &str) -> Option<&Field> {
        self.get(name).or_else(|| {
            let is_missing_role = self.check_role(name).is_err();
            let mut alike = self.fields.positions_like(name).into_iter().map(|position| &self.fields[position]);
            alike.next().filter(|_| self.open.is_empty() && !is_missing_role && alike.next().is_none())
        })
    }

    /// The field that a user named, or an error that suggests another.
    pub fn resolve(&self, name: &str) -> Result<Field> {
        if let Some(field) = self.get(name) {
            return Ok(field.clone());
        }
        self.check_role(name)?;
        if self.open.is_empty() {
            let names = self.fields.iter().map(|field| field.name.as_str()).filter(|name| !name.starts_with('#'));
            return Err(Error::usage(format!("there is no field `{name}`")).suggesting(name, names));
        }
        for source in &self.open {
            source.names.lock().insert(name.into());
        }
        // This stand-in is never run: see `OpenFields`.
        Ok(Field::new(name, name.into(), Type::Text))
    }

    /// Fails for a role that nothing plays, even if a field has its name.
    pub fn check_role(&self, name: &str) -> Result<()> {
        self.missing.iter().find(|(role, _)| role == name).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// Whether a field of just this name plays the role.
    pub fn has_role(&self, name: &str) -> bool {
        self.get(name).is_some() && self.check_role(name).is_ok()
    }

    /// The listed fields known so far. For a step that passes the others on, as `*` does.
    pub fn listed(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.listed)
    }

    /// The listed fields, for a step that must have all of them. An open source is searched for late keys first.
    pub fn every_listed(&self) -> Vec<Field> {
        self.open.iter().for_each(|source| source.all.store(true, Ordering::Relaxed));
        self.listed().cloned().collect()
    }

    /// Adds a field, or puts it in the place of the one with its name.
    pub fn set(&mut self, field: Field) {
        self.missing.retain(|(role, _)| *role != field.name);
        self.fields.replace(field);
    }
}
