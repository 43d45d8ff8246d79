//! Rows that are known when the plan is made.

use super::{Downstream, Transform, Worker};
use crate::data::{BATCH_ROWS, Batch, Column, Field, Name, Result, Value};

/// Columns of constants, of which the shorter end in nulls. It takes no input.
#[derive(Debug, Hash)]
pub struct Constants(pub Vec<(Field, Vec<Value>)>);

impl Transform for Constants {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        self.0.iter().map(|(field, _)| field.column.clone()).collect()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Constants {
    fn push(&mut self, _: Batch, _: &mut dyn Downstream) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let count = self.0.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        (0..count).step_by(BATCH_ROWS).try_for_each(|start| {
            let rows = start..count.min(start + BATCH_ROWS);
            let column = |(field, values): &(Field, Vec<Value>)| {
                let padded = rows.clone().map(|row| values.get(row).unwrap_or(&Value::Null));
                (field.column.clone(), Column::from_values(field.ty, padded))
            };
            out.emit(Batch::from_columns(rows.len(), self.0.iter().map(column)))
        })
    }
}
