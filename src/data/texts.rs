//! A column of strings that borrows from the block they were read in, so that extracting a field copies nothing.

use std::sync::Arc;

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
    fn len(self) -> usize {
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
    spans: Vec<Span>,
}

impl Texts {
    /// An empty column that may borrow from `shared`.
    pub fn over(shared: Buffer, capacity: usize) -> Self {
        Self { shared, owned: Vec::new(), spans: Vec::with_capacity(capacity) }
    }

    /// An empty column in which this one's spans, and parts of them, mean the same.
    pub fn emptied(&self) -> Self {
        Self { shared: self.shared.clone(), owned: self.owned.clone(), spans: Vec::with_capacity(self.len()) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    #[inline(always)]
    pub fn resolve(&self, span: Span) -> Option<&[u8]> {
        self.onward(span).map(|(bytes, len)| &bytes[..len])
    }

    /// A value with whatever lies after it, which lets a `Window` be loaded whole, and the value's own length.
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
        self.spans.iter().map(|span| self.onward(*span))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        self.resolve(self.spans[row])
    }

    #[inline]
    pub fn str(&self, row: usize) -> Option<&str> {
        self.get(row).and_then(|bytes| simdutf8::basic::from_utf8(bytes).ok())
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        self.spans.iter().map(|span| self.resolve(*span))
    }

    #[inline]
    pub fn push_span(&mut self, span: Span) {
        self.spans.push(span);
    }

    /// Adds a copy of `value`.
    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        match value {
            Some(bytes) => self.push_with(|out| out.extend_from_slice(bytes)),
            None => self.spans.push(Span::NULL),
        }
    }

    /// Adds the value that `write` appends.
    #[inline(always)]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let span = self.keep(write);
        self.spans.push(span);
    }

    /// Stores the bytes that `write` appends, for a value that may be added later.
    #[inline(always)]
    pub fn keep(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Span {
        let start = self.owned.len();
        write(&mut self.owned);
        assert!(self.owned.len() < OWNED - 1, "a batch holds more than 2 GB of text in one column");
        Span::new(OWNED + start, OWNED + self.owned.len())
    }

    /// The given rows, still borrowing. `None` picks a null.
    pub fn gather(&self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        let mut picked = Self::over(self.shared.clone(), rows.size_hint().0);
        let spans = rows.map(|row| row.map_or(Span::NULL, |row| self.spans[row]));
        if self.owned.is_empty() {
            picked.spans.extend(spans);
            return picked;
        }
        for span in spans {
            if span.start() & OWNED == 0 { picked.push_span(span) } else { picked.push(self.resolve(span)) }
        }
        picked
    }

    /// The length of the longest value.
    pub fn longest(&self) -> usize {
        self.spans.iter().fold(0, |longest: u32, span| longest.max(span.len() as u32)) as usize
    }

    /// The bytes that the values take, whether borrowed or not.
    pub fn memory(&self) -> usize {
        self.spans.iter().map(|span| span.len() + size_of::<Span>()).sum()
    }
}

impl<T: AsRef<[u8]>> FromIterator<Option<T>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(values: I) -> Self {
        let mut texts = Self::default();
        values.into_iter().for_each(|value| texts.push(value.as_ref().map(T::as_ref)));
        texts
    }
}
