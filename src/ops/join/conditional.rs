//! Joining on more than equal keys, in bounded memory.
//!
//! Both sides are sorted by key and by the first inequality, and spooled. Each batch of the left is then searched for
//! in those batches of the right that could hold a match, one at a time.

use std::ops::RangeInclusive;

use super::condition::Condition;
use super::pairs::{JoinWarnings, Pairs};
use super::search::{Search, Searched, bounds, group_of};
use super::{JoinRules, Side};
use crate::data::{Batch, Column, Name, Number, Result, Type};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Names, Spool, Transform, Worker};

pub fn join(builder: &mut Builder, rules: JoinRules, sides: &[Side; 2], condition: Condition) -> Relation {
    let [key, sequence] = ["#key", "#sequence"].map(|name| builder.column(name, Type::Bytes));
    let [is_left, has_key] = ["#is_left", "#has_key"].map(|name| builder.column(name, Type::Bool));
    let bounds = Vec::from_iter(condition.inequalities.iter().map(|_| builder.column("#bound", Type::Bytes)));
    let mut rows = Side::union(builder, sides, &is_left, |own| {
        let inequalities = condition.inequalities.iter();
        let can_match = Expr::all(inequalities.clone().map(|inequality| inequality.present[own].clone()).collect());
        let mut columns = Vec::from_iter(bounds.iter().cloned().zip(inequalities.map(|each| each.keys[own].clone())));
        let order = bounds.first().into_iter().chain([&sides[own].rows.order]).map(Expr::field).collect();
        columns.extend([
            (key.clone(), Expr::field(&sides[own].key).only_where(can_match)),
            (has_key.clone(), Expr::field(&key).present()),
            (sequence.clone(), Expr::joined_keys(order)),
        ]);
        columns
    });
    let starts = builder.sort_groups(&mut rows, vec![Expr::field(&key)], vec![Expr::field(&sequence)]);
    let strictness = condition.inequalities.iter().map(|inequality| inequality.is_strict);
    let search = Search {
        group: builder.column("#group", Type::Number).column,
        bounds: bounds.into_iter().map(|field| field.column).zip(strictness).collect(),
        rest: (!condition.rest.is_empty()).then(|| Expr::all(condition.rest)),
        needs_one: condition.needs_one || !rules.how.pairs_rows(),
    };
    let columns = sides.each_ref().map(Side::names);
    builder.transform(
        &mut rows,
        Reducer { rules, search, columns, starts, is_left: is_left.column, has_key: has_key.column },
    );
    rows
}

#[derive(Debug, Hash)]
struct Reducer {
    rules: JoinRules,
    search: Search,
    columns: [Names; 2],
    starts: Name,
    is_left: Name,
    has_key: Name,
}

impl Transform for Reducer {
    fn reads(&self) -> Vec<Name> {
        let bounds = self.search.bounds.iter().map(|(name, _)| name);
        let own = bounds.chain([&self.starts, &self.is_left, &self.has_key]).cloned();
        own.chain(self.search.rest.iter().flat_map(Expr::columns)).collect()
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Joining {
            join: self,
            group: 0,
            spools: Default::default(),
            blocks: Vec::new(),
            empty: Default::default(),
        })
    }
}

/// What is known of a spooled batch of the right without reading it.
struct Block {
    groups: RangeInclusive<i64>,
    /// For each inequality.
    least_keys: Vec<Vec<u8>>,
    /// A bit for each row.
    matched: Vec<u64>,
}

impl Block {
    fn is_matched(&self, row: usize) -> bool {
        self.matched[row / 64] >> (row % 64) & 1 == 1
    }
}

struct Joining<'a> {
    join: &'a Reducer,
    /// The number of the last key seen.
    group: i64,
    spools: [Spool; 2],
    blocks: Vec<Block>,
    /// Each side's columns, with no rows.
    empty: [Batch; 2],
}

impl Worker for Joining<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Reducer { search, starts, is_left, .. } = self.join;
        let groups = batch.column(starts).bools().iter().map(|starts| {
            self.group += i64::from(*starts == Some(true));
            Some(Number::Int(self.group))
        });
        let batch = batch.clone().with(search.group.clone(), Column::Number(groups.collect()));
        let is_left = batch.column(is_left).bools();
        for side in 0..2 {
            let mut rows = batch.clone();
            rows.retain(|name| !self.join.columns[1 - side].contains(name));
            let rows = rows.filter(&Vec::from_iter(is_left.iter().map(|is_left| Some(*is_left == Some(side == 0)))));
            self.empty[side] = self.shown(side, &rows.slice(0..0));
            if rows.rows() == 0 {
                continue;
            }
            if side == 1 {
                let least = |(name, _): &(Name, bool)| bounds(&rows, name).min().unwrap_or_default().to_vec();
                self.blocks.push(Block {
                    groups: group_of(&rows, search, 0)..=group_of(&rows, search, rows.rows() - 1),
                    least_keys: search.bounds.iter().map(least).collect(),
                    matched: vec![0; rows.rows().div_ceil(64)],
                });
            }
            self.spools[side].push(&rows, out.task())?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let [lefts, rights] = std::mem::take(&mut self.spools);
        let Reducer { rules, search, .. } = self.join;
        let mut warnings = JoinWarnings::default();
        for left in lefts.batches() {
            let left = left?;
            let counts = self.match_batch(&left, &rights, out)?;
            counts.iter().for_each(|count| warnings.note(0, 1, *count));
            self.emit_alone(0, &left, (0..left.rows()).filter(|row| rules.how.keeps_left(counts[*row] > 0)), out)?;
        }
        let ones = |block: &Block| block.matched.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        if !search.needs_one {
            warnings.note(1, rights.rows() - self.blocks.iter().map(ones).sum::<usize>(), 0);
        }
        if rules.how.keeps_right() {
            for (right, block) in rights.batches().zip(&self.blocks) {
                let right = right?;
                self.emit_alone(1, &right, (0..right.rows()).filter(|row| !block.is_matched(*row)), out)?;
            }
        }
        rules.report(&warnings, out.task().tally);
        Ok(())
    }
}

impl Joining<'_> {
    /// A side's own columns.
    fn shown(&self, side: usize, rows: &Batch) -> Batch {
        let mut rows = rows.clone();
        rows.retain(|name| self.join.columns[side].contains(name));
        rows
    }

    /// Emits the pairs of some left rows, and gives how many matches each has.
    fn match_batch(&mut self, left: &Batch, rights: &Spool, out: &mut dyn Downstream) -> Result<Vec<usize>> {
        let Reducer { rules, search, has_key, .. } = self.join;
        let mut counts = vec![0; left.rows()];
        let has_key = left.column(has_key).bools();
        let mut open = Vec::from_iter((0..left.rows()).filter(|row| has_key[*row] == Some(true)));
        let greatest =
            Vec::from_iter(search.bounds.iter().map(|(name, _)| bounds(left, name).max().unwrap_or_default()));
        let first = self.blocks.partition_point(|block| *block.groups.end() < group_of(left, search, 0));
        let end = self.blocks.partition_point(|block| *block.groups.start() <= group_of(left, search, left.rows() - 1));
        let shown_left = self.shown(0, left);
        for index in (first..end).rev() {
            if open.is_empty()
                || self.blocks[index].least_keys.iter().zip(&greatest).any(|(least, most)| &least[..] > *most)
            {
                continue;
            }
            let right = rights.batch(index)?;
            let shown_right = self.shown(1, &right);
            let mut pairs = Pairs::new([&shown_left, &shown_right]);
            let block = &mut self.blocks[index];
            Searched::new(search, left, &right).find(&open, out, &mut |row, other, out| {
                counts[row] += 1;
                block.matched[other / 64] |= 1 << (other % 64);
                if rules.how.pairs_rows() { pairs.push([Some(row), Some(other)], out) } else { Ok(()) }
            })?;
            pairs.flush(out)?;
            open.retain(|row| !search.needs_one || counts[*row] == 0);
        }
        Ok(counts)
    }

    fn emit_alone(
        &self,
        side: usize,
        batch: &Batch,
        mut rows: impl Iterator<Item = usize>,
        out: &mut dyn Downstream,
    ) -> Result<()> {
        let own = self.shown(side, batch);
        let mut pairs = Pairs::new([&own, &self.empty[1 - side]]);
        rows.try_for_each(|row| pairs.push([Some(row), None], out))?;
        pairs.flush(out)
    }
}
