//! One column of one row group, a batch at a time.

use super::pages::Pages;
use super::{Chunk, guarded};
use crate::data::{Column, Number, Result, Zone};

pub struct ColumnReader<'a> {
    pub(super) file_name: &'a str,
    pub(super) decoder: Decoder,
    pub stored_bytes: u64,
    /// How many of the values so far were infinite. No number is, so they are null.
    pub infinities: u64,
}

pub(super) enum Decoder {
    Pages(Box<Pages>),
    /// Nested columns, and rare types and encodings, which Polars has decoded whole.
    Whole {
        chunk: Chunk,
        next: usize,
        zone: Zone,
    },
}

impl ColumnReader<'_> {
    /// The next `rows` values, which must be at least one.
    pub fn read(&mut self, rows: usize) -> Result<Column> {
        match &mut self.decoder {
            Decoder::Pages(pages) => {
                let mut column = guarded(self.file_name, || pages.read(rows))?;
                if let Column::Number(numbers) = &mut column {
                    self.infinities += drop_non_finite(numbers);
                }
                Ok(column)
            }
            Decoder::Whole { chunk, next, zone } => {
                *next += rows;
                self.infinities += chunk.infinities(*next - rows, rows);
                Ok(chunk.slice(*next - rows, rows, zone))
            }
        }
    }
}

/// Gives how many were infinite. NaN is how many programs write a missing value, so nothing is lost with it.
fn drop_non_finite(numbers: &mut [Option<Number>]) -> u64 {
    let mut infinities = 0;
    for number in numbers {
        if let Some(Number::Float(value)) = *number
            && !value.is_finite()
        {
            infinities += u64::from(value.is_infinite());
            *number = None;
        }
    }
    infinities
}
