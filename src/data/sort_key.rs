//! Values as bytes that compare as the values do, so that any ordering of rows is one `memcmp`.
//!
//! No key is a prefix of another key of the same columns, so keys can be joined end to end.

use super::{Column, Number, Window};

/// After every value, in either direction.
const NULL: u8 = 0xff;
const PRESENT: u8 = 0x01;

/// Appends the key of one value. A `Bytes` value must itself be made of keys.
#[inline(always)]
pub fn encode(column: &Column, row: usize, descending: bool, out: &mut Vec<u8>) {
    if column.is_null(row) {
        return out.push(NULL);
    }
    out.push(PRESENT);
    let start = out.len();
    match column {
        Column::Bool(values) => out.push(u8::from(values[row] == Some(true))),
        Column::Number(values) => write_number(values[row].unwrap_or(Number::Int(0)), out),
        Column::Text(values) => write_text(values.get(row).unwrap_or_default(), out),
        Column::Time(values) => out.extend_from_slice(&(values[row].unwrap_or(0) ^ i64::MIN).to_be_bytes()),
        Column::Date(values) => out.extend_from_slice(&(values[row].unwrap_or(0) ^ i32::MIN).to_be_bytes()),
        Column::Bytes(values) => {
            let (bytes, len) = values.onward(values.spans()[row]).unwrap_or_default();
            Window::append(bytes, len, out);
        }
    }
    if descending {
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

#[inline(always)]
fn write_number(number: Number, out: &mut Vec<u8>) {
    let (float, remainder) = number.float_and_remainder();
    let bits = float.to_bits() as i64;
    out.extend_from_slice(&(bits ^ ((bits >> 63) | i64::MIN)).to_be_bytes());
    out.extend_from_slice(&(remainder ^ i16::MIN).to_be_bytes());
}

/// UTF-8 has no byte above 0xf4, so adding one to each frees zero to end the text.
#[inline(always)]
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    out.extend(text.iter().map(|byte| byte.saturating_add(1)));
    out.push(0);
}
