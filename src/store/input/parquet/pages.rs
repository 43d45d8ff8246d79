//! Decodes the pages of a column that is not nested, a batch at a time. Polars finds and decompresses them.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use polars_error::{PolarsError, PolarsResult};
use polars_parquet::parquet::CowBuffer;
use polars_parquet::parquet::compression::{Compression, DecompressionContext};
use polars_parquet::parquet::metadata::Descriptor;
use polars_parquet::parquet::page::{
    CompressedDataPage, CompressedPage, DataPage, DataPageHeader, FormatEncoding, Page, split_buffer,
};
use polars_parquet::read::{PageReader, decompress};

use super::hybrid::Hybrid;
use super::plain::Stored;
use crate::data::{Buffer, Column, Value};

pub struct Pages {
    stored: Stored,
    descriptor: Descriptor,
    /// The dictionary page's values, and then null.
    dictionary: Column,
    later: std::vec::IntoIter<CompressedPage>,
    context: DecompressionContext,
    current: Option<OpenPage>,
}

struct OpenPage {
    bytes: Buffer,
    rows_left: usize,
    /// 1 for each row that has a value, and 0 for null. A column that cannot be null has none.
    levels: Option<Hybrid>,
    values: Values,
}

enum Values {
    /// From this byte on.
    Plain(usize),
    Codes(Hybrid),
}

fn damaged() -> PolarsError {
    PolarsError::ComputeError("a page does not hold the values that it should".into())
}

fn is_decodable(page: &CompressedPage, stored: &Stored) -> bool {
    let CompressedPage::Data(page) = page else { return false };
    let has_hybrid_levels = match page.header() {
        DataPageHeader::V1(header) => header.definition_level_encoding == FormatEncoding::RLE,
        DataPageHeader::V2(_) => true,
    };
    has_hybrid_levels
        && match page.header().encoding() {
            FormatEncoding::PLAIN => true,
            FormatEncoding::RLE => matches!(stored, Stored::Bool),
            FormatEncoding::PLAIN_DICTIONARY | FormatEncoding::RLE_DICTIONARY => !matches!(stored, Stored::Bool),
            _ => false,
        }
}

impl Pages {
    /// `None` if a page has a rare encoding.
    pub fn new(mut reader: PageReader, stored: Stored, descriptor: Descriptor) -> PolarsResult<Option<Self>> {
        let dictionary_page = reader.read_dict()?.map(CompressedPage::Dict);
        let pages = reader.collect::<Result<Vec<_>, _>>()?;
        if !pages.iter().all(|page| is_decodable(page, &stored)) {
            return Ok(None);
        }
        let mut context = DecompressionContext::Unset;
        let mut dictionary =
            match dictionary_page.map(|page| decompress(page, &mut Vec::new(), &mut context)).transpose()? {
                _ if matches!(stored, Stored::Bool) => Some(Column::Bool(vec![Some(false), Some(true)])),
                Some(Page::Dict(page)) => stored.read(&page.buffer.into_vec().into(), &mut 0, page.num_values),
                _ => stored.read(&Buffer::default(), &mut 0, 0),
            }
            .ok_or_else(damaged)?;
        dictionary.push(&Value::Null);
        Ok(Some(Self {
            stored,
            descriptor,
            dictionary: dictionary.into_dictionary(),
            later: pages.into_iter(),
            context,
            current: None,
        }))
    }

    /// The next `rows` values, which must be at least one. Floats may be infinite.
    pub fn read(&mut self, rows: usize) -> PolarsResult<Column> {
        let mut column = self.read_in_page(rows)?;
        while column.len() < rows {
            column.append(&self.read_in_page(rows - column.len())?);
        }
        Ok(column)
    }

    fn read_in_page(&mut self, most: usize) -> PolarsResult<Column> {
        let mut page = match self.current.take() {
            Some(page) if page.rows_left > 0 => page,
            spent => self.open_next(spent.and_then(|page| Buffer::into_inner(page.bytes)).unwrap_or_default())?,
        };
        let column = page.read(most, &self.stored, &self.dictionary).ok_or_else(damaged);
        self.current = Some(page);
        column
    }

    fn open_next(&mut self, mut spare: Vec<u8>) -> PolarsResult<OpenPage> {
        let Some(CompressedPage::Data(page)) = self.later.next() else { return Err(damaged()) };
        if page.compression() == Compression::Gzip {
            return OpenPage::new(inflated(page, self.descriptor.clone())?, &self.stored).ok_or_else(damaged);
        }
        // Polars is built with little optimisation, and would fill the buffer a byte at a time.
        if spare.len() < page.uncompressed_size() {
            spare = vec![0; page.uncompressed_size()];
        }
        let page = CompressedPage::Data(page);
        let Page::Data(page) = decompress(page, &mut spare, &mut self.context)? else { return Err(damaged()) };
        OpenPage::new(page, &self.stored).ok_or_else(damaged)
    }
}

/// A page may be several gzip members, and Polars would stop after the first.
fn inflated(mut page: CompressedDataPage, descriptor: Descriptor) -> PolarsResult<DataPage> {
    let header = page.header().clone();
    let size = page.uncompressed_size();
    let stored = &page.slice_mut()[..];
    let plain = match &header {
        DataPageHeader::V1(_) => 0,
        DataPageHeader::V2(header) if header.is_compressed == Some(false) => stored.len(),
        DataPageHeader::V2(header) => {
            header.definition_levels_byte_length.saturating_add(header.repetition_levels_byte_length) as usize
        }
    };
    let (levels, packed) = stored.split_at_checked(plain).ok_or_else(damaged)?;
    let mut bytes = levels.to_vec();
    if !packed.is_empty() {
        MultiGzDecoder::new(packed).take(size.saturating_sub(plain) as u64).read_to_end(&mut bytes)?;
    }
    let rows = header.num_values();
    if bytes.len() == size {
        Ok(DataPage::new(header, CowBuffer::Owned(bytes), descriptor, rows))
    } else {
        Err(damaged())
    }
}

impl OpenPage {
    fn new(mut page: DataPage, stored: &Stored) -> Option<Self> {
        let parts = split_buffer(&page).ok()?;
        let end = page.buffer().len();
        let start = end - parts.values.len();
        let has_levels = page.descriptor.max_def_level > 0;
        let levels = if has_levels { Some(Hybrid::new(start - parts.def.len()..start, 1)?) } else { None };
        let values = match (page.header().encoding(), stored) {
            (FormatEncoding::PLAIN, Stored::Bool) => Values::Codes(Hybrid::bits(start..end)),
            (FormatEncoding::PLAIN, _) => Values::Plain(start),
            // Their length in bytes comes first.
            (FormatEncoding::RLE, _) => Values::Codes(Hybrid::new(start + 4..end, 1)?),
            // Their width comes first, unless every row is null.
            _ => Values::Codes(Hybrid::new(start + 1..end, parts.values.first().copied().unwrap_or(0))?),
        };
        Some(Self { rows_left: page.num_values(), bytes: std::mem::take(page.buffer_mut()).into(), levels, values })
    }

    fn read(&mut self, most: usize, stored: &Stored, dictionary: &Column) -> Option<Column> {
        let rows = most.min(self.rows_left);
        self.rows_left -= rows;
        let levels = match &mut self.levels {
            Some(levels) => levels.read(&self.bytes, rows)?,
            None => Vec::new(),
        };
        let present = rows - levels.iter().filter(|level| **level == 0).count();
        match &mut self.values {
            Values::Plain(at) if present == rows => stored.read(&self.bytes, at, rows),
            Values::Plain(at) => {
                let mut values = stored.read(&self.bytes, at, present)?;
                values.push(&Value::Null);
                Some(values.take(&spread(Vec::from_iter(0..present as u32), levels, present as u32)))
            }
            Values::Codes(codes) => {
                let codes = codes.read(&self.bytes, present)?;
                let null = dictionary.len() as u32 - 1;
                let is_valid = codes.iter().fold(true, |all, code| all & (*code < null));
                is_valid.then(|| dictionary.take(&if present == rows { codes } else { spread(codes, levels, null) }))
            }
        }
    }
}

/// One of `codes` for each row that has a value, and `null` for the others.
fn spread(mut codes: Vec<u32>, mut levels: Vec<u32>, null: u32) -> Vec<u32> {
    codes.push(null);
    let mut next = 0;
    for level in &mut levels {
        let is_present = *level != 0;
        *level = std::hint::select_unpredictable(is_present, codes[next], null);
        next += usize::from(is_present);
    }
    levels
}
