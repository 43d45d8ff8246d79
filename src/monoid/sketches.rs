//! Aggregates of bounded size, in Apache DataSketches' formats. The catalog states the error of each.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use datasketches::hll::{HllSketch, HllType, HllUnion};
use datasketches::tdigest::TDigestMut;
use twox_hash::XxHash3_64;

use super::fold::{Fold, damaged};
use super::set::json_list;
use crate::data::{Column, Number, Result, Type, Value, Zone, row};

/// Most groups of a large result are small or absent from a task, so a sketch is made for the first value only.
type Lazy<T> = Option<Box<T>>;

fn started<T>(sketch: &mut Lazy<T>, new: impl FnOnce() -> Result<T, datasketches::error::Error>) -> &mut T {
    sketch.get_or_insert_with(|| Box::new(new().expect("the sketch's size is within its limits")))
}

#[derive(Clone, Debug, Hash)]
pub struct ApproxDistinct;

impl ApproxDistinct {
    /// 2^16 registers have a standard error of 0.4%, which puts 2% five deviations away.
    fn sketch(state: &mut Lazy<HllUnion>) -> &mut HllUnion {
        started(state, || HllUnion::new(16))
    }
}

impl Fold for ApproxDistinct {
    type State = Lazy<HllUnion>;

    fn result_type(&self) -> Type {
        Type::Number
    }

    fn add(&self, state: &mut Self::State, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()> {
        row::encode(&args[0], row, scratch);
        Self::sketch(state).update_value(XxHash3_64::oneshot(scratch));
        Ok(())
    }

    fn write(&self, state: &Self::State, out: &mut Vec<u8>) {
        row::write_bytes(state.as_ref().map(|sketch| sketch.serialize(HllType::Hll8)).as_deref(), out);
    }

    fn merge(&self, state: &mut Self::State, input: &mut &[u8]) -> Result<()> {
        if let Some(bytes) = row::read_bytes(input) {
            Self::sketch(state).update(&HllSketch::deserialize(bytes).map_err(damaged)?);
        }
        Ok(())
    }

    /// Unlike the sketch's default estimate, this one does not depend on the order of the rows.
    fn finish(&self, state: &mut Self::State) -> Result<Value> {
        Ok(Value::int(state.as_ref().map_or(0, |sketch| sketch.composite_estimate().round() as i64)))
    }

    fn heap(state: &Self::State) -> usize {
        state.as_ref().map_or(0, |sketch| sketch.estimated_size())
    }
}

#[derive(Clone, Debug)]
pub struct ApproxQuantile(pub f64);

impl Hash for ApproxQuantile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl ApproxQuantile {
    fn sketch(state: &mut Lazy<TDigestMut>) -> &mut TDigestMut {
        started(state, || TDigestMut::new(200))
    }
}

impl Fold for ApproxQuantile {
    type State = Lazy<TDigestMut>;

    fn result_type(&self) -> Type {
        Type::Number
    }

    fn add(&self, state: &mut Self::State, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if let Some(number) = args[0].numbers()[row] {
            Self::sketch(state).update(number.as_float());
        }
        Ok(())
    }

    fn write(&self, state: &Self::State, out: &mut Vec<u8>) {
        row::write_bytes(state.clone().map(|mut sketch| sketch.serialize()).as_deref(), out);
    }

    fn merge(&self, state: &mut Self::State, input: &mut &[u8]) -> Result<()> {
        if let Some(bytes) = row::read_bytes(input) {
            Self::sketch(state).merge(&TDigestMut::deserialize(bytes).map_err(damaged)?);
        }
        Ok(())
    }

    fn finish(&self, state: &mut Self::State) -> Result<Value> {
        let Some(sketch) = state else { return Ok(Value::Null) };
        Ok(sketch.quantile(self.0).map_err(damaged)?.and_then(Number::from_float).map_or(Value::Null, Value::Number))
    }

    fn heap(state: &Self::State) -> usize {
        state.as_ref().map_or(0, |sketch| sketch.estimated_size())
    }
}

/// The commonest values, with ties in the values' order.
#[derive(Clone, Debug, Hash)]
pub struct TopK {
    pub k: usize,
    pub ty: Type,
    pub zone: Zone,
}

impl TopK {
    /// Counts are exact until three quarters of the slots are taken.
    fn sketch(state: &mut Lazy<FrequentItemsSketch<String>>) -> &mut FrequentItemsSketch<String> {
        started(state, || FrequentItemsSketch::new(1 << 16))
    }

    /// The sketch stores text, so other types go in as the JSON of their `Value`.
    fn value(&self, item: &str) -> Result<Value> {
        if self.ty == Type::Text { Ok(Value::Text(item.into())) } else { serde_json::from_str(item).map_err(damaged) }
    }
}

impl Fold for TopK {
    type State = Lazy<FrequentItemsSketch<String>>;

    fn result_type(&self) -> Type {
        Type::Text
    }

    fn add(&self, state: &mut Self::State, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if let Column::Text(texts) = &*args[0] {
            Self::sketch(state).update_ref(texts.str(row).unwrap_or_default());
            return Ok(());
        }
        let value = match args[0].value(row) {
            Value::Number(number) => number.as_int().map_or(Value::Number(number), Value::int),
            other => other,
        };
        Self::sketch(state).update(serde_json::to_string(&value).map_err(damaged)?);
        Ok(())
    }

    fn write(&self, state: &Self::State, out: &mut Vec<u8>) {
        row::write_bytes(state.as_ref().map(|sketch| sketch.serialize()).as_deref(), out);
    }

    fn merge(&self, state: &mut Self::State, input: &mut &[u8]) -> Result<()> {
        if let Some(bytes) = row::read_bytes(input) {
            Self::sketch(state).merge(&FrequentItemsSketch::<String>::deserialize(bytes).map_err(damaged)?);
        }
        Ok(())
    }

    fn finish(&self, state: &mut Self::State) -> Result<Value> {
        let rows = state.iter().flat_map(|sketch| sketch.frequent_items(ErrorType::NoFalseNegatives));
        let ranked = rows.map(|row| Ok((Reverse(row.estimate()), self.value(row.item())?)));
        let mut ranked = ranked.collect::<Result<Vec<_>>>()?;
        ranked.sort_unstable();
        let values: Vec<Value> = ranked.into_iter().take(self.k).map(|(_, value)| value).collect();
        Ok(json_list(&values, &self.zone))
    }

    fn heap(state: &Self::State) -> usize {
        const TYPICAL_ITEM: usize = 48;
        state.as_ref().map_or(0, |sketch| sketch.estimated_size() + sketch.num_retained() * TYPICAL_ITEM)
    }
}
