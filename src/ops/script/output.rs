//! The rows that a user's code makes, gathered into batches and given an order.

use crate::data::{BATCH_ROWS, Batch, Column, Field, Name, Result, Texts};
use crate::steps::Downstream;

#[derive(Debug, Hash)]
pub struct Output {
    pub fields: Vec<Field>,
    /// The order key of the first row that the code was given, followed by a count.
    pub order: Name,
    pub input_order: Name,
}

impl Output {
    pub fn names(&self) -> Vec<Name> {
        self.fields.iter().map(|field| field.column.clone()).chain([self.order.clone()]).collect()
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows {
            output: self,
            columns: self.empty_columns(),
            orders: Texts::default(),
            bytes: 0,
            stem: Vec::new(),
            count: 0,
        }
    }

    fn empty_columns(&self) -> Vec<Column> {
        self.fields.iter().map(|field| Column::empty(field.ty)).collect()
    }
}

pub struct Rows<'a> {
    output: &'a Output,
    pub columns: Vec<Column>,
    orders: Texts,
    bytes: usize,
    stem: Vec<u8>,
    count: u64,
}

impl Rows<'_> {
    /// The rows that follow were made from input that starts at this order key.
    pub fn begin(&mut self, input_order: Option<&[u8]>) {
        input_order.unwrap_or_default().clone_into(&mut self.stem);
        self.count = 0;
    }

    /// Ends a row with about `bytes` of text, once a value was added to each column.
    pub fn end_row(&mut self, bytes: usize, out: &mut dyn Downstream) -> Result<()> {
        const BATCH_BYTES: usize = 1 << 20;
        self.orders.push_with(|key| key.extend(self.stem.iter().chain(&self.count.to_be_bytes())));
        self.count += 1;
        self.bytes += bytes;
        if self.orders.len() == BATCH_ROWS || self.bytes > BATCH_BYTES { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let rows = self.orders.len();
        let mut columns = std::mem::replace(&mut self.columns, self.output.empty_columns());
        columns.push(Column::Bytes(std::mem::take(&mut self.orders)));
        self.bytes = 0;
        out.emit(Batch::from_columns(rows, self.output.names().into_iter().zip(columns)))
    }
}
