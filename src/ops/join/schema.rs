//! A join's fields: the keys once, then the left's others, then the right's.

use super::{How, Key, Side};
use crate::data::{Field, ROLES, Result, Schema, Type};
use crate::expr::Expr;
use crate::logs::POSITION;
use crate::ops::{Builder, Relation};

pub fn joined(builder: &mut Builder, rows: &mut Relation, how: How, keys: &[Key], sides: &[Side; 2]) -> Result<Schema> {
    let (left, right) = (&sides[0].rows.schema, &sides[1].rows.schema);
    let (mut schema, mut others) = (Schema { fields: Vec::new(), ..left.clone() }, left.fields.clone());
    let merged: Vec<&[String; 2]> = keys.iter().filter_map(|key| key.fields.as_ref()).collect();
    for [own, other] in &merged {
        let own = left.resolve(own)?;
        let key = if how.keeps_right() { either(builder, rows, &own, &right.resolve(other)?)? } else { own.clone() };
        // A role that only repeats the key still does.
        let repeats = |role: &&mut Field| !role.listed && role.column == own.column && ROLES.contains(&&*role.name);
        others.iter_mut().filter(repeats).for_each(|role| *role = key.renamed(&role.name).unlisted());
        others.retain(|field| field.name != own.name);
        schema.set(Field { listed: true, ..key });
    }
    schema.fields.extend(others);
    if !how.pairs_rows() {
        return Ok(schema);
    }
    // A name that neither sample had could be either side's, so only one side may stay open.
    if left.open.is_empty() {
        schema.open.clone_from(&right.open);
    } else {
        right.every_listed();
    }
    for field in right.fields.iter().filter(|field| field.name != POSITION) {
        let mut name = field.name.clone();
        while schema.get(&name).is_some() || name != field.name && right.get(&name).is_some() {
            name.push_str("_right");
        }
        let is_key = merged.iter().any(|[_, other]| *other == field.name);
        schema.set(Field { listed: field.listed && !is_key, ..field.renamed(name) });
    }
    Ok(schema)
}

/// The left key, or the right one in a row that has no left.
fn either(builder: &mut Builder, rows: &mut Relation, left: &Field, right: &Field) -> Result<Field> {
    let ty = if left.ty == right.ty { left.ty } else { Type::Text };
    let values = [left, right].map(|field| Expr::field(field).convert(ty, &field.name, builder.env()));
    let key = builder.compute(rows, &left.name, Expr::coalesce(values.into_iter().collect::<Result<_>>()?, ty));
    Ok(Field { reading: left.reading.shared_with(right.reading), ..key })
}
