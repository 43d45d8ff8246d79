//! The parse tree above a scanner's fields: those that the format derives, the user's own, and the roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Format, MODIFIED};
use crate::data::{Error, OpenFields, ROLES, Result, Schema, Zone};
use crate::expr::{Env, Scope, quote_text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefinedBy {
    Format,
    /// A role that the format or a usual name suggests.
    Detected,
    /// The cell's `fields`, or its setting for a role.
    User,
}

/// A virtual field.
#[derive(Clone, Debug)]
pub struct Branch {
    pub name: String,
    pub expression: String,
    /// The fields that it is made from. Its own name stands for the field that it hides.
    pub parents: BTreeSet<String>,
    pub origin: DefinedBy,
}

impl Branch {
    fn new(name: &str, expression: &str, origin: DefinedBy, env: &Env) -> Result<Self> {
        Ok(Self { name: name.into(), expression: expression.into(), parents: names_in(expression, env)?, origin })
    }

    pub fn is_role(&self) -> bool {
        self.origin != DefinedBy::Format && ROLES.contains(&self.name.as_str())
    }

    /// The setting that an error in it belongs to.
    pub fn setting(&self) -> &str {
        if self.is_role() { &self.name } else { "fields" }
    }
}

fn names_in(expression: &str, env: &Env) -> Result<BTreeSet<String>> {
    // A schema with no fields that is open to all notes every name that is looked up.
    let open = Arc::new(OpenFields::default());
    Scope { schema: &Schema { open: vec![open.clone()], ..Schema::default() }, env }.bind(expression)?;
    Ok(open.named())
}

/// The fields that one of a format's expressions names.
pub fn parents(expression: &str) -> Result<BTreeSet<String>> {
    names_in(&expression.replace(MODIFIED, "2024-12"), &Env { zone: Zone::UTC, now: 0, params: BTreeMap::new() })
}

pub struct Roots<'a> {
    pub scanned: BTreeSet<&'a str>,
    pub format: &'a Format,
    /// What `${modified}` stands for in the format's expressions.
    pub modified: Option<&'a str>,
    /// An expression for each role that was detected.
    pub detected: BTreeMap<&'a str, &'a str>,
    /// How `time` is written, if a pattern says so.
    pub time_layout: Option<&'a str>,
}

impl Roots<'_> {
    pub fn filled_in(&self, expression: &str) -> String {
        expression.replace(MODIFIED, self.modified.unwrap_or_default())
    }
}

/// The branches, each after those that it is made from. A later one hides an earlier field of its name.
pub fn grow(roots: &Roots, own: &[(String, String)], env: &Env) -> Result<Vec<Branch>> {
    let mut tree = Tree { roots, env, branches: Vec::new(), tried: BTreeSet::new() };
    if let Some(layout) = roots.time_layout {
        tree.branches.push(Branch::new(
            "time",
            &format!("parse_time(time, {})", quote_text(layout)),
            DefinedBy::Format,
            env,
        )?);
    }
    roots.format.fields.keys().try_for_each(|name| tree.derive(name))?;
    let mut pending = Vec::new();
    for (name, expression) in own {
        let setting = if ROLES.contains(&name.as_str()) { name } else { "fields" };
        pending.push(Branch::new(name, expression, DefinedBy::User, env).map_err(|error| error.in_setting(setting))?);
    }
    for role in ROLES.into_iter().filter(|role| own.iter().all(|(name, _)| name != role)) {
        let detected =
            roots.detected.get(role).map(|text| Branch::new(role, &roots.filled_in(text), DefinedBy::Detected, env));
        pending.extend(detected.transpose()?);
    }
    while !pending.is_empty() {
        let reads = |branch: &Branch, other: &Branch| other.name != branch.name && branch.parents.contains(&other.name);
        // A role that was found in `event.time` means the source's `event`, which the role of that name will hide.
        let reads_hidden = |branch: &Branch, other: &Branch| {
            reads(branch, other) && branch.origin == DefinedBy::Detected && other.is_role() && tree.has(&other.name)
        };
        let waits_for = |branch: &Branch, other: &Branch| {
            reads(branch, other) && !reads_hidden(branch, other) || reads_hidden(other, branch)
        };
        let is_ready = |branch: &Branch| !pending.iter().any(|other| waits_for(branch, other));
        // In a circle such as `time = "t"` and `t = "parse_time(time, …)"`, `time` means the source's field.
        let is_in_source = |branch: &Branch| pending.iter().all(|other| !reads(branch, other) || tree.has(&other.name));
        let Some(next) = pending.iter().position(is_ready).or_else(|| pending.iter().position(is_in_source)) else {
            let names: Vec<&str> = pending.iter().map(|branch| branch.name.as_str()).collect();
            return Err(Error::usage(format!("these fields are made from each other: {}", names.join(", ")))
                .in_setting("fields"));
        };
        tree.branches.push(pending.remove(next));
    }
    Ok(tree.branches)
}

struct Tree<'a> {
    roots: &'a Roots<'a>,
    env: &'a Env,
    branches: Vec<Branch>,
    tried: BTreeSet<String>,
}

impl Tree<'_> {
    fn has(&self, name: &str) -> bool {
        self.roots.scanned.contains(name) || self.branches.iter().any(|branch| branch.name == name)
    }

    /// Adds one of the format's fields, if the file has what it is made from.
    fn derive(&mut self, name: &str) -> Result<()> {
        let Some(alternatives) = self.roots.format.fields.get(name).filter(|_| self.tried.insert(name.into())) else {
            return Ok(());
        };
        let branch = self.first_possible(name, alternatives.all())?;
        self.branches.extend(branch.filter(|branch| branch.expression != name));
        Ok(())
    }

    fn first_possible(&mut self, name: &str, expressions: &[String]) -> Result<Option<Branch>> {
        for expression in expressions {
            let expression = self.roots.filled_in(expression);
            let branch = Branch::new(name, &expression, DefinedBy::Format, self.env)
                .map_err(|error| self.roots.format.locate_error(&error))?;
            branch.parents.iter().try_for_each(|parent| self.derive(parent))?;
            if branch.parents.iter().all(|parent| self.has(parent)) {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }
}
