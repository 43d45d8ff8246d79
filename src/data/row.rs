//! Rows as compact bytes, for keys, shuffles and spill files. Equal values encode alike, so `5` and `5.0` are one key.
//!
//! Types are not stored: the plan knows them. Decoding trusts its input, which only this module wrote.

use super::{Bytes32, Column, Number};

pub(super) const NULL: u8 = 0;
pub(super) const PRESENT: u8 = 1;
pub(super) const FLOAT: u8 = 2;

#[inline(always)]
pub fn write_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
pub fn read_varint(input: &mut &[u8]) -> u64 {
    let mut value = 0;
    let mut shift = 0;
    loop {
        let [byte] = read_array(input);
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return value;
        }
        shift += 7;
    }
}

#[inline(always)]
pub fn write_int(value: i64, out: &mut Vec<u8>) {
    write_varint(zigzag(value), out);
}

/// Small negative numbers as small positive ones.
#[inline(always)]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline(always)]
pub fn read_int(input: &mut &[u8]) -> i64 {
    let zigzag = read_varint(input);
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

#[inline(always)]
pub fn read_array<const N: usize>(input: &mut &[u8]) -> [u8; N] {
    let (bytes, rest) = input.split_first_chunk().expect("an encoded row is whole");
    *input = rest;
    *bytes
}

#[inline(always)]
pub fn write_bytes(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    write_varint(bytes.map_or(0, |bytes| bytes.len() as u64 + 1), out);
    out.extend_from_slice(bytes.unwrap_or_default());
}

/// Like `write_bytes`, for a value as `Texts::onward` gives it.
#[inline(always)]
pub fn write_onward(value: Option<(&[u8], usize)>, out: &mut Vec<u8>) {
    let Some((bytes, len)) = value else { return out.push(NULL) };
    write_varint(len as u64 + 1, out);
    Bytes32::append(bytes, len, out);
}

/// Like `write_bytes`, for what `write` appends.
#[inline(always)]
pub fn write_appended(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.push(0);
    write(out);
    match out.len() - start {
        short @ ..0x80 => out[start] = short as u8,
        long => {
            let mut length = Vec::new();
            write_varint(long as u64, &mut length);
            out.splice(start..=start, length);
        }
    }
}

#[inline(always)]
pub fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = read_varint(input).checked_sub(1)?;
    let (bytes, rest) = input.split_at(len as usize);
    *input = rest;
    Some(bytes)
}

#[inline(always)]
pub fn write_number(number: Option<Number>, out: &mut Vec<u8>) {
    match number.map(|number| number.as_int().ok_or(number.as_float())) {
        None => out.push(NULL),
        Some(Ok(whole)) => {
            out.push(PRESENT);
            write_int(whole, out);
        }
        Some(Err(float)) => {
            out.push(FLOAT);
            out.extend_from_slice(&float.to_le_bytes());
        }
    }
}

#[inline(always)]
pub fn read_number(input: &mut &[u8]) -> Option<Number> {
    match read_array(input) {
        [NULL] => None,
        [PRESENT] => Some(Number::Int(read_int(input))),
        _ => Some(Number::Float(f64::from_le_bytes(read_array(input)))),
    }
}

#[inline(always)]
fn write_fixed<const N: usize>(bytes: Option<[u8; N]>, out: &mut Vec<u8>) {
    out.push(if bytes.is_some() { PRESENT } else { NULL });
    if let Some(bytes) = bytes {
        out.extend_from_slice(&bytes);
    }
}

#[inline(always)]
pub(super) fn read_fixed<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    (read_array(input) == [PRESENT]).then(|| read_array(input))
}

#[inline(always)]
pub(super) fn read_bool(input: &mut &[u8]) -> Option<bool> {
    read_array::<1>(input)[0].checked_sub(PRESENT).map(|value| value == 1)
}

/// Appends one value of a column.
#[inline(always)]
pub fn encode(column: &Column, row: usize, out: &mut Vec<u8>) {
    match column {
        Column::Bool(values) => out.push(values[row].map_or(NULL, |value| PRESENT + u8::from(value))),
        Column::Number(values) => write_number(values[row], out),
        Column::Text(values) | Column::Bytes(values) => write_onward(values.onward(values.span(row)), out),
        Column::Time(values) => write_fixed(values[row].map(i64::to_le_bytes), out),
        Column::Date(values) => write_fixed(values[row].map(i32::to_le_bytes), out),
    }
}

/// Moves one value from the front of `input` to the end of a column.
#[inline(always)]
pub fn decode(input: &mut &[u8], column: &mut Column) {
    match column {
        Column::Bool(values) => values.push(read_bool(input)),
        Column::Number(values) => values.push(read_number(input)),
        Column::Text(values) | Column::Bytes(values) => {
            let before = *input;
            match read_bytes(input).map(<[u8]>::len) {
                Some(len) => {
                    values.push_with(|out| Bytes32::append(&before[before.len() - input.len() - len..], len, out))
                }
                None => values.push(None),
            }
        }
        Column::Time(values) => values.push(read_fixed(input).map(i64::from_le_bytes)),
        Column::Date(values) => values.push(read_fixed(input).map(i32::from_le_bytes)),
    }
}
