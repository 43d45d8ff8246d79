//! Computes the functions of one window. A task's rows are spooled, and each function reads them at its own pace.

use std::sync::Arc;

use super::aggregate::Moving;
use super::places::{Place, Places};
use crate::data::{Batch, Column, Field, Name, Number, Result, Value};
use crate::expr::syntax::Frame;
use crate::monoid::Monoid;
use crate::steps::{Downstream, Spool, Transform, Worker};

#[derive(Clone, Copy, Debug)]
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
        let (first, size) = (partition.start, partition.len());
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

#[derive(Debug)]
pub enum Function {
    Rank(Ranking),
    /// The value in the frame's first or last row. `lag` and `lead` have frames of one row.
    Edge {
        value: Name,
        frame: Frame,
        last: bool,
    },
    Aggregate {
        monoid: Arc<dyn Monoid>,
        args: Vec<Name>,
        frame: Frame,
    },
}

/// Adds a function's value at each place, in turn, to a column.
type Reader<'a> = Box<dyn FnMut(&[Place], &mut Column) -> Result<()> + 'a>;

impl Function {
    fn reads(&self) -> &[Name] {
        match self {
            Self::Rank(_) => &[],
            Self::Edge { value, .. } => std::slice::from_ref(value),
            Self::Aggregate { args, .. } => args,
        }
    }

    fn reader<'a>(&'a self, rows: &'a Spool) -> Reader<'a> {
        let mut cursor = rows.cursor(self.reads().into());
        match self {
            Self::Rank(ranking) => Box::new(|places, column| {
                *column = Column::Number(places.iter().map(|place| Some(ranking.of(place))).collect());
                Ok(())
            }),
            Self::Edge { frame, last, .. } => Box::new(move |places, column| {
                for mut rows in places.iter().map(|place| place.frame(*frame)) {
                    let edge = if *last { rows.next_back() } else { rows.next() };
                    match edge.map(|row| cursor.seek(row)).transpose()? {
                        Some((values, index)) => column.push_from(&values[0], index),
                        None => column.push(&Value::Null),
                    }
                }
                Ok(())
            }),
            Self::Aggregate { monoid, frame, .. } => {
                let mut moving = Moving::new(&**monoid, cursor, *frame);
                Box::new(move |places, column| {
                    for place in places {
                        column.push_from(moving.over(place.frame(*frame))?, 0);
                    }
                    Ok(())
                })
            }
        }
    }
}

#[derive(Debug)]
pub struct Reducer {
    pub starts: Name,
    /// The sort key, which is equal in rows that tie.
    pub peers: Name,
    pub functions: Vec<(Field, Function)>,
}

impl Transform for Reducer {
    fn reads(&self) -> Vec<Name> {
        let args = self.functions.iter().flat_map(|(_, function)| function.reads());
        args.chain([&self.starts, &self.peers]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.functions.iter().map(|(field, _)| field.column.clone()).collect()
    }

    fn adds_rows(&self) -> bool {
        false
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Windowing { window: self, rows: Spool::default(), last_key: Vec::new() })
    }
}

struct Windowing<'a> {
    window: &'a Reducer,
    /// Here `peers` no longer holds the key, but whether it differs from the row's before.
    rows: Spool,
    last_key: Vec<u8>,
}

impl Worker for Windowing<'_> {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Reducer { starts, peers, .. } = self.window;
        let differs = |(key, starts): (Option<&[u8]>, &Option<bool>)| {
            let key = key.unwrap_or_default();
            let differs = *starts == Some(true) || key != self.last_key;
            key.clone_into(&mut self.last_key);
            Some(differs)
        };
        let differs = batch.column(peers).texts().iter().zip(batch.column(starts).bools()).map(differs).collect();
        batch.retain(|name| name != peers);
        self.rows.push(&batch.with(peers.clone(), Column::Bool(differs)), out.task())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let (Reducer { starts, peers, functions }, rows) = (self.window, std::mem::take(&mut self.rows));
        let mut places = Places::new(&rows, starts, peers);
        let mut readers: Vec<Reader> = functions.iter().map(|(_, function)| function.reader(&rows)).collect();
        for batch in rows.batches() {
            let mut batch = batch?;
            let places = (0..batch.rows()).map(|_| places.advance()).collect::<Result<Vec<_>>>()?;
            for ((field, _), read) in functions.iter().zip(&mut readers) {
                let mut column = Column::empty(field.ty);
                read(&places, &mut column)?;
                batch = batch.with(field.column.clone(), column);
            }
            out.emit(batch)?;
        }
        Ok(())
    }
}
