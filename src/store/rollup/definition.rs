//! What a rollup's numbers mean. It is stored with them, so that `recall` needs no notebook and a change is noticed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::{Field, Reading, Type};
use crate::store::appendable::difference;

pub const VERSION: u64 = 1;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Definition {
    pub version: u64,
    pub timezone: String,
    /// The settings of the cells that its rows come through, each as `OP.KEY = VALUE`.
    pub upstream: Vec<String>,
    pub by: Vec<String>,
    pub compute: Vec<String>,
    /// Those that any of the above name.
    pub params: BTreeMap<String, String>,
    pub keys: Vec<Typed>,
    /// The fields that the measures read.
    pub inputs: Vec<Typed>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Typed {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub reading: Reading,
}

impl From<&Field> for Typed {
    fn from(field: &Field) -> Self {
        Self {
            name: field.name.clone(),
            ty: field.ty,
            reading: Reading { subtype: Default::default(), ..field.reading },
        }
    }
}

impl Definition {
    /// Which key is the time bucket.
    pub fn bucket(&self) -> Option<usize> {
        self.keys.iter().position(|key| matches!(key.ty, Type::Date | Type::Time))
    }

    /// The keys in the order they are stored: the bucket last, so that one key's history lies together.
    pub(super) fn key_order(&self) -> Vec<usize> {
        let bucket = self.bucket();
        (0..self.keys.len()).filter(|key| Some(*key) != bucket).chain(bucket).collect()
    }

    /// How the text of `new` differs, if it does.
    pub(super) fn changed_text(&self, new: &Self) -> Option<String> {
        let params = |own: &Self| Vec::from_iter(own.params.iter().map(|(name, value)| format!("{name} = {value}")));
        difference("`by`", &self.by, &new.by)
            .or_else(|| difference("`compute`", &self.compute, &new.compute))
            .or_else(|| difference("a cell upstream", &self.upstream, &new.upstream))
            .or_else(|| difference("a parameter", &params(self), &params(new)))
            .or_else(|| difference("the time zone", &[&self.timezone], &[&new.timezone]))
    }

    /// The same for the types, which follow from the files as well.
    pub(super) fn changed_types(&self, new: &Self) -> Option<String> {
        let types =
            |fields: &[Typed]| Vec::from_iter(fields.iter().map(|field| format!("{}: {}", field.name, field.ty)));
        difference("a key's type", &types(&self.keys), &types(&new.keys))
            .or_else(|| difference("a field's type", &types(&self.inputs), &types(&new.inputs)))
    }
}
