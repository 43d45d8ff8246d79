//! Reads Parquet a row group and a column at a time, fetching only those bytes.

mod bounds;
#[cfg(test)]
pub mod fixture;
mod footer;
mod hybrid;
mod leaves;
mod pages;
mod plain;
mod rare;
mod reader;
#[cfg(test)]
mod tests;
mod values;
mod variant;

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use polars_arrow::array::Array;
use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::datatypes::{ArrowSchema, Field as ArrowField};
use polars_error::{PolarsError, PolarsResult};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader, column_iter_to_arrays,
};

use super::{Handle, StoredFile};
use crate::data::{Bounds, Column, Error, Result, Type, Zone};
use bounds::bounds_of;
use footer::read_footer;
use leaves::{Leaf, converted, leaves_of, set_stored_type};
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
    /// The leaves of each column that has any but ordinary ones.
    unusual: HashMap<String, Vec<Leaf>>,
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
        let (metadata, hidden, mut schema) = guarded(&file.name, || {
            let (metadata, hidden) = read_footer(&mut handle.whole())?;
            // Not the Arrow schema that a writer may have added, whose extensions and categories mean nothing here.
            let schema = parquet_to_arrow_schema(metadata.schema().fields());
            Ok((metadata, hidden, schema))
        })?;
        let mut unusual = HashMap::<String, Vec<Leaf>>::new();
        for (column, leaf) in metadata.schema().columns().iter().zip(leaves_of(&metadata, &hidden)) {
            unusual.entry(column.path_in_schema[0].to_string()).or_default().push(leaf);
        }
        unusual.retain(|_, leaves| leaves.iter().any(|leaf| !matches!(leaf, Leaf::Ordinary)));
        for (name, leaves) in &unusual {
            if let Some(field) = schema.get_mut(name) {
                set_stored_type(&mut field.dtype, &mut leaves.iter().copied());
            }
        }
        Ok(Self { name: file.name.clone(), handle, metadata, schema, unusual })
    }

    /// The type of a column that is rare, and not nested.
    fn rare(&self, field: &ArrowField) -> Option<Rare> {
        match self.unusual.get(field.name.as_str())?[..] {
            [Leaf::Rare(rare)] if !field.dtype.is_nested() => Some(rare),
            _ => None,
        }
    }

    pub fn fields(&self) -> Result<Vec<(String, Type)>> {
        let ty = |field: &ArrowField| self.rare(field).map_or_else(|| type_of(&field.dtype), Rare::ty);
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
        let dtype = &self.schema.get(name).filter(|_| !self.unusual.contains_key(name))?.dtype;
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
        let stored =
            self.rare(field).map(Stored::Rare).or_else(|| Stored::of(leaf.physical_type(), &field.dtype, zone));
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
        guarded(&format!("`{name}` of {}", self.name), || {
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
            let values = match self.unusual.get(name) {
                Some(leaves) => converted(&*values, &mut &leaves[..])?,
                None => values,
            };
            Ok(Some((Chunk(values), read)))
        })
    }
}

/// Polars panics on some damaged files and some rare types.
fn guarded<T>(name: &str, read: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    let failed = |cause: &dyn Display| {
        Error::file("read", name, format_args!("it is cut off, corrupt, or a rare kind of Parquet ({cause})"))
    };
    let outcome = caught_silently(read).ok_or_else(|| failed(&"Polars cannot decode it"))?;
    outcome.map_err(|error| match error {
        PolarsError::IO { error, .. } if error.get_ref().is_some_and(|cause| cause.is::<Error>()) => {
            Error::file("read", name, error)
        }
        error => failed(&error),
    })
}

/// `None` if it panics, of which nothing is printed.
fn caught_silently<T>(work: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_SILENT: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_SILENT.get() {
                report(panic);
            }
        }));
    });
    let was_silent = IS_SILENT.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_SILENT.set(was_silent);
    outcome.ok()
}
