//! The kinds of window function, and how each gets its values from a task's rows.

use std::sync::Arc;

use super::aggregate::{FrameAggregate, TwoStacks};
use super::frame::{BoundFrame, Frames};
use super::places::Place;
use super::sliding;
use crate::data::{Column, Name, Number, Result, Type, Value};
use crate::monoid::Monoid;
use crate::steps::Spool;

#[derive(Clone, Copy, Debug, Hash)]
pub enum Ranking {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumulativeShare,
    Bucket(usize),
}

impl Ranking {
    #[inline]
    fn of(self, Place { row, partition, peers, dense_rank }: &Place) -> Number {
        let first = partition.start;
        let size = partition.len();
        let whole = |from_zero: usize| Number::Int(from_zero as i64 + 1);
        match self {
            Self::RowNumber => whole(row - first),
            Self::Rank => whole(peers.start - first),
            Self::DenseRank => whole(dense_rank - 1),
            Self::PercentRank => Number::Float((peers.start - first) as f64 / (size - 1).max(1) as f64),
            Self::CumulativeShare => Number::Float((peers.end - first) as f64 / size as f64),
            // The first buckets take the rows left over, one each.
            Self::Bucket(buckets) => match (row - first, size / buckets, size % buckets) {
                (index, rows, larger) if index < larger * (rows + 1) => whole(index / (rows + 1)),
                (index, rows, larger) => whole((index - larger) / rows),
            },
        }
    }
}

#[derive(Debug, Hash)]
pub enum Function {
    Rank(Ranking),
    /// The value in one row of the frame: the one so many after its first, or else its last.
    /// `lag` and `lead` have frames of one row.
    Nth {
        value: Name,
        frame: BoundFrame,
        skipped: Option<usize>,
    },
    Aggregate {
        monoid: Arc<dyn Monoid>,
        args: Vec<Name>,
        frame: BoundFrame,
    },
}

/// Gives a function's values at some places, which follow those that it was given before.
pub type Reader<'a> = Box<dyn FnMut(&[Place]) -> Result<Column> + 'a>;

impl Function {
    pub fn reads(&self) -> Vec<Name> {
        match self {
            Self::Rank(_) => Vec::new(),
            Self::Nth { value, frame, .. } => frame.reads().chain([value]).cloned().collect(),
            Self::Aggregate { args, frame, .. } => frame.reads().chain(args).cloned().collect(),
        }
    }

    pub fn reader<'a>(&'a self, rows: &'a Spool, ty: Type) -> Reader<'a> {
        match self {
            Self::Rank(ranking) => {
                Box::new(|places| Ok(Column::Number(places.iter().map(|place| Some(ranking.of(place))).collect())))
            }
            Self::Nth { value, frame, skipped } => {
                let mut cursor = rows.cursor(vec![value.clone()]);
                let mut frames = frame.start(rows);
                Box::new(move |places| {
                    let mut column = Column::empty(ty);
                    for place in places {
                        let mut rows = frames.around(place)?;
                        let row = if let Some(skipped) = skipped { rows.nth(*skipped) } else { rows.next_back() };
                        match row.map(|row| cursor.seek(row)).transpose()? {
                            Some((values, index)) => column.push_from(&values[0], index),
                            None => column.push(&Value::Null),
                        }
                    }
                    Ok(column)
                })
            }
            Self::Aggregate { monoid, args, frame } => {
                let args = || rows.cursor(args.clone());
                let sliding = if frame.is_whole_partition() { None } else { sliding::for_monoid(monoid, args) };
                let aggregate = sliding.unwrap_or_else(|| Box::new(TwoStacks::new(&**monoid, args)));
                aggregate_reader(aggregate, frame.start(rows), ty)
            }
        }
    }
}

fn aggregate_reader<'a>(mut aggregate: Box<dyn FrameAggregate + 'a>, mut frames: Frames<'a>, ty: Type) -> Reader<'a> {
    let mut last_frame = None;
    let mut value = Value::Null;
    Box::new(move |places| {
        let mut values = Column::from_values(ty, [&value]);
        let mut picked = Vec::with_capacity(places.len());
        for place in places {
            let frame = frames.around(place)?;
            if last_frame.replace(frame.clone()) != Some(frame.clone())
                && let Some(new) = aggregate.over(frame)?
            {
                values.push(&new);
                value = new;
            }
            picked.push(values.len() as u32 - 1);
        }
        // Rows with one value share it, since it may be long.
        Ok(if picked.first() == picked.last() {
            Column::repeat(ty, &value, places.len())
        } else {
            values.take(&picked)
        })
    })
}
