//! The variant type as JSON. A value is in a binary encoding of its own, or *shredded* into typed columns, or partly each.

use std::fmt::Write;

use polars_arrow::array::{Array, ListArray, MutableUtf8Array, StructArray};
use polars_arrow::datatypes::{ArrowDataType as DataType, TimeUnit};
use polars_error::{PolarsError, PolarsResult};

use super::values::{self, JsonArray, bytes_at, cast, write_float, write_quoted};
use crate::data::{Value, Zone};

const DEEPEST: usize = 256;

pub fn has_its_fields(group: &StructArray) -> bool {
    let is_known = |name: &str| matches!(name, "metadata" | "value" | "typed_value");
    group.fields().len() > 1 && group.fields().iter().all(|field| is_known(&field.name))
}

/// A variant that is itself null becomes a null, since DuckDB stores its nulls so.
pub fn as_json(group: &StructArray) -> PolarsResult<JsonArray> {
    let mut texts = MutableUtf8Array::<i64>::with_capacity(group.len());
    let mut json = String::new();
    for row in 0..group.len() {
        json.clear();
        if group.is_valid(row) {
            let metadata = member(group, "metadata").and_then(|metadata| bytes_at(metadata, row)).unwrap_or_default();
            let written = Writer { metadata, values_left: 0, out: &mut json }.shredded(group, row);
            written.ok_or_else(|| PolarsError::ComputeError("a variant is damaged, or of a newer kind".into()))?;
        }
        texts.push(Some(json.as_str()).filter(|json| !matches!(*json, "" | "null")));
    }
    Ok(texts.into())
}

fn member<'a>(group: &'a StructArray, name: &str) -> Option<&'a dyn Array> {
    group.fields().iter().position(|field| field.name == name).map(|index| &*group.values()[index])
}

/// The encoded and the typed part of a row, where it has them.
fn parts(group: &StructArray, row: usize) -> (Option<&[u8]>, Option<&dyn Array>) {
    let encoded = member(group, "value").and_then(|values| bytes_at(values, row)).filter(|bytes| !bytes.is_empty());
    (encoded, member(group, "typed_value").filter(|typed| typed.is_valid(row)))
}

/// The `index`th of some unsigned numbers that lie end to end.
fn unsigned(bytes: &[u8], index: usize, width: usize) -> Option<usize> {
    Some(bytes.get(index * width..)?.get(..width)?.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
}

fn signed(bytes: &[u8], width: usize) -> Option<i128> {
    let (highest, lower) = bytes.get(..width)?.split_last()?;
    Some(lower.iter().rfold(i128::from(*highest as i8), |number, byte| number << 8 | i128::from(*byte)))
}

/// An object's field or an array's element.
enum Item<'a> {
    Encoded(&'a [u8]),
    Shredded(&'a StructArray, usize),
}

/// Every method gives `None` for a damaged value.
struct Writer<'a> {
    /// The names of the row's fields.
    metadata: &'a [u8],
    /// Each value takes a byte at least. Damaged offsets could lead to the same ones again and again.
    values_left: usize,
    out: &'a mut String,
}

type Items<'a> = Vec<(Option<&'a str>, Item<'a>)>;

impl<'a> Writer<'a> {
    fn shredded(&mut self, group: &'a StructArray, row: usize) -> Option<()> {
        let (encoded, typed) = parts(group, row);
        self.values_left += encoded.map_or(0, <[u8]>::len);
        let Some(typed) = typed else {
            self.values_left += 1;
            return self.encoded(encoded.unwrap_or(&[0]), 0);
        };
        match typed.dtype() {
            DataType::Struct(fields) => {
                let mut items = encoded.map_or(Some(Vec::new()), |bytes| self.encoded_items(bytes))?;
                for (field, values) in fields.iter().zip(cast::<StructArray>(typed).values()) {
                    let values = values.as_any().downcast_ref::<StructArray>()?;
                    if values.is_valid(row) && !matches!(parts(values, row), (None, None)) {
                        items.retain(|(name, _)| *name != Some(&field.name));
                        items.push((Some(&field.name), Item::Shredded(values, row)));
                    }
                }
                return self.items(['{', '}'], items, 0);
            }
            DataType::LargeList(_) => {
                let list = cast::<ListArray<i64>>(typed);
                let elements = list.values().as_any().downcast_ref()?;
                let (start, end) = list.offsets().start_end(row);
                return self.items(
                    ['[', ']'],
                    (start..end).map(|row| (None, Item::Shredded(elements, row))).collect(),
                    0,
                );
            }
            DataType::FixedSizeBinary(16) => self.uuid(bytes_at(typed, row)?)?,
            _ => values::write_json(typed, row, self.out),
        }
        Some(())
    }

    /// Fields are in the order of their names, so that a value has one spelling however it was stored.
    fn items(&mut self, brackets: [char; 2], mut items: Items<'a>, depth: usize) -> Option<()> {
        items.sort_by_key(|(name, _)| *name);
        self.out.push(brackets[0]);
        for (index, (name, item)) in items.into_iter().enumerate() {
            self.out.push_str(if index > 0 { "," } else { "" });
            if let Some(name) = name {
                write_quoted(name, self.out);
                self.out.push(':');
            }
            match item {
                Item::Encoded(bytes) => self.encoded(bytes, depth + 1)?,
                Item::Shredded(group, row) => self.shredded(group, row)?,
            }
        }
        self.out.push(brackets[1]);
        Some(())
    }

    /// The value that `bytes` start with.
    fn encoded(&mut self, bytes: &'a [u8], depth: usize) -> Option<()> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| depth < DEEPEST)?;
        let (header, rest) = bytes.split_first()?;
        match header & 3 {
            0 => self.primitive(header >> 2, rest),
            1 => str::from_utf8(rest.get(..usize::from(header >> 2))?).ok().map(|text| write_quoted(text, self.out)),
            2 => self.items(['{', '}'], self.encoded_items(bytes)?, depth),
            _ => self.items(['[', ']'], self.encoded_items(bytes)?, depth),
        }
    }

    /// Of an object or an array: a count, an object's ids of names, offsets, and then the values.
    fn encoded_items(&self, bytes: &'a [u8]) -> Option<Items<'a>> {
        let (header, rest) = bytes.split_first()?;
        let sizes = usize::from(header >> 2);
        let (id_width, is_large) = match header & 3 {
            2 => ((sizes >> 2 & 3) + 1, sizes & 16 != 0),
            3 => (0, sizes & 4 != 0),
            _ => return None,
        };
        let offset_width = (sizes & 3) + 1;
        let (count, rest) = rest.split_at_checked(if is_large { 4 } else { 1 })?;
        let count = unsigned(count, 0, count.len())?;
        let (ids, rest) = rest.split_at_checked(count * id_width)?;
        let (offsets, values) = rest.split_at_checked((count + 1) * offset_width)?;
        let item = |index| {
            let name = if id_width > 0 { Some(self.name(unsigned(ids, index, id_width)?)?) } else { None };
            Some((name, Item::Encoded(values.get(unsigned(offsets, index, offset_width)?..)?)))
        };
        (0..count).map(item).collect()
    }

    /// The metadata is a header with its version, a count, offsets, and then the names.
    fn name(&self, id: usize) -> Option<&'a str> {
        let (header, rest) = self.metadata.split_first().filter(|(header, _)| *header & 15 == 1)?;
        let width = usize::from(header >> 6) + 1;
        let count = unsigned(rest, 0, width).filter(|count| id < *count)?;
        let names = rest.get((count + 2) * width..)?;
        str::from_utf8(names.get(unsigned(rest, id + 1, width)?..unsigned(rest, id + 2, width)?)?).ok()
    }

    fn primitive(&mut self, kind: u8, bytes: &[u8]) -> Option<()> {
        let out = &mut *self.out;
        let long = || Some(i64::from_le_bytes(*bytes.first_chunk()?));
        let with_length = || bytes.get(4..)?.get(..unsigned(bytes, 0, 4)?);
        match kind {
            0..=2 => out.push_str(["null", "true", "false"][usize::from(kind)]),
            3..=6 => _ = write!(out, "{}", signed(bytes, 1 << (kind - 3))?),
            7 => write_float(f64::from_le_bytes(*bytes.first_chunk()?), out),
            8..=10 => {
                let (scale, digits) = bytes.split_first()?;
                out.push_str(&values::decimal(signed(digits, 4 << (kind - 8))?, usize::from(*scale)));
            }
            11 => write_quoted(&Value::Date(i32::from_le_bytes(*bytes.first_chunk()?)).to_text(&Zone::UTC), out),
            12 | 13 | 18 | 19 => {
                let unit = if kind < 18 { TimeUnit::Microsecond } else { TimeUnit::Nanosecond };
                match values::time_text(long()?, unit, matches!(kind, 12 | 18)) {
                    Some(time) => write_quoted(&time, out),
                    None => out.push_str("null"),
                }
            }
            14 => write_float(values::widened(f32::from_le_bytes(*bytes.first_chunk()?)), out),
            15 => write_quoted(&values::bytes_text(with_length()?), out),
            16 => write_quoted(str::from_utf8(with_length()?).ok()?, out),
            17 => write_quoted(&values::time_of_day(long()?, TimeUnit::Microsecond), out),
            20 => self.uuid(bytes)?,
            _ => return None,
        }
        Some(())
    }

    fn uuid(&mut self, bytes: &[u8]) -> Option<()> {
        let mut text = format!("{:032x}", u128::from_be_bytes(*bytes.first_chunk()?));
        [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
        write_quoted(&text, self.out);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: &[u8] = b"\x01\x02\x00\x01\x02ba";
    /// `{"b": -2, "a": [true, "é", 1.50]}`
    const OBJECT: &[u8] =
        b"\x02\x02\x00\x01\x00\x02\x12\x0c\xfe\x03\x03\x00\x01\x04\x0a\x04\x09\xc3\xa9\x20\x02\x96\0\0\0";

    fn json(metadata: &[u8], value: &[u8]) -> Option<String> {
        let mut out = String::new();
        Writer { metadata, values_left: value.len(), out: &mut out }.encoded(value, 0)?;
        Some(out)
    }

    #[test]
    fn an_object_has_its_fields_in_the_order_of_their_names() {
        assert_eq!(json(NAMES, OBJECT).unwrap(), r#"{"a":[true,"é",1.50],"b":-2}"#);
    }

    #[test]
    fn a_damaged_value_is_refused_or_gives_valid_json() {
        assert!((0..OBJECT.len()).all(|end| json(NAMES, &OBJECT[..end]).is_none()));
        for (at, byte) in (0..OBJECT.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let mut value = OBJECT.to_vec();
            value[at] = byte;
            if let Some(text) = json(NAMES, &value) {
                assert!(serde_json::from_str::<serde_json::Value>(&text).is_ok(), "{text}");
            }
        }
    }

    #[test]
    fn values_that_nest_or_repeat_without_end_are_refused() {
        assert_eq!(json(NAMES, &[b"\x03\x01\0\0".repeat(100_000), vec![0]].concat()), None);
        assert_eq!(json(NAMES, &[b"\x03\x02\0\0\0".repeat(100), vec![0]].concat()), None);
    }
}
