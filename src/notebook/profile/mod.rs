//! What the rows on a wire look like, for `felucca describe` and for the window's forms.

mod description;
mod funnel_steps;
#[cfg(feature = "gui")]
mod join_keys;
mod sampler;
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "the overview needs only some of it"))]
mod suggestions;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use description::{Description, RoleDescription};
#[cfg(feature = "gui")]
pub use join_keys::likely_keys;
pub use sampler::{SAMPLED_ROWS, WireSampler};
#[cfg(feature = "gui")]
pub use suggestions::derived;

use crate::data::{Field, Looks, ROLES, Schema, Type, Zone};
use crate::engine::Report;
use crate::logs::Source;

#[derive(Clone, Default)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct Profile {
    pub schema: Schema,
    pub sources: Vec<Arc<Source>>,
    /// How many first rows the fields were profiled from.
    pub sampled: u64,
    pub fields: Vec<FieldProfile>,
    /// The members of the objects among the fields.
    pub members: Vec<FieldProfile>,
    derived: Vec<FieldProfile>,
    /// The sampled events that most users have, the most first, without static assets, failures and bots.
    pub widest_events: Vec<String>,
    /// The first of those, and then those that most of its users go on to.
    funnel_steps: Vec<String>,
    /// The sampled events that have an amount.
    events_with_amounts: Vec<String>,
    /// The site whose log it is, if its referrers show that.
    pub own_host: Option<String>,
    /// The first and last times, if the sample has all the rows.
    span: Option<[i64; 2]>,
    /// It takes a whole pass, so it comes later.
    pub full_counts: Option<FullCounts>,
    /// For a source, the fields that the notebook's cells make it extract.
    pub in_use: BTreeSet<String>,
}

#[derive(Clone)]
pub struct FieldProfile {
    pub expression: String,
    /// What its values seem to be.
    pub ty: Type,
    pub nulls: u64,
    pub distinct: u64,
    /// With how many sampled rows have each.
    pub commonest: Vec<(String, u64)>,
    /// Of all its sampled values, in order.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window proposes keys"))]
    value_hashes: Vec<u64>,
}

#[derive(Clone)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct FullCounts {
    pub rows: u64,
    /// The first and last times.
    pub span: Option<[i64; 2]>,
    /// The same, as dates in the zone.
    pub days: Option<[String; 2]>,
    pub zone: Zone,
    /// The commonest, if they were asked for.
    pub events: Vec<(String, u64)>,
    pub report: Arc<Report>,
}

impl Profile {
    /// A number of sampled rows as a percentage, which is never rounded to none or all.
    pub fn share(&self, rows: u64) -> String {
        match (rows * 100 + self.sampled / 2) / self.sampled.max(1) {
            0 if rows > 0 => "<1%".into(),
            100 if rows < self.sampled => ">99%".into(),
            percent => format!("{percent}%"),
        }
    }
}

/// The type that a field's values seem to have, although it may hold them as text.
pub fn apparent_type(field: &Field) -> Type {
    match (field.ty, field.reading.looks) {
        (Type::Text, Looks::Number) => Type::Number,
        (Type::Text, Looks::Time) => Type::Time,
        (ty, _) => ty,
    }
}

/// The fields that a user may name, roles first.
pub fn visible(schema: &Schema) -> Vec<&Field> {
    // An open source has an unlisted field for every name that is asked of it, even a half-typed one.
    let is_known = |field: &Field| field.listed || schema.open.is_empty() || ROLES.contains(&field.name.as_str());
    let mut fields =
        Vec::from_iter(schema.fields.iter().filter(|field| !field.name.starts_with('#') && is_known(field)));
    fields.sort_by_key(|field| ROLES.iter().position(|role| *role == field.name).unwrap_or(ROLES.len()));
    fields
}
