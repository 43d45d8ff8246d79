//! Files that Polars' own encoder writes, for tests of ours.

use polars_arrow::array::Array;
use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_error::PolarsError;
use polars_parquet::write::{
    CompressionOptions, Compressor, DynIter, DynStreamingIterator, FallibleStreamingIterator, FileWriter,
    StatisticsOptions, Version, WriteOptions, array_to_columns, get_dtype_encoding,
};

pub fn written_by_polars(
    columns: &[(String, Box<dyn Array>)],
    group_rows: usize,
    compression: CompressionOptions,
) -> Vec<u8> {
    let fields = columns.iter().map(|(name, array)| Field::new(name.into(), array.dtype().clone(), true));
    let statistics = StatisticsOptions::default();
    let options = WriteOptions { statistics, version: Version::V1, compression, data_page_size: Some(1000) };
    let mut writer = FileWriter::try_new(Vec::new(), ArrowSchema::from_iter(fields), options).unwrap();
    let total = columns[0].1.len();
    for start in (0..total).step_by(group_rows) {
        let rows = group_rows.min(total - start);
        let chunks =
            Vec::from_iter(columns.iter().zip(writer.parquet_schema().fields()).flat_map(|((_, array), ty)| {
                let encodings = get_dtype_encoding(array.dtype());
                array_to_columns(array.sliced(start, rows), ty.clone(), options, &encodings).unwrap()
            }));
        let chunks = chunks.into_iter().map(move |pages| {
            let pages = Compressor::new(pages.map(|page| Ok(page.unwrap())), compression, Vec::new());
            Ok(DynStreamingIterator::new(pages.map_err(PolarsError::from)))
        });
        writer.write(rows as u64, DynIter::new(chunks)).unwrap();
    }
    writer.end(None).unwrap();
    writer.into_inner()
}
