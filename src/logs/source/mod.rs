//! Files that read alike, and extracting fields from their splits.

mod agreement;
mod description;
mod digest;
mod drill;
mod extent;
mod groups;
mod identity;
mod outline;
mod row_groups;
mod sections;
mod split;
#[cfg(test)]
mod tests;
mod token_ranges;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use agreement::Agreement;
pub use description::Layer;
pub use digest::Chunk;
pub use drill::RawRecord;
pub(super) use extent::FileExtent;
pub use outline::FieldNode;
pub use sections::Section;
pub use split::Split;

use super::discovery::Probe;
use super::fields::{Member, SampledField};
use super::format::{Branch, Caveat, Format};
use super::framing::{Block, Blocks};
use super::roles::Role;
use super::wrapper::Scanner;
use crate::data::{Column, Error, Number, Result, Tally, Type, Value, Zone};
use crate::logs::POSITION;
use crate::store::input::StoredFile;
use extent::Extents;
use split::Part;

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
    pub members: Vec<Member>,
    /// The virtual fields and roles, each after those that it is made from.
    pub tree: Vec<Branch>,
    /// The roles that were detected, whether or not the user has set others.
    pub roles: BTreeMap<String, Role>,
    /// The records that the format leaves out, and those that it warns of.
    pub leave_out: Vec<Caveat>,
    pub caveats: Vec<Caveat>,
    telltales: BTreeMap<String, String>,
    /// Those that `format` is made of, outermost first.
    layer_formats: Vec<Arc<Format>>,
    /// The roles that nothing plays, each with what to tell a question that needs it.
    pub missing: Vec<(String, Error)>,
    /// Whether records may have yet other fields.
    pub is_open: bool,
    /// Fields that may be slips of the pen, each with the warning to give unless some record has it.
    pub(super) watched: Vec<(String, String)>,
    /// About the files as a set. No task gives them, or a change in one would outdate the cached work on every file.
    pub warnings: Vec<String>,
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
impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.format, &self.watched, &self.zone).hash(state);
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Source").field(&self.format).finish()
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

    /// The size of all files as stored, or `None` for a pipe or a Cassandra table.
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

    /// The expression that shows whether a record is one of `bots`, `assets` or `duplicates`: its user agent, its
    /// path or its id.
    pub fn telltale(&self, kind: &str) -> Option<String> {
        let named = self.names().filter_map(|name| Some((super::roles::rank(kind, name)?, name))).min();
        let named = named.filter(|_| kind != "duplicates").map(|(_, name)| crate::expr::quote_field(name));
        named.or_else(|| self.telltales.get(kind).cloned())
    }

    /// What to say if a file's JSON ends inside its list of records, which only reading all of it can show.
    fn cut_off_warning(&self, file: usize) -> Option<String> {
        let is_in_list = self.files[file].probe.layout.as_ref().is_some_and(|layout| layout.open_brackets > 0);
        (is_in_list && self.to_read(file).bytes == (0..u64::MAX)).then(|| {
            format!(
                "{} is cut off: its JSON array never closes, so its last records may be missing",
                self.file_name(file)
            )
        })
    }

    /// Emits a split's records a block at a time: how many, and a column for each of `fields`.
    pub fn scan(&self, split: &Split, fields: &[String], tally: &mut Tally, emit: Emit) -> Result<()> {
        let file = &self.files[split.file];
        let content = &file.probe.content;
        if split.is_first {
            let extent = self.to_read(split.file);
            tally.lines += extent.lines_before;
            let warnings = file.probe.warnings.iter().cloned().chain(file.probe.unlisted_keys_warning());
            warnings.chain(extent.warning).for_each(|warning| tally.warn(&warning));
            let skipped = file.probe.layout.as_ref().map_or(0, |layout| layout.skipped);
            tally.lines += skipped;
            tally.counts.skipped += skipped;
            let opened = file.probe.layout.as_ref().map_or(0, |layout| layout.open_brackets);
            self.cut_off_warning(split.file).iter().for_each(|warning| tally.warn_if_unclosed(opened, warning));
        }
        if split.was_replaced {
            tally.warn(&format!(
                "{} was rotated while it was being read: run again to be sure of every line",
                content.name
            ));
        }
        let is_stored = |name: &&String| *name != POSITION && file.probe.partitions.iter().all(|(own, _)| own != *name);
        let stored: Vec<String> = fields.iter().filter(is_stored).cloned().collect();
        let mut output = Output { source: self, file, fields, cut_off: self.cut_off_warning(split.file), emit };
        match &split.part {
            Part::Range { handle, range, stack } => {
                let blocks = Blocks::new(handle.range(range.clone()), stack.framing(), range.start);
                let mut blocks = blocks.for_fields(stored.len());
                let mut scanner = Scanner::new(stack, &stored);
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
            Part::Blocks { blocks, stack } => {
                let mut scanner = Scanner::new(stack, &stored);
                blocks.iter().try_for_each(|block| output.scan(&mut scanner, block, tally))?;
            }
            Part::TokenRange { table, range } => return output.read_range(table, *range, &stored, tally),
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
    cut_off: Option<String>,
    emit: Emit<'a>,
}

impl Output<'_> {
    fn scan(&mut self, scanner: &mut Scanner, block: &Block, tally: &mut Tally) -> Result<()> {
        let scanned = scanner.scan(block, None, tally);
        self.cut_off.iter().for_each(|warning| tally.warn_if_unclosed(scanned.opened, warning));
        let offsets = scanned.starts.iter().map(|start| block.offset + u64::from(*start));
        self.emit(scanned.columns.into_iter().map(Column::Text), offsets, tally)
    }

    fn emit(
        &mut self,
        mut stored: impl Iterator<Item = Column>,
        offsets: impl ExactSizeIterator<Item = u64> + Clone,
        tally: &mut Tally,
    ) -> Result<()> {
        let rows = offsets.len();
        let base = (self.file.number as u64) << OFFSET_BITS;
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
