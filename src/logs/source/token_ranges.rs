//! Scanning one range of tokens of a Cassandra table.

use super::{OFFSET_BITS, Output, Source};
use crate::data::{Column, Result, Tally, Type, Value};
use crate::store::cassandra::CassandraTable;

/// A row's offset is its range, above its number within that.
const ROW_BITS: u32 = OFFSET_BITS - 8;

impl Output<'_> {
    pub(super) fn read_range(
        &mut self,
        table: &CassandraTable,
        range: usize,
        stored: &[String],
        tally: &mut Tally,
    ) -> Result<()> {
        let source = self.source;
        let fields = Vec::from_iter(stored.iter().map(|name| (name.as_str(), source.type_of(name))));
        let mut next = (range as u64) << ROW_BITS;
        table.scan(range, &fields, &mut |page| {
            tally.counts.bytes_read += page.bytes;
            tally.counts.records += page.rows as u64;
            tally.lines += page.rows as u64;
            for (name, count) in stored.iter().zip(page.out_of_range) {
                let description =
                    format!("of `{name}` held an infinity, or a time outside the years 0 to 9999: taken as null");
                tally.count(count, "value", &description, None);
            }
            let first = next;
            next += page.rows as u64;
            self.emit(page.columns.into_iter(), (0..page.rows).map(|row| first + row as u64), tally)
        })
    }
}

impl Source {
    pub(super) fn type_of(&self, name: &str) -> Type {
        self.fields.iter().find(|field| field.name == name).map_or(Type::Text, |field| field.ty)
    }

    /// The rows that are at these offsets now, each as JSON, with its number in its range.
    pub(super) fn table_rows_at(&self, url: &str, offsets: &[u64]) -> Result<Vec<(u64, String)>> {
        let table = CassandraTable::open(url)?;
        let fields = Vec::from_iter(table.columns.iter().map(|column| (column.name.as_str(), column.ty())));
        let mut found = Vec::new();
        for offsets in offsets.chunk_by(|one, next| one >> ROW_BITS == next >> ROW_BITS) {
            let mut wanted = offsets.iter().map(|offset| (offset % (1 << ROW_BITS)) as usize).peekable();
            let mut first = 0;
            table.scan((offsets[0] >> ROW_BITS) as usize, &fields, &mut |page| {
                while let Some(row) = wanted.next_if(|row| *row < first + page.rows) {
                    let member = |((name, _), column): (&(&str, Type), &Column)| {
                        let value = column.value(row - first);
                        (name.to_string(), (value != Value::Null).then(|| value.to_text(&self.zone)))
                    };
                    let object = serde_json::Value::from_iter(fields.iter().zip(&page.columns).map(member));
                    found.push((row as u64 + 1, object.to_string()));
                }
                first += page.rows;
                Ok(())
            })?;
            found.extend(wanted.map(|row| (row as u64 + 1, "The table has changed, and this row is gone.".into())));
        }
        Ok(found)
    }
}
