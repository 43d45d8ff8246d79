//! Fragments are sorted by when they begin, and may overlap, so a session's last need not hold its last event.

use std::sync::Arc;

use crate::data::{Batch, Name, Result};
use crate::steps::{Downstream, Names, Transform, Worker};

/// Makes a fragment's `last` value null if an earlier fragment of its session has one from a later event.
#[derive(Clone, Debug, Hash)]
pub struct Latest {
    pub begins: Name,
    pub until: Name,
    /// Tells events of one time apart: those of one user's fragments never alternate in the input.
    pub arrival: Name,
    /// Each column of values, and the one that is made from it.
    pub lasts: Vec<[Name; 2]>,
}

impl Transform for Latest {
    fn reads(&self) -> Vec<Name> {
        self.lasts.iter().flat_map(|[values, _]| [values, &self.begins, &self.until, &self.arrival]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.lasts.iter().map(|[_, made]| made.clone()).collect()
    }

    fn narrowed(&self, wanted: &Names) -> Option<Arc<dyn Transform>> {
        let mut narrowed = self.clone();
        narrowed.lasts.retain(|[_, made]| wanted.contains(made));
        Some(Arc::new(narrowed))
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Comparer { plan: self, latest: vec![None; self.lasts.len()] })
    }
}

struct Comparer<'a> {
    plan: &'a Latest,
    /// For each column, the time and the arrival of the session's latest value so far.
    latest: Vec<Option<(i64, i64)>>,
}

impl Worker for Comparer<'_> {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        for ([values, made], latest) in self.plan.lasts.iter().zip(&mut self.latest) {
            let values = batch.column(values);
            let begins = batch.column(&self.plan.begins).bools();
            let untils = batch.column(&self.plan.until).times();
            let arrivals = batch.column(&self.plan.arrival).numbers();
            let kept = values.gather((0..batch.rows()).map(|row| {
                let own = untils[row].zip(arrivals[row].and_then(|arrival| arrival.as_int()));
                let own = own.filter(|_| !values.is_null(row));
                *latest = if begins[row] == Some(true) { own } else { own.max(*latest) };
                (own == *latest).then_some(row)
            }));
            batch = batch.with(made.clone(), kept);
        }
        out.emit(batch)
    }
}
