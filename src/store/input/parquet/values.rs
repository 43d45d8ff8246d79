//! Arrow's types as ours. What has no counterpart becomes text that loses nothing: JSON, digits or hexadecimal.

use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, ListArray, MapArray, PrimitiveArray, StructArray,
    Utf8Array, Utf8ViewArray,
};
use polars_arrow::datatypes::{ArrowDataType as DataType, TimeUnit};
use polars_arrow::types::NativeType;

use crate::data::{Clock, Column, DAY, Number, Texts, Type, Value, Zone};

/// Text that is JSON already. Polars gives all other text as views.
pub type JsonArray = Utf8Array<i64>;

pub fn type_of(dtype: &DataType) -> Type {
    use DataType::*;
    match dtype {
        Boolean => Type::Bool,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | Float32 | Float64 => Type::Number,
        Decimal(..=15, _) => Type::Number,
        Date32 => Type::Date,
        Timestamp(..) => Type::Time,
        _ => Type::Text,
    }
}

pub fn cast<A: 'static>(array: &dyn Array) -> &A {
    array.as_any().downcast_ref().expect("an array is of the kind that its type names")
}

fn at<T: NativeType>(array: &dyn Array, row: usize) -> T {
    cast::<PrimitiveArray<T>>(array).value(row)
}

/// `zone` is that of times that have none.
pub fn column_of(array: &dyn Array, zone: &Zone) -> Column {
    let rows = 0..array.len();
    match (array.dtype(), type_of(array.dtype())) {
        (DataType::Utf8View, _) => Column::Text(cast::<Utf8ViewArray>(array).iter().collect()),
        (DataType::Timestamp(unit, own), _) => {
            let mut clock = if own.is_some() { Clock::new(&Zone::UTC) } else { Clock::new(zone) };
            let times = cast::<PrimitiveArray<i64>>(array).iter();
            Column::Time(times.map(|time| Some(clock.absolute(micros(*time?, *unit)?))).collect())
        }
        (_, Type::Text) => Column::Text(rows.map(|row| text_of(array, row)).collect::<Texts>()),
        (_, ty) => Column::from_values(ty, &Vec::from_iter(rows.map(|row| typed(array, row)))),
    }
}

pub fn infinities(array: &dyn Array) -> u64 {
    (0..array.len()).filter(|row| float(array, *row).is_some_and(f64::is_infinite)).count() as u64
}

/// `None` outside the years 0 to 9999.
#[inline]
pub fn micros(time: i64, unit: TimeUnit) -> Option<i64> {
    let micros = match unit {
        TimeUnit::Second => time.checked_mul(1_000_000)?,
        TimeUnit::Millisecond => time.checked_mul(1000)?,
        TimeUnit::Microsecond => time,
        TimeUnit::Nanosecond => time.div_euclid(1000),
    };
    (-719_528 * DAY..2_932_897 * DAY).contains(&micros).then_some(micros)
}

/// By way of its shortest spelling, so that 1.1 does not become 1.100000023841858.
pub fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

fn float(array: &dyn Array, row: usize) -> Option<f64> {
    match array.dtype() {
        DataType::Float32 if array.is_valid(row) => Some(widened(at(array, row))),
        DataType::Float64 if array.is_valid(row) => Some(at(array, row)),
        _ => None,
    }
}

/// An integer or a decimal, as its digits and how many of them are decimal places.
fn exact(array: &dyn Array, row: usize) -> Option<(i128, usize)> {
    let whole = match array.dtype() {
        DataType::Int8 => at::<i8>(array, row).into(),
        DataType::Int16 => at::<i16>(array, row).into(),
        DataType::Int32 => at::<i32>(array, row).into(),
        DataType::Int64 => at::<i64>(array, row).into(),
        DataType::UInt8 => at::<u8>(array, row).into(),
        DataType::UInt16 => at::<u16>(array, row).into(),
        DataType::UInt32 => at::<u32>(array, row).into(),
        DataType::UInt64 => at::<u64>(array, row).into(),
        DataType::Decimal(_, scale) => return Some((at(array, row), *scale)),
        _ => return None,
    };
    Some((whole, 0))
}

fn typed(array: &dyn Array, row: usize) -> Value {
    let number = |float: Option<f64>| float.and_then(Number::from_float).map_or(Value::Null, Value::Number);
    if array.is_null(row) {
        return Value::Null;
    }
    match (array.dtype(), exact(array, row)) {
        (DataType::Boolean, _) => Value::Bool(cast::<BooleanArray>(array).value(row)),
        (DataType::Date32, _) => Value::Date(at(array, row)),
        (_, Some((digits, 0))) => i64::try_from(digits).map_or(Value::Null, Value::int),
        (_, Some((digits, scale))) => number(decimal(digits, scale).parse().ok()),
        _ => number(float(array, row)),
    }
}

pub fn decimal(digits: i128, scale: usize) -> String {
    let mut text = format!("{:01$}", digits.unsigned_abs(), scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    if digits < 0 { format!("-{text}") } else { text }
}

/// With as many groups of three decimal places as it needs.
pub fn time_of_day(time: i64, unit: TimeUnit) -> String {
    let per_second = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    let (seconds, nanos) = (time.div_euclid(per_second), time.rem_euclid(per_second) * (1_000_000_000 / per_second));
    let text = format!("{:02}:{:02}:{:02}.{nanos:09}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    text.trim_end_matches("000").trim_end_matches('.').into()
}

pub fn time_text(time: i64, unit: TimeUnit, has_zone: bool) -> Option<String> {
    let text = Value::Time(micros(time, unit)?).to_text(&Zone::UTC);
    Some(if has_zone { text } else { text.trim_end_matches('Z').into() })
}

pub fn bytes_at(array: &dyn Array, row: usize) -> Option<&[u8]> {
    match array.dtype() {
        DataType::BinaryView => cast::<BinaryViewArray>(array).get(row),
        DataType::FixedSizeBinary(_) => cast::<FixedSizeBinaryArray>(array).get(row),
        _ => None,
    }
}

pub fn bytes_text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| Value::Bytes(bytes.into()).to_text(&Zone::UTC), String::from)
}

fn text_of(array: &dyn Array, row: usize) -> Option<String> {
    if array.is_null(row) {
        return None;
    }
    if let Some((digits, scale)) = exact(array, row) {
        return Some(decimal(digits, scale));
    }
    Some(match array.dtype() {
        DataType::Utf8View => cast::<Utf8ViewArray>(array).value(row).into(),
        DataType::LargeUtf8 => cast::<JsonArray>(array).value(row).into(),
        DataType::BinaryView | DataType::FixedSizeBinary(_) => bytes_text(bytes_at(array, row)?),
        DataType::Time32(unit) => time_of_day(at::<i32>(array, row).into(), *unit),
        DataType::Time64(unit) => time_of_day(at(array, row), *unit),
        DataType::Timestamp(unit, zone) => time_text(at(array, row), *unit, zone.is_some())?,
        DataType::LargeList(_) | DataType::Map(..) | DataType::Struct(_) => {
            let mut json = String::new();
            write_json(array, row, &mut json);
            json
        }
        _ => Some(typed(array, row)).filter(|value| *value != Value::Null)?.to_text(&Zone::UTC),
    })
}

/// The keys and the values, if these are the entries of a map.
fn map_parts(entries: &dyn Array) -> Option<[&dyn Array; 2]> {
    let entries: &StructArray = entries.as_any().downcast_ref()?;
    let is_map = entries.fields().iter().map(|field| field.name.as_str()).eq(["key", "value"]);
    is_map.then(|| [0, 1].map(|part| &*entries.values()[part]))
}

pub fn write_quoted(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).expect("any text is a JSON string"));
}

pub fn write_float(float: f64, out: &mut String) {
    match Number::from_float(float) {
        Some(number) => Value::Number(number).write(&Zone::UTC, out),
        None => out.push_str("null"),
    }
}

pub fn write_json(array: &dyn Array, row: usize, out: &mut String) {
    type Item<'a> = (Option<String>, &'a dyn Array, usize);
    let mut write_all = |brackets: [char; 2], items: &mut dyn Iterator<Item = Item>| {
        out.push(brackets[0]);
        for (index, (key, array, row)) in items.enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            if let Some(key) = key {
                write_quoted(&key, out);
                out.push(':');
            }
            write_json(array, row, out);
        }
        out.push(brackets[1]);
    };
    match array.dtype() {
        _ if array.is_null(row) => out.push_str("null"),
        DataType::LargeList(_) | DataType::Map(..) => {
            let (items, (start, end)) = match array.as_any().downcast_ref::<MapArray>() {
                Some(map) => (&**map.field(), map.offsets().start_end(row)),
                None => {
                    let list = cast::<ListArray<i64>>(array);
                    (&**list.values(), list.offsets().start_end(row))
                }
            };
            match map_parts(items) {
                Some([keys, values]) => {
                    let key = |row| float(keys, row).map(|key| format!("{key:?}")).or_else(|| text_of(keys, row));
                    let entry = |row| (Some(key(row).unwrap_or_default()), values, row);
                    write_all(['{', '}'], &mut (start..end).filter(|row| items.is_valid(*row)).map(entry));
                }
                None => write_all(['[', ']'], &mut (start..end).map(|row| (None, items, row))),
            }
        }
        DataType::Struct(fields) => {
            let members = fields.iter().zip(cast::<StructArray>(array).values());
            write_all(['{', '}'], &mut members.map(|(field, values)| (Some(field.name.to_string()), &**values, row)));
        }
        DataType::Boolean => typed(array, row).write(&Zone::UTC, out),
        DataType::Float32 | DataType::Float64 => write_float(float(array, row).unwrap_or(f64::NAN), out),
        DataType::LargeUtf8 => out.push_str(cast::<JsonArray>(array).value(row)),
        _ => match text_of(array, row) {
            None => out.push_str("null"),
            Some(text) if exact(array, row).is_some() => out.push_str(&text),
            Some(text) => write_quoted(&text, out),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_has_only_the_places_that_it_needs() {
        assert_eq!(time_of_day(36_000_000, TimeUnit::Millisecond), "10:00:00");
        assert_eq!(time_of_day(3_723_500_000, TimeUnit::Microsecond), "01:02:03.500");
        assert_eq!(time_of_day(7, TimeUnit::Nanosecond), "00:00:00.000000007");
    }
}
