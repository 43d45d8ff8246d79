//! Values as bytes that compare as the values do, so that any ordering of rows is one `memcmp`.
//!
//! No key is a prefix of another key of the same columns, so keys can be joined end to end.

use super::{Bytes32, Column, Number, Span, Texts};

/// After every value, in either direction.
const NULL: u8 = 0xff;
const PRESENT: u8 = 0x01;

/// Appends the key of one value. A `Bytes` value must itself be made of keys.
#[inline(always)]
pub fn encode(column: &Column, row: usize, descending: bool, out: &mut Vec<u8>) {
    let flip = if descending { u64::MAX } else { 0 };
    match column {
        Column::Bool(values) if let Some(value) = values[row] => write_word(u64::from(value) << 56 ^ flip, 1, out),
        Column::Number(values) if let Some(number) = values[row] => write_number(number, flip, out),
        Column::Time(values) if let Some(time) = values[row] => write_word((time ^ i64::MIN) as u64 ^ flip, 8, out),
        Column::Date(values) if let Some(date) = values[row] => {
            write_word(((date ^ i32::MIN) as u64) << 32 ^ flip, 4, out)
        }
        // UTF-8 has no byte above 0xf4, so adding one to each carries nothing, and frees zero to end the text.
        Column::Text(values) if let Some(text) = values.onward(values.span(row)) => {
            write_bytes(text, |word| word.wrapping_add(u64::from_le_bytes([1; 8])) ^ flip, out);
            out.push(flip as u8);
        }
        Column::Bytes(values) if let Some(key) = values.onward(values.span(row)) => {
            write_bytes(key, |word| word ^ flip, out)
        }
        _ => out.push(NULL),
    }
}

/// What `encode` gives for each time, ascending. Most sorts are by time alone, and these keys need no growing buffer.
pub fn of_times(times: &[Option<i64>]) -> Texts {
    const WIDTH: usize = 9;
    let mut bytes = vec![NULL; times.len() * WIDTH + Bytes32::BYTES];
    let key = |(row, (time, out)): (usize, (&Option<i64>, &mut [u8; WIDTH]))| {
        let Some(time) = time else { return Span::new(row * WIDTH, row * WIDTH + 1) };
        out[0] = PRESENT;
        out[1..].copy_from_slice(&(time ^ i64::MIN).to_be_bytes());
        Span::new(row * WIDTH, (row + 1) * WIDTH)
    };
    let spans = times.iter().zip(bytes.as_chunks_mut().0).enumerate().map(key).collect();
    Texts::from_spans(bytes.into(), spans)
}

/// The time whose ascending key `bytes` start with.
#[inline(always)]
pub fn time_of(bytes: &[u8]) -> Option<i64> {
    let word = bytes.strip_prefix(&[PRESENT])?.first_chunk()?;
    Some(i64::from_be_bytes(*word) ^ i64::MIN)
}

/// The highest `len` bytes of a word.
#[inline(always)]
fn write_word(word: u64, len: usize, out: &mut Vec<u8>) {
    let mut bytes = [PRESENT; 9];
    bytes[1..].copy_from_slice(&word.to_be_bytes());
    out.extend_from_slice(&bytes[..=len]);
}

#[inline(always)]
fn write_number(number: Number, flip: u64, out: &mut Vec<u8>) {
    let (float, remainder) = number.float_and_remainder();
    let bits = float.to_bits() as i64;
    write_word((bits ^ ((bits >> 63) | i64::MIN)) as u64 ^ flip, 8, out);
    out.extend_from_slice(&(remainder ^ i16::MIN ^ flip as i16).to_be_bytes());
}

/// The first `len` of `bytes`, changed eight at a time.
#[inline(always)]
fn write_bytes((bytes, len): (&[u8], usize), change: impl Fn(u64) -> u64, out: &mut Vec<u8>) {
    out.push(PRESENT);
    let end = out.len() + len;
    let mut start = 0;
    while start < len {
        let Bytes32([a, b, c, d]) = Bytes32::of(&bytes[start..]);
        out.extend_from_slice(&Bytes32([change(a), change(b), change(c), change(d)]).bytes());
        start += Bytes32::BYTES;
    }
    out.truncate(end);
}
