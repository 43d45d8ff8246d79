//! Merging each partition's small Parquet files, with their rows in the same order.

use std::path::Path;

use super::staging::Staged;
use super::{Index, IndexWriter};
use crate::data::{BATCH_ROWS, Batch, Column, Field, Result, Value, Zone};
use crate::platform;
use crate::store::Sink;
use crate::store::export::{Export, FileLayout, Format};
use crate::store::input::{self, ParquetFile, StoredFile};

/// A merged file is about this large at most.
const TARGET_BYTES: u64 = 128 << 20;

/// Neighbouring files that become one.
#[derive(Default)]
struct Merge {
    folder: String,
    files: Vec<StoredFile>,
    fields: Vec<Field>,
    bytes: u64,
}

impl Merge {
    /// A column whose type differs between files keeps them apart, so that no value changes.
    fn admits(&self, folder: &str, fields: &[Field], bytes: u64) -> bool {
        let agrees = |field: &Field| self.fields.iter().all(|known| known.name != field.name || known.ty == field.ty);
        self.folder == folder && self.bytes + bytes <= TARGET_BYTES && fields.iter().all(agrees)
    }

    fn copy_rows(&self, sink: &mut dyn Sink, check: &dyn Fn() -> Result<()>) -> Result<()> {
        for file in &self.files {
            let file = ParquetFile::open(file)?;
            for (group, (rows, _)) in file.row_groups().into_iter().enumerate() {
                check()?;
                let chunks = self.fields.iter().map(|field| file.read(group, &field.name, rows));
                let chunks = chunks.collect::<Result<Vec<_>>>()?;
                for start in (0..rows).step_by(BATCH_ROWS) {
                    let count = BATCH_ROWS.min(rows - start);
                    let columns = self.fields.iter().zip(&chunks).map(|(field, chunk)| match chunk {
                        Some((chunk, _)) => (field.column.clone(), chunk.slice(start, count, &Zone::UTC)),
                        None => (field.column.clone(), Column::repeat(field.ty, &Value::Null, count)),
                    });
                    sink.write(&Batch::from_columns(count, columns))?;
                }
            }
        }
        sink.finish()
    }
}

impl Index {
    /// Gives how many files were merged, and into how many. `check` may stop it, which leaves the index as it was.
    pub fn compact(&self, check: &dyn Fn() -> Result<()>) -> Result<(usize, usize)> {
        let mut writer = IndexWriter::open(&self.0)?;
        let staged = Staged::default();
        let mut added = Vec::new();
        let mut removed = Vec::new();
        for merge in self.merges()? {
            let export = Export {
                path: self.0.clone(),
                format: Format::Parquet,
                layout: FileLayout::Parts,
                fields: merge.fields.clone(),
                zone: Zone::UTC,
                threads: 1,
                verbatim: true,
                header: true,
                bom: false,
                delimiter: None,
            };
            // It takes the first file's number, and so its place in the order.
            let first = own_number(&merge.files[0]).unwrap_or_default();
            let stem = format!("part-{first}-{}", writer.next_number());
            merge.copy_rows(&mut *export.sink(staged.draft(self, stem.clone())), check)?;
            added.push(platform::portable(&Path::new(&merge.folder).join(stem + ".parquet")));
            removed.extend(merge.files.into_iter().map(|file| file.name));
        }
        let counts = (removed.len(), added.len());
        if !added.is_empty() {
            writer.commit(added, removed)?;
        }
        Ok(counts)
    }

    fn merges(&self) -> Result<Vec<Merge>> {
        let mut merges: Vec<Merge> = Vec::new();
        for file in input::list(&[".".into()], &self.0)?.0.into_iter().filter(|file| own_number(file).is_some()) {
            let folder = Path::new(&file.name).parent().unwrap_or(Path::new("")).to_string_lossy().into_owned();
            let typed = ParquetFile::open(&file)?.fields()?.into_iter();
            let fields: Vec<_> = typed.map(|(name, ty)| Field::new(&name, name.as_str().into(), ty)).collect();
            let bytes = file.size().unwrap_or(0);
            let mut merge = merges.pop_if(|last| last.admits(&folder, &fields, bytes)).unwrap_or_default();
            for field in fields {
                if merge.fields.iter().all(|known| known.name != field.name) {
                    merge.fields.push(field);
                }
            }
            merge.files.push(file);
            merges.push(Merge { folder, bytes: merge.bytes + bytes, ..merge });
        }
        merges.retain(|merge| merge.files.len() > 1);
        Ok(merges)
    }
}

/// The number of the commit that added a file's first rows, if it is a Parquet file that a commit added.
fn own_number(file: &StoredFile) -> Option<&str> {
    let name = Path::new(&file.name).file_name()?.to_str()?;
    let number = name.strip_prefix("part-")?.strip_suffix(".parquet")?.split('-').next()?;
    (number.len() >= 6 && number.parse::<u64>().is_ok()).then_some(number)
}
