//! Arrow's IPC stream. Its columns have the types that they would have in Parquet, and times keep their zone.

use std::io::Write;
use std::sync::Arc;

use polars_arrow::array::{Array, BooleanArray, PrimitiveArray, Utf8Array};
use polars_arrow::datatypes::{ArrowDataType as DataType, ArrowSchema, Field as ArrowField};
use polars_arrow::io::ipc::write::{StreamWriter, WriteOptions};
use polars_arrow::record_batch::RecordBatch;
use polars_error::PolarsResult;

use super::parquet::ColumnTypes;
use crate::data::{Batch, Column, Error, Field, Number, Result, Zone};

pub fn write_arrow(fields: &[Field], zone: &Zone, batches: &[Batch], out: impl Write) -> Result<()> {
    write(fields, zone, batches, out).map_err(|cause| Error::run(format!("cannot hand over the result: {cause}")))
}

fn write(fields: &[Field], zone: &Zone, batches: &[Batch], out: impl Write) -> PolarsResult<()> {
    let mut types = ColumnTypes::new(fields.to_vec());
    batches.iter().for_each(|batch| types.observe(batch));
    let in_stream = |field: &ArrowField| {
        let dtype = match &field.dtype {
            DataType::Timestamp(unit, _) => DataType::Timestamp(*unit, Some(zone.name().into())),
            // Not every reader of Arrow knows views.
            DataType::Utf8View => DataType::Utf8,
            other => other.clone(),
        };
        ArrowField::new(field.name.clone(), dtype, true)
    };
    let schema: Arc<ArrowSchema> = Arc::new(types.schema().iter_values().map(in_stream).collect());
    let mut writer = StreamWriter::new(out, WriteOptions { compression: None });
    writer.start(&schema, None)?;
    for batch in batches.iter().filter(|batch| batch.rows() > 0 && !fields.is_empty()) {
        let arrays = fields.iter().zip(schema.iter_values());
        let arrays = arrays.map(|(field, typed)| array(batch.column(&field.column), typed.dtype.clone(), zone));
        writer.write(&RecordBatch::try_new(batch.rows(), schema.clone(), arrays.collect())?, None)?;
    }
    writer.finish()?;
    Ok(writer.into_inner().flush()?)
}

fn array(column: &Column, dtype: DataType, zone: &Zone) -> Box<dyn Array> {
    let rows = 0..column.len();
    let numbers = || column.numbers().iter().copied();
    match (&dtype, column) {
        (DataType::Boolean, _) => BooleanArray::from(column.bools()).boxed(),
        (DataType::Int64, _) => PrimitiveArray::from_iter(numbers().map(|number| number?.as_int())).boxed(),
        (DataType::Float64, _) => PrimitiveArray::from_iter(numbers().map(|it| it.map(Number::as_float))).boxed(),
        (DataType::Date32, _) => PrimitiveArray::from(column.dates()).to(dtype).boxed(),
        (DataType::Timestamp(..), _) => PrimitiveArray::from(column.times()).to(dtype).boxed(),
        (_, Column::Text(texts)) => Utf8Array::<i32>::from_iter(rows.map(|row| texts.str(row))).boxed(),
        _ => {
            let spelt = |row| (!column.is_null(row)).then(|| column.value(row).to_text(zone));
            Utf8Array::<i32>::from_iter(rows.map(spelt)).boxed()
        }
    }
}
