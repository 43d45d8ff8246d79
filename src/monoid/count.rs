//! `count`.

use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Number, Result, Type, Value, row};

#[derive(Clone, Debug, Hash)]
pub struct Count;

impl Fold for Count {
    type State = u64;

    fn result_type(&self) -> Type {
        Type::Number
    }

    #[inline]
    fn add(&self, count: &mut u64, _: &[Arc<Column>], _: usize, _: &mut Vec<u8>) -> Result<()> {
        *count += 1;
        Ok(())
    }

    fn add_all(&self, count: &mut u64, args: &[Arc<Column>]) -> bool {
        *count += if args[0].has_nulls() { args[0].present_rows().len() } else { args[0].len() } as u64;
        true
    }

    fn add_each(&self, counts: &mut [u64], groups: &[u32], args: &[Arc<Column>]) -> bool {
        let are_all_counted = !args[0].has_nulls();
        if are_all_counted {
            groups.iter().for_each(|group| counts[*group as usize] += 1);
        }
        are_all_counted
    }

    fn write(&self, count: &u64, out: &mut Vec<u8>) {
        row::write_varint(*count, out);
    }

    #[inline]
    fn merge(&self, count: &mut u64, input: &mut &[u8]) -> Result<()> {
        *count += row::read_varint(input);
        Ok(())
    }

    fn finish(&self, count: &mut u64) -> Result<Value> {
        Ok(Value::int(*count as i64))
    }

    fn finish_all(&self, counts: &[u64]) -> Option<Column> {
        Some(Column::Number(counts.iter().map(|count| Some(Number::Int(*count as i64))).collect()))
    }
}

/// Adds up the results of `Count`, in a sixth of the room that a general sum takes.
#[derive(Clone, Debug, Hash)]
pub struct SumOfCounts;

impl Fold for SumOfCounts {
    type State = u64;

    fn result_type(&self) -> Type {
        Type::Number
    }

    #[inline]
    fn add(&self, count: &mut u64, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        *count += args[0].numbers()[row].and_then(Number::as_int).unwrap_or(0) as u64;
        Ok(())
    }

    fn write(&self, count: &u64, out: &mut Vec<u8>) {
        Count.write(count, out);
    }

    #[inline]
    fn merge(&self, count: &mut u64, input: &mut &[u8]) -> Result<()> {
        Count.merge(count, input)
    }

    fn finish(&self, count: &mut u64) -> Result<Value> {
        Count.finish(count)
    }

    fn finish_all(&self, counts: &[u64]) -> Option<Column> {
        Count.finish_all(counts)
    }
}
