//! Records of several lines, such as a message and its stack trace. Only the lines around a cut are looked at.

/// Tells the lines that start records from those that go on with one.
pub trait LineGroups: Send + Sync {
    /// The offsets, in order, of those of some whole lines before which no record is unfinished.
    fn record_starts(&self, lines: &[u8]) -> Vec<usize>;

    /// How many lines before a line can decide that.
    fn look_back(&self) -> usize {
        0
    }
}

/// The first start of a record at or after `wanted`, or else, if more may follow, the last before it. Never 0.
pub(super) fn cut(groups: &dyn LineGroups, bytes: &[u8], wanted: usize, ended: bool) -> Option<usize> {
    const FIRST_LOOK_BYTES: usize = 512;
    let line_start = |at: usize| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
    let whole = if ended { bytes.len() } else { line_start(bytes.len()) };
    let line_end = |at: usize| memchr::memchr(b'\n', &bytes[at.min(whole)..whole]).map_or(whole, |end| at + end + 1);
    let starts_between = |from: usize, to: usize| {
        let context = (0..groups.look_back()).fold(from, |at, _| line_start(at.saturating_sub(1)));
        let starts = groups.record_starts(&bytes[context..to]).into_iter().map(move |start| context + start);
        starts.filter(move |start| *start >= from.max(1))
    };
    let first = line_end(wanted.saturating_sub(1));
    let mut look_bytes = FIRST_LOOK_BYTES;
    let mut end = first;
    while end < whole {
        end = line_end(first + look_bytes);
        if let Some(start) = starts_between(first, end).next() {
            return Some(start);
        }
        look_bytes *= 8;
    }
    if ended {
        return None;
    }
    look_bytes = FIRST_LOOK_BYTES;
    loop {
        let from = line_start(first.saturating_sub(look_bytes));
        match starts_between(from, first).next_back() {
            None if from > 0 => look_bytes *= 8,
            found => return found,
        }
    }
}
