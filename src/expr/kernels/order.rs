//! Sort keys: bytes that order as users expect values to, which for text depends on what it looks like.

use std::sync::Arc;

use super::convert::{Misses, read_numbers, read_times};
use crate::data::{Bytes32, Column, DayOrder, DecimalMark, Looks, Reading, Result, Tally, Texts, Type, Zone, sort_key};
use crate::expr::syntax::Direction;
use crate::expr::{Env, Expr, Kernel};

impl Expr {
    /// Bytes that order as users expect the value to (text by its `Reading`), with nulls last.
    pub fn sort_key(self, descending: bool, env: &Env) -> Self {
        self.directed_key(Direction { descending, nulls_first: false }, "the sort key", env)
    }

    pub fn directed_key(self, direction: Direction, label: &str, env: &Env) -> Self {
        let kernel = SortKey { direction, label: label.into(), reading: self.reading, zone: env.zone.clone() };
        Self::kernel(kernel, vec![self], Type::Bytes).folded()
    }

    /// The values' plain ascending keys (`data::sort_key`), end to end.
    pub fn joined_keys(parts: Vec<Self>) -> Self {
        Self::kernel(JoinedKeys, parts, Type::Bytes)
    }

    /// The parts of `joined_keys`, if none can warn or fail, so that it makes no difference for which rows they are computed.
    pub fn as_infallible_keys(&self) -> Option<&[Self]> {
        let is_plain = |value: &Self| value.as_column().is_some() || value.as_constant().is_some();
        let is_infallible = |part: &Self| match part.as_call::<SortKey>() {
            Some((key, args)) => is_plain(&args[0]) && (args[0].ty != Type::Text || !key.may_be_ambiguous()),
            None => is_plain(part),
        };
        let (_, parts) = self.as_call::<JoinedKeys>()?;
        parts.iter().all(is_infallible).then_some(parts)
    }
}

#[derive(Debug, Hash)]
struct JoinedKeys;

impl Kernel for JoinedKeys {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        if let [column] = args
            && let Column::Time(times) = &**column
        {
            return Ok(Column::Bytes(sort_key::of_times(times)));
        }
        Ok(keys(rows, |row, out| args.iter().for_each(|column| sort_key::encode(column, row, false, out))))
    }
}

fn keys(rows: usize, write: impl Fn(usize, &mut Vec<u8>)) -> Column {
    let mut keys = Texts::over(Default::default(), rows);
    keys.reserve_bytes(rows * Bytes32::BYTES);
    (0..rows).for_each(|row| keys.push_with(|out| write(row, out)));
    Column::Bytes(keys)
}

/// More digits make a greater number, leading zeros aside.
fn write_digits(text: &[u8], descending: bool, out: &mut Vec<u8>) {
    let digits = || text.iter().copied().filter(u8::is_ascii_digit).skip_while(|digit| *digit == b'0');
    let key = (digits().count() as u32).to_be_bytes().into_iter().chain(digits());
    out.extend(key.map(|byte| if descending { !byte } else { byte }));
}

#[derive(Debug, Hash)]
struct SortKey {
    direction: Direction,
    label: String,
    reading: Reading,
    zone: Zone,
}

/// The first byte of a key.
enum Class {
    EarlyNull,
    EarlyText,
    Value,
    LateText,
    LateNull,
}

impl Kernel for SortKey {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let column = &*args[0];
        let Direction { descending, nulls_first } = self.direction;
        let read = self.read(column)?;
        let values = read.as_ref().unwrap_or(column);
        // Among numbers or times, a stray word is last either way: it should not head a top ten.
        let words_lead = descending && self.reading.looks == Looks::Unknown;
        Ok(keys(rows, |row, out| {
            if column.is_null(row) {
                out.push(if nulls_first { Class::EarlyNull } else { Class::LateNull } as u8);
            } else if values.is_null(row) {
                out.push(if words_lead { Class::EarlyText } else { Class::LateText } as u8);
                sort_key::encode(column, row, descending, out);
            } else {
                out.push(Class::Value as u8);
                sort_key::encode(values, row, descending, out);
                // Ids too long for an integer can share a float, and then their digits decide.
                if let Some(Column::Number(numbers)) = &read
                    && let Some(huge) = numbers[row].map(|number| number.as_float())
                    && huge.abs() >= i64::MAX as f64
                {
                    write_digits(column.texts().get(row).unwrap_or_default(), descending != (huge < 0.0), out);
                }
            }
        }))
    }
}

impl SortKey {
    fn may_be_ambiguous(&self) -> bool {
        match self.reading.looks {
            Looks::Number => self.reading.decimal_mark == DecimalMark::Unsettled,
            Looks::Time => self.reading.day_order == DayOrder::Unsettled,
            Looks::Unknown | Looks::Words => false,
        }
    }

    /// The numbers or times that text stands for, unless it orders byte by byte.
    fn read(&self, column: &Column) -> Result<Option<Column>> {
        let mut misses = Misses::default();
        let read = match (column, self.reading.looks) {
            (Column::Text(texts), Looks::Number | Looks::Unknown) => read_numbers(texts, self.reading, &mut misses),
            (Column::Text(texts), Looks::Time) => read_times(texts, self.reading, &self.zone, &mut misses),
            _ => return Ok(None),
        };
        if self.reading.looks != Looks::Unknown {
            misses.refuse_ambiguous(&self.label, read.ty())?;
        }
        Ok(Some(read))
    }
}
