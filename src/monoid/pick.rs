//! The value in the row with the least or greatest key: `first`, `last`, and `min` and `max` of text.

use std::sync::Arc;

use smallvec::SmallVec;

use super::End;
use super::fold::{Fold, decoded};
use crate::data::{Column, Result, Type, Value, row};

/// The encoded key and value, or nothing. A time and a short text need no allocation.
type Picked = SmallVec<[u8; 64]>;

#[derive(Clone, Debug, Hash)]
pub struct Pick {
    end: End,
    ty: Type,
    key_argument: usize,
}

impl Pick {
    /// Takes a `Bytes` key, then a value of type `ty`. A null value can be picked.
    pub fn any(end: End, ty: Type) -> Self {
        Self { end, ty, key_argument: 0 }
    }

    /// Takes a value of type `ty`, then a `Bytes` key. Null values are passed over.
    pub fn present(end: End, ty: Type) -> Self {
        Self { end, ty, key_argument: 1 }
    }

    /// Which end it takes, if it passes over nulls.
    pub fn present_end(&self) -> Option<End> {
        (self.key_argument == 1).then_some(self.end)
    }

    /// Equal keys are told apart by their values, so that merging commutes.
    fn offer(&self, best: &mut Picked, candidate: &[u8]) {
        if best.is_empty() || self.end.prefers(key_and_value(candidate), key_and_value(best)) {
            best.clear();
            best.reserve_exact(candidate.len());
            best.extend_from_slice(candidate);
        }
    }
}

#[inline]
fn key_and_value(mut state: &[u8]) -> (Option<&[u8]>, &[u8]) {
    (row::read_bytes(&mut state), state)
}

impl Fold for Pick {
    type State = Picked;

    fn result_type(&self) -> Type {
        self.ty
    }

    #[inline]
    fn add(&self, best: &mut Picked, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()> {
        let key = args[self.key_argument].texts().get(row);
        if key.is_some() && (best.is_empty() || !self.end.prefers(key_and_value(best).0, key)) {
            row::write_bytes(key, scratch);
            row::encode(&args[1 - self.key_argument], row, scratch);
            self.offer(best, scratch);
        }
        Ok(())
    }

    fn write(&self, best: &Picked, out: &mut Vec<u8>) {
        row::write_bytes((!best.is_empty()).then_some(&best[..]), out);
    }

    fn merge(&self, best: &mut Picked, input: &mut &[u8]) -> Result<()> {
        if let Some(candidate) = row::read_bytes(input) {
            self.offer(best, candidate);
        }
        Ok(())
    }

    fn finish(&self, best: &mut Picked) -> Result<Value> {
        Ok(if best.is_empty() { Value::Null } else { decoded(self.ty, key_and_value(best).1) })
    }

    fn finish_all(&self, picked: &[Picked]) -> Option<Column> {
        let mut column = Column::empty(self.ty);
        for best in picked {
            if best.is_empty() {
                column.push(&Value::Null)
            } else {
                row::decode(&mut key_and_value(best).1, &mut column)
            }
        }
        Some(column)
    }

    fn heap(best: &Picked) -> usize {
        if best.spilled() { best.capacity() } else { 0 }
    }
}
