//! Aggregates whose state grows with their values, over a frame that moves forwards.
//!
//! Copying or finishing such a state for each row would cost the square of the rows, so the frame's values are kept
//! in order instead, and each row is added once and removed once.

use std::any::Any;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::aggregate::FrameAggregate;
use super::multiset::{Halves, Multiset};
use crate::data::{Column, Number, Result, Value, Zone};
use crate::monoid::{ApproxDistinct, ApproxQuantile, DistinctCount, Monoid, Quantile, SortedValues, Summary, TopK};
use crate::monoid::{discrete_place, json_list};
use crate::steps::SpoolCursor;

/// `None` for a monoid whose state is small. Sketches give way to the exact answer.
pub fn for_monoid<'a>(
    monoid: &Arc<dyn Monoid>,
    args: impl Fn() -> SpoolCursor<'a>,
) -> Option<Box<dyn FrameAggregate + 'a>> {
    let any = &**monoid as &dyn Any;
    let quantile = |quantile| Box::new(Interpolated { quantile, values: Halves::default() });
    let commonest = |listed| Box::new(Commonest { listed, values: Multiset::default(), ranking: BTreeSet::new() });
    let values: Box<dyn FrameValues> = match Summary::of(monoid) {
        _ if any.is::<DistinctCount>() || any.is::<ApproxDistinct>() => Box::new(Distinct(Multiset::default())),
        _ if let Some(ApproxQuantile(share)) = any.downcast_ref() => quantile(Quantile(*share)),
        _ if let Some(TopK { k, zone, .. }) = any.downcast_ref() => commonest(Some((*k, zone.clone()))),
        Summary::Quantile(own) => quantile(own),
        Summary::DiscreteQuantile(Quantile(share)) => Box::new(Discrete { share, values: Halves::default() }),
        Summary::Mode => commonest(None),
        summary if summary.holds_values() => Box::new(Listed { summary, values: Multiset::default() }),
        _ => return None,
    };
    Some(Box::new(Sliding { values, entering: args(), leaving: args(), covered: 0..0, has_result: false }))
}

trait FrameValues {
    /// Adds or removes a row whose first argument is not null. False if the result stays as it is.
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool;

    fn result(&mut self) -> Result<Value>;
}

struct Sliding<'a> {
    values: Box<dyn FrameValues>,
    entering: SpoolCursor<'a>,
    leaving: SpoolCursor<'a>,
    covered: Range<usize>,
    has_result: bool,
}

impl FrameAggregate for Sliding<'_> {
    fn over(&mut self, rows: Range<usize>) -> Result<Option<Value>> {
        let mut is_changed = !std::mem::replace(&mut self.has_result, true);
        let entering = (&mut self.entering, self.covered.end.max(rows.start)..rows.end, true);
        let leaving = (&mut self.leaving, self.covered.start..rows.start.min(self.covered.end), false);
        for (cursor, rows, enters) in [entering, leaving] {
            for row in rows {
                let (args, index) = cursor.seek(row)?;
                is_changed |= !args[0].is_null(index) && self.values.change(args, index, enters);
            }
        }
        self.covered = rows;
        is_changed.then(|| self.values.result()).transpose()
    }
}

/// A value, after the key that orders it if it has one.
type Ranked = (Value, Value);

fn ranked(args: &[Arc<Column>], row: usize) -> Ranked {
    (args.get(1).map_or(Value::Null, |keys| keys.value(row)), args[0].value(row))
}

struct Distinct(Multiset<Value>);

impl FrameValues for Distinct {
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool {
        self.0.change(args[0].value(row), enters) <= 1
    }

    fn result(&mut self) -> Result<Value> {
        Ok(Value::int(self.0.counts.len() as i64))
    }
}

struct Interpolated {
    quantile: Quantile,
    values: Halves<Number>,
}

impl FrameValues for Interpolated {
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool {
        args[0].numbers()[row].into_iter().for_each(|number| self.values.change(number, enters));
        true
    }

    fn result(&mut self) -> Result<Value> {
        let total = self.values.total();
        let nth = |place| Ok(self.values.at(place).map_or(f64::NAN, |number| number.as_float()));
        Ok(self.quantile.among(total, nth)?.map_or(Value::Null, Value::Number))
    }
}

struct Discrete {
    share: f64,
    values: Halves<Ranked>,
}

impl FrameValues for Discrete {
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool {
        self.values.change(ranked(args, row), enters);
        true
    }

    fn result(&mut self) -> Result<Value> {
        let place = discrete_place(self.share, self.values.total());
        Ok(self.values.at(place).map_or(Value::Null, |(_, value)| value.clone()))
    }
}

struct Commonest {
    /// How many to give as a list. Without it, the first is given alone.
    listed: Option<(usize, Zone)>,
    values: Multiset<Ranked>,
    ranking: BTreeSet<(Reverse<u64>, Ranked)>,
}

impl FrameValues for Commonest {
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool {
        let value = ranked(args, row);
        let count = self.values.change(value.clone(), enters);
        let before = (Reverse(if enters { count - 1 } else { count + 1 }), value);
        self.ranking.remove(&before);
        self.ranking.extend((count > 0).then_some((Reverse(count), before.1)));
        true
    }

    fn result(&mut self) -> Result<Value> {
        let mut values = self.ranking.iter().map(|(_, (_, value))| value.clone());
        Ok(match &self.listed {
            Some((most, zone)) => json_list(&Vec::from_iter(values.take(*most)), zone),
            None => values.next().unwrap_or(Value::Null),
        })
    }
}

/// A result that is as long as its values are many, and is made afresh when they change.
struct Listed {
    summary: Summary,
    values: Multiset<Ranked>,
}

impl FrameValues for Listed {
    fn change(&mut self, args: &[Arc<Column>], row: usize, enters: bool) -> bool {
        let count = self.values.change(ranked(args, row), enters);
        count == u64::from(enters) || !matches!(self.summary, Summary::Set(_) | Summary::Bloom)
    }

    fn result(&mut self) -> Result<Value> {
        let Multiset { counts, total } = &self.values;
        let counted = &mut counts.iter().map(|((_, value), count)| Ok((value.clone(), *count)));
        self.summary.finish(SortedValues { distinct: counts.len() as u64, total: *total, counted })
    }
}
