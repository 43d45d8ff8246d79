//! A Rust closure as a mapper or a reducer.

use std::ops::Range;
use std::sync::Arc;

use super::output::{Output, Rows};
use crate::data::{Batch, Error, Field, Name, Result, Value};
use crate::ops::Closure;
use crate::steps::{Downstream, Spool, SpoolCursor, Transform, Worker};

#[derive(Debug, Hash)]
pub(super) struct Calling {
    pub closure: Closure,
    pub inputs: Vec<Field>,
    pub starts: Option<Name>,
    pub output: Output,
}

impl Calling {
    /// The order key, then the inputs.
    fn columns(&self) -> Vec<Name> {
        [&self.output.input_order].into_iter().chain(self.inputs.iter().map(|field| &field.column)).cloned().collect()
    }

    fn emit(&self, values: &[Value], rows: &mut Rows, out: &mut dyn Downstream) -> Result<()> {
        let fields = &self.output.fields;
        if values.len() != fields.len() {
            return Err(Error::run(format!(
                "the closure emitted {} values for {} columns",
                values.len(),
                fields.len()
            )));
        }
        for (Field { name, ty, .. }, value) in fields.iter().zip(values) {
            if let Some(given) = value.ty().filter(|given| given != ty) {
                return Err(Error::run(format!("the closure emitted a {given} for the {ty} column `{name}`")));
            }
        }
        rows.columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        rows.end_row(values.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 }).sum(), out)
    }
}

impl Transform for Calling {
    fn reads(&self) -> Vec<Name> {
        self.columns().into_iter().chain(self.starts.clone()).collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.output.names()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        let names = self.inputs.iter().map(|field| field.name.clone()).collect();
        Box::new(Caller { calling: self, names, waiting: Spool::default(), rows: self.output.rows() })
    }

    fn is_pure(&self) -> bool {
        false
    }
}

struct Caller<'a> {
    calling: &'a Calling,
    names: Arc<[String]>,
    waiting: Spool,
    rows: Rows<'a>,
}

impl Caller<'_> {
    fn call(&mut self, cursor: &mut SpoolCursor, group: Range<usize>, out: &mut dyn Downstream) -> Result<()> {
        out.task().cancel.check()?;
        let (columns, first) = cursor.seek(group.start)?;
        self.rows.begin(columns[0].texts().get(first));
        let mut failure = Ok(());
        let mut inputs = group.map_while(|row| {
            let (columns, index) = cursor.seek(row).map_err(|error| failure = Err(error)).ok()?;
            Some(columns[1..].iter().map(|column| column.value(index)).collect())
        });
        let mut emit = |values: Vec<Value>| self.calling.emit(&values, &mut self.rows, out);
        (self.calling.closure.function)(&self.names, &mut inputs, &mut emit)?;
        failure
    }
}

impl Worker for Caller<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        self.waiting.push(&batch, out.task())?;
        if self.calling.starts.is_none() { self.finish(out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        let mut groups = self.calling.starts.clone().map(|starts| waiting.cursor(vec![starts]));
        let mut cursor = waiting.cursor(self.calling.columns());
        let mut start = 0;
        while start < waiting.rows() {
            let end = groups.as_mut().map_or(Ok(start + 1), |groups| groups.end_of_group(start))?;
            self.call(&mut cursor, start..end, out)?;
            start = end;
        }
        self.rows.flush(out)
    }
}
