//! Exact quantiles. Equal values are kept once with their count, so memory follows the number of distinct values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Number, Result, Type, Value, row};

/// The quantile from 0 to 1, interpolated between the two nearest values.
#[derive(Clone, Debug)]
pub struct Quantile(pub f64);

impl Hash for Quantile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Quantile {
    /// Of `total` sorted values. `nth` gives the one at a place from 0, and is never asked to go back.
    pub fn among(&self, total: u64, mut nth: impl FnMut(u64) -> Result<f64>) -> Result<Option<Number>> {
        let Some(place) = total.checked_sub(1).map(|last| self.0 * last as f64) else { return Ok(None) };
        let below = nth(place.floor() as u64)?;
        let above = nth(place.ceil() as u64)?;
        Ok(Number::from_float(below + (above - below) * place.fract()))
    }
}

#[derive(Default)]
pub struct Histogram(Vec<(f64, u64)>);

impl Histogram {
    #[inline]
    fn add(&mut self, value: f64, count: u64) {
        const WORTH_SORTING: usize = 256;
        if self.0.len() == self.0.capacity() && self.0.len() >= WORTH_SORTING {
            self.sort();
            // Room for as many again keeps the cost of sorting logarithmic for each value.
            self.0.reserve_exact(self.0.len());
        }
        self.0.push((value, count));
    }

    fn sort(&mut self) {
        self.0.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        self.0.dedup_by(|next, kept| {
            let equal = next.0 == kept.0;
            kept.1 += if equal { next.1 } else { 0 };
            equal
        });
    }

    /// The value at a place, from 0, among the sorted values.
    fn nth(&self, place: u64) -> f64 {
        let mut seen = 0;
        let found = self.0.iter().find(|(_, count)| {
            seen += count;
            seen > place
        });
        found.map_or(f64::NAN, |(value, _)| *value)
    }
}

impl Fold for Quantile {
    type State = Histogram;

    fn result_type(&self) -> Type {
        Type::Number
    }

    #[inline]
    fn add(&self, values: &mut Histogram, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if let Some(number) = args[0].numbers()[row] {
            values.add(number.as_float(), 1);
        }
        Ok(())
    }

    fn write(&self, values: &Histogram, out: &mut Vec<u8>) {
        for (value, count) in &values.0 {
            row::write_number(Some(Number::Float(*value)), out);
            row::write_varint(*count, out);
        }
        row::write_number(None, out);
    }

    fn merge(&self, values: &mut Histogram, input: &mut &[u8]) -> Result<()> {
        while let Some(number) = row::read_number(input) {
            values.add(number.as_float(), row::read_varint(input));
        }
        Ok(())
    }

    fn finish(&self, values: &mut Histogram) -> Result<Value> {
        values.sort();
        let total: u64 = values.0.iter().map(|(_, count)| count).sum();
        Ok(self.among(total, |place| Ok(values.nth(place)))?.map_or(Value::Null, Value::Number))
    }

    fn heap(values: &Histogram) -> usize {
        values.0.capacity() * size_of::<(f64, u64)>()
    }
}
