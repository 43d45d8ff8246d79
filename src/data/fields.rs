//! A schema's fields: a list that is cheap to copy, and quick to search by name however long it is.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::Field;

/// Up to this many fields, trying each is quicker than building an index.
const FEW: usize = 32;

/// It is used as a `Vec<Field>`. Any change but `push` and `replace` drops the index, which the next search rebuilds.
#[derive(Clone, Default)]
pub struct Fields(Arc<Indexed>);

#[derive(Clone, Default)]
struct Indexed {
    list: Vec<Field>,
    /// By name in lower case.
    positions: OnceLock<foldhash::HashMap<String, Vec<usize>>>,
}

impl Fields {
    /// The positions of the fields with this name in any letter case, in order.
    pub fn positions_like(&self, name: &str) -> Vec<usize> {
        let Indexed { list, positions } = &*self.0;
        if list.len() <= FEW {
            return (0..list.len()).filter(|position| list[*position].name.eq_ignore_ascii_case(name)).collect();
        }
        let positions = positions.get_or_init(|| {
            let mut positions = foldhash::HashMap::<_, Vec<_>>::default();
            for (position, field) in list.iter().enumerate() {
                positions.entry(field.name.to_ascii_lowercase()).or_default().push(position);
            }
            positions
        });
        positions.get(&name.to_ascii_lowercase()).cloned().unwrap_or_default()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions_like(name).into_iter().find(|position| self[*position].name == name)
    }

    pub fn push(&mut self, field: Field) {
        let Indexed { list, positions } = Arc::make_mut(&mut self.0);
        if let Some(positions) = positions.get_mut() {
            positions.entry(field.name.to_ascii_lowercase()).or_default().push(list.len());
        }
        list.push(field);
    }

    /// Puts a field in the place of the one with its name, or else last.
    pub fn replace(&mut self, field: Field) {
        match self.position(&field.name) {
            Some(position) => Arc::make_mut(&mut self.0).list[position] = field,
            None => self.push(field),
        }
    }
}

impl Deref for Fields {
    type Target = Vec<Field>;

    fn deref(&self) -> &Vec<Field> {
        &self.0.list
    }
}

impl DerefMut for Fields {
    fn deref_mut(&mut self) -> &mut Vec<Field> {
        let own = Arc::make_mut(&mut self.0);
        own.positions.take();
        &mut own.list
    }
}

impl From<Vec<Field>> for Fields {
    fn from(list: Vec<Field>) -> Self {
        Self(Arc::new(Indexed { list, positions: OnceLock::new() }))
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Vec::from_iter(fields).into()
    }
}

impl<'a> IntoIterator for &'a Fields {
    type Item = &'a Field;
    type IntoIter = std::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Fields {
    type Item = &'a mut Field;
    type IntoIter = std::slice::IterMut<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.list.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use crate::data::{Field, Schema, Type};

    #[test]
    fn a_wide_schema_finds_its_fields_after_any_change() {
        let field = |name: &str| Field::new(name, name.into(), Type::Text);
        let mut schema = Schema::closed((0..100).map(|number| field(&format!("c{number}"))).collect());
        let before = schema.clone();
        assert_eq!(schema.find("C7"), Some(&field("c7")));
        schema.set(field("C7"));
        assert_eq!(schema.fields.position("C7"), Some(100));
        schema.fields.remove(0);
        schema.fields[0].name = "first".into();
        assert_eq!(schema.fields.position("c7"), Some(6));
        assert_eq!(schema.fields.position("first"), Some(0));
        assert_eq!(schema.get("c1"), None);
        assert_eq!(before.get("c1"), Some(&field("c1")));
    }
}
