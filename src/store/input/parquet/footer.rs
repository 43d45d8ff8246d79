//! Reads the footer. Polars refuses one that names a logical type it does not know, so those are hidden from it first.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};

use polars_error::PolarsResult;
use polars_parquet::parquet::read::deserialize_metadata;
use polars_parquet::read::{FileMetadata, ParquetError, read_metadata};
use polars_parquet_format::thrift;
use polars_parquet_format::thrift::protocol::{TCompactInputProtocol, TFieldIdentifier, TInputProtocol};

/// The number of each hidden logical type in Parquet's `LogicalType` union, by the path of its field.
pub type HiddenTypes = HashMap<Vec<String>, i16>;

pub const VARIANT: i16 = 16;
pub const GEOMETRY: i16 = 17;
pub const GEOGRAPHY: i16 = 18;

pub fn read_footer(file: &mut (impl Read + Seek)) -> PolarsResult<(FileMetadata, HiddenTypes)> {
    let refusal = match read_metadata(file) {
        Ok(metadata) => return Ok((metadata, HiddenTypes::new())),
        Err(refusal) => refusal,
    };
    // Polars has checked the footer's length by the time that it says this.
    if !refusal.to_string().contains("LogicalType union") {
        return Err(refusal);
    }
    let mut length = [0; 4];
    file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut length)?;
    let mut footer = vec![0; u32::from_le_bytes(length) as usize];
    file.seek(SeekFrom::End(-8 - footer.len() as i64))?;
    file.read_exact(&mut footer)?;
    let hidden = hide_unknown_types(&mut footer).map_err(ParquetError::from)?;
    Ok((deserialize_metadata(footer.into())?, hidden))
}

/// Renumbers each such field of a `SchemaElement` in place, as one that Thrift readers skip.
fn hide_unknown_types(footer: &mut [u8]) -> thrift::Result<HiddenTypes> {
    let mut hidden = HiddenTypes::new();
    // The groups around the next element, from the root down, and how many children each has yet to give.
    let mut groups: Vec<(String, i32)> = Vec::new();
    for element in schema_elements(footer)? {
        while groups.pop_if(|(_, left)| *left <= 0).is_some() {}
        if let Some((_, left)) = groups.last_mut() {
            *left -= 1;
        }
        groups.push((element.name, element.children));
        let Some((header, kind)) = element.logical_type.filter(|(_, kind)| !matches!(kind, 1..=8 | 10..=15)) else {
            continue;
        };
        hidden.insert(groups[1..].iter().map(|(name, _)| name.clone()).collect(), kind);
        // A header's high bits are the step from the last field's number. If they are 0, the number follows.
        match footer[header] >> 4 {
            0 => footer[header + 1] |= 0x40,
            _ => footer[header] |= 0xf0,
        }
    }
    Ok(hidden)
}

#[derive(Default)]
struct Element {
    name: String,
    children: i32,
    /// Where the field's header is, and which member of the union is set.
    logical_type: Option<(usize, i16)>,
}

fn schema_elements(footer: &[u8]) -> thrift::Result<Vec<Element>> {
    let at = Cell::new(0);
    // The limit counts each element of a list as a word.
    let protocol = &mut TCompactInputProtocol::new(Tracked { bytes: footer, at: &at }, footer.len() * 16);
    protocol.read_struct_begin()?;
    loop {
        let field = protocol.read_field_begin()?;
        match field.id {
            Some(2) => break,
            _ => protocol.skip(field.field_type)?,
        }
    }
    (0..protocol.read_list_begin()?.size).map(|_| schema_element(protocol, &at)).collect()
}

fn schema_element(protocol: &mut impl TInputProtocol, at: &Cell<usize>) -> thrift::Result<Element> {
    let mut element = Element::default();
    protocol.read_struct_begin()?;
    loop {
        let header = at.get();
        let field = protocol.read_field_begin()?;
        match field.id {
            None => return protocol.read_struct_end().map(|()| element),
            Some(4) => element.name = protocol.read_string()?,
            Some(5) => element.children = protocol.read_i32()?,
            Some(10) => element.logical_type = Some((header, union_member(protocol)?)),
            Some(_) => protocol.skip(field.field_type)?,
        }
    }
}

fn union_member(protocol: &mut impl TInputProtocol) -> thrift::Result<i16> {
    let mut member = 0;
    protocol.read_struct_begin()?;
    while let TFieldIdentifier { id: Some(id), field_type, .. } = protocol.read_field_begin()? {
        member = id;
        protocol.skip(field_type)?;
    }
    protocol.read_struct_end().map(|()| member)
}

/// A reader whose position can be seen while Thrift owns it.
struct Tracked<'a> {
    bytes: &'a [u8],
    at: &'a Cell<usize>,
}

impl Read for Tracked<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = (&self.bytes[self.at.get()..]).read(into)?;
        self.at.set(self.at.get() + count);
        Ok(count)
    }
}
