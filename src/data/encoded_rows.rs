//! The encoding of `row`, for a whole batch. Going column by column keeps each loop to one type.

use super::row::{self, FLOAT, NULL, PRESENT};
use super::{Buffer, Bytes32, Column, Number, Span, Texts, Type};

const LONGEST_VARINT: usize = 10;
const TOO_LARGE: &str = "a batch holds more than 2 GB";

/// A batch's rows, with a gap after each so that a whole `Bytes32` can be stored or loaded at any value.
#[derive(Debug, Default)]
pub struct EncodedRows {
    bytes: Vec<u8>,
    /// Each row's start and length.
    places: Vec<(usize, usize)>,
}

impl EncodedRows {
    /// Replaces the rows that it held.
    pub fn encode(&mut self, columns: &[&Column], rows: usize) {
        self.make_room(columns, rows);
        for column in columns {
            match column {
                Column::Bool(values) => self.append(values.iter(), |value, out| {
                    out[0] = value.map_or(NULL, |value| PRESENT + u8::from(value));
                    1
                }),
                Column::Number(values) => self.append(values.iter().copied(), put_number),
                Column::Text(values) | Column::Bytes(values) => self.append(values.iter_onward(), put_text),
                Column::Time(values) => {
                    self.append(values.iter(), |time, out| put_fixed(time.map(i64::to_le_bytes), out))
                }
                Column::Date(values) => {
                    self.append(values.iter(), |date, out| put_fixed(date.map(i32::to_le_bytes), out))
                }
            }
        }
    }

    fn make_room(&mut self, columns: &[&Column], rows: usize) {
        let fixed_room = |column: &&Column| match column.ty() {
            Type::Bool => 1,
            Type::Date | Type::Text | Type::Bytes => 5,
            Type::Time | Type::Number => 1 + LONGEST_VARINT,
        };
        self.places.clear();
        self.places.resize(rows, (columns.iter().map(fixed_room).sum::<usize>() + Bytes32::BYTES, 0));
        for column in columns {
            if let Column::Text(texts) | Column::Bytes(texts) = column {
                self.places.iter_mut().zip(texts.spans()).for_each(|((room, _), span)| *room += span.len());
            }
        }
        let end = self.places.iter_mut().fold(0, |start, (room, _)| start + std::mem::replace(room, start));
        self.bytes.resize(end.max(self.bytes.len()), 0);
    }

    /// `put` stores a value at the start of its bytes, and gives its length.
    #[inline(always)]
    fn append<T>(&mut self, values: impl Iterator<Item = T>, put: impl Fn(T, &mut [u8]) -> usize) {
        let bytes = &mut self.bytes[..];
        for (value, (start, len)) in values.zip(&mut self.places) {
            *len += put(value, &mut bytes[*start + *len..]);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn places(&self) -> &[(usize, usize)] {
        &self.places
    }

    /// Each row as one value, unless it `is_null`.
    pub fn into_texts(self, is_null: impl Fn(usize) -> bool) -> Texts {
        assert!(self.bytes.len() < i32::MAX as usize, "{TOO_LARGE}");
        let span = |(row, &(start, len)): (usize, &(usize, usize))| {
            if is_null(row) { Span::NULL } else { Span::new(start, start + len) }
        };
        Texts::from_spans(self.bytes.into(), self.places.iter().enumerate().map(span).collect())
    }

    /// For each row, bytes that start with it, and its length.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.places.iter().map(|(start, len)| (&self.bytes[*start..], *len))
    }
}

#[inline(always)]
fn put_varint(mut value: u64, out: &mut [u8]) -> usize {
    let mut len = 0;
    while value >= 0x80 {
        out[len] = value as u8 | 0x80;
        value >>= 7;
        len += 1;
    }
    out[len] = value as u8;
    len + 1
}

#[inline(always)]
fn put_number(number: Option<Number>, out: &mut [u8]) -> usize {
    match number.map(|number| number.as_int().ok_or(number.as_float())) {
        None => put_fixed(None::<[u8; 0]>, out),
        Some(Ok(whole)) => {
            out[0] = PRESENT;
            1 + put_varint(row::zigzag(whole), &mut out[1..])
        }
        Some(Err(float)) => {
            out[0] = FLOAT;
            out[1..9].copy_from_slice(&float.to_le_bytes());
            9
        }
    }
}

#[inline(always)]
fn put_text(text: Option<(&[u8], usize)>, out: &mut [u8]) -> usize {
    let Some((bytes, len)) = text else { return put_fixed(None::<[u8; 0]>, out) };
    let start = put_varint(len as u64 + 1, out);
    match bytes.first_chunk::<{ Bytes32::BYTES }>() {
        Some(window) if len <= Bytes32::BYTES => out[start..start + Bytes32::BYTES].copy_from_slice(window),
        _ => out[start..start + len].copy_from_slice(&bytes[..len]),
    }
    start + len
}

#[inline(always)]
fn put_fixed<const N: usize>(value: Option<[u8; N]>, out: &mut [u8]) -> usize {
    out[0] = if value.is_some() { PRESENT } else { NULL };
    out[1..=N].copy_from_slice(&value.unwrap_or([0; N]));
    if value.is_some() { 1 + N } else { 1 }
}

/// Reads the value at each of `offsets` in `buffer`, and moves the offset past it. Text is not copied.
pub fn decode_column(ty: Type, buffer: &Buffer, offsets: &mut [u32]) -> Column {
    #[inline(always)]
    fn each<T>(bytes: &[u8], offsets: &mut [u32], read: impl Fn(&mut &[u8]) -> T) -> Vec<T> {
        let read_at = |offset: &mut u32| {
            let mut input = &bytes[*offset as usize..];
            let value = read(&mut input);
            *offset = (bytes.len() - input.len()) as u32;
            value
        };
        offsets.iter_mut().map(read_at).collect()
    }
    let size = buffer.len();
    assert!(size < i32::MAX as usize, "{TOO_LARGE}");
    let span = |input: &mut &[u8]| match row::read_bytes(input) {
        Some(text) => Span::new(size - input.len() - text.len(), size - input.len()),
        None => Span::NULL,
    };
    match ty {
        Type::Bool => Column::Bool(each(buffer, offsets, row::read_bool)),
        Type::Number => Column::Number(each(buffer, offsets, row::read_number)),
        Type::Text => Column::Text(Texts::from_spans(buffer.clone(), each(buffer, offsets, span))),
        Type::Time => Column::Time(each(buffer, offsets, |input| row::read_fixed(input).map(i64::from_le_bytes))),
        Type::Date => Column::Date(each(buffer, offsets, |input| row::read_fixed(input).map(i32::from_le_bytes))),
        Type::Bytes => Column::Bytes(Texts::from_spans(buffer.clone(), each(buffer, offsets, span))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_encodes_as_its_values_do_one_by_one() {
        let numbers = [Some(Number::Int(i64::MIN)), None, Some(Number::Float(0.5)), Some(Number::Float(300.0))];
        let texts = [Some("x".repeat(32)), Some("é".repeat(99)), None, Some(String::new())];
        let columns = [
            Column::Bool(vec![None, Some(true), Some(false), None]),
            Column::Number(numbers.into()),
            Column::Text(texts.iter().cloned().collect()),
            Column::Time(vec![Some(-1), Some(i64::MAX), None, Some(0)]),
            Column::Date(vec![Some(3), None, Some(i32::MIN), None]),
            Column::Bytes(texts.iter().rev().cloned().collect()),
        ];
        let mut encoded = EncodedRows::default();
        encoded.encode(&columns.each_ref(), 4);
        for (index, (bytes, len)) in encoded.iter().enumerate() {
            let mut wanted = Vec::new();
            columns.iter().for_each(|column| row::encode(column, index, &mut wanted));
            assert_eq!(bytes[..len], wanted);
        }
        let buffer = Buffer::new(encoded.bytes().into());
        let mut offsets = Vec::from_iter(encoded.places().iter().map(|(start, _)| *start as u32));
        for column in columns {
            let decoded = decode_column(column.ty(), &buffer, &mut offsets);
            (0..4).for_each(|index| assert_eq!(decoded.value(index), column.value(index)));
        }
    }
}
