//! A join's fields: the keys once, then the left's others, then the right's.

use std::collections::HashSet;

use super::{How, Key, Side};
use crate::data::{Field, Fields, ROLES, Result, Schema, Type};
use crate::expr::Expr;
use crate::logs::POSITION;
use crate::ops::{Builder, Relation};

pub fn joined(builder: &mut Builder, rows: &mut Relation, how: How, keys: &[Key], sides: &[Side; 2]) -> Result<Schema> {
    let left = &sides[0].rows.schema;
    let right = &sides[1].rows.schema;
    let mut schema = Schema { fields: Fields::default(), ..left.clone() };
    let mut others = left.fields.clone();
    let merged: Vec<&[String; 2]> = keys.iter().filter_map(|key| key.fields.as_ref()).collect();
    for [own, other] in &merged {
        let own = left.resolve(own)?;
        let key = if how.keeps_right() { either(builder, rows, &own, &right.resolve(other)?)? } else { own.clone() };
        // A role that only repeats the key still does.
        let roles = ROLES.iter().filter_map(|role| left.get(role));
        for role in roles.filter(|role| !role.listed && role.column == own.column) {
            others.replace(key.renamed(&role.name).unlisted());
        }
        schema.set(Field { listed: true, ..key });
    }
    let [left_keys, right_keys] = [0, 1].map(|side| HashSet::<_>::from_iter(merged.iter().map(|pair| &pair[side])));
    schema.fields.extend(others.iter().filter(|field| !left_keys.contains(&field.name)).cloned());
    if !how.pairs_rows() {
        return Ok(schema);
    }
    // A name that neither sample had could be either side's, so only one side may stay open.
    if left.open.is_empty() {
        schema.open.clone_from(&right.open);
    } else {
        right.every_listed();
    }
    add_right_fields(&mut schema, right, &right_keys);
    Ok(schema)
}

/// The fields of both sides, named as they are in the result, for a condition on pairs.
pub fn paired(sides: &[Side; 2]) -> Schema {
    let [left, right] = sides.each_ref().map(|side| &side.rows.schema);
    let mut schema = left.clone();
    schema.open.extend(right.open.iter().filter(|_| left.open.is_empty()).cloned());
    add_right_fields(&mut schema, right, &HashSet::new());
    schema
}

fn add_right_fields(schema: &mut Schema, right: &Schema, keys: &HashSet<&String>) {
    for field in right.fields.iter().filter(|field| field.name != POSITION) {
        let mut name = field.name.clone();
        while schema.get(&name).is_some() || name != field.name && right.get(&name).is_some() {
            name.push_str("_right");
        }
        schema.set(Field { listed: field.listed && !keys.contains(&field.name), ..field.renamed(name) });
    }
}

/// The left key, or the right one in a row that has no left.
fn either(builder: &mut Builder, rows: &mut Relation, left: &Field, right: &Field) -> Result<Field> {
    let ty = if left.ty == right.ty { left.ty } else { Type::Text };
    let values = [left, right].map(|field| Expr::field(field).convert(ty, &field.name, builder.env()));
    let key = builder.compute(rows, &left.name, Expr::coalesce(values.into_iter().collect::<Result<_>>()?, ty));
    Ok(Field { reading: left.reading.shared_with(right.reading), ..key })
}
