//! Polars' types as ours. What has no counterpart becomes text that loses nothing: JSON, digits or hexadecimal.

use std::fmt::Write;

use polars::prelude::{AnyValue, DataType, Series, TimeUnit};

use crate::data::{Clock, Column, DAY, Number, Texts, Type, Value, Zone};

pub fn type_of(dtype: &DataType) -> Type {
    use DataType::*;
    match dtype {
        Boolean => Type::Bool,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | Float32 | Float64 => Type::Number,
        Decimal(..=15, _) => Type::Number,
        Date => Type::Date,
        Datetime(..) => Type::Time,
        _ => Type::Text,
    }
}

/// `zone` is that of times that have none.
pub fn column_of(series: &Series, zone: &Zone) -> Column {
    let series = series.rechunk();
    // Polars is built with little optimisation, so the common types go through loops that are compiled here.
    if let Some(texts) = series.try_str() {
        return Column::Text(texts.iter().collect());
    }
    if let Some(numbers) = series.try_i64() {
        return Column::Number(numbers.iter().map(|number| number.map(Number::Int)).collect());
    }
    if let Some(numbers) = series.try_f64() {
        return Column::Number(numbers.iter().map(|number| number.and_then(Number::from_float)).collect());
    }
    if let Some(times) = series.try_datetime() {
        let mut clock = if times.time_zone().is_some() { Clock::new(&Zone::UTC) } else { Clock::new(zone) };
        let unit = times.time_unit();
        return Column::Time(times.physical().iter().map(|time| Some(clock.absolute(micros(time?, unit)?))).collect());
    }
    match type_of(series.dtype()) {
        Type::Text => Column::Text(series.iter().map(|value| text_of(&value)).collect::<Texts>()),
        ty => Column::from_values(ty, &series.iter().map(|value| typed(&value)).collect::<Vec<_>>()),
    }
}

/// `None` outside the years 0 to 9999.
#[inline]
pub fn micros(time: i64, unit: TimeUnit) -> Option<i64> {
    let micros = match unit {
        TimeUnit::Milliseconds => time.checked_mul(1000)?,
        TimeUnit::Microseconds => time,
        TimeUnit::Nanoseconds => time.div_euclid(1000),
    };
    (-719_528 * DAY..2_932_897 * DAY).contains(&micros).then_some(micros)
}

/// By way of its shortest spelling, so that 1.1 does not become 1.100000023841858.
pub fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

fn typed(value: &AnyValue) -> Value {
    let float = |text: String| text.parse().ok().and_then(Number::from_float).map_or(Value::Null, Value::Number);
    match *value {
        AnyValue::Boolean(value) => Value::Bool(value),
        AnyValue::Date(days) => Value::Date(days),
        AnyValue::Float32(number) => Number::from_float(widened(number)).map_or(Value::Null, Value::Number),
        AnyValue::Float64(number) => Number::from_float(number).map_or(Value::Null, Value::Number),
        AnyValue::Decimal(digits, _, scale @ 1..) => float(decimal(digits, scale)),
        AnyValue::Decimal(digits, ..) => i64::try_from(digits).map_or(Value::Null, Value::int),
        _ => value.extract::<i64>().map_or(Value::Null, Value::int),
    }
}

pub fn decimal(digits: i128, scale: usize) -> String {
    let mut text = format!("{:01$}", digits.unsigned_abs(), scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    if digits < 0 { format!("-{text}") } else { text }
}

fn text_of(value: &AnyValue) -> Option<String> {
    Some(match *value {
        AnyValue::Null => return None,
        AnyValue::String(text) => text.into(),
        AnyValue::Binary(bytes) => match str::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => Value::Bytes(bytes.into()).to_text(&Zone::UTC),
        },
        AnyValue::Decimal(digits, _, scale) => decimal(digits, scale),
        AnyValue::Date(days) => Value::Date(days).to_text(&Zone::UTC),
        AnyValue::Datetime(time, unit, zone) => {
            let text = Value::Time(micros(time, unit)?).to_text(&Zone::UTC);
            if zone.is_some() { text } else { text.trim_end_matches('Z').into() }
        }
        AnyValue::List(_) | AnyValue::Struct(..) => {
            let mut json = String::new();
            write_json(value, &mut json);
            json
        }
        _ => value.to_string(),
    })
}

/// Polars holds a map as a list of its entries.
fn is_map(entry: &DataType) -> bool {
    matches!(entry, DataType::Struct(fields) if fields.iter().map(|field| field.name.as_str()).eq(["key", "value"]))
}

fn write_json(value: &AnyValue, out: &mut String) {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut write_all = |brackets: [char; 2], items: &mut dyn Iterator<Item = (Option<&str>, AnyValue)>| {
        out.push(brackets[0]);
        for (index, (key, item)) in items.enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            key.into_iter().for_each(|key| _ = write!(out, "{}:", quoted(key)));
            write_json(&item, out);
        }
        out.push(brackets[1]);
    };
    match value {
        AnyValue::List(entries) if is_map(entries.dtype()) => {
            let entries = entries.rechunk();
            let entries: Vec<AnyValue> = entries.iter().filter(|entry| !entry.is_null()).collect();
            let keys: Vec<_> = entries.iter().map(|entry| text_of(&entry._iter_struct_av().next()?)).collect();
            let values = entries.iter().map(|entry| entry._iter_struct_av().nth(1).unwrap_or_default());
            write_all(['{', '}'], &mut keys.iter().map(|key| key.as_deref().or(Some(""))).zip(values));
        }
        AnyValue::List(items) => write_all(['[', ']'], &mut items.rechunk().iter().map(|item| (None, item))),
        AnyValue::Struct(_, _, fields) => {
            write_all(
                ['{', '}'],
                &mut fields.iter().map(|field| Some(field.name.as_str())).zip(value._iter_struct_av()),
            );
        }
        AnyValue::Boolean(_) | AnyValue::Float32(_) | AnyValue::Float64(_) => match typed(value) {
            Value::Null => out.push_str("null"),
            value => value.write(&Zone::UTC, out),
        },
        _ => match text_of(value) {
            None => out.push_str("null"),
            Some(text) if value.is_integer() || matches!(value, AnyValue::Decimal(..)) => out.push_str(&text),
            Some(text) => out.push_str(&quoted(&text)),
        },
    }
}
