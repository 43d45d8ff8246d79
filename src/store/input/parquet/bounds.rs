//! A Parquet column's statistics as bounds, for the types whose order there is the same as ours.

use polars_arrow::datatypes::ArrowDataType as DataType;
use polars_parquet::parquet::schema::types::{PrimitiveLogicalType, TimeUnit};
use polars_parquet::parquet::statistics::Statistics;

use crate::data::{Bounds, Number, Value};

pub fn bounds_of(statistics: Statistics, dtype: &DataType, rows: usize) -> Option<Bounds> {
    fn both<T>(ends: [Option<T>; 2], value: impl Fn(T) -> Option<Value>) -> Option<(Value, Value)> {
        let [least, greatest] = ends.map(|end| end.and_then(&value));
        least.zip(greatest)
    }
    let (nulls, ends) = match (statistics, dtype) {
        (Statistics::Int64(own), DataType::Int64) => {
            (own.null_count, both([own.min_value, own.max_value], |number| Some(Value::int(number))))
        }
        (Statistics::Int32(own), DataType::Int32) => {
            (own.null_count, both([own.min_value, own.max_value], |number| Some(Value::int(number.into()))))
        }
        (Statistics::Int32(own), DataType::Date32) => {
            (own.null_count, both([own.min_value, own.max_value], |days| Some(Value::Date(days))))
        }
        // NaN is read as null, but is not counted as one.
        (Statistics::Double(own), DataType::Float64) => {
            (None, both([own.min_value, own.max_value], |number| Number::from_float(number).map(Value::Number)))
        }
        (Statistics::Binary(own), DataType::Utf8View) => {
            (own.null_count, both([own.min_value, own.max_value], |text| String::from_utf8(text).ok().map(Value::Text)))
        }
        (Statistics::Int64(own), DataType::Timestamp(..)) => {
            let PrimitiveLogicalType::Timestamp { unit, is_adjusted_to_utc: true } = own.primitive_type.logical_type?
            else {
                return None;
            };
            let micros = |time: i64| match unit {
                TimeUnit::Milliseconds => time.checked_mul(1000),
                TimeUnit::Microseconds => Some(time),
                TimeUnit::Nanoseconds => Some(time.div_euclid(1000)),
            };
            let in_range = |time: &i64| jiff::Timestamp::from_microsecond(*time).is_ok();
            (
                own.null_count,
                both([own.min_value, own.max_value], |time| micros(time).filter(in_range).map(Value::Time)),
            )
        }
        _ => return None,
    };
    if nulls == Some(rows as i64) {
        return Some(Bounds::exactly(Value::Null));
    }
    let (least, greatest) = ends.filter(|(least, greatest)| least <= greatest)?;
    Some(Bounds { least, greatest, may_be_null: nulls != Some(0) })
}
