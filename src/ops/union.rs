//! Putting relations end to end, with their fields matched by name.

use super::{Builder, Relation};
use crate::data::{Field, Looks, Result, Schema, Type, Value};
use crate::expr::Expr;
use crate::steps::Step;

impl Builder<'_> {
    /// The rows of each input in turn. A field that one lacks is null there, and one whose types differ is text.
    pub fn union(&mut self, inputs: Vec<Relation>) -> Result<Relation> {
        self.union_typed(inputs, false)
    }

    /// With `converts`, text that holds numbers or times becomes those where another input has them.
    pub(super) fn union_typed(&mut self, mut inputs: Vec<Relation>, converts: bool) -> Result<Relation> {
        if inputs.len() == 1 {
            return Ok(inputs.remove(0));
        }
        let mut schema = shared_schema(&inputs, converts);
        for field in &mut schema.fields {
            field.column = self.column(&field.name, field.ty).column;
        }
        let order = self.column("#order", Type::Bytes);
        // Each input computes the same columns, so the union itself has nothing to do.
        for (number, input) in inputs.iter_mut().enumerate() {
            for field in &schema.fields {
                let value = match input.schema.get(&field.name) {
                    Some(own) => Expr::field(own).convert(field.ty, &field.name, self.env())?,
                    None => Expr::null(field.ty),
                };
                self.add(input, Step::compute(field.clone(), value));
            }
            let value = Expr::joined_keys(vec![Expr::constant(Value::int(number as i64)), Expr::field(&input.order)]);
            self.add(input, Step::compute(order.clone(), value));
        }
        let node = self.flow.add(Step::Union, inputs.iter().map(|input| input.node).collect(), self.cell);
        Ok(Relation { node, schema, order, in_order: false, ordered_by: self.cell.into() })
    }
}

fn shared_schema(inputs: &[Relation], converts: bool) -> Schema {
    let mut schema = Schema::default();
    for input in inputs {
        schema.missing.extend(input.schema.missing.iter().cloned());
        schema.open.extend(input.schema.open.iter().cloned());
    }
    for field in inputs.iter().flat_map(|input| &input.schema.fields) {
        schema.set(schema.get(&field.name).map_or_else(|| field.clone(), |known| shared_field(known, field, converts)));
    }
    // A field that only has a role's name in one input does not become the role by meeting the others.
    let turned_down = inputs
        .iter()
        .flat_map(|input| input.schema.missing.iter().filter(|(role, _)| input.schema.get(role).is_some()));
    schema.missing.extend(turned_down.cloned());
    schema
}

fn shared_field(known: &Field, other: &Field, converts: bool) -> Field {
    let held = |field: &Field| match (field.ty, field.reading.looks) {
        (Type::Text, Looks::Number) if !field.reading.long_ids => Type::Number,
        (Type::Text, Looks::Time) if field.reading.whole_days => Type::Date,
        (Type::Text, Looks::Time) => Type::Time,
        (ty, _) => ty,
    };
    let types = if converts && known.ty != other.ty { (held(known), held(other)) } else { (known.ty, other.ty) };
    let ty = match types {
        (left, right) if left == right => left,
        (Type::Date, Type::Time) | (Type::Time, Type::Date) => Type::Time,
        _ => Type::Text,
    };
    Field {
        ty,
        reading: known.reading.shared_with(other.reading),
        listed: known.listed || other.listed,
        ..known.clone()
    }
}
