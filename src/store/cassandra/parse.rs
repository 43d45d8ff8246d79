//! Text as a value of a CQL type. Lists, sets, maps, tuples and a user's types are written as JSON.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use scylla::frame::response::result::{CollectionType, ColumnType, NativeType};
use scylla::value::{CqlDate, CqlDecimal, CqlDuration, CqlTime, CqlTimestamp, CqlTimeuuid, CqlValue, CqlVarint};
use serde_json::value::RawValue;

use super::values::{CLOCK_UNITS, EPOCH_DAY};
use crate::data::{Clock, DecimalMark, Number, Reading, TimeReader, Zone, read_number};

/// Reads the values of one field.
pub struct Parser {
    mark: DecimalMark,
    times: TimeReader,
    clock: Clock,
}

impl Parser {
    pub fn new(reading: Reading, zone: &Zone) -> Self {
        Self { mark: reading.decimal_mark, times: TimeReader::new(zone, reading.day_order), clock: Clock::new(zone) }
    }

    /// `None` if the type has no such value.
    pub fn parse(&mut self, text: &str, ty: &ColumnType) -> Option<CqlValue> {
        let items = || serde_json::from_str::<Vec<&RawValue>>(text).ok();
        let members = || serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok();
        Some(match ty {
            ColumnType::Native(native) => self.native(text, native)?,
            ColumnType::Collection { typ: CollectionType::List(ty), .. } => CqlValue::List(self.all(&items()?, ty)?),
            ColumnType::Collection { typ: CollectionType::Set(ty), .. } => CqlValue::Set(self.all(&items()?, ty)?),
            ColumnType::Collection { typ: CollectionType::Map(keys, values), .. } => {
                let entry =
                    |(key, value): (String, &RawValue)| Some((self.parse(&key, keys)?, self.member(value, values)??));
                CqlValue::Map(members()?.into_iter().map(entry).collect::<Option<_>>()?)
            }
            ColumnType::Vector { typ, dimensions } => {
                CqlValue::Vector(self.all(&items().filter(|items| items.len() == usize::from(*dimensions))?, typ)?)
            }
            ColumnType::Tuple(types) => {
                let items = items().filter(|items| items.len() == types.len())?;
                CqlValue::Tuple(items.iter().zip(types).map(|(item, ty)| self.member(item, ty)).collect::<Option<_>>()?)
            }
            ColumnType::UserDefinedType { definition, .. } => {
                let mut members = members()?;
                let mut fields = Vec::new();
                for (name, ty) in &definition.field_types {
                    let value = members.remove(&**name).map_or(Some(None), |value| self.member(value, ty))?;
                    fields.push((name.to_string(), value));
                }
                let keyspace = definition.keyspace.to_string();
                members.is_empty().then(|| CqlValue::UserDefinedType {
                    keyspace,
                    name: definition.name.to_string(),
                    fields,
                })?
            }
            _ => return None,
        })
    }

    /// A collection holds no nulls.
    fn all(&mut self, items: &[&RawValue], ty: &ColumnType) -> Option<Vec<CqlValue>> {
        items.iter().map(|item| self.member(item, ty)?).collect()
    }

    /// `Some(None)` is JSON's null.
    fn member(&mut self, json: &RawValue, ty: &ColumnType) -> Option<Option<CqlValue>> {
        let mark = std::mem::replace(&mut self.mark, DecimalMark::Point);
        let value = match json.get() {
            "null" => Some(None),
            json => self.parse(serde_json::from_str::<String>(json).as_deref().unwrap_or(json), ty).map(Some),
        };
        self.mark = mark;
        value
    }

    fn native(&mut self, text: &str, ty: &NativeType) -> Option<CqlValue> {
        let mark = self.mark;
        let number = || read_number(text.as_bytes(), mark).ok();
        let whole = || text.parse().ok().or_else(|| number()?.as_int());
        let float =
            || number().map(Number::as_float).or_else(|| text.parse().ok().filter(|float: &f64| !float.is_finite()));
        Some(match ty {
            NativeType::Text => CqlValue::Text(text.into()),
            NativeType::Ascii => CqlValue::Ascii(text.is_ascii().then(|| text.into())?),
            NativeType::Boolean => CqlValue::Boolean(match text.to_lowercase().as_str() {
                "true" | "1" | "yes" => true,
                "false" | "0" | "no" => false,
                _ => return None,
            }),
            NativeType::TinyInt => CqlValue::TinyInt(whole()?.try_into().ok()?),
            NativeType::SmallInt => CqlValue::SmallInt(whole()?.try_into().ok()?),
            NativeType::Int => CqlValue::Int(whole()?.try_into().ok()?),
            NativeType::BigInt => CqlValue::BigInt(whole()?),
            NativeType::Double => CqlValue::Double(float()?),
            NativeType::Float => {
                CqlValue::Float(float().filter(|wide| (*wide as f32).is_finite() == wide.is_finite())? as f32)
            }
            NativeType::Varint => {
                let digits = text.parse::<BigInt>().ok().or_else(|| whole().map(BigInt::from))?;
                CqlValue::Varint(CqlVarint::from_signed_bytes_be(digits.to_signed_bytes_be()))
            }
            NativeType::Decimal => {
                let exact = match mark {
                    DecimalMark::Point => decimal(text),
                    DecimalMark::Comma => {
                        decimal(&text.replace('.', "").replace(',', ".")).filter(|_| number().is_some())
                    }
                    DecimalMark::Unsettled => None,
                };
                CqlValue::Decimal(exact.or_else(|| decimal(&number()?.to_string()))?)
            }
            NativeType::Timestamp => CqlValue::Timestamp(CqlTimestamp(self.time(text)?.div_euclid(1000))),
            NativeType::Date => {
                let day = match text.parse::<jiff::civil::Date>().ok().filter(|_| text.len() == "2026-01-05".len()) {
                    Some(date) => {
                        crate::data::days_from_civil(date.year().into(), date.month() as u8, date.day() as u8)?
                    }
                    None => {
                        let time = self.time(text)?;
                        let day = self.clock.date(time);
                        (self.clock.start_of(day) == time).then_some(day)?
                    }
                };
                CqlValue::Date(CqlDate((i64::from(day) + EPOCH_DAY) as u32))
            }
            NativeType::Time => {
                let time = text.parse::<jiff::civil::Time>().ok().filter(|_| text.get(2..3) == Some(":"))?;
                CqlValue::Time(CqlTime(time.duration_since(jiff::civil::Time::MIN).as_nanos() as i64))
            }
            NativeType::Duration => CqlValue::Duration(duration(text)?),
            NativeType::Uuid => CqlValue::Uuid(text.parse().ok()?),
            NativeType::Timeuuid => {
                CqlValue::Timeuuid(text.parse().ok().filter(|id: &CqlTimeuuid| id.as_bytes()[6] >> 4 == 1)?)
            }
            NativeType::Inet => CqlValue::Inet(text.parse().ok()?),
            NativeType::Blob => {
                let byte = |pair: &[u8]| {
                    Some((char::from(pair[0]).to_digit(16)? << 4 | char::from(*pair.get(1)?).to_digit(16)?) as u8)
                };
                CqlValue::Blob(text.strip_prefix("0x")?.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn time(&mut self, text: &str) -> Option<i64> {
        // The reader of logs stops short of 9999-12-31, which databases store for "never".
        let never = || {
            let time: jiff::civil::DateTime = text.strip_suffix('Z')?.parse().ok()?;
            time.duration_since(jiff::civil::date(1970, 1, 1).into()).as_micros().try_into().ok()
        };
        self.times.read(text.as_bytes()).ok().or_else(never)
    }
}

/// With every digit of `-1.50e3`.
fn decimal(text: &str) -> Option<CqlDecimal> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
    let is_plain = !whole.contains('_') && places.bytes().all(|byte| byte.is_ascii_digit());
    let digits = format!("{whole}{places}").parse::<BigInt>().ok().filter(|_| is_plain)?;
    let scale = i32::try_from(places.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    Some(CqlDecimal::from_signed_be_bytes_and_exponent(digits.to_signed_bytes_be(), scale))
}

fn duration(text: &str) -> Option<CqlDuration> {
    let (sign, mut rest) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    // Months, days and nanoseconds.
    let mut totals = [0i64; 3];
    loop {
        let (count, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let unit;
        (unit, rest) = after.split_at(after.find(|letter: char| letter.is_ascii_digit()).unwrap_or(after.len()));
        let (part, size) = match unit {
            "y" => (0, 12),
            "mo" => (0, 1),
            "w" => (1, 7),
            "d" => (1, 1),
            _ => (2, CLOCK_UNITS.iter().find(|(own, _)| *own == unit)?.1),
        };
        totals[part] = totals[part].checked_add(count.parse::<i64>().ok()?.checked_mul(sign * size)?)?;
        if rest.is_empty() {
            let [months, days, nanoseconds] = totals;
            return Some(CqlDuration { months: months.try_into().ok()?, days: days.try_into().ok()?, nanoseconds });
        }
    }
}
