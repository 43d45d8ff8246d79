//! What defines an aggregate of the expression language: its arguments, and the monoid for them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Monoid;
use crate::data::{Error, Result, Type, Zone};

/// The columns that an aggregate's monoid takes, made from the call's arguments.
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
    /// The value, followed by a `Bytes` key of the row's position.
    Sequenced,
    /// The same, with the value as JSON.
    Listed,
    /// The same, with the value as text. The call may give a separator.
    Joined,
    /// The value, followed by a `Bytes` key of the second argument and then the row's position.
    Keyed { descending: bool },
    /// 1 where the condition is true, and 0 where it is false.
    Condition,
    /// Two numbers.
    Pair,
}

/// A constant number, which is the call's second argument.
#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub(super) range: RangeInclusive<f64>,
    pub(super) whole: bool,
}

pub(super) struct Call {
    pub ty: Type,
    pub parameter: f64,
    pub separator: String,
    pub zone: Zone,
}

pub struct Aggregate {
    pub name: &'static str,
    pub signature: &'static str,
    pub help: &'static str,
    pub input: Input,
    pub parameter: Option<Parameter>,
    pub(super) build: fn(Call) -> Arc<dyn Monoid>,
}

impl Aggregate {
    /// How many arguments a call may have.
    pub fn arity(&self) -> RangeInclusive<usize> {
        match self.input {
            Input::Joined => 1..=2,
            Input::Keyed { .. } | Input::Pair => 2..=2,
            _ if self.parameter.is_some() => 2..=2,
            _ => 1..=1,
        }
    }

    /// The monoid of a `Joined` aggregate whose call gives a separator.
    pub fn joining_monoid(&self, separator: &str, zone: &Zone) -> Arc<dyn Monoid> {
        (self.build)(Call { ty: Type::Text, parameter: 0.0, separator: separator.into(), zone: zone.clone() })
    }

    /// The monoid for a first column of type `ty`. It is an error if the parameter is missing or out of range.
    pub fn monoid(&self, ty: Type, parameter: Option<f64>, zone: &Zone) -> Result<Arc<dyn Monoid>> {
        if let Some(Parameter { name, range, whole }) = &self.parameter
            && !parameter.is_some_and(|value| range.contains(&value) && (!whole || value.fract() == 0.0))
        {
            let kind = if *whole { "whole number" } else { "number" };
            let signature = self.signature;
            let least = range.start();
            let most = range.end();
            return Err(Error::usage(format!("in `{signature}`, `{name}` must be a {kind} from {least} to {most}")));
        }
        Ok((self.build)(Call {
            ty,
            parameter: parameter.unwrap_or_default(),
            separator: ",".into(),
            zone: zone.clone(),
        }))
    }
}
