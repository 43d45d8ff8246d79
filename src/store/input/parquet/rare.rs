//! The types of a fixed length that Polars cannot read: 16-bit floats, intervals, and decimals of over 38 digits.

use polars_parquet::parquet::schema::types::{PrimitiveConvertedType, PrimitiveType};
use polars_parquet::read::{PhysicalType, PrimitiveLogicalType};

use crate::data::{Column, Number, Type};

#[derive(Clone, Copy, Debug)]
pub enum Rare {
    Float16,
    /// Months, days and milliseconds.
    Interval,
    Decimal {
        width: usize,
        scale: usize,
    },
}

impl Rare {
    pub fn of(stored: &PrimitiveType) -> Option<Self> {
        const WIDEST_DECIMAL: usize = 64;
        let PhysicalType::FixedLenByteArray(width) = stored.physical_type else { return None };
        match (width, stored.logical_type, stored.converted_type) {
            (2, Some(PrimitiveLogicalType::Float16), _) => Some(Self::Float16),
            (12, _, Some(PrimitiveConvertedType::Interval)) => Some(Self::Interval),
            (17..=WIDEST_DECIMAL, Some(PrimitiveLogicalType::Decimal(_, scale @ ..160)), _)
            | (17..=WIDEST_DECIMAL, _, Some(PrimitiveConvertedType::Decimal(_, scale @ ..160))) => {
                Some(Self::Decimal { width, scale })
            }
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        if let Self::Float16 = self { Type::Number } else { Type::Text }
    }

    pub fn width(self) -> usize {
        match self {
            Self::Float16 => 2,
            Self::Interval => 12,
            Self::Decimal { width, .. } => width,
        }
    }

    /// Of values that lie end to end. Floats may be infinite.
    pub fn column(self, bytes: &[u8]) -> Column {
        let values = bytes.chunks_exact(self.width());
        match self {
            Self::Float16 => {
                let float = |value: &[u8]| Some(Number::Float(float16(value)));
                Column::Number(values.map(float).collect())
            }
            Self::Interval => Column::Text(values.map(|value| Some(interval(value))).collect()),
            Self::Decimal { scale, .. } => Column::Text(values.map(|value| Some(decimal(value, scale))).collect()),
        }
    }
}

pub fn float16(bytes: &[u8]) -> f64 {
    let bits = u16::from_le_bytes([bytes[0], bytes[1]]);
    let fraction = f64::from(bits & 0x3ff) / 1024.0;
    let size = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2f64.powi(-14),
        0x1f if fraction == 0.0 => f64::INFINITY,
        0x1f => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// As ISO 8601 writes a duration.
pub fn interval(bytes: &[u8]) -> String {
    let [months, days, milliseconds] = [0, 1, 2].map(|part| u32::from_le_bytes(bytes.as_chunks().0[part]));
    format!("P{months}M{days}DT{}S", f64::from(milliseconds) / 1000.0)
}

/// Of a number in two's complement, highest byte first.
pub fn decimal(bytes: &[u8], scale: usize) -> String {
    let is_negative = bytes[0] >= 0x80;
    // Lowest first. Each byte multiplies them by 256, and a negative number's size is its inverse plus one.
    let mut digits = vec![0; 3 * bytes.len() + scale + 1];
    let mut multiply_and_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += *digit * factor;
            *digit = carry % 10;
            carry /= 10;
        }
    };
    bytes.iter().for_each(|byte| multiply_and_add(256, u32::from(if is_negative { !byte } else { *byte })));
    multiply_and_add(1, is_negative.into());
    let length = digits.iter().rposition(|digit| *digit != 0).unwrap_or(0).max(scale) + 1;
    let mut text = String::from_iter(digits[..length].iter().rev().filter_map(|digit| char::from_digit(*digit, 10)));
    if scale > 0 {
        text.insert(length - scale, '.');
    }
    if is_negative { format!("-{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_decimals_agree_with_128_bit_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for value in (0..128).map(|shift| random.i128(..) >> shift).chain([0, -1, i128::MIN]) {
            let bytes = [&[if value < 0 { 0xff } else { 0 }; 5][..], &value.to_be_bytes()].concat();
            assert_eq!(decimal(&bytes, 0), value.to_string());
            assert_eq!(decimal(&bytes, 3), super::super::values::decimal(value, 3));
        }
    }

    #[test]
    fn half_floats_are_those_of_ieee_754() {
        let known =
            [(0x3c00, 1.0), (0xc000, -2.0), (0x7bff, 65504.0), (0x0001, 2f64.powi(-24)), (0x7c00, f64::INFINITY)];
        known.into_iter().for_each(|(bits, value)| assert_eq!(float16(&u16::to_le_bytes(bits)), value));
    }

    #[test]
    fn an_interval_keeps_its_three_parts() {
        assert_eq!(interval([14u32, 3, 1500].map(u32::to_le_bytes).as_flattened()), "P14M3DT1.5S");
    }
}
