//! Variance, covariance and the line of best fit, from sums of squares.
//!
//! Those sums cancel where values are large and close together, as times are, so they are kept to 32 digits.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Number, Result, Type, Value, row};

/// A number as the sum of two floats, of which the second is what the first is off by.
#[derive(Clone, Copy, Default)]
struct DoubleDouble(f64, f64);

impl DoubleDouble {
    /// Knuth's two-sum, which is exact.
    fn sum(left: f64, right: f64) -> Self {
        let sum = left + right;
        let taken = sum - left;
        Self(sum, (left - (sum - taken)) + (right - taken))
    }
}

impl Add for DoubleDouble {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self(sum, error) = Self::sum(self.0, other.0);
        Self::sum(sum, error + self.1 + other.1)
    }
}

impl Sub for DoubleDouble {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self(-other.0, -other.1))
    }
}

impl Mul for DoubleDouble {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::sum(product, self.0.mul_add(other.0, -product) + self.0 * other.1 + self.1 * other.0)
    }
}

/// Those from `Covariance` on take two numbers: `y`, then `x`.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Statistic {
    Variance { of_sample: bool },
    Deviation { of_sample: bool },
    Covariance { of_sample: bool },
    Correlation,
    Slope,
    Intercept,
    Determination,
}

#[derive(Default)]
pub struct Moments {
    count: u64,
    /// Of y, y², x, x² and xy.
    sums: [DoubleDouble; 5],
}

impl Moments {
    /// The count times the sum of the products of two variables' distances from their means.
    fn spread(&self, products: DoubleDouble, left: DoubleDouble, right: DoubleDouble) -> f64 {
        const NOISE: f64 = 1e-27;
        let scaled = DoubleDouble(self.count as f64, 0.0) * products;
        let spread = (scaled - left * right).0;
        if spread.abs() <= scaled.0.abs() * NOISE { 0.0 } else { spread }
    }
}

impl Fold for Statistic {
    type State = Moments;

    fn result_type(&self) -> Type {
        Type::Number
    }

    fn add(&self, moments: &mut Moments, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        let number = |index: usize| args[index].numbers()[row].map(|number| DoubleDouble(number.as_float(), 0.0));
        let mut add = |terms: &[DoubleDouble]| {
            moments.count += 1;
            moments.sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = *sum + *term);
        };
        match self {
            Self::Variance { .. } | Self::Deviation { .. } => number(0).map(|y| add(&[y, y * y])),
            _ => number(0).zip(number(1)).map(|(y, x)| add(&[y, y * y, x, x * x, x * y])),
        };
        Ok(())
    }

    fn write(&self, moments: &Moments, out: &mut Vec<u8>) {
        row::write_varint(moments.count, out);
        out.extend(moments.sums.iter().flat_map(|sum| [sum.0, sum.1]).flat_map(f64::to_le_bytes));
    }

    fn merge(&self, moments: &mut Moments, input: &mut &[u8]) -> Result<()> {
        moments.count += row::read_varint(input);
        let mut read = || f64::from_le_bytes(row::read_array(input));
        moments.sums.iter_mut().for_each(|sum| *sum = *sum + DoubleDouble(read(), read()));
        Ok(())
    }

    /// What is undefined, as for too few rows, divides by zero and so is null.
    fn finish(&self, moments: &mut Moments) -> Result<Value> {
        let [y, yy, x, xx, xy] = moments.sums;
        let count = moments.count as f64;
        let [of_y, of_x, of_both] = [moments.spread(yy, y, y), moments.spread(xx, x, x), moments.spread(xy, x, y)];
        let mean = |spread: f64, of_sample: bool| spread / (count * (count - f64::from(u8::from(of_sample))));
        let correlation = (of_both / (of_x.sqrt() * of_y.sqrt())).clamp(-1.0, 1.0);
        let value = match *self {
            Self::Variance { of_sample } => mean(of_y, of_sample),
            Self::Deviation { of_sample } => mean(of_y, of_sample).sqrt(),
            Self::Covariance { of_sample } => mean(of_both, of_sample),
            Self::Correlation => correlation,
            Self::Slope => of_both / of_x,
            Self::Intercept => (y - x * DoubleDouble(of_both / of_x, 0.0)).0 / count,
            Self::Determination if of_y == 0.0 && of_x > 0.0 => 1.0,
            Self::Determination => correlation * correlation,
        };
        Ok(Number::from_float(value).map_or(Value::Null, Value::Number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statistic(statistic: Statistic, y: &[f64], x: &[f64]) -> Option<f64> {
        let column = |values: &[f64]| {
            let values = Vec::from_iter(values.iter().map(|value| Value::Number(Number::Float(*value))));
            Arc::new(Column::from_values(Type::Number, &values))
        };
        let args = [column(y), column(x)];
        let mut moments = Moments::default();
        (0..y.len()).for_each(|row| statistic.add(&mut moments, &args, row, &mut Vec::new()).unwrap());
        if let Value::Number(number) = statistic.finish(&mut moments).unwrap() { Some(number.as_float()) } else { None }
    }

    #[test]
    fn large_close_values_keep_their_spread() {
        let times = [1.0, 2.0, 3.0].map(|step| 1.7e12 + step);
        assert_eq!(statistic(Statistic::Variance { of_sample: true }, &times, &[]), Some(1.0));
        assert_eq!(statistic(Statistic::Slope, &[5.0, 7.0, 9.0], &times), Some(2.0));
        assert_eq!(statistic(Statistic::Deviation { of_sample: false }, &[0.1; 1000], &[]), Some(0.0));
        assert_eq!(statistic(Statistic::Correlation, &[0.1; 3], &times), None);
        assert_eq!(statistic(Statistic::Variance { of_sample: true }, &[4.0], &[]), None);
    }
}
