//! What both ways of joining share: which rows each kind keeps, what it reports, and making batches of pairs.

use crate::data::{Batch, Remedy, Result, Tally, Warning};
use crate::steps::Downstream;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum How {
    Inner,
    Left,
    /// A left join with only the first right row of each key.
    Lookup,
    Right,
    Full,
    Semi,
    Anti,
    Cross,
}

impl How {
    pub const NAMES: [&str; 8] = ["inner", "left", "lookup", "right", "full", "semi", "anti", "cross"];

    pub fn named(name: &str) -> Self {
        let all = [Self::Inner, Self::Left, Self::Lookup, Self::Right, Self::Full, Self::Semi, Self::Anti, Self::Cross];
        all.into_iter().find(|how| Self::NAMES[*how as usize] == name).expect("the setting was checked")
    }

    /// Whether the result has the right's columns.
    pub fn pairs_rows(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    /// Whether a left row is kept with no right row beside it.
    pub fn keeps_left(self, has_match: bool) -> bool {
        if has_match { self == Self::Semi } else { matches!(self, Self::Left | Self::Lookup | Self::Full | Self::Anti) }
    }

    /// Whether a right row with no match is kept.
    pub fn keeps_right(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

#[derive(Clone, Debug, Hash)]
pub struct JoinRules {
    pub how: How,
    pub cell: String,
    pub warns: bool,
    /// Whether a match takes more than equal keys.
    pub is_conditional: bool,
}

/// The rows that a user should hear of.
#[derive(Default)]
pub struct JoinWarnings {
    /// Left, then right.
    pub unmatched: [usize; 2],
    /// Left rows with several matches.
    pub multiplied: usize,
}

impl JoinWarnings {
    /// Notes `rows` rows of one side that each have so many matches.
    pub fn note(&mut self, side: usize, rows: usize, matches: usize) {
        match matches {
            0 => self.unmatched[side] += rows,
            2.. if side == 0 => self.multiplied += rows,
            _ => {}
        }
    }
}

impl JoinRules {
    /// For the other kinds, rows with no match or with many are the very point.
    pub fn reports(&self) -> bool {
        self.warns && self.how.pairs_rows() && self.how != How::Cross
    }

    /// A table to look things up in is expected to have rows that nobody asks for.
    pub fn reports_unmatched(&self, side: usize) -> bool {
        self.reports() && (side == 0 || self.how != How::Lookup)
    }

    pub fn unmatched(&self, side: usize) -> String {
        let is_kept = [self.how.keeps_left(false), self.how.keeps_right()][side];
        let fate = if is_kept { "kept, with nulls" } else { "left out" };
        format!("on the {} of `{}` unmatched: {fate}", ["left", "right"][side], self.cell)
    }

    pub fn multiplied(&self) -> String {
        format!("on the left of `{}` met a key that is repeated on the right: multiplied", self.cell)
    }

    pub fn report(&self, warnings: &JoinWarnings, tally: &mut Tally) {
        if self.reports() {
            for side in (0..2).filter(|side| self.reports_unmatched(*side)) {
                tally.count(warnings.unmatched[side] as u64, "row", &self.unmatched(side), None);
            }
            tally.count(warnings.multiplied as u64, "row", &self.multiplied(), None);
            self.advise(tally);
        }
    }

    fn advise(&self, tally: &mut Tally) {
        let offer = |text: String, label: &str, setting| {
            Warning::new(text).with_remedy(Remedy::set(label, &[setting])).in_cell(&self.cell)
        };
        if self.is_conditional {
            tally.advise(&offer(self.multiplied(), "Use one match only", ("matches", "any")));
        } else if !self.how.keeps_right() {
            tally.advise(&offer(self.multiplied(), "Look up the first match only", ("how", "lookup")));
        }
        if !self.how.keeps_left(false) {
            let how = if self.how.keeps_right() { "full" } else { "left" };
            tally.advise(&offer(self.unmatched(0), "Keep them", ("how", how)));
        }
    }
}

/// Rows of two batches, to be emitted side by side. `None` stands for nulls.
pub struct Pairs<'a> {
    batches: [&'a Batch; 2],
    rows: Vec<[Option<u32>; 2]>,
    most: usize,
}

impl<'a> Pairs<'a> {
    pub fn new(batches: [&'a Batch; 2]) -> Self {
        Self::at_most(batches[0].most_repeats().min(batches[1].most_repeats()), batches)
    }

    pub fn at_most(most: usize, batches: [&'a Batch; 2]) -> Self {
        Self { batches, rows: Vec::new(), most }
    }

    #[inline]
    pub fn push(&mut self, rows: [Option<usize>; 2], out: &mut dyn Downstream) -> Result<()> {
        self.rows.push(rows.map(|row| row.map(|row| row as u32)));
        if self.rows.len() == self.most { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let mut paired = Batch::new(self.rows.len());
        for (side, batch) in self.batches.into_iter().enumerate() {
            for (name, column) in batch.columns() {
                paired =
                    paired.with(name.clone(), column.gather(self.rows.iter().map(|pair| Some(pair[side]? as usize))));
            }
        }
        self.rows.clear();
        out.emit(paired)
    }
}
