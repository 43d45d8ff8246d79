//! Parquet's plain encoding, in which values lie end to end, read straight into columns.

use polars_arrow::datatypes::{ArrowDataType as DataType, TimeUnit};
use polars_parquet::read::PhysicalType;

use super::rare::Rare;
use super::values::{micros, widened};
use crate::data::{Buffer, Clock, Column, DAY, Number, Span, Texts, Zone};

/// How a column's values are stored, for the types that are common enough to be decoded here.
#[derive(Clone)]
pub enum Stored {
    Bool,
    /// Four or eight bytes, of which so many digits are decimal places.
    Signed {
        is_wide: bool,
        scale: usize,
    },
    Unsigned32,
    /// It becomes text.
    Unsigned64,
    Float32,
    Float64,
    Date,
    /// With the zone of the wall clock, unless the times are absolute.
    Time(TimeUnit, Option<Zone>),
    /// Spark's and Impala's times: nanoseconds into the day, and then its Julian number, in UTC.
    Time96,
    Text,
    Rare(Rare),
}

impl Stored {
    /// `zone` is that of times that have none.
    pub fn of(physical: PhysicalType, dtype: &DataType, zone: &Zone) -> Option<Self> {
        use PhysicalType::{Boolean, ByteArray, Double, Float, Int32, Int64, Int96};
        let is_wide = physical == Int64;
        Some(match (physical, dtype) {
            (Boolean, DataType::Boolean) => Self::Bool,
            (Int32, DataType::Int8 | DataType::Int16 | DataType::Int32) | (Int64, DataType::Int64) => {
                Self::Signed { is_wide, scale: 0 }
            }
            (Int32 | Int64, DataType::Decimal(..=15, scale @ ..=15)) => Self::Signed { is_wide, scale: *scale },
            (Int32, DataType::UInt8 | DataType::UInt16 | DataType::UInt32) => Self::Unsigned32,
            (Int64, DataType::UInt64) => Self::Unsigned64,
            (Float, DataType::Float32) => Self::Float32,
            (Double, DataType::Float64) => Self::Float64,
            (Int32, DataType::Date32) => Self::Date,
            (Int64, DataType::Timestamp(unit, own)) => Self::Time(*unit, own.is_none().then(|| zone.clone())),
            (Int96, DataType::Timestamp(..)) => Self::Time96,
            (ByteArray, DataType::Utf8View) => Self::Text,
            _ => return None,
        })
    }

    /// Reads `count` values from `at` on, and moves that past them. Floats may be infinite. `None` for a damaged page.
    pub fn read(&self, page: &Buffer, at: &mut usize, count: usize) -> Option<Column> {
        let scaled = |digits: i64, scale: usize| match scale {
            0 => Some(Number::Int(digits)),
            // Up to 15 digits and a power of ten are exact as floats, so one division rounds correctly.
            _ => Some(Number::Float(digits as f64 / 10i64.pow(scale as u32) as f64)),
        };
        Some(match self {
            // They are bits, which `Hybrid` reads.
            Self::Bool => return None,
            Self::Signed { is_wide: true, scale } => {
                Column::Number(fixed(page, at, count, |bytes| scaled(i64::from_le_bytes(bytes), *scale))?)
            }
            Self::Signed { is_wide: false, scale } => {
                Column::Number(fixed(page, at, count, |bytes| scaled(i32::from_le_bytes(bytes).into(), *scale))?)
            }
            Self::Unsigned32 => {
                Column::Number(fixed(page, at, count, |bytes| Some(Number::Int(u32::from_le_bytes(bytes).into())))?)
            }
            Self::Float32 => {
                Column::Number(fixed(page, at, count, |bytes| Some(Number::Float(widened(f32::from_le_bytes(bytes)))))?)
            }
            Self::Float64 => {
                Column::Number(fixed(page, at, count, |bytes| Some(Number::Float(f64::from_le_bytes(bytes))))?)
            }
            Self::Date => Column::Date(fixed(page, at, count, |bytes| Some(i32::from_le_bytes(bytes)))?),
            Self::Time(unit, zone) => {
                absolute(fixed(page, at, count, |bytes| micros(i64::from_le_bytes(bytes), *unit))?, zone.as_ref())
            }
            Self::Time96 => Column::Time(fixed(page, at, count, julian_time)?),
            Self::Unsigned64 => {
                let digits = fixed(page, at, count, |bytes| Some(u64::from_le_bytes(bytes).to_string()))?;
                Column::Text(digits.into_iter().collect())
            }
            Self::Rare(rare) => {
                let values = page.get(*at..)?.get(..count.checked_mul(rare.width())?)?;
                *at += values.len();
                rare.column(values)
            }
            Self::Text => Column::Text(texts(page, at, count)?),
        })
    }
}

#[inline(always)]
fn fixed<const N: usize, T>(page: &[u8], at: &mut usize, count: usize, read: impl Fn([u8; N]) -> T) -> Option<Vec<T>> {
    let values = page.get(*at..)?.as_chunks().0.get(..count)?;
    *at += count * N;
    Some(values.iter().map(|bytes| read(*bytes)).collect())
}

fn julian_time(bytes: [u8; 12]) -> Option<i64> {
    const JULIAN_DAY_OF_1970: i64 = 2_440_588;
    let nanos = i64::from_le_bytes(*bytes.first_chunk()?);
    let day = i64::from(u32::from_le_bytes(*bytes.last_chunk()?)) - JULIAN_DAY_OF_1970;
    micros(day.checked_mul(DAY)?.checked_add(nanos / 1000)?, TimeUnit::Microsecond)
}

fn absolute(mut times: Vec<Option<i64>>, zone: Option<&Zone>) -> Column {
    if let Some(mut clock) = zone.map(Clock::new) {
        for time in times.iter_mut().flatten() {
            *time = clock.absolute(*time);
        }
    }
    Column::Time(times)
}

/// Each text follows its length, and stays where it is in the page.
fn texts(page: &Buffer, at: &mut usize, count: usize) -> Option<Texts> {
    let bytes = page.get(..page.len().min(i32::MAX as usize))?;
    let mut spans = vec![Span::NULL; count.min(bytes.len() / 4)];
    let mut end = *at;
    for span in &mut spans {
        let start = end + 4;
        end = start + u32::from_le_bytes(*bytes.get(end..)?.first_chunk()?) as usize;
        *span = (end <= bytes.len()).then(|| Span::new(start, end))?;
    }
    let texts = Texts::from_spans(page.clone(), spans);
    let is_utf8 = |bytes: &[u8]| simdutf8::basic::from_utf8(bytes).is_ok();
    // Short lengths are ASCII, which no character can span, so all the texts can be checked at once.
    let is_valid =
        if texts.longest() < 0x80 { is_utf8(bytes.get(*at..end)?) } else { texts.iter().flatten().all(is_utf8) };
    *at = end;
    (is_valid && texts.len() == count).then_some(texts)
}
