//! Joining with a side small enough for every task of the other to hold.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::gate::Gate;
use super::pairs::{JoinWarnings, Pairs};
use super::{How, JoinRules, Side};
use crate::data::{Batch, Column, Field, Groups, Hits, Name, Result, rows_where};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Flow, Lookup, Names, NodeId, Sort, Step, Task, Transform, Worker};

/// Decompressed, parsed and indexed, a file may take this many times its size.
const GROWTH: u64 = 100;
const LARGEST: u64 = 32 << 20;

/// The side to broadcast, if any.
pub fn small_side(builder: &Builder, how: How, sides: &[Side; 2]) -> Option<usize> {
    let fits = |small: &usize| {
        let Some(bytes) = most_bytes(builder.flow, sides[*small].rows.node) else { return false };
        // Since a stage then waits only for smaller sources than its own, stages never wait in a circle.
        bytes <= (builder.context.memory as u64 / GROWTH).min(LARGEST)
            && bytes < least_source_bytes(builder.flow, sides[1 - small].rows.node)
    };
    holdable_sides(how).find(fits)
}

/// A held side's rows with no match cannot be kept, since no one task knows them.
pub fn holdable_sides(how: How) -> impl Iterator<Item = usize> {
    let left = (how.pairs_rows() && !how.keeps_left(false)).then_some(0);
    (!how.keeps_right()).then_some(1).into_iter().chain(left)
}

/// The source bytes behind a node's rows, or `None` if they are unknown or a step may have multiplied them.
pub fn most_bytes(flow: &Flow, node: NodeId) -> Option<u64> {
    let mut bytes: Vec<Option<u64>> = Vec::new();
    for node in &flow.nodes[..=node] {
        bytes.push(match &node.step {
            Step::Scan { source, .. } => source.stored_bytes(),
            Step::Transform(transform) if transform.adds_rows() => None,
            Step::Lookup(_) => None,
            _ => node.inputs.iter().try_fold(0, |total: u64, input| total.checked_add(bytes[*input]?)),
        });
    }
    bytes[node]
}

/// The smallest source whose rows flow into a node. A pipe counts as larger than any file.
pub fn least_source_bytes(flow: &Flow, node: NodeId) -> u64 {
    let mut bytes: Vec<u64> = Vec::new();
    for node in &flow.nodes[..=node] {
        bytes.push(match &node.step {
            Step::Scan { source, .. } => source.stored_bytes().unwrap_or(u64::MAX),
            Step::Lookup(_) => bytes[node.inputs[0]],
            _ => node.inputs.iter().map(|input| bytes[*input]).min().unwrap_or(0),
        });
    }
    bytes[node]
}

pub fn join(builder: &mut Builder, rules: JoinRules, sides: &[Side; 2], small: usize) -> Relation {
    let held = &sides[small];
    let mut rows = sides[1 - small].rows.clone();
    let gather = Sort { key: vec![Expr::field(&held.rows.order)], ..Sort::default() };
    let gathered = builder.flow.add(Step::Sort(gather), vec![held.rows.node], builder.cell);
    rows.node = look_up(builder, rules, sides, small, gathered, usize::MAX);
    rows.in_order &= small == 1;
    rows
}

/// Joins with the small side's rows from the shuffle `gathered`, or gives no rows if that has over `most_bytes`.
pub fn look_up(
    builder: &mut Builder,
    rules: JoinRules,
    sides: &[Side; 2],
    small: usize,
    gathered: NodeId,
    most_bytes: usize,
) -> NodeId {
    let keys = [1 - small, small].map(|side| sides[side].key.column.clone());
    let lookup = Broadcast { rules, small, keys, columns: sides[small].columns.clone(), most_bytes };
    builder.flow.add(Step::Lookup(Arc::new(lookup)), vec![sides[1 - small].rows.node, gathered], builder.cell)
}

#[derive(Clone, Debug, Hash)]
struct Broadcast {
    rules: JoinRules,
    /// 0 if the left side is the one held.
    small: usize,
    /// Of the rows that flow, then of those held.
    keys: [Name; 2],
    columns: Vec<Field>,
    most_bytes: usize,
}

impl Lookup for Broadcast {
    fn reads(&self) -> Vec<Name> {
        vec![self.keys[0].clone()]
    }

    fn makes(&self) -> Vec<Name> {
        self.columns.iter().map(|field| field.column.clone()).collect()
    }

    fn side_reads(&self, wanted: &Names) -> Vec<Name> {
        self.makes().into_iter().filter(|name| wanted.contains(name)).chain([self.keys[1].clone()]).collect()
    }

    fn build_from_size(&self, side_bytes: usize) -> Option<Arc<dyn Transform>> {
        (side_bytes > self.most_bytes).then(|| Arc::new(Gate { is_open: false }) as _)
    }

    fn build(&self, side: Vec<Batch>, _: &mut Task) -> Result<Arc<dyn Transform>> {
        let count = side.iter().map(Batch::rows).sum();
        let mut keys = Groups::default();
        let mut row_keys = Vec::with_capacity(count);
        let mut groups = Vec::new();
        for column in side.iter().map(|batch| batch.column(&self.keys[1])) {
            keys.assign_keys(column.texts(), &mut groups);
            row_keys.extend(groups.iter().enumerate().map(|(row, key)| (!column.is_null(row)).then_some(*key)));
        }
        let mut first = vec![None; keys.len() + 1];
        let mut next = vec![None; count];
        for (row, key) in row_keys.into_iter().enumerate().rev() {
            next[row] = key.and_then(|key| first[key as usize].replace(row as u32));
        }
        if next.iter().all(Option::is_none) {
            next = Vec::new();
        }
        let carried = self.columns.iter().filter(|field| side.iter().all(|batch| batch.get(&field.column).is_some()));
        let rows = Batch::from_columns(count, carried.map(|field| (field.column.clone(), end_to_end(field, &side))));
        Ok(Arc::new(Index { join: self.clone(), most_repeats: rows.most_repeats(), rows, keys, first, next }))
    }
}

fn end_to_end(field: &Field, batches: &[Batch]) -> Column {
    let mut whole = Column::empty(field.ty);
    batches.iter().for_each(|batch| whole.append(batch.column(&field.column)));
    whole.into_dictionary()
}

/// The small side's rows, with those of each key chained in order.
#[derive(Debug)]
struct Index {
    join: Broadcast,
    rows: Batch,
    most_repeats: usize,
    keys: Groups,
    /// By key, and then `None` for the keys that it lacks.
    first: Vec<Option<u32>>,
    /// By row. It is empty if no key repeats, which spares each match a fetch from memory.
    next: Vec<Option<u32>>,
}

impl Index {
    fn first_matches(&self, keys: &Column) -> Vec<Option<u32>> {
        let absent = self.keys.len() as u32;
        self.keys.find_keys(keys.texts()).into_iter().map(|key| self.first[key.unwrap_or(absent) as usize]).collect()
    }

    #[inline]
    fn matches(&self, first: u32) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(first), |row| *self.next.get(*row as usize)?).map(|row| row as usize)
    }
}

/// The rest is made from the side's rows, which a cache key covers as they were shuffled.
impl Hash for Index {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.join.hash(state);
    }
}

impl Transform for Index {
    fn reads(&self) -> Vec<Name> {
        self.join.reads()
    }

    fn makes(&self) -> Vec<Name> {
        self.join.makes()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Probe { index: self, warnings: JoinWarnings::default(), hits: Hits::new(self.rows.rows()) })
    }
}

struct Probe<'a> {
    index: &'a Index,
    /// Among the rows that flow.
    warnings: JoinWarnings,
    /// Of the rows held.
    hits: Hits,
}

impl Probe<'_> {
    /// The commonest join: an inner one, in which no held key repeats.
    fn pair_once(&mut self, batch: &Batch, matches: &[Option<u32>], out: &mut dyn Downstream) -> Result<()> {
        for rows in rows_where(matches, Option::is_some).chunks(self.index.most_repeats) {
            let held = Vec::from_iter(rows.iter().map(|row| matches[*row as usize].unwrap_or_default()));
            held.iter().for_each(|row| self.hits.add(*row as usize));
            let add =
                |paired: Batch, (name, column): &(Name, Arc<Column>)| paired.with(name.clone(), column.take(&held));
            out.emit(self.index.rows.columns().iter().fold(batch.take(rows), add))?;
        }
        Ok(())
    }
}

impl Worker for Probe<'_> {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let index = self.index;
        let Broadcast { rules: JoinRules { how, .. }, small, keys, .. } = &self.index.join;
        let firsts = index.first_matches(batch.column(&keys[0]));
        self.warnings.note(1 - small, firsts.iter().filter(|first| first.is_none()).count(), 0);
        batch.retain(|name| *name != keys[0]);
        if index.next.is_empty() && *how == How::Inner {
            return self.pair_once(&batch, &firsts, out);
        }
        let mut pairs = Pairs::at_most(index.most_repeats.min(batch.most_repeats()), [&batch, &index.rows]);
        let keeps_unmatched = if *small == 1 { how.keeps_left(false) } else { how.keeps_right() };
        let is_kept = [keeps_unmatched, *how != How::Anti];
        for row in rows_where(&firsts, |first| is_kept[usize::from(first.is_some())]) {
            let row = row as usize;
            let Some(first) = firsts[row].filter(|_| how.pairs_rows()) else {
                pairs.push([Some(row), None], out)?;
                continue;
            };
            let mut count = 0;
            for held in index.matches(first) {
                count += 1;
                self.hits.add(held);
                pairs.push([Some(row), Some(held)], out)?;
            }
            self.warnings.note(1 - small, 1, count);
        }
        pairs.flush(out)
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Broadcast { rules, small, keys, .. } = &self.index.join;
        let tally = &mut *out.task().tally;
        rules.report(&self.warnings, tally);
        if rules.reports_unmatched(*small) {
            let multiplied = (*small == 0).then(|| rules.multiplied());
            tally.count_hits(&keys[1], std::mem::take(&mut self.hits), rules.unmatched(*small), multiplied);
        }
        Ok(())
    }
}
