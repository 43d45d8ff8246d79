//! How a `read` cell's files are read. `felucca describe` prints this, and the window's source card shows it.

use super::{FieldProfile, Profile};
use crate::data::{ROLES, Warning};
use crate::graph::Cell;
use crate::logs::{DefinedBy, Layer, Role, Source};

pub struct Description<'a> {
    /// As the `format` setting takes them. There are several if the files differ.
    pub formats: Vec<String>,
    pub titles: Vec<&'a str>,
    /// Outermost first.
    pub layers: Vec<Layer>,
    pub files: usize,
    /// As stored. `None` for a pipe.
    pub bytes: Option<u64>,
    /// Whether the files have lines, which a pattern could describe.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window writes patterns"))]
    pub is_text: bool,
    pub roles: Vec<RoleDescription>,
    /// With the members of objects, and without the roles that only rename a field.
    pub fields: Vec<&'a FieldProfile>,
}

pub struct RoleDescription {
    pub name: &'static str,
    /// `None` if nothing plays it.
    pub expression: Option<String>,
    /// Whether the user said so.
    pub is_set: bool,
    pub evidence: Option<String>,
    /// Why it may be wrong.
    pub doubt: Option<Warning>,
    /// What else could play it, best first.
    pub others: Vec<String>,
}

impl<'a> Description<'a> {
    pub fn of(cell: &Cell, profile: &'a Profile) -> Self {
        let sources = || profile.sources.iter().map(|source| &**source);
        let is_only_a_role = |field: &&FieldProfile| {
            ROLES.contains(&field.expression.as_str())
                && profile.schema.get(&field.expression).is_some_and(|role| !role.listed)
        };
        Self {
            formats: distinct(sources().map(|source| source.format.name.clone())),
            titles: distinct(sources().map(|source| source.format.title.as_str())),
            layers: distinct(sources().flat_map(Source::layers)),
            files: sources().map(Source::file_count).sum(),
            bytes: sources().map(Source::stored_bytes).sum(),
            is_text: sources().all(|source| (0..source.file_count()).all(|file| source.is_text(file))),
            roles: ROLES.into_iter().map(|role| RoleDescription::of(role, cell, profile)).collect(),
            fields: profile.fields.iter().filter(|field| !is_only_a_role(field)).chain(&profile.members).collect(),
        }
    }
}

impl RoleDescription {
    fn of(name: &'static str, cell: &Cell, profile: &Profile) -> Self {
        let set = cell.settings.get(name).map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
        let branches = profile.sources.iter().flat_map(|source| &source.tree);
        let detected =
            branches.filter(|branch| branch.origin == DefinedBy::Detected).find(|branch| branch.name == name);
        let expression = set.clone().or(detected.map(|branch| branch.expression.clone()));
        let roles: Vec<&Role> = profile.sources.iter().filter_map(|source| source.roles.get(name)).collect();
        let candidates = roles.iter().flat_map(|role| [&role.expression].into_iter().chain(&role.others));
        let others = distinct(candidates.filter(|other| Some(*other) != expression.as_ref()).cloned());
        let in_force = roles.first().filter(|_| set.is_none());
        Self {
            name,
            expression: expression.or(in_force.map(|role| role.expression.clone())),
            is_set: set.is_some(),
            evidence: in_force.map(|role| role.evidence.clone()),
            doubt: in_force.and_then(|role| role.doubt.clone()),
            others,
        }
    }
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
