//! A column of strings that borrows from the block they were read in, so that extracting a field copies nothing.

use std::sync::Arc;

/// A block of input shared by the columns cut from it. Under 2 GB, as is all that one column owns.
pub type Buffer = Arc<Vec<u8>>;

/// Where one value lies: in the shared buffer, in the column's own bytes, or nowhere for null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    start: u32,
    len: u32,
}

const OWNED: u32 = 1 << 31;

impl Span {
    pub const NULL: Self = Self { start: u32::MAX, len: 0 };

    /// The bytes `start..end` of the shared buffer.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        debug_assert!(start <= end && end < OWNED as usize);
        Self { start: start as u32, len: (end - start) as u32 }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.start == u32::MAX
    }

    /// Whether it is null or has no bytes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The bytes `start..end` of this value.
    #[inline]
    pub fn part(self, start: usize, end: usize) -> Self {
        debug_assert!(start <= end && end <= self.len as usize);
        Self { start: self.start + start as u32, len: (end - start) as u32 }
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
        let (start, len) = ((span.start & !OWNED) as usize, span.len as usize);
        if span.start & OWNED == 0 {
            Some(&self.shared[start..start + len])
        } else if span.is_null() {
            None
        } else {
            Some(&self.owned[start..start + len])
        }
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
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.owned.len();
        write(&mut self.owned);
        assert!(self.owned.len() < OWNED as usize - 1, "a batch holds more than 2 GB of text in one column");
        self.spans.push(Span { start: start as u32 | OWNED, len: (self.owned.len() - start) as u32 });
    }

    /// The given rows, still borrowing. `None` picks a null.
    pub fn gather(&self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        let mut picked = Self::over(self.shared.clone(), rows.size_hint().0);
        for span in rows.map(|row| row.map_or(Span::NULL, |row| self.spans[row])) {
            if span.start & OWNED == 0 { picked.push_span(span) } else { picked.push(self.resolve(span)) }
        }
        picked
    }

    /// The bytes that the values take, whether borrowed or not.
    pub fn memory(&self) -> usize {
        self.spans.iter().map(|span| span.len as usize + size_of::<Span>()).sum()
    }
}

impl<T: AsRef<[u8]>> FromIterator<Option<T>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(values: I) -> Self {
        let mut texts = Self::default();
        values.into_iter().for_each(|value| texts.push(value.as_ref().map(T::as_ref)));
        texts
    }
}
