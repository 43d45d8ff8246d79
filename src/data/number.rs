//! A number is whole or not by its value, since a log's column may hold both kinds.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Floats are always finite: what would be infinite or undefined is null.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// Below this, a float holds every whole number exactly.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

impl Number {
    #[inline]
    pub fn from_float(value: f64) -> Option<Self> {
        value.is_finite().then_some(Self::Float(value))
    }

    #[inline]
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The value as a whole number, if it is exactly one.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value as i64 as f64 == value && value.abs() <= EXACT_FLOATS).then_some(value as i64),
        }
    }

    /// The nearest float and what it is off by. The pairs order as the numbers do, also past 2^53.
    #[inline]
    pub(super) fn float_and_remainder(self) -> (f64, i16) {
        match self {
            Self::Int(value) if value.unsigned_abs() < EXACT_FLOATS as u64 => (value as f64, 0),
            Self::Int(value) => (value as f64, rounding_error(value)),
            // Adding zero turns a negative zero into a positive one.
            Self::Float(value) => (value + 0.0, 0),
        }
    }
}

#[cold]
#[inline(never)]
fn rounding_error(value: i64) -> i16 {
    (i128::from(value) - value as f64 as i128) as i16
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Self::Int(left), Self::Int(right)) = (self, other) {
            return left.cmp(right);
        }
        let left = self.float_and_remainder();
        let right = other.float_and_remainder();
        left.0.total_cmp(&right.0).then(left.1.cmp(&right.1))
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        if let (Self::Int(left), Self::Int(right)) = (self, other) { left == right } else { self.cmp(other).is_eq() }
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (float, remainder) = self.float_and_remainder();
        (float.to_bits(), remainder).hash(state);
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(value) => out.write_str(itoa::Buffer::new().format(value)),
            Self::Float(value) if value != 0.0 && !(1e-20..1e21).contains(&value.abs()) => write!(out, "{value:e}"),
            Self::Float(value) => write!(out, "{}", value + 0.0),
        }
    }
}
