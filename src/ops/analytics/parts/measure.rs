//! A cell's `measure`, which is 0 where nothing was counted or summed.

use std::any::Any;
use std::sync::Arc;

use crate::data::{Batch, Result, Tally, Value};
use crate::expr::Measure;
use crate::monoid::Sum;
use crate::ops::{Builder, Relation};

pub struct PeriodMeasure {
    pub measure: Measure,
    /// Its value in a period with no rows.
    pub empty: Value,
}

impl PeriodMeasure {
    pub fn bind(builder: &mut Builder, rows: &Relation, text: &str, name: &str) -> Result<Self> {
        let mut measure = Measure { name: name.into(), ..builder.measure(rows, &[], text)? };
        let mut nothing = Batch::new(1);
        for call in &mut measure.calls {
            if let Some(Sum::Total) = (&*call.monoid as &dyn Any).downcast_ref() {
                call.monoid = Arc::new(Sum::TotalOrZero);
            }
            let mut states = call.monoid.states();
            states.grow(1);
            nothing = nothing.with(call.output.clone(), states.finish(0..1)?);
        }
        let empty = measure.value.evaluate(&nothing, &mut Tally::default())?.value(0);
        Ok(Self { measure, empty })
    }
}
