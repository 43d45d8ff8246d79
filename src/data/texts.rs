//! A column of strings that borrows from the block they were read in, so that extracting a field copies nothing.

use std::sync::{Arc, OnceLock};

use super::{Bytes32, Dictionary};

/// A block of input shared by the columns cut from it. Under 2 GB, as is all that one column owns.
pub type Buffer = Arc<Vec<u8>>;

/// Where one value lies: in the shared buffer, in the column's own bytes, or nowhere for null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(
    /// The length, then the start. One word, so that it is read back as it was stored.
    u64,
);

/// A bit of the start.
const OWNED: usize = 1 << 31;

const TOO_MUCH_TEXT: &str = "a batch holds more than 2 GB of text in one column";

impl Span {
    pub const NULL: Self = Self(u32::MAX as u64);

    /// The bytes `start..end` of the shared buffer.
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        debug_assert!(start <= end && end - start < OWNED);
        Self(((end - start) as u64) << 32 | start as u64)
    }

    #[inline(always)]
    fn start(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// Whether it is null or has no bytes.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The bytes `start..end` of this value.
    #[inline(always)]
    pub fn part(self, start: usize, end: usize) -> Self {
        debug_assert!(start <= end && end <= self.len());
        Self::new(self.start() + start, self.start() + end)
    }
}

/// In a text column every value is valid UTF-8; whoever pushes one sees to that.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    shared: Buffer,
    owned: Vec<u8>,
    /// It has no room if there are codes, so the tests for its end are also those for codes.
    spans: Vec<Span>,
    coded: Option<Coded>,
    /// Each row's group, once the rows have been grouped by this column alone. They lapse once a row is added.
    groups: OnceLock<Arc<[u32]>>,
}

/// Each row's entry in a dictionary. Filtering, grouping and most functions need no more than that.
#[derive(Clone, Debug)]
struct Coded {
    dictionary: Arc<Dictionary>,
    codes: Vec<u32>,
    spans: OnceLock<Vec<Span>>,
}

impl Coded {
    #[inline(never)]
    fn spans(&self) -> &[Span] {
        let entries = self.dictionary.entries().spans();
        self.spans.get_or_init(|| self.codes.iter().map(|code| entries[*code as usize]).collect())
    }
}

impl Texts {
    /// An empty column that may borrow from `shared`.
    pub fn over(shared: Buffer, capacity: usize) -> Self {
        Self::from_spans(shared, Vec::with_capacity(capacity))
    }

    /// The values at `spans`, which lie in `shared` or are null.
    pub fn from_spans(shared: Buffer, spans: Vec<Span>) -> Self {
        Self { shared, owned: Vec::new(), spans, coded: None, groups: OnceLock::new() }
    }

    pub(super) fn from_codes(dictionary: &Arc<Dictionary>, codes: Vec<u32>) -> Self {
        let coded = Coded { dictionary: dictionary.clone(), codes, spans: OnceLock::new() };
        Self { coded: Some(coded), ..Self::from_spans(dictionary.entries().shared.clone(), Vec::new()) }
    }

    /// The same values as the entries of a new dictionary, which the rows that are taken from them then share.
    pub fn to_dictionary(&self) -> Self {
        let codes = (0..self.len() as u32).collect();
        Self::from_codes(&Arc::new(Dictionary::new(self.copied())), codes)
    }

    /// The dictionary that the values come from, if any, and each row's entry in it.
    #[inline]
    pub fn codes(&self) -> Option<(&Arc<Dictionary>, &[u32])> {
        self.coded.as_ref().map(|coded| (&coded.dictionary, &coded.codes[..]))
    }

    /// Numbers that are equal for the rows with equal values, if some were noted.
    pub(super) fn groups(&self) -> Option<&[u32]> {
        self.groups.get().map(|groups| &groups[..]).filter(|groups| groups.len() == self.len())
    }

    pub(super) fn note_groups(&self, groups: &[u32]) {
        self.groups.get_or_init(|| groups.into());
    }

    /// The same values in a buffer of their own, in which a whole `Bytes32` can be loaded at each.
    pub fn copied(&self) -> Self {
        let size: usize = self.spans().iter().map(|span| span.len()).sum();
        assert!(size < OWNED - 1, "{TOO_MUCH_TEXT}");
        let mut bytes = Vec::with_capacity(size + Bytes32::BYTES);
        let copy = |value: Option<(&[u8], usize)>| {
            let Some((value, len)) = value else { return Span::NULL };
            Bytes32::append(value, len, &mut bytes);
            Span::new(bytes.len() - len, bytes.len())
        };
        let spans = self.iter_onward().map(copy).collect();
        bytes.resize(size + Bytes32::BYTES, 0);
        Self::from_spans(bytes.into(), spans)
    }

    /// An empty column in which this one's spans, and parts of them, mean the same.
    pub fn emptied(&self) -> Self {
        Self { owned: self.owned.clone(), ..Self::over(self.shared.clone(), self.len()) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.coded.as_ref().map_or(self.spans.len(), |coded| coded.codes.len())
    }

    #[inline]
    pub fn spans(&self) -> &[Span] {
        self.coded.as_ref().map_or(&self.spans, Coded::spans)
    }

    #[inline(always)]
    pub fn span(&self, row: usize) -> Span {
        self.spans.get(row).copied().unwrap_or_else(|| self.coded_span(row))
    }

    #[inline(never)]
    fn coded_span(&self, row: usize) -> Span {
        let (dictionary, codes) = self.codes().expect("the row is in the column");
        dictionary.entries().spans[codes[row] as usize]
    }

    pub fn has_nulls(&self) -> bool {
        match self.codes().filter(|(dictionary, _)| dictionary.is_distinct()) {
            Some((dictionary, codes)) => {
                codes.iter().fold(false, |found, code| found | (*code == dictionary.null_code()))
            }
            None => self.spans().iter().fold(false, |found, span| found | span.is_null()),
        }
    }

    /// Whether every value has some bytes.
    pub fn are_all_filled(&self) -> bool {
        match self.codes().filter(|(dictionary, _)| !dictionary.has_empty_text()) {
            Some(_) => !self.has_nulls(),
            None => self.spans().iter().fold(true, |all, span| all & !span.is_empty()),
        }
    }

    /// Leaves it with plain spans, so that others can be added.
    #[inline(never)]
    fn drop_codes(&mut self) {
        if let Some(coded) = self.coded.take() {
            self.spans = coded.spans().into();
        }
    }

    #[inline(always)]
    pub fn resolve(&self, span: Span) -> Option<&[u8]> {
        self.onward(span).map(|(bytes, len)| &bytes[..len])
    }

    /// A value with whatever lies after it, which lets a `Bytes32` be loaded whole, and the value's own length.
    #[inline(always)]
    pub fn onward(&self, span: Span) -> Option<(&[u8], usize)> {
        if span.start() & OWNED == 0 {
            Some((&self.shared[span.start()..], span.len()))
        } else if span.is_null() {
            None
        } else {
            Some((&self.owned[span.start() - OWNED..], span.len()))
        }
    }

    #[inline(always)]
    pub fn iter_onward(&self) -> impl ExactSizeIterator<Item = Option<(&[u8], usize)>> {
        self.spans().iter().map(|span| self.onward(*span))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        self.resolve(self.span(row))
    }

    #[inline]
    pub fn str(&self, row: usize) -> Option<&str> {
        let (bytes, len) = self.onward(self.span(row))?;
        if len <= Bytes32::BYTES && Bytes32::of(bytes).first(len).between(0x80, 0xff) == 0 {
            // SAFETY: these bytes are all ASCII.
            return Some(unsafe { str::from_utf8_unchecked(&bytes[..len]) });
        }
        simdutf8::basic::from_utf8(&bytes[..len]).ok()
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        self.spans().iter().map(|span| self.resolve(*span))
    }

    /// Makes room for values that are copied in.
    pub fn reserve_bytes(&mut self, bytes: usize) {
        self.owned.reserve(bytes);
    }

    #[inline(always)]
    pub fn push_span(&mut self, span: Span) {
        if self.spans.len() == self.spans.capacity() {
            std::hint::cold_path();
            self.drop_codes();
        }
        self.spans.push(span);
    }

    pub fn push_spans(&mut self, spans: &[Span]) {
        self.drop_codes();
        self.spans.extend_from_slice(spans);
    }

    /// Adds a copy of `value`.
    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        match value {
            Some(bytes) => self.push_with(|out| out.extend_from_slice(bytes)),
            None => self.push_span(Span::NULL),
        }
    }

    /// Adds the value that `write` appends.
    #[inline(always)]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let span = self.keep(write);
        self.push_span(span);
    }

    /// Stores the bytes that `write` appends, for a value that may be added later.
    #[inline(always)]
    pub fn keep(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Span {
        let start = self.owned.len();
        write(&mut self.owned);
        assert!(self.owned.len() < OWNED - 1, "{TOO_MUCH_TEXT}");
        Span::new(OWNED + start, OWNED + self.owned.len())
    }

    /// The given rows, still borrowing. `None` picks a null.
    pub fn gather(&self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        if let Some((dictionary, codes)) = self.codes() {
            let null = dictionary.null_code();
            return Self::from_codes(dictionary, rows.map(|row| row.map_or(null, |row| codes[row])).collect());
        }
        let mut picked = Self::over(self.shared.clone(), rows.size_hint().0);
        let spans = rows.map(|row| row.map_or(Span::NULL, |row| self.spans[row]));
        if self.owned.is_empty() {
            picked.spans.extend(spans);
            return picked;
        }
        for span in spans {
            match self.onward(span).filter(|_| span.start() & OWNED != 0) {
                Some((value, len)) => picked.push_with(|out| Bytes32::append(value, len, out)),
                None => picked.push_span(span),
            }
        }
        picked
    }

    /// Adds the rows of another column. They are copied, unless both have one dictionary.
    pub fn append(&mut self, other: &Self) {
        match (&mut self.coded, other.codes()) {
            (Some(own), Some((others, more))) if Arc::ptr_eq(&own.dictionary, others) => {
                own.codes.extend_from_slice(more);
                own.spans.take();
            }
            _ => other.iter_onward().for_each(|value| match value {
                Some((bytes, len)) => self.push_with(|out| Bytes32::append(bytes, len, out)),
                None => self.push_span(Span::NULL),
            }),
        }
    }

    /// The length of the longest value.
    pub fn longest(&self) -> usize {
        self.spans().iter().fold(0, |longest: u32, span| longest.max(span.len() as u32)) as usize
    }

    /// The bytes that the values take, whether borrowed or not.
    pub fn memory(&self) -> usize {
        self.spans().iter().map(|span| span.len() + size_of::<Span>()).sum()
    }
}

impl<T: AsRef<[u8]>> FromIterator<Option<T>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(values: I) -> Self {
        let mut texts = Self::default();
        values.into_iter().for_each(|value| texts.push(value.as_ref().map(T::as_ref)));
        texts
    }
}
