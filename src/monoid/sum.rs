//! `sum`, `avg` and `vector_sum`. Whole numbers add exactly, and the rest with their rounding error carried along.

use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Error, Number, Result, Type, Value, row};

#[derive(Clone, Debug, Default)]
pub struct Total {
    count: u64,
    /// Wide enough that only the final value can overflow, so the order of the rows does not decide whether it does.
    whole: i128,
    fractional: f64,
    rounded_away: f64,
}

impl Total {
    #[inline(always)]
    fn add(&mut self, number: Number) {
        self.count += 1;
        match number.as_int() {
            Some(whole) => self.whole += i128::from(whole),
            None => self.add_float(number.as_float()),
        }
    }

    /// Knuth's two-sum, which gives the exact error of one addition.
    #[inline]
    fn add_float(&mut self, value: f64) {
        let sum = self.fractional + value;
        let taken = sum - self.fractional;
        self.rounded_away += (self.fractional - (sum - taken)) + (value - taken);
        self.fractional = sum;
    }

    fn is_whole(&self) -> bool {
        self.fractional == 0.0 && self.rounded_away == 0.0
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        let low = self.whole as i64;
        row::write_varint(self.count << 1 | u64::from(!self.is_whole()), out);
        row::write_int(low, out);
        row::write_int(((self.whole - i128::from(low)) >> 64) as i64, out);
        if !self.is_whole() {
            out.extend([self.fractional, self.rounded_away].map(f64::to_le_bytes).as_flattened());
        }
    }

    #[inline]
    fn merge(&mut self, input: &mut &[u8]) {
        let count_and_flag = row::read_varint(input);
        self.count += count_and_flag >> 1;
        self.whole += i128::from(row::read_int(input));
        self.whole += i128::from(row::read_int(input)) << 64;
        if count_and_flag & 1 == 1 {
            self.add_float(f64::from_le_bytes(row::read_array(input)));
            self.rounded_away += f64::from_le_bytes(row::read_array(input));
        }
    }

    fn as_float(&self) -> Result<f64> {
        let mut all = self.clone();
        all.add_float(self.whole as f64);
        let sum = all.fractional + all.rounded_away;
        if sum.is_finite() { Ok(sum) } else { Err(Error::run("overflow: a sum is too large for a number")) }
    }

    fn sum(&self) -> Result<Number> {
        if !self.is_whole() {
            return self.as_float().map(Number::Float);
        }
        i64::try_from(self.whole).map(Number::Int).map_err(|_| {
            Error::run(format!("integer overflow: the sum {} does not fit in 64 bits", self.whole))
                .with_help("sum the values in a larger unit, as in `sum(x / 1000000)`")
        })
    }
}

#[derive(Clone, Debug, Hash)]
pub enum Sum {
    /// SQL's sum, which is null for no values.
    Total,
    TotalOrZero,
    Mean,
}

impl Fold for Sum {
    type State = Total;

    fn result_type(&self) -> Type {
        Type::Number
    }

    #[inline(always)]
    fn add(&self, total: &mut Total, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if let Some(number) = args[0].numbers()[row] {
            total.add(number);
        }
        Ok(())
    }

    fn add_all(&self, total: &mut Total, args: &[Arc<Column>]) -> bool {
        // A copy stays in registers.
        let mut own = total.clone();
        args[0].numbers().iter().flatten().for_each(|number| own.add(*number));
        *total = own;
        true
    }

    fn write(&self, total: &Total, out: &mut Vec<u8>) {
        total.write(out);
    }

    fn merge(&self, total: &mut Total, input: &mut &[u8]) -> Result<()> {
        total.merge(input);
        Ok(())
    }

    fn finish(&self, total: &mut Total) -> Result<Value> {
        Ok(match self {
            Self::Total | Self::Mean if total.count == 0 => Value::Null,
            Self::Total | Self::TotalOrZero => Value::Number(total.sum()?),
            Self::Mean => Value::Number(Number::Float(total.as_float()? / total.count as f64)),
        })
    }
}

/// Adds JSON arrays element by element. Missing and null elements add nothing.
#[derive(Clone, Debug, Hash)]
pub struct VectorSum;

impl Fold for VectorSum {
    type State = Vec<Total>;

    fn result_type(&self) -> Type {
        Type::Text
    }

    fn add(&self, totals: &mut Vec<Total>, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        let text = args[0].texts().str(row).unwrap_or_default();
        let elements: Vec<Option<serde_json::Number>> = serde_json::from_str(text).map_err(|_| {
            Error::run(format!("`vector_sum` needs lists of numbers, such as [1, 2.5], but got `{text:.60}`"))
                .with_help("leave such rows out with `FILTER (WHERE …)`")
        })?;
        totals.resize(elements.len().max(totals.len()), Total::default());
        for (total, element) in totals.iter_mut().zip(elements) {
            let number = element.and_then(|json| json.as_i64().map(Number::Int).or(json.as_f64().map(Number::Float)));
            total.add(number.unwrap_or(Number::Int(0)));
        }
        Ok(())
    }

    fn write(&self, totals: &Vec<Total>, out: &mut Vec<u8>) {
        row::write_varint(totals.len() as u64, out);
        totals.iter().for_each(|total| total.write(out));
    }

    fn merge(&self, totals: &mut Vec<Total>, input: &mut &[u8]) -> Result<()> {
        let length = row::read_varint(input) as usize;
        totals.resize(length.max(totals.len()), Total::default());
        totals[..length].iter_mut().for_each(|total| total.merge(input));
        Ok(())
    }

    fn finish(&self, totals: &mut Vec<Total>) -> Result<Value> {
        let sums = totals.iter().map(|total| Ok(total.sum()?.to_string())).collect::<Result<Vec<_>>>()?;
        Ok(if sums.is_empty() { Value::Null } else { Value::Text(format!("[{}]", sums.join(","))) })
    }

    fn heap(totals: &Vec<Total>) -> usize {
        totals.capacity() * size_of::<Total>()
    }
}
