//! The Parquet type of each column. Only the last row settles whether numbers are whole.

use std::borrow::Cow;

use polars_arrow::datatypes::{ArrowDataType as DataType, ArrowSchema, Field as ArrowField, TimeUnit};
use polars_parquet::write::{Descriptor, Page};

use super::pages::pages_of;
use crate::data::{Batch, Column, Field, Number, Type};

#[derive(Clone)]
pub struct ColumnType {
    field: Field,
    any_fraction: bool,
    any_too_long_for_a_float: bool,
}

#[derive(Clone)]
pub struct ColumnTypes(pub(super) Vec<ColumnType>);

impl ColumnTypes {
    pub fn new(fields: Vec<Field>) -> Self {
        let unseen = |field| ColumnType { field, any_fraction: false, any_too_long_for_a_float: false };
        Self(fields.into_iter().map(unseen).collect())
    }

    pub fn observe(&mut self, batch: &Batch) {
        for column in self.0.iter_mut().filter(|column| column.field.ty == Type::Number) {
            for number in batch.column(&column.field.column).numbers().iter().flatten() {
                column.any_fraction |= number.as_int().is_none();
                column.any_too_long_for_a_float |= Number::Float(number.as_float()) != *number;
            }
        }
    }

    pub fn schema(&self) -> ArrowSchema {
        self.0
            .iter()
            .map(|column| ArrowField::new(column.field.name.as_str().into(), column.data_type(), true))
            .collect()
    }
}

impl ColumnType {
    fn data_type(&self) -> DataType {
        match self.field.ty {
            Type::Bool => DataType::Boolean,
            Type::Number if !self.any_fraction => DataType::Int64,
            Type::Number if !self.any_too_long_for_a_float => DataType::Float64,
            Type::Date => DataType::Date32,
            Type::Time => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Type::Number | Type::Text | Type::Bytes => DataType::Utf8View,
        }
    }

    pub(super) fn pages(&self, batches: &[Batch], descriptor: &Descriptor) -> Vec<Page> {
        let data_type = self.data_type();
        let parts = Vec::from_iter(batches.iter().map(|batch| match &**batch.column(&self.field.column) {
            Column::Number(numbers) if data_type == DataType::Utf8View => {
                Cow::Owned(Column::Text(numbers.iter().map(|number| number.map(|it| it.to_string())).collect()))
            }
            column => Cow::Borrowed(column),
        }));
        match data_type {
            DataType::Boolean => pages_of(&parts, |part, row| part.bools()[row], descriptor),
            DataType::Int64 => pages_of(&parts, |part, row| part.numbers()[row]?.as_int(), descriptor),
            DataType::Float64 => pages_of(&parts, |part, row| part.numbers()[row].map(Number::as_float), descriptor),
            DataType::Date32 => pages_of(&parts, |part, row| part.dates()[row], descriptor),
            DataType::Timestamp(..) => pages_of(&parts, |part, row| part.times()[row], descriptor),
            _ => pages_of(&parts, |part, row| part.texts().str(row), descriptor),
        }
    }
}
