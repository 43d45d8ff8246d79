//! The aggregates of the expression language. Binding, completion and the reference all come from this table.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::bloom::Bloom;
use super::quantile::Quantile;
use super::set::Set;
use super::sketches::{ApproxDistinct, ApproxQuantile, TopK};
use super::sum::VectorSum;
use super::{Count, End, Extreme, Monoid, Pick, Sum};
use crate::data::{Error, Result, Type, Zone};

/// The columns that an aggregate's monoid takes, made from the call's first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The value as it is.
    Any,
    /// The value converted to this type.
    Converted(Type),
    /// The value, followed by its `Bytes` sort key if it is text.
    Ordered,
    /// The value, followed by a `Bytes` key of the row's time and then its position.
    Timed,
}

/// A constant number, which is the call's second argument.
#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    range: RangeInclusive<f64>,
    whole: bool,
}

const FRACTION: Option<Parameter> = Some(Parameter { name: "q", range: 0.0..=1.0, whole: false });

struct Call {
    ty: Type,
    parameter: f64,
    zone: Zone,
}

pub struct Aggregate {
    pub name: &'static str,
    pub signature: &'static str,
    pub help: &'static str,
    pub input: Input,
    pub parameter: Option<Parameter>,
    build: fn(Call) -> Arc<dyn Monoid>,
}

impl Aggregate {
    pub fn named(name: &str) -> Option<&'static Self> {
        AGGREGATES.iter().find(|aggregate| aggregate.name.eq_ignore_ascii_case(name))
    }

    /// The monoid for a first column of type `ty`. It is an error if the parameter is missing or out of range.
    pub fn monoid(&self, ty: Type, parameter: Option<f64>, zone: &Zone) -> Result<Arc<dyn Monoid>> {
        if let Some(Parameter { name, range, whole }) = &self.parameter
            && !parameter.is_some_and(|value| range.contains(&value) && (!whole || value.fract() == 0.0))
        {
            let kind = if *whole { "whole number" } else { "number" };
            let (signature, least, most) = (self.signature, range.start(), range.end());
            return Err(Error::usage(format!("in `{signature}`, `{name}` must be a {kind} from {least} to {most}")));
        }
        Ok((self.build)(Call { ty, parameter: parameter.unwrap_or_default(), zone: zone.clone() }))
    }
}

fn extreme(end: End, ty: Type) -> Arc<dyn Monoid> {
    if ty == Type::Text { Arc::new(Pick::present(end, ty)) } else { Arc::new(Extreme { end, ty }) }
}

pub static AGGREGATES: &[Aggregate] = &[
    Aggregate {
        name: "count",
        signature: "count(x)",
        help: "How many values are not null. `count(*)` counts rows, and `count(DISTINCT x)` different values.",
        input: Input::Any,
        parameter: None,
        build: |_| Arc::new(Count),
    },
    Aggregate {
        name: "sum",
        signature: "sum(x)",
        help: "The total. Whole numbers add exactly, and a total beyond 64 bits is an error.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Sum::Total),
    },
    Aggregate {
        name: "avg",
        signature: "avg(x)",
        help: "The mean.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Sum::Mean),
    },
    Aggregate {
        name: "min",
        signature: "min(x)",
        help: "The least value.",
        input: Input::Ordered,
        parameter: None,
        build: |call| extreme(End::Least, call.ty),
    },
    Aggregate {
        name: "max",
        signature: "max(x)",
        help: "The greatest value.",
        input: Input::Ordered,
        parameter: None,
        build: |call| extreme(End::Greatest, call.ty),
    },
    Aggregate {
        name: "median",
        signature: "median(x)",
        help: "The middle value, or the mean of the middle two.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Quantile(0.5)),
    },
    Aggregate {
        name: "quantile",
        signature: "quantile(x, q)",
        help: "The exact quantile `q`, from 0 to 1, interpolated between the two nearest values.",
        input: Input::Converted(Type::Number),
        parameter: FRACTION,
        build: |call| Arc::new(Quantile(call.parameter)),
    },
    Aggregate {
        name: "first",
        signature: "first(x)",
        help: "The earliest value by `time` that is not null. Equal times keep the order of the files.",
        input: Input::Timed,
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Least, call.ty)),
    },
    Aggregate {
        name: "last",
        signature: "last(x)",
        help: "The latest value by `time` that is not null. Equal times keep the order of the files.",
        input: Input::Timed,
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Greatest, call.ty)),
    },
    Aggregate {
        name: "set",
        signature: "set(x)",
        help: "The different values, as a sorted JSON list.",
        input: Input::Any,
        parameter: None,
        build: |call| Arc::new(Set { ty: call.ty, zone: call.zone }),
    },
    Aggregate {
        name: "approx_distinct",
        signature: "approx_distinct(x)",
        help: "The number of different values, within 2% (the standard error is 0.4%), in at most 64 KB a group.",
        input: Input::Any,
        parameter: None,
        build: |_| Arc::new(ApproxDistinct),
    },
    Aggregate {
        name: "approx_quantile",
        signature: "approx_quantile(x, q)",
        help: "The quantile `q` from a t-digest. Its rank is typically within 1% of `q`, and closer in the tails.",
        input: Input::Converted(Type::Number),
        parameter: FRACTION,
        build: |call| Arc::new(ApproxQuantile(call.parameter)),
    },
    Aggregate {
        name: "top_k",
        signature: "top_k(x, k)",
        help: "The `k` commonest values as a JSON list, commonest first. Exact up to 49,000 different values; past \
               that, values whose counts differ by under 0.006% of the rows may swap places or be left out.",
        input: Input::Any,
        parameter: Some(Parameter { name: "k", range: 1.0..=10_000.0, whole: true }),
        build: |call| Arc::new(TopK { k: call.parameter as usize, ty: call.ty, zone: call.zone }),
    },
    Aggregate {
        name: "bloom",
        signature: "bloom(x)",
        help: "A Bloom filter of the values, for `might_contain`. It misses none, and admits under 1% of others.",
        input: Input::Converted(Type::Text),
        parameter: None,
        build: |_| Arc::new(Bloom),
    },
    Aggregate {
        name: "vector_sum",
        signature: "vector_sum(x)",
        help: "The sum of JSON lists of numbers, element by element.",
        input: Input::Converted(Type::Text),
        parameter: None,
        build: |_| Arc::new(VectorSum),
    },
];
