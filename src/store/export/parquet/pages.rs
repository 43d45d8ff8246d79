//! One column of one row group as pages. Polars compresses and writes them.
//!
//! It could encode them too, but its kernels are built without optimisation.

use std::borrow::Cow;

use polars_parquet::parquet::CowBuffer;
use polars_parquet::parquet::encoding::hybrid_rle;
use polars_parquet::parquet::page::{DataPage, DataPageHeader, DataPageHeaderV1, DictPage};
use polars_parquet::parquet::statistics::ParquetStatistics;
use polars_parquet::write::{Descriptor, Encoding, Page};

use super::plain::Plain;
use crate::data::{Column, Groups};

const PAGE_BYTES: usize = 1 << 20;
const MOST_DISTINCT_PERCENT: usize = 75;

/// `value` gives a row of one of the `parts`.
pub fn pages_of<'a, T: Plain>(
    parts: &'a [Cow<Column>],
    value: impl Fn(&'a Column, usize) -> Option<T>,
    descriptor: &Descriptor,
) -> Vec<Page> {
    if let Some(pages) = with_dictionary(parts, &value, descriptor) {
        return pages;
    }
    let mut pages = Vec::new();
    let mut is_present = Vec::new();
    let mut values = Vec::new();
    let mut bytes = 0;
    for (index, part) in parts.iter().enumerate() {
        for value in (0..part.len()).map(|row| value(part, row)) {
            is_present.push(value.is_some());
            bytes += value.map_or(0, T::size);
            values.extend(value);
        }
        if bytes >= PAGE_BYTES || index + 1 == parts.len() {
            let mut page = levels(&is_present);
            page.reserve(bytes);
            T::write_all(&values, &mut page);
            pages.push(data_page(page, Encoding::Plain, &is_present, &values, descriptor));
            is_present.clear();
            values.clear();
            bytes = 0;
        }
    }
    pages
}

/// `None` if the values hardly repeat.
fn with_dictionary<'a, T: Plain>(
    parts: &'a [Cow<Column>],
    value: impl Fn(&'a Column, usize) -> Option<T>,
    descriptor: &Descriptor,
) -> Option<Vec<Page>> {
    if !T::HAS_DICTIONARY {
        return None;
    }
    let rows: usize = parts.iter().map(|part| part.len()).sum();
    let mut groups = Groups::default();
    let mut row_groups = Vec::new();
    // Null is a group, but has no entry.
    let mut group_codes: Vec<Option<u32>> = Vec::new();
    let mut entries = Vec::new();
    let mut bytes = 0;
    let mut is_present = Vec::with_capacity(rows);
    let mut codes = Vec::with_capacity(rows);
    for part in parts {
        groups.assign_rows(&[part], part.len(), &mut row_groups);
        for (row, group) in row_groups.iter().enumerate() {
            if *group as usize == group_codes.len() {
                let entry = value(part, row);
                group_codes.push(entry.map(|_| entries.len() as u32));
                bytes += entry.map_or(0, T::size);
                entries.extend(entry);
            }
            let code = group_codes[*group as usize];
            is_present.push(code.is_some());
            codes.extend(code);
        }
        if bytes > PAGE_BYTES || entries.len() * 100 > rows * MOST_DISTINCT_PERCENT {
            return None;
        }
    }
    let width = (entries.len().checked_sub(1)?.max(1)).ilog2() + 1;
    let mut dictionary = Vec::with_capacity(bytes);
    T::write_all(&entries, &mut dictionary);
    let mut page = levels(&is_present);
    page.push(width as u8);
    hybrid_rle::encode(&mut page, codes.into_iter(), width).expect("a vector takes any bytes");
    Some(vec![
        Page::Dict(DictPage::new(CowBuffer::Owned(dictionary), entries.len(), false)),
        data_page(page, Encoding::RleDictionary, &is_present, &entries, descriptor),
    ])
}

/// The start of a page: which rows have a value, after the length of that.
fn levels(is_present: &[bool]) -> Vec<u8> {
    let mut page = vec![0; size_of::<u32>()];
    hybrid_rle::encode(&mut page, is_present.iter().copied(), 1).expect("a vector takes any bytes");
    let length = (page.len() - size_of::<u32>()) as u32;
    page[..size_of::<u32>()].copy_from_slice(&length.to_le_bytes());
    page
}

fn data_page<T: Plain>(
    bytes: Vec<u8>,
    encoding: Encoding,
    is_present: &[bool],
    values: &[T],
    descriptor: &Descriptor,
) -> Page {
    let least = values.iter().copied().reduce(|least, value| if value < least { value } else { least });
    let greatest = values.iter().copied().reduce(|greatest, value| if value > greatest { value } else { greatest });
    let statistics = ParquetStatistics {
        null_count: Some(is_present.iter().filter(|is_present| !**is_present).count() as i64),
        min_value: least.map(T::lower_bound),
        max_value: greatest.map(T::upper_bound),
        distinct_count: None,
        min: None,
        max: None,
        is_min_value_exact: None,
        is_max_value_exact: None,
    };
    let header = DataPageHeader::V1(DataPageHeaderV1 {
        num_values: is_present.len() as i32,
        encoding: encoding.into(),
        definition_level_encoding: Encoding::Rle.into(),
        repetition_level_encoding: Encoding::Rle.into(),
        statistics: Some(statistics),
    });
    Page::Data(DataPage::new(header, CowBuffer::Owned(bytes), descriptor.clone(), is_present.len()))
}
