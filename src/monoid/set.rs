//! The distinct values of a group, listed by `set` or counted.

use std::sync::Arc;

use super::fold::{Fold, decoded};
use crate::data::{Column, Result, Type, Value, Zone, row};

#[derive(Default)]
pub struct Members {
    encoded: foldhash::HashSet<Box<[u8]>>,
    bytes: usize,
}

impl Members {
    fn insert(&mut self, encoded: &[u8]) {
        const ALLOCATOR_OVERHEAD: usize = 16;
        if !self.encoded.contains(encoded) {
            self.bytes += encoded.len() + ALLOCATOR_OVERHEAD;
            self.encoded.insert(encoded.into());
        }
    }
}

/// `count(DISTINCT x)` as a state that can be stored. A plan that stores nothing groups by `x` instead, which spills.
#[derive(Clone, Debug, Hash)]
pub struct DistinctCount;

impl Fold for DistinctCount {
    type State = Members;

    fn result_type(&self) -> Type {
        Type::Number
    }

    fn add(&self, members: &mut Members, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()> {
        row::encode(&args[0], row, scratch);
        members.insert(scratch);
        Ok(())
    }

    fn write(&self, members: &Members, out: &mut Vec<u8>) {
        members.encoded.iter().for_each(|member| row::write_bytes(Some(member), out));
        row::write_bytes(None, out);
    }

    fn merge(&self, members: &mut Members, input: &mut &[u8]) -> Result<()> {
        while let Some(member) = row::read_bytes(input) {
            members.insert(member);
        }
        Ok(())
    }

    fn finish(&self, members: &mut Members) -> Result<Value> {
        Ok(Value::int(members.encoded.len() as i64))
    }

    fn heap(members: &Members) -> usize {
        members.bytes + members.encoded.capacity() * size_of::<Box<[u8]>>()
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Set {
    pub ty: Type,
    pub zone: Zone,
}

impl Fold for Set {
    type State = Members;

    fn result_type(&self) -> Type {
        Type::Text
    }

    fn add(&self, members: &mut Members, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()> {
        DistinctCount.add(members, args, row, scratch)
    }

    fn write(&self, members: &Members, out: &mut Vec<u8>) {
        DistinctCount.write(members, out);
    }

    fn merge(&self, members: &mut Members, input: &mut &[u8]) -> Result<()> {
        DistinctCount.merge(members, input)
    }

    fn finish(&self, members: &mut Members) -> Result<Value> {
        let mut values: Vec<Value> = members.encoded.iter().map(|member| decoded(self.ty, member)).collect();
        values.sort_unstable();
        Ok(json_list(&values, &self.zone))
    }

    fn heap(members: &Members) -> usize {
        DistinctCount::heap(members)
    }
}

/// A JSON list as it is written.
#[derive(Default)]
pub struct JsonList(String);

impl JsonList {
    pub fn push(&mut self, value: &Value, zone: &Zone) {
        self.0.push(if self.0.is_empty() { '[' } else { ',' });
        write_json(value, zone, &mut self.0);
    }

    /// Like other aggregates of nothing, a list of no values is null.
    pub fn finish(self) -> Value {
        if self.0.is_empty() { Value::Null } else { Value::Text(self.0 + "]") }
    }
}

pub fn write_json(value: &Value, zone: &Zone, out: &mut String) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(_) | Value::Number(_) => value.write(zone, out),
        _ => out.push_str(&serde_json::Value::String(value.to_text(zone)).to_string()),
    }
}

pub fn json_list(values: &[Value], zone: &Zone) -> Value {
    let mut list = JsonList::default();
    values.iter().for_each(|value| list.push(value, zone));
    list.finish()
}
