//! CQL's values as ours. What has no counterpart becomes text that loses nothing, and that `parse` reads back.

use std::fmt::Write;

use num_bigint::BigInt;
use scylla::value::{CqlDuration, CqlValue};

use crate::data::{DAY, Number, Type, Value, Zone};

/// The days of the years 0 to 9999.
const DAYS: std::ops::Range<i64> = -719_528..2_932_897;
/// CQL counts days from so many before 1970.
pub const EPOCH_DAY: i64 = 1 << 31;
/// The units of a duration's nanoseconds.
pub const CLOCK_UNITS: [(&str, i64); 6] =
    [("h", 3_600_000_000_000), ("m", 60_000_000_000), ("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1000), ("ns", 1)];

pub fn type_of(cql_type: &str) -> Type {
    match cql_type {
        "boolean" => Type::Bool,
        "tinyint" | "smallint" | "int" | "bigint" | "counter" | "float" | "double" => Type::Number,
        "timestamp" => Type::Time,
        "date" => Type::Date,
        _ => Type::Text,
    }
}

/// `None` for an infinity, or a time outside the years 0 to 9999.
pub fn value_of(value: &CqlValue) -> Option<Value> {
    // NaN is how many programs write a missing value.
    let float =
        |float: f64| if float.is_nan() { Some(Value::Null) } else { Number::from_float(float).map(Value::Number) };
    Some(match value {
        CqlValue::Empty => Value::Null,
        CqlValue::Boolean(value) => Value::Bool(*value),
        CqlValue::TinyInt(value) => Value::int((*value).into()),
        CqlValue::SmallInt(value) => Value::int((*value).into()),
        CqlValue::Int(value) => Value::int((*value).into()),
        CqlValue::BigInt(value) => Value::int(*value),
        CqlValue::Counter(value) => Value::int(value.0),
        // By way of its shortest spelling, so that 1.1 does not become 1.100000023841858.
        CqlValue::Float(value) => float(value.to_string().parse().ok()?)?,
        CqlValue::Double(value) => float(*value)?,
        CqlValue::Timestamp(time) => {
            Value::Time(time.0.checked_mul(1000).filter(|micros| DAYS.contains(&micros.div_euclid(DAY)))?)
        }
        CqlValue::Date(date) => {
            Value::Date(Some(i64::from(date.0) - EPOCH_DAY).filter(|day| DAYS.contains(day))? as i32)
        }
        _ => Value::Text(text_of(value)),
    })
}

pub fn text_of(value: &CqlValue) -> String {
    let typed = || value_of(value).map(|value| value.to_text(&Zone::UTC)).filter(|text| !text.is_empty());
    match value {
        CqlValue::Ascii(text) | CqlValue::Text(text) => text.clone(),
        CqlValue::Blob(bytes) => format!("0x{}", Value::Bytes(bytes.clone()).to_text(&Zone::UTC)),
        CqlValue::Varint(number) => BigInt::from_signed_bytes_be(number.as_signed_bytes_be_slice()).to_string(),
        CqlValue::Decimal(number) => {
            let (digits, scale) = number.as_signed_be_bytes_slice_and_exponent();
            decimal(&BigInt::from_signed_bytes_be(digits).to_string(), scale)
        }
        CqlValue::Uuid(id) => id.to_string(),
        CqlValue::Timeuuid(id) => id.to_string(),
        CqlValue::Inet(address) => address.to_string(),
        CqlValue::Time(time) => {
            jiff::civil::Time::MIN.wrapping_add(jiff::SignedDuration::from_nanos(time.0)).to_string()
        }
        CqlValue::Duration(length) => duration(length),
        CqlValue::Float(float) => typed().unwrap_or_else(|| float.to_string()),
        CqlValue::Double(float) => typed().unwrap_or_else(|| float.to_string()),
        CqlValue::Timestamp(time) => typed().unwrap_or_else(|| time.0.to_string()),
        CqlValue::Date(date) => typed().unwrap_or_else(|| date.0.to_string()),
        CqlValue::Boolean(_)
        | CqlValue::TinyInt(_)
        | CqlValue::SmallInt(_)
        | CqlValue::Int(_)
        | CqlValue::BigInt(_)
        | CqlValue::Counter(_)
        | CqlValue::Empty => typed().unwrap_or_default(),
        CqlValue::List(items) | CqlValue::Set(items) | CqlValue::Vector(items) => list(items.iter().map(Some)),
        CqlValue::Tuple(items) => list(items.iter().map(Option::as_ref)),
        CqlValue::Map(entries) => object(entries.iter().map(|(key, value)| (text_of(key), Some(value)))),
        CqlValue::UserDefinedType { fields, .. } => {
            object(fields.iter().map(|(name, value)| (name.clone(), value.as_ref())))
        }
        other => other.to_string(),
    }
}

fn list<'a>(items: impl Iterator<Item = Option<&'a CqlValue>>) -> String {
    format!("[{}]", Vec::from_iter(items.map(json)).join(","))
}

fn object<'a>(members: impl Iterator<Item = (String, Option<&'a CqlValue>)>) -> String {
    let members = members.map(|(key, value)| format!("{}:{}", serde_json::Value::from(key), json(value)));
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

fn json(value: Option<&CqlValue>) -> String {
    use CqlValue::*;
    let Some(value) = value.filter(|value| **value != Empty) else { return "null".into() };
    let is_json = match value {
        Float(float) => float.is_finite(),
        Double(float) => float.is_finite(),
        Boolean(_) | TinyInt(_) | SmallInt(_) | Int(_) | BigInt(_) | Counter(_) | Varint(_) | Decimal(_) => true,
        List(_) | Set(_) | Vector(_) | Tuple(_) | Map(_) | UserDefinedType { .. } => true,
        _ => false,
    };
    if is_json { text_of(value) } else { serde_json::Value::from(text_of(value)).to_string() }
}

/// `digits` divided by ten `scale` times.
fn decimal(digits: &str, scale: i32) -> String {
    const MOST_PLACES: i32 = 100;
    match scale {
        0 => digits.into(),
        1..=MOST_PLACES => {
            let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
            let padded = format!("{digits:0>0$}", scale as usize + 1);
            let (whole, places) = padded.split_at(padded.len() - scale as usize);
            format!("{sign}{whole}.{places}")
        }
        _ => format!("{digits}e{}", -i64::from(scale)),
    }
}

/// As CQL writes it: `-1mo2d3h`.
fn duration(&CqlDuration { months, days, nanoseconds }: &CqlDuration) -> String {
    let mut parts = vec![(u64::from(months.unsigned_abs()), "mo"), (days.unsigned_abs().into(), "d")];
    let mut left = nanoseconds.unsigned_abs();
    for (unit, size) in CLOCK_UNITS {
        parts.push((left / size as u64, unit));
        left %= size as u64;
    }
    let mut text = String::from(if months < 0 || days < 0 || nanoseconds < 0 { "-" } else { "" });
    parts.iter().filter(|(count, _)| *count > 0).for_each(|(count, unit)| _ = write!(text, "{count}{unit}"));
    if text.is_empty() { "0s".into() } else { text }
}
