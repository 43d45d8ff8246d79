//! Reads a line by the shapes of the lines before it.
//!
//! A program writes its keys in the same order again and again. So a line that the full parser accepted is remembered
//! as fixed texts with holes between them. A later line that has the same fixed texts, and a sound value in each hole,
//! is just as sound, and checking that takes one comparison and one search for each value.

use std::ops::Range;
use std::slice::Iter;

use super::free_form::FreeForm;
use super::hole::{Hole, Placed};
use super::json_tokens::{nested_end, scalar_end, string_end};
use super::rows::Rows;
use crate::data::Bytes32;
use crate::logs::framing::{Marks, Stops};

/// A line with more holes is mostly lists, whose lengths differ anyway.
const MOST_HOLES: usize = 200;
/// These bound the time that a log with no steady shape can waste.
const MOST_LESSONS: usize = 200;
const MOST_ALTERNATIVES: usize = 12;

/// Some fixed text and the hole after it. Edge 0 stands for none.
#[derive(Clone, Copy)]
struct Edge {
    text: Bytes32,
    len: u32,
    /// A bit for each byte of the window that is past the text.
    unused: u32,
    hole: Hole,
    slot: u32,
    /// What may follow it, and what to try in its place.
    next: u32,
    other: u32,
}

impl Edge {
    fn new(text: &[u8], hole: Hole, slot: usize) -> Self {
        let len = text.len() as u32;
        let slot = slot as u32;
        Self { text: Bytes32::of(text), len, unused: u32::MAX.unbounded_shl(len), hole, slot, next: 0, other: 0 }
    }
}

/// A tree of edges, in which shapes share their common start. The first is only there to lead to the others.
pub struct Shapes {
    edges: Vec<Edge>,
    lessons: usize,
    free_form: FreeForm,
    marks: Marks,
}

impl Default for Shapes {
    fn default() -> Self {
        let edges = vec![Edge::new(b"", Hole::Nothing, 0)];
        Self { edges, lessons: 0, free_form: FreeForm::default(), marks: Marks::default() }
    }
}

impl Shapes {
    /// A hole ends at a control character or one of `needles`. `parse` gives its verdict on a line of no known shape,
    /// which ends before its line feed. If that is a record, `holes` may say where its values are.
    #[inline(always)]
    pub fn scan<const N: usize>(
        &mut self,
        rows: &mut Rows,
        needles: [u8; N],
        mut parse: impl FnMut(Range<usize>, &mut Rows) -> bool,
        holes: impl Fn(Range<usize>, &Rows, &mut FreeForm) -> Option<Vec<Placed>>,
    ) {
        let bytes = rows.bytes;
        let mut marks = std::mem::take(&mut self.marks);
        let (line_ends, stops) = marks.lines_and_stops::<N, true>(bytes, needles);
        let mut start = 0;
        let mut line_ends = line_ends.iter();
        while let Some(Range { start: unknown, end }) = self.accept_known(start, &mut line_ends, stops, rows) {
            rows.forget();
            if parse(unknown..end, rows) && end < bytes.len() && self.lessons < MOST_LESSONS {
                self.lessons += 1;
                let known = self.free_form.count();
                let holes = holes(unknown..end, rows, &mut self.free_form);
                if self.free_form.count() > known {
                    // The shapes so far spell out what is now one hole.
                    self.edges = Self::default().edges;
                }
                if let Some(holes) = holes.filter(|holes| holes.len() <= MOST_HOLES) {
                    self.learn(bytes, unknown..end + 1, holes);
                }
            }
            start = end + 1;
        }
        rows.is_ascii = marks.saw_only_ascii;
        self.marks = marks;
    }

    /// Accepts lines from `start` on, and returns the first that has no known shape. With their ends known, the
    /// processor can start on one before it is through with the last.
    #[inline(never)]
    fn accept_known(
        &self,
        mut start: usize,
        ends: &mut Iter<u32>,
        stops: Stops,
        rows: &mut Rows,
    ) -> Option<Range<usize>> {
        while start < rows.bytes.len() {
            let end = *ends.next()? as usize;
            if self.walk(start, stops, rows).is_none() {
                return Some(start..end);
            }
            rows.accept_line(start, end + 1);
            start = end + 1;
        }
        None
    }

    /// Sets the fields of the line at `at`, if it has a known shape.
    #[inline(always)]
    fn walk(&self, mut at: usize, stops: Stops, rows: &mut Rows) -> Option<()> {
        let bytes = rows.bytes;
        let edges = &self.edges[..];
        let mut candidate = edges[0].next;
        let mut opened = 0;
        while candidate != 0 {
            let edge = &edges[candidate as usize];
            candidate = edge.other;
            // No fixed text has a zero, so none matches past the end of the block.
            if Bytes32::of(bytes.get(at..)?).same(edge.text) | edge.unused != u32::MAX {
                continue;
            }
            let from = at + edge.len as usize;
            let slot = edge.slot as usize;
            at = if edge.hole == Hole::String {
                let (end, escaped) = string_end(bytes, from, |at| stops.next(at))?;
                rows.set_escaped(slot, from..end, escaped);
                end
            } else if edge.hole == Hole::Plain {
                let end = stops.next(from);
                rows.set(slot, from..end);
                end
            } else if edge.hole == Hole::End {
                return Some(());
            } else if edge.hole == Hole::Scalar {
                let Some(end) = scalar_end(bytes, from) else { continue };
                if bytes[from] == b'n' {
                    rows.set_null(slot)
                } else {
                    rows.set(slot, from..end)
                }
                end
            } else if edge.hole == Hole::Word {
                if bytes.get(from) == Some(&b'"') {
                    continue;
                }
                let end = Bytes32::find(bytes, from, |window| window.between(0, b' '));
                rows.set_unless_empty(slot, from..end);
                end
            } else if edge.hole == Hole::Nested {
                let Some(end) = nested_end(bytes, from, stops) else { continue };
                rows.set(slot, from..end);
                end
            } else {
                match edge.hole {
                    Hole::Opens => opened = from - 1,
                    Hole::Closes => rows.set(slot, opened..from),
                    _ => {}
                }
                from
            };
            candidate = edge.next;
        }
        None
    }

    #[cold]
    fn learn(&mut self, bytes: &[u8], line: Range<usize>, holes: Vec<Placed>) {
        let mut at = line.start;
        let mut last = 0;
        for (place, hole, slot) in holes.into_iter().chain([(line.end..line.end, Hole::End, 0)]) {
            let text = &bytes[at..place.start];
            if text.contains(&0) || text.len() > MOST_HOLES * Bytes32::BYTES {
                return;
            }
            let (leading, rest) = text.split_at(text.len().saturating_sub(1) / Bytes32::BYTES * Bytes32::BYTES);
            let leading = leading.chunks(Bytes32::BYTES).map(|text| Edge::new(text, Hole::Nothing, 0));
            for edge in leading.chain([Edge::new(rest, hole, slot)]) {
                let Some(added) = self.add_after(last, edge) else { return };
                last = added;
            }
            at = place.end;
        }
    }

    fn add_after(&mut self, before: usize, edge: Edge) -> Option<usize> {
        let new = self.edges.len();
        let mut last = None;
        let mut candidate = self.edges[before].next as usize;
        for _ in 0..MOST_ALTERNATIVES {
            if candidate == 0 {
                *match last {
                    Some(last) => &mut self.edges[last as usize].other,
                    None => &mut self.edges[before].next,
                } = new as u32;
                self.edges.push(edge);
                return Some(new);
            }
            let known = self.edges[candidate];
            if (known.text, known.len, known.hole, known.slot) == (edge.text, edge.len, edge.hole, edge.slot) {
                return Some(candidate);
            }
            last = Some(candidate as u32);
            candidate = known.other as usize;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::data::Tally;
    use crate::logs::framing::Block;
    use crate::logs::record::{RecordScanner, Syntax};

    type Record = Vec<Option<Vec<u8>>>;

    /// Each record's values, and the counts of records, rejected, skipped and all lines.
    fn scanned(syntax: &Syntax, text: &[u8]) -> (Vec<Record>, [u64; 4]) {
        let block = Block::whole(text.into());
        let mut tally = Tally::default();
        let found =
            RecordScanner::new(syntax.clone(), ["a", "b", "c"].map(String::from).into()).scan(&block, None, &mut tally);
        let row = |row| found.columns.iter().map(|column| column.get(row).map(Vec::from)).collect();
        let counts = [tally.counts.records, tally.counts.rejected, tally.counts.skipped, tally.lines];
        ((0..found.starts.len()).map(row).collect(), counts)
    }

    /// A new scanner knows no shape, so it gives its one line to the full parser.
    #[test]
    fn a_line_reads_the_same_after_lines_that_are_nearly_like_it() {
        let json = [
            r#"{"a":"x\"y","b":{"k":[1,"two",{}],"a":null},"c":-1.5e3,"a key that is longer than one window is":true}"#,
            r#"{"a":null, "b": [], "c":"é", "a": 10}"#,
        ];
        let tskv = ["tskv\ta=1\tother=x=y\tb=\tc={\"k\":1}", "b=two words\ta=\\N\tc=3\r"];
        let logfmt = [r#"a=1 other="x = y" b= c="" d=x"y"#, "b=\"two words\" a=x=y c=3\r"];
        let mut random = fastrand::Rng::with_seed(1);
        let cases = [(Syntax::JsonLines, json), (Syntax::Tskv, tskv), (Syntax::Logfmt, logfmt)];
        for (syntax, lines) in cases.iter().cycle().take(150) {
            let mut text = Vec::new();
            let mut rows = Vec::new();
            let mut counts = [0; 4];
            for _ in 0..100 {
                let mut line: Vec<char> = lines[random.usize(..2)].chars().collect();
                for _ in 0..random.usize(..3) {
                    let at = random.usize(..line.len());
                    let letter = random.choice("\"\\{}[]:,=\t\r 01.enuabc\0".chars().collect::<Vec<_>>());
                    line.splice(at..at + random.usize(..2), letter.filter(|_| random.bool()));
                }
                let line = String::from_iter(line) + "\n";
                let (own_rows, own_counts) = scanned(syntax, line.as_bytes());
                rows.extend(own_rows);
                counts = std::array::from_fn(|index| counts[index] + own_counts[index]);
                text.extend(line.bytes());
            }
            assert_eq!(scanned(syntax, &text), (rows, counts), "{}", String::from_utf8_lossy(&text));
        }
    }
}
