//! A column as compact bytes that are quick to read back: whole numbers in as few bytes as their range needs, and text
//! as a dictionary.

use std::ops::Range;
use std::sync::Arc;

use super::{Buffer, Bytes32, Column, Dictionary, Groups, Number, Span, Texts, Type, row};

const NULL: u8 = 0;
const WHOLE: u8 = 1;
const FLOAT: u8 = 2;

/// Takes a column a batch at a time.
#[derive(Default)]
pub struct Packer {
    /// For each row that is not text, what its value is, and the value as a number.
    kinds: Vec<u8>,
    values: Vec<i64>,
    /// For each row that is.
    codes: Vec<u32>,
    distinct: Groups,
    entry_lengths: Vec<i64>,
    entry_bytes: Vec<u8>,
}

impl Packer {
    pub fn push(&mut self, column: &Column) {
        match column {
            Column::Text(texts) | Column::Bytes(texts) => self.push_texts(column, texts),
            Column::Bool(values) => self.push_values(values, |value| (WHOLE, value.into())),
            Column::Date(values) => self.push_values(values, |value| (WHOLE, value.into())),
            Column::Time(values) => self.push_values(values, |value| (WHOLE, value)),
            Column::Number(values) => self.push_values(values, |value| match value {
                Number::Int(whole) => (WHOLE, whole),
                Number::Float(float) => (FLOAT, float.to_bits() as i64),
            }),
        }
    }

    #[inline(always)]
    fn push_values<T: Copy>(&mut self, values: &[Option<T>], parts: impl Fn(T) -> (u8, i64)) {
        // A null takes a value that widens no range.
        let filler = values.iter().flatten().next().map(|value| parts(*value).1);
        let filler = filler.or(self.values.last().copied()).unwrap_or(0);
        self.kinds.extend(values.iter().map(|value| value.map_or(NULL, |value| parts(value).0)));
        self.values.extend(values.iter().map(|value| value.map_or(filler, |value| parts(value).1)));
    }

    fn push_texts(&mut self, column: &Column, texts: &Texts) {
        let mut codes = Vec::new();
        self.distinct.assign_rows(&[column], texts.len(), &mut codes);
        for (row, code) in codes.iter().enumerate() {
            if *code as usize == self.entry_lengths.len() {
                let text = texts.get(row);
                self.entry_lengths.push(text.map_or(-1, |text| text.len() as i64));
                self.entry_bytes.extend_from_slice(text.unwrap_or_default());
            }
        }
        self.codes.extend(codes);
    }

    /// The size of the distinct texts so far.
    pub fn dictionary_bytes(&self) -> usize {
        self.entry_bytes.len()
    }

    /// The bytes that it holds to tell them apart.
    pub fn distinct_bytes(&self) -> usize {
        self.distinct.memory() + self.entry_bytes.len() + size_of_val(&self.entry_lengths[..])
    }

    /// The bytes that it holds for its rows, besides the distinct texts.
    pub fn row_bytes(&self) -> usize {
        size_of_val(&self.kinds[..]) + size_of_val(&self.values[..]) + size_of_val(&self.codes[..])
    }

    /// Puts its rows in another order.
    pub fn reorder(&mut self, rows: &[u32]) {
        fn take<T: Copy>(values: &mut Vec<T>, rows: &[u32]) {
            if !values.is_empty() {
                *values = rows.iter().map(|row| values[*row as usize]).collect();
            }
        }
        take(&mut self.kinds, rows);
        take(&mut self.values, rows);
        take(&mut self.codes, rows);
    }

    pub fn finish(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        Wholes::write(&self.kinds, &mut bytes);
        match self.codes.is_empty() {
            true => Wholes::write(&self.values, &mut bytes),
            false => Wholes::write(&self.codes, &mut bytes),
        }
        Wholes::write(&self.entry_lengths, &mut bytes);
        bytes.extend_from_slice(&self.entry_bytes);
        bytes.extend_from_slice(&[0; Bytes32::BYTES]);
        bytes
    }
}

/// What a `Packer` gave.
pub struct Packed {
    ty: Type,
    bytes: Buffer,
    kinds: Wholes,
    values: Wholes,
    dictionary: Arc<Dictionary>,
}

impl Packed {
    pub fn new(ty: Type, bytes: Vec<u8>) -> Self {
        let bytes = Buffer::new(bytes);
        let kinds = Wholes::at(&bytes, 0);
        let values = Wholes::at(&bytes, kinds.end());
        let lengths = Wholes::at(&bytes, values.end());
        let mut end = lengths.end();
        let span = |length: i64| {
            let Ok(length) = usize::try_from(length) else { return Span::NULL };
            end += length;
            Span::new(end - length, end)
        };
        let spans = lengths.read(&bytes, 0..lengths.len).map(span).collect();
        let dictionary = Arc::new(Dictionary::distinct(Texts::from_spans(bytes.clone(), spans)));
        Self { ty, bytes, kinds, values, dictionary }
    }

    /// The same values for another run, whose functions' results then go when it does.
    pub fn for_new_run(&self) -> Self {
        Self { bytes: self.bytes.clone(), dictionary: Arc::new(self.dictionary.without_results()), ..*self }
    }

    pub fn column(&self, rows: Range<usize>) -> Column {
        let texts =
            || Texts::from_codes(&self.dictionary, self.values.map(&self.bytes, rows.clone(), |code| code as u32));
        let number = |kind, value| match kind {
            FLOAT => Number::Float(f64::from_bits(value as u64)),
            _ => Number::Int(value),
        };
        match self.ty {
            Type::Text => Column::Text(texts()),
            Type::Bytes => Column::Bytes(texts()),
            Type::Bool => Column::Bool(self.values(rows, |_, value| value != 0)),
            Type::Date => Column::Date(self.values(rows, |_, value| value as i32)),
            Type::Time => Column::Time(self.values(rows, |_, value| value)),
            Type::Number => Column::Number(self.values(rows, number)),
        }
    }

    #[inline(always)]
    fn values<T>(&self, rows: Range<usize>, typed: impl Fn(u8, i64) -> T) -> Vec<Option<T>> {
        if self.kinds.width == 0 && self.kinds.least == i64::from(WHOLE) {
            return self.values.map(&self.bytes, rows, |value| Some(typed(WHOLE, value)));
        }
        let values = self.values.read(&self.bytes, rows.clone());
        let kinds = self.kinds.read(&self.bytes, rows).map(|kind| kind as u8);
        kinds.zip(values).map(|(kind, value)| (kind != NULL).then(|| typed(kind, value))).collect()
    }
}

/// Where some numbers lie, each as its distance from the least, in `width` bytes.
#[derive(Clone, Copy)]
struct Wholes {
    len: usize,
    least: i64,
    width: usize,
    start: usize,
}

impl Wholes {
    fn write<T: Copy + Ord + Into<i64>>(values: &[T], out: &mut Vec<u8>) {
        let least = values.iter().copied().min().map_or(0, T::into);
        let greatest = values.iter().copied().max().map_or(0, T::into);
        let width = (u64::BITS - greatest.abs_diff(least).leading_zeros()).div_ceil(8) as usize;
        // Four bytes are read several times as fast as three.
        let width = if width == 3 { 4 } else { width };
        row::write_varint(values.len() as u64, out);
        row::write_int(least, out);
        out.push(width as u8);
        let start = out.len();
        out.resize(start + values.len() * width + 8, 0);
        for (index, value) in values.iter().enumerate().filter(|_| width > 0) {
            let distance = i64::wrapping_sub((*value).into(), least);
            out[start + index * width..][..8].copy_from_slice(&distance.to_le_bytes());
        }
        out.truncate(start + values.len() * width);
    }

    fn at(bytes: &[u8], at: usize) -> Self {
        let mut rest = &bytes[at..];
        let len = row::read_varint(&mut rest) as usize;
        let least = row::read_int(&mut rest);
        let [width] = row::read_array(&mut rest);
        Self { len, least, width: width.into(), start: bytes.len() - rest.len() }
    }

    fn end(&self) -> usize {
        self.start + self.len * self.width
    }

    /// Like `read`, with loops for the narrow widths that the compiler can vectorise.
    #[inline(always)]
    fn map<T>(&self, bytes: &[u8], rows: Range<usize>, typed: impl Fn(i64) -> T) -> Vec<T> {
        let own = &bytes[self.start + rows.start * self.width..self.start + rows.end * self.width];
        let typed_from = |distance: i64| typed(self.least.wrapping_add(distance));
        match self.width {
            0 => rows.map(|_| typed_from(0)).collect(),
            1 => own.iter().map(|byte| typed_from((*byte).into())).collect(),
            2 => own.as_chunks().0.iter().map(|pair| typed_from(u16::from_le_bytes(*pair).into())).collect(),
            4 => own.as_chunks().0.iter().map(|four| typed_from(u32::from_le_bytes(*four).into())).collect(),
            _ => self.read(bytes, rows).map(typed).collect(),
        }
    }

    /// `bytes` go on for a word past the last.
    #[inline(always)]
    fn read(&self, bytes: &[u8], rows: Range<usize>) -> impl Iterator<Item = i64> {
        let mask = !u64::MAX.unbounded_shl(8 * self.width as u32);
        let Self { least, width, start, .. } = *self;
        rows.map(move |row| {
            let word = u64::from_le_bytes(row::read_array(&mut &bytes[start + row * width..]));
            least.wrapping_add((word & mask) as i64)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Value;

    #[test]
    fn every_type_reads_back_as_it_was_packed() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let ty = [Type::Bool, Type::Number, Type::Text, Type::Time, Type::Date][round % 5];
            let shift = random.u32(..64);
            let nulls = random.u8(..3);
            let value = |_| {
                let whole = random.i64(..) >> shift;
                match ty {
                    _ if random.u8(..2) < nulls => Value::Null,
                    Type::Bool => Value::Bool(whole < 0),
                    Type::Number if round % 2 == 0 && random.bool() => Value::Number(Number::Float(whole as f64 / 8.0)),
                    Type::Number => Value::Number(Number::Int(whole)),
                    Type::Time => Value::Time(whole),
                    Type::Date => Value::Date(whole as i32),
                    _ => Value::Text(whole.to_string().repeat(random.usize(..4))),
                }
            };
            let values = Vec::from_iter((0..round / 2).map(value));
            let mut packer = Packer::default();
            values.chunks(37).for_each(|batch| packer.push(&Column::from_values(ty, batch)));
            let packed = Packed::new(ty, packer.finish());
            let rows = values.len() / 3..values.len();
            let column = packed.column(rows.clone());
            assert_eq!(Vec::from_iter((0..column.len()).map(|row| column.value(row))), values[rows]);
        }
    }
}
