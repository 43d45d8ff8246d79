//! Joining sides of any size: both are sorted together by key, each key's right rows before its left ones.

use std::ops::Range;

use super::pairs::{JoinWarnings, Pairs};
use super::{JoinRules, Side};
use crate::data::{Batch, Name, Result, Type};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Names, Spool, Transform, Worker};

pub fn join(builder: &mut Builder, rules: JoinRules, sides: &[Side; 2]) -> Relation {
    let key = builder.column("#key", Type::Bytes);
    let is_left = builder.column("#is_left", Type::Bool);
    let mut rows = Side::union(builder, sides, &is_left, |own| vec![(key.clone(), Expr::field(&sides[own].key))]);
    let has_key = builder.compute(&mut rows, "#has_key", Expr::field(&key).present()).column;
    let starts = builder.sort_groups(&mut rows, vec![Expr::field(&key)], vec![Expr::field(&is_left)]);
    let columns = sides.each_ref().map(Side::names);
    builder.transform(&mut rows, Reducer { rules, columns, starts, is_left: is_left.column, has_key });
    rows
}

#[derive(Debug, Hash)]
struct Reducer {
    rules: JoinRules,
    columns: [Names; 2],
    starts: Name,
    is_left: Name,
    has_key: Name,
}

impl Transform for Reducer {
    fn reads(&self) -> Vec<Name> {
        vec![self.starts.clone(), self.is_left.clone(), self.has_key.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Joining { join: self, open: OpenKey::default(), warnings: JoinWarnings::default() })
    }
}

/// The last key of a batch, whose rows may go on in the next.
#[derive(Default)]
struct OpenKey {
    rights: Spool,
    has_left: bool,
    /// The left's columns, with no rows.
    no_left: Batch,
}

/// One batch, as each side's columns and what is known of each row.
struct Sorted<'a> {
    sides: [Batch; 2],
    is_left: &'a [Option<bool>],
    has_key: &'a [Option<bool>],
}

impl Sorted<'_> {
    /// The left and the right rows among some of one key.
    fn divide(&self, rows: Range<usize>) -> [Range<usize>; 2] {
        let middle = rows.start + self.is_left[rows.clone()].partition_point(|is_left| *is_left == Some(false));
        [middle..rows.end, rows.start..middle]
    }
}

struct Joining<'a> {
    join: &'a Reducer,
    open: OpenKey,
    warnings: JoinWarnings,
}

impl Worker for Joining<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let sides = self.join.columns.each_ref().map(|names| {
            let mut side = batch.clone();
            side.retain(|name| names.contains(name));
            side
        });
        let flags = |name: &Name| batch.column(name).bools();
        let sorted = Sorted { sides, is_left: flags(&self.join.is_left), has_key: flags(&self.join.has_key) };
        let starts = flags(&self.join.starts).iter().enumerate().filter(|(_, starts)| **starts == Some(true));
        let starts: Vec<usize> = starts.map(|(row, _)| row).collect();

        self.extend_open(&sorted, 0..starts.first().copied().unwrap_or(batch.rows()), out)?;
        let Some(last) = starts.last() else { return Ok(()) };
        self.close(out)?;
        self.join_whole(&sorted, starts.windows(2).map(|ends| ends[0]..ends[1]), out)?;
        self.extend_open(&sorted, *last..batch.rows(), out)
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        self.close(out)?;
        self.join.rules.report(&self.warnings, out.task().tally);
        Ok(())
    }
}

impl Joining<'_> {
    /// Joins keys whose rows all lie in one batch.
    fn join_whole(
        &mut self,
        sorted: &Sorted,
        keys: impl Iterator<Item = Range<usize>>,
        out: &mut dyn Downstream,
    ) -> Result<()> {
        let how = self.join.rules.how;
        let mut pairs = Pairs::new(sorted.sides.each_ref());
        for rows in keys {
            let has_key = sorted.has_key[rows.start] == Some(true);
            let [lefts, rights] = sorted.divide(rows);
            let matched = has_key && !lefts.is_empty() && !rights.is_empty();
            self.warnings.note(0, lefts.len(), if matched { rights.len() } else { 0 });
            self.warnings.note(1, rights.len(), usize::from(matched));
            for left in lefts {
                if how.keeps_left(matched) {
                    pairs.push([Some(left), None], out)?;
                } else if matched && how.pairs_rows() {
                    rights.clone().try_for_each(|right| pairs.push([Some(left), Some(right)], out))?;
                }
            }
            if !matched && how.keeps_right() {
                rights.into_iter().try_for_each(|right| pairs.push([None, Some(right)], out))?;
            }
        }
        pairs.flush(out)
    }

    fn extend_open(&mut self, sorted: &Sorted, rows: Range<usize>, out: &mut dyn Downstream) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        // Rows with no key wait for nothing.
        if sorted.has_key[rows.start] != Some(true) {
            return self.join_whole(sorted, std::iter::once(rows), out);
        }
        let [left, right] = &sorted.sides;
        let [lefts, rights] = sorted.divide(rows);
        let open = &mut self.open;
        if !rights.is_empty() {
            open.rights.push(&right.slice(rights), out.task())?;
            open.no_left = left.slice(0..0);
        }
        if lefts.is_empty() {
            return Ok(());
        }
        open.has_left = true;
        self.warnings.note(0, lefts.len(), open.rights.rows());
        if self.join.rules.how.keeps_left(open.rights.rows() > 0) {
            let mut pairs = Pairs::new([left, right]);
            lefts.into_iter().try_for_each(|row| pairs.push([Some(row), None], out))?;
            pairs.flush(out)
        } else if self.join.rules.how.pairs_rows() {
            pair_with_all(left, lefts.map(Some), &open.rights, out)
        } else {
            Ok(())
        }
    }

    fn close(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let OpenKey { rights, has_left, no_left } = std::mem::take(&mut self.open);
        self.warnings.note(1, rights.rows(), usize::from(has_left));
        if has_left || !self.join.rules.how.keeps_right() {
            return Ok(());
        }
        pair_with_all(&no_left, std::iter::once(None), &rights, out)
    }
}

fn pair_with_all(
    left: &Batch,
    lefts: impl Iterator<Item = Option<usize>> + Clone,
    rights: &Spool,
    out: &mut dyn Downstream,
) -> Result<()> {
    rights.batches().try_for_each(|right| {
        let right = right?;
        let mut pairs = Pairs::new([left, &right]);
        for row in lefts.clone() {
            (0..right.rows()).try_for_each(|other| pairs.push([row, Some(other)], out))?;
        }
        pairs.flush(out)
    })
}
