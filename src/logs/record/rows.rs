//! Where a scanner puts what it finds in a block: cells of the wanted fields, and a verdict on every line.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::escapes::unescape;
use crate::data::{Buffer, Remedy, Span, Tally, Texts, Warning};
use crate::logs::framing::{byte_at, line_feeds};

/// How many keys of an open format are listed. Others can still be named.
pub const MOST_KEYS: usize = 2000;

/// The fields that a scan is for. Each has a slot, and all other fields share one more that nothing reads.
pub struct Wanted {
    names: Vec<String>,
    /// Slots by a hash so cheap that turning down an unwanted key costs next to nothing.
    buckets: Box<[Vec<usize>; 256]>,
    /// In place of those, where there are too many names for them.
    by_name: Option<HashMap<Vec<u8>, usize>>,
}

impl Wanted {
    pub fn new(names: Vec<String>) -> Self {
        let mut buckets = Box::new([const { Vec::new() }; 256]);
        names.iter().enumerate().for_each(|(slot, name)| buckets[bucket(name.as_bytes())].push(slot));
        let slots = || names.iter().map(|name| name.as_bytes().to_vec()).zip(0..).collect();
        Self { by_name: (names.len() > 64).then(slots), names, buckets }
    }

    #[inline(always)]
    fn slot(&self, name: &[u8]) -> Option<usize> {
        if let Some(slots) = &self.by_name {
            return slots.get(name).copied();
        }
        self.buckets[bucket(name)].iter().copied().find(|slot| self.names[*slot].as_bytes() == name)
    }
}

#[inline(always)]
fn bucket(name: &[u8]) -> usize {
    let first = name.first().copied().unwrap_or(0);
    let last = name.last().copied().unwrap_or(0);
    (name.len() * 37 + usize::from(first) * 11 + usize::from(last)) % 256
}

/// The keys that records had, in the order in which they first appeared.
#[derive(Default)]
pub struct Keys {
    pub names: Vec<String>,
    known: HashSet<Vec<u8>>,
    /// Those of the line in hand, which may yet be rejected.
    unconfirmed: Vec<Vec<u8>>,
}

impl Keys {
    fn notice(&mut self, key: &[u8]) {
        if self.names.len() + self.unconfirmed.len() <= MOST_KEYS && !self.known.contains(key) {
            self.unconfirmed.push(key.into());
        }
    }

    fn confirm(&mut self) {
        for key in self.unconfirmed.drain(..) {
            let name = String::from_utf8_lossy(&key).into_owned();
            if self.known.insert(key) && !self.names.contains(&name) {
                self.names.push(name);
            }
        }
    }
}

/// A block's records: a column for each wanted field, and where each record starts.
pub struct Scanned {
    pub columns: Vec<Texts>,
    pub starts: Vec<u32>,
    /// How many more of the brackets around JSON records it opens than closes.
    pub opened: i64,
}

pub struct Rows<'a> {
    pub bytes: &'a [u8],
    pub tally: &'a mut Tally,
    /// Set by a scanner that has seen that the block needs no check of its encoding.
    pub is_ascii: bool,
    wanted: &'a Wanted,
    keys: Option<&'a mut Keys>,
    cells: Vec<Span>,
    scanned: Scanned,
    /// Up to where `tally.lines` has counted the block's line feeds.
    counted: usize,
}

impl<'a> Rows<'a> {
    pub fn new(block: &'a Buffer, wanted: &'a Wanted, keys: Option<&'a mut Keys>, tally: &'a mut Tally) -> Self {
        let expected = (block.len() / 128).min(4096);
        let columns = wanted.names.iter().map(|_| Texts::over(block.clone(), expected)).collect();
        let scanned = Scanned { columns, starts: Vec::with_capacity(expected), opened: 0 };
        let cells = vec![Span::NULL; wanted.names.len() + 1];
        Self { bytes: block, tally, is_ascii: false, wanted, keys, cells, scanned, counted: 0 }
    }

    /// The slot of a fixed field.
    pub fn slot(&self, name: impl AsRef<[u8]>) -> usize {
        self.wanted.slot(name.as_ref()).unwrap_or(self.unwanted_slot())
    }

    pub fn unwanted_slot(&self) -> usize {
        self.wanted.names.len()
    }

    #[inline(always)]
    pub fn is_wanted(&self, slot: usize) -> bool {
        slot < self.wanted.names.len()
    }

    /// The slot of a key that the record in hand has, if it is wanted.
    #[inline(always)]
    pub fn key(&mut self, key: &[u8]) -> Option<usize> {
        if let Some(keys) = &mut self.keys {
            keys.notice(key);
        }
        self.wanted.slot(key)
    }

    /// Lists fields that the file announces, whatever becomes of its lines.
    pub fn announce(&mut self, names: &[String]) {
        if let Some(keys) = &mut self.keys {
            names.iter().for_each(|name| keys.notice(name.as_bytes()));
            keys.confirm();
        }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, value: Range<usize>) {
        self.cells[slot] = Span::new(value.start, value.end);
    }

    /// A wanted field's column, to keep bytes in, or to fill for `accept_filled`.
    #[inline(always)]
    pub fn column(&mut self, slot: usize) -> Option<&mut Texts> {
        self.scanned.columns.get_mut(slot)
    }

    #[inline(always)]
    pub fn set_span(&mut self, slot: usize, value: Span) {
        self.cells[slot] = value;
    }

    #[inline(always)]
    pub fn set_null(&mut self, slot: usize) {
        self.cells[slot] = Span::NULL;
    }

    #[inline(always)]
    pub fn set_unless_empty(&mut self, slot: usize, value: Range<usize>) {
        let span = Span::new(value.start, value.end);
        self.cells[slot] = std::hint::select_unpredictable(span.is_empty(), Span::NULL, span);
    }

    /// Sets a value unless it is `-`, which servers write for none.
    #[inline(always)]
    pub fn set_unless_dash(&mut self, slot: usize, value: Range<usize>) {
        if self.is_wanted(slot) {
            let is_dash = (value.len() == 1) & (byte_at(self.bytes, value.start) == b'-');
            self.cells[slot] =
                std::hint::select_unpredictable(is_dash, self.cells[slot], Span::new(value.start, value.end));
        }
    }

    /// Sets a value, with its backslash escapes undone if it has any.
    #[inline(always)]
    pub fn set_escaped(&mut self, slot: usize, value: Range<usize>, has_escapes: bool) {
        let bytes = self.bytes;
        if has_escapes { self.set_with(slot, |out| unescape(&bytes[value], out)) } else { self.set(slot, value) }
    }

    /// Sets a value that is not in the block as it stands, such as one with escapes.
    pub fn set_with(&mut self, slot: usize, write: impl FnOnce(&mut Vec<u8>)) {
        if let Some(column) = self.scanned.columns.get_mut(slot) {
            self.cells[slot] = column.keep(write);
        }
    }

    /// Makes a record of the cells set since the last verdict.
    #[inline(always)]
    pub fn accept(&mut self, start: usize) {
        for (column, cell) in self.scanned.columns.iter_mut().zip(&mut self.cells) {
            column.push_span(std::mem::replace(cell, Span::NULL));
        }
        self.scanned.starts.push(start as u32);
        if let Some(keys) = &mut self.keys {
            keys.confirm();
        }
    }

    /// Accepts a record that is one line, which saves searching it for line feeds. `next` is just after its own.
    #[inline(always)]
    pub fn accept_line(&mut self, start: usize, next: usize) {
        if self.counted < start {
            self.count_lines(start);
        }
        self.tally.lines += u64::from(next <= self.bytes.len());
        self.counted = next.min(self.bytes.len());
        self.accept(start);
    }

    /// Accepts records whose values were added to their columns already. Any other column gets nulls.
    pub fn accept_filled(&mut self, starts: impl Iterator<Item = usize>) {
        self.scanned.starts.extend(starts.map(|start| start as u32));
        for column in &mut self.scanned.columns {
            (column.len()..self.scanned.starts.len()).for_each(|_| column.push_span(Span::NULL));
        }
    }

    /// Drops the cells set since the last verdict.
    pub fn forget(&mut self) {
        self.cells.fill(Span::NULL);
        if let Some(keys) = &mut self.keys {
            keys.unconfirmed.clear();
        }
    }

    pub fn skip(&mut self) {
        self.forget();
        self.tally.counts.skipped += 1;
    }

    #[cold]
    pub fn reject(&mut self, line: Range<usize>, reason: &str) {
        self.forget();
        self.count_lines(line.start);
        self.tally.reject(self.tally.lines + 1, &self.bytes[line], reason);
    }

    /// Rejects a line that is no record, unless it is blank or a comment.
    #[cold]
    pub fn reject_line(&mut self, line: Range<usize>, reason: &str) {
        if is_remark(&self.bytes[line.clone()]) { self.skip() } else { self.reject(line, reason) }
    }

    pub fn count_opened(&mut self, brackets: i64) {
        self.scanned.opened += brackets;
    }

    fn count_lines(&mut self, to: usize) {
        self.tally.lines += line_feeds(&self.bytes[self.counted..to]);
        self.counted = to;
    }

    pub fn finish(mut self) -> Scanned {
        self.count_lines(self.bytes.len());
        self.tally.counts.records += self.scanned.starts.len() as u64;
        if !self.is_ascii && !is_utf8(self.bytes) {
            let damaged = self.bytes.split(|byte| *byte == b'\n').filter(|line| !is_utf8(line));
            let description = Warning::new("with bytes that are not UTF-8, read as \u{fffd}")
                .with_advice("set `encoding`, such as windows-1252")
                .with_remedy(Remedy::set("Read as Windows-1252", &[("encoding", "windows-1252")]));
            self.tally.count_with(damaged.count() as u64, "line", &description, None);
            let repair = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
            for column in &mut self.scanned.columns {
                *column = column.iter().map(|value| value.map(repair)).collect();
            }
        }
        self.scanned
    }
}

fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}

/// Whether a line is blank, a comment, the fence of a pasted code block, or DOS's end-of-file mark.
pub fn is_remark(line: &[u8]) -> bool {
    match line.trim_ascii() {
        // As WebLogic starts its records.
        [b'#', b'#', b'#', b'#', b'<', ..] => false,
        text => matches!(text, [] | [0x1a] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]),
    }
}
