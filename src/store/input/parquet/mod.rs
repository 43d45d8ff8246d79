//! Reads Parquet a row group and a column at a time, fetching only those bytes.

mod bounds;
#[cfg(test)]
pub mod fixture;
mod hybrid;
mod pages;
mod plain;
mod rare;
mod reader;
#[cfg(test)]
mod tests;
mod values;

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use polars_arrow::array::Array;
use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field as ArrowField, TimeUnit as ArrowTimeUnit};
use polars_error::{PolarsError, PolarsResult};
use polars_parquet::read::schema::{SchemaInferenceOptions, parquet_to_arrow_schema_with_options};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader, PhysicalType, column_iter_to_arrays,
    read_metadata,
};

use super::{Handle, StoredFile};
use crate::data::{Bounds, Column, Error, Result, Type, Zone};
use bounds::bounds_of;
use pages::Pages;
use plain::Stored;
use rare::Rare;
use reader::{ColumnReader, Decoder};
use values::{column_of, type_of};

pub struct ParquetFile {
    name: String,
    handle: Handle,
    metadata: FileMetadata,
    schema: ArrowSchema,
    /// The columns that Polars must not be asked about. `None` for one that has a rare type nested in it.
    rare: HashMap<String, Option<Rare>>,
}

/// One column of one row group, decoded.
pub struct Chunk(Box<dyn Array>);

impl Chunk {
    pub fn slice(&self, start: usize, rows: usize, zone: &Zone) -> Column {
        column_of(&*self.0.sliced(start, rows.min(self.0.len() - start)), zone)
    }

    fn infinities(&self, start: usize, rows: usize) -> u64 {
        values::infinities(&*self.0.sliced(start, rows.min(self.0.len() - start)))
    }
}

impl ParquetFile {
    pub fn open(file: &StoredFile) -> Result<Self> {
        let handle = file.open()?;
        let (metadata, mut schema) = guarded(&file.name, || {
            let metadata = read_metadata(&mut handle.whole())?;
            // Nanoseconds would not reach the year 9999, which Spark writes for "never".
            let options = SchemaInferenceOptions { int96_coerce_to_timeunit: ArrowTimeUnit::Microsecond };
            // Not the Arrow schema that a writer may have added, whose extensions and categories mean nothing here.
            let schema = parquet_to_arrow_schema_with_options(metadata.schema().fields(), &Some(options));
            Ok((metadata, schema))
        })?;
        let mut rare = HashMap::new();
        for leaf in metadata.schema().columns() {
            let Some(field) = leaf.path_in_schema.first().and_then(|name| schema.get_mut(name)) else { continue };
            let stored_as = &leaf.descriptor.primitive_type;
            let is_flat = leaf.path_in_schema.len() == 1 && leaf.descriptor.max_rep_level == 0;
            if let Some(kind) = Rare::of(stored_as) {
                rare.insert(field.name.to_string(), is_flat.then_some(kind));
            } else if is_flat && stored_as.physical_type == PhysicalType::Int96 {
                // The type names no zone, but Spark and Hive write it in UTC.
                field.dtype = ArrowDataType::Timestamp(ArrowTimeUnit::Microsecond, Some("UTC".into()));
            }
        }
        Ok(Self { name: file.name.clone(), handle, metadata, schema, rare })
    }

    pub fn fields(&self) -> Result<Vec<(String, Type)>> {
        let ty = |field: &ArrowField| match self.rare.get(field.name.as_str()) {
            Some(rare) => rare.map_or(Type::Text, Rare::ty),
            None => type_of(&field.dtype),
        };
        let typed = |field: &ArrowField| (field.name.to_string(), ty(field));
        guarded(&self.name, || Ok(self.schema.iter_values().map(typed).collect()))
    }

    /// Each row group's rows and stored bytes.
    pub fn row_groups(&self) -> Vec<(usize, u64)> {
        self.metadata.row_groups.iter().map(|group| (group.num_rows(), group.compressed_size() as u64)).collect()
    }

    /// What the footer says of a column's values in a row group.
    pub fn bounds(&self, group: usize, name: &str) -> Option<Bounds> {
        let group = &self.metadata.row_groups[group];
        let dtype = &self.schema.get(name).filter(|_| !self.rare.contains_key(name))?.dtype;
        let statistics = group.columns_under_root_iter(name)?.next()?.statistics(&self.metadata.footer_buf)?;
        bounds_of(statistics.ok()?, dtype, group.num_rows())
    }

    /// `None` if there is no such column. `zone` is that of times that have none.
    pub fn column(&self, group: usize, name: &str, zone: &Zone) -> Result<Option<ColumnReader<'_>>> {
        let reader =
            |decoder, stored_bytes| ColumnReader { file_name: &self.name, decoder, stored_bytes, infinities: 0 };
        if let Some((pages, stored_bytes)) = guarded(&self.name, || self.flat_pages(group, name, zone))? {
            return Ok(Some(reader(Decoder::Pages(Box::new(pages)), stored_bytes)));
        }
        let whole = self.read(group, name, self.metadata.row_groups[group].num_rows())?;
        Ok(whole
            .map(|(chunk, stored_bytes)| reader(Decoder::Whole { chunk, next: 0, zone: zone.clone() }, stored_bytes)))
    }

    /// A column's pages and their stored bytes, unless it needs Polars to decode it.
    fn flat_pages(&self, group: usize, name: &str, zone: &Zone) -> PolarsResult<Option<(Pages, u64)>> {
        let leaf = self.metadata.row_groups[group].columns_under_root_iter(name).and_then(|mut leaves| leaves.next());
        let Some((leaf, field)) = leaf.zip(self.schema.get(name)) else { return Ok(None) };
        let stored = match self.rare.get(name) {
            Some(rare) => rare.map(Stored::Rare),
            None => Stored::of(leaf.physical_type(), &field.dtype, zone),
        };
        let Some(stored) = stored else { return Ok(None) };
        let (pages, stored_bytes) = self.fetch(leaf)?;
        Ok(Pages::new(pages, stored, leaf.descriptor().descriptor.clone())?.map(|pages| (pages, stored_bytes)))
    }

    fn fetch(&self, leaf: &ColumnChunkMetadata) -> PolarsResult<(PageReader, u64)> {
        /// A damaged footer may give any size.
        const MOST_RESERVED: u64 = 256 << 20;
        let range = leaf.byte_range();
        let mut bytes = Vec::with_capacity(range.end.saturating_sub(range.start).min(MOST_RESERVED) as usize);
        let size = self.handle.range(range).read_to_end(&mut bytes)? as u64;
        Ok((PageReader::new(Cursor::new(bytes.into()), leaf, Vec::new(), usize::MAX), size))
    }

    /// The first `rows` values, and how many bytes were read for them. `None` if there is no such column.
    pub fn read(&self, group: usize, name: &str, rows: usize) -> Result<Option<(Chunk, u64)>> {
        let Some(field) = self.schema.get(name) else { return Ok(None) };
        if self.rare.contains_key(name) {
            let cause = format_args!("`{name}` holds 16-bit floats, intervals or very long decimals in a rare form");
            return Err(Error::file("read", &self.name, cause).with_help("ask only for the other columns"));
        }
        guarded(&self.name, || {
            let mut pages = Vec::new();
            let mut types = Vec::new();
            let mut read = 0;
            for leaf in self.metadata.row_groups[group].columns_under_root_iter(name).into_iter().flatten() {
                let stored_as = &leaf.descriptor().descriptor.primitive_type;
                let (reader, size) = self.fetch(leaf)?;
                read += size;
                pages.push(BasicDecompressor::new(reader, Vec::new()));
                types.push(stored_as);
            }
            let first = Some(Filter::new_limited(rows));
            let (arrays, _) = column_iter_to_arrays(pages, types, field.clone(), first)?;
            let values = concatenate(&Vec::from_iter(arrays.iter().map(|array| &**array)))?;
            if values.len() != rows {
                return Err(PolarsError::ComputeError(format!("`{name}` lacks some of its rows").into()));
            }
            Ok(Some((Chunk(values), read)))
        })
    }
}

/// Polars panics on some damaged files and some rare types.
fn guarded<T>(name: &str, read: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    let failed = |cause: &dyn Display| {
        Error::file("read", name, format_args!("it is cut off, corrupt, or a rare kind of Parquet ({cause})"))
    };
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| failed(&"Polars cannot decode it"))?;
    outcome.map_err(|error| match error {
        PolarsError::IO { error, .. } if error.get_ref().is_some_and(|cause| cause.is::<Error>()) => {
            Error::file("read", name, error)
        }
        error => failed(&error),
    })
}
