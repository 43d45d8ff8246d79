//! Working on an analysis's own intermediate rows, by field name and in the expression language.
//!
//! A name that the rows lack is passed over, so one list serves with and without `group`.

use crate::data::{Field, Result, Schema, Type};
use crate::expr::quote_field;
use crate::ops::window::WINDOW;
use crate::ops::{Body, Builder, Cell, Relation};

fn existing(rows: &Relation, names: &[&str]) -> Vec<Field> {
    names.iter().filter_map(|name| rows.schema.get(name).cloned()).collect()
}

pub fn type_of(rows: &Relation, name: &str) -> Type {
    rows.schema.get(name).map_or(Type::Text, |field| field.ty)
}

/// Adds or replaces a field, given as `EXPR AS NAME`.
pub fn add_field(builder: &mut Builder, rows: &mut Relation, text: &str) -> Result<()> {
    let (name, value) = builder.scope(rows).bind_named(text)?;
    let field = builder.compute(rows, &name, value);
    rows.schema.set(field);
    Ok(())
}

/// Adds fields that a `window` cell could compute, over each group's rows in the order of `period`.
pub fn add_window_fields(builder: &mut Builder, rows: Relation, columns: Vec<String>) -> Result<Relation> {
    let by = Vec::from_iter(rows.schema.get("group").map(|group| quote_field(&group.name)));
    let cell = Cell::new("", WINDOW.name).with("by", by).with("order", "period").with("compute", columns);
    let Body::Map(expand) = WINDOW.body else { unreachable!("`window` has one input") };
    let settings = WINDOW.read_settings(&cell.settings, builder.env())?;
    expand(builder, &settings, rows).map_err(|error| error.unplaced())
}

pub fn keep_fields(rows: Relation, names: &[&str]) -> Relation {
    Relation { schema: Schema::closed(existing(&rows, names)), ..rows }
}

pub fn order_by(builder: &mut Builder, rows: &mut Relation, names: &[&str]) {
    let keys = builder.key_order(&existing(rows, names));
    builder.reorder(rows, keys);
}

pub fn summarise(builder: &mut Builder, rows: Relation, keys: &[&str], measures: &[&str]) -> Result<Relation> {
    let keys = existing(&rows, keys);
    let measures = measures.iter().map(|text| builder.measure(&rows, &keys, text)).collect::<Result<_>>()?;
    Ok(builder.aggregate(rows, &keys, measures))
}
