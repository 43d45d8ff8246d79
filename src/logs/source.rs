//! Files that read alike, and extracting fields from their splits.

mod row_groups;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::extent::Extents;
use super::format::Format;
use super::probe::Probe;
use super::sample::SampledField;
use super::scan::{Block, Blocks, Scanner};
use super::split::{Part, Split};
use super::{Branch, Section, roles};
use crate::data::{Column, Error, Number, Result, Tally, Type, Value, Zone};
use crate::store::input::StoredFile;

/// The field that says where a record is: its file's index in the cell, times 2^44, plus its offset. A number.
pub const POSITION: &str = "#position";
pub(super) const OFFSET_BITS: u32 = 44;

/// Files of one format, ready to be cut and scanned.
#[derive(Clone)]
pub struct Source {
    pub(super) files: Vec<SourceFile>,
    pub format: Arc<Format>,
    /// The fields that the scanner was seen to find.
    pub fields: Vec<SampledField>,
    /// Those that it looks for although no sample had them.
    pub unsampled: Vec<String>,
    /// What the objects among the fields hold, each with its path.
    pub members: Vec<(Vec<String>, SampledField)>,
    /// The virtual fields and roles, each after those that it is made from.
    pub tree: Vec<Branch>,
    /// For each role, expressions that usual names suggest, best first.
    pub role_candidates: BTreeMap<String, Vec<String>>,
    /// The roles that nothing plays, each with what to tell a question that needs it.
    pub missing: Vec<(String, Error)>,
    /// Whether records may have yet other fields.
    pub is_open: bool,
    /// Fields that may be slips of the pen, each with the warning to give unless some record has it.
    pub(super) watched: Vec<(String, String)>,
    pub(super) warnings: Vec<String>,
    /// That of a Parquet file's local times.
    pub(super) zone: Zone,
    pub(super) extents: Extents,
    /// What filters rule out.
    pub(super) skipped: BTreeSet<Section>,
}

#[derive(Clone)]
pub(super) struct SourceFile {
    /// Its index among all the files of its cell.
    pub number: usize,
    pub probe: Arc<Probe>,
}

/// What scanning depends on besides a split and its file's layout. It leaves out the files, since it is a cache key.
impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Source").field(&self.format).field(&self.watched).field(&self.zone).finish()
    }
}

type Emit<'a> = &'a mut dyn FnMut(usize, Vec<Column>, &mut Tally) -> Result<()>;

impl Source {
    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// What messages call a file.
    pub fn file_name(&self, file: usize) -> &str {
        &self.files[file].probe.content.name
    }

    pub fn stored_files(&self) -> impl Iterator<Item = &StoredFile> {
        self.files.iter().map(|file| &file.probe.content.file)
    }

    /// The size of all files as stored, or `None` for a pipe.
    pub fn stored_bytes(&self) -> Option<u64> {
        self.files.iter().map(|file| file.probe.content.stored_bytes()).sum()
    }

    /// Whether the scanner or the tree has a field of that name.
    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        let scanned = self.fields.iter().map(|field| &field.name).chain(&self.unsampled);
        self.tree.iter().map(|branch| &branch.name).chain(scanned)
    }

    /// The expression that shows whether a record is one of `bots` or `assets`: its user agent or its path.
    pub fn telltale(&self, kind: &str) -> Option<String> {
        let named = self.names().filter_map(|name| Some((roles::rank(kind, name)?, name))).min();
        let member = || roles::candidates(kind, &[], &self.members).into_iter().next();
        named.map(|(_, name)| crate::expr::quote_field(name)).or_else(member)
    }

    /// Emits a split's records a block at a time: how many, and a column for each of `fields`.
    pub fn scan(&self, split: &Split, fields: &[String], tally: &mut Tally, emit: Emit) -> Result<()> {
        let file = &self.files[split.file];
        let content = &file.probe.content;
        if split.is_first {
            let extent = self.to_read(split.file);
            tally.lines += extent.lines_before;
            let own =
                file.probe.warnings.iter().cloned().chain(file.probe.unlisted_keys_warning()).chain(extent.warning);
            own.chain(self.warnings.iter().cloned()).for_each(|warning| tally.warn(&warning));
            let skipped = file.probe.layout.as_ref().map_or(0, |layout| layout.skipped);
            (tally.lines, tally.counts.skipped) = (tally.lines + skipped, tally.counts.skipped + skipped);
        }
        if split.was_replaced {
            tally.warn(&format!(
                "{} was rotated while it was being read: run again to be sure of every line",
                content.name
            ));
        }
        let is_stored = |name: &&String| *name != POSITION && file.probe.partitions.iter().all(|(own, _)| own != *name);
        let stored: Vec<String> = fields.iter().filter(is_stored).cloned().collect();
        let mut output = Output { source: self, file, fields, emit };
        match &split.part {
            Part::Range { handle, range, syntax } => {
                let mut blocks = Blocks::new(handle.range(range.clone()), syntax.framing(), range.start);
                let mut scanner = Scanner::new(syntax.as_ref().clone(), stored);
                while let Some(block) = blocks.next(u64::MAX).map_err(|error| content.failure(&error))? {
                    split.note_scanned(&block);
                    output.scan(&mut scanner, &block, tally)?;
                }
                if blocks.offset() < range.end {
                    tally.warn(&format!(
                        "{} was truncated while it was being read: some of its lines are missing",
                        content.name
                    ));
                }
            }
            Part::Blocks { blocks, syntax } => {
                let mut scanner = Scanner::new(syntax.clone(), stored);
                blocks.iter().try_for_each(|block| output.scan(&mut scanner, block, tally))?;
            }
            Part::RowGroup { file, group, rows } => return output.read_group(file, *group, rows, &stored, tally),
        }
        tally.counts.bytes_read += split.stored_bytes;
        Ok(())
    }
}

/// Adds what a file's records do not hold themselves, and passes them on.
struct Output<'a> {
    source: &'a Source,
    file: &'a SourceFile,
    fields: &'a [String],
    emit: Emit<'a>,
}

impl Output<'_> {
    fn scan(&mut self, scanner: &mut Scanner, block: &Block, tally: &mut Tally) -> Result<()> {
        let scanned = scanner.scan(block, None, tally);
        let offsets = scanned.starts.iter().map(|start| block.offset + u64::from(*start));
        self.emit(scanned.columns.into_iter().map(Column::Text), offsets, tally)
    }

    fn emit(
        &mut self,
        mut stored: impl Iterator<Item = Column>,
        offsets: impl ExactSizeIterator<Item = u64> + Clone,
        tally: &mut Tally,
    ) -> Result<()> {
        let (rows, base) = (offsets.len(), (self.file.number as u64) << OFFSET_BITS);
        let column = |name: &String| match self.file.probe.partitions.iter().find(|(own, _)| own == name) {
            Some((_, value)) => Column::repeat(Type::Text, &value.clone().map_or(Value::Null, Value::Text), rows),
            None if name == POSITION => {
                Column::Number(offsets.clone().map(|offset| Some(Number::Int((base + offset) as i64))).collect())
            }
            None => stored.next().expect("each stored field has a column"),
        };
        let columns: Vec<Column> = self.fields.iter().map(column).collect();
        for (name, warning) in &self.source.watched {
            if let Some(column) = self.fields.iter().position(|field| field == name).map(|index| &columns[index]) {
                tally.warn_unless((0..rows).any(|row| !column.is_null(row)), warning);
            }
        }
        if rows == 0 { Ok(()) } else { (self.emit)(rows, columns, tally) }
    }
}
