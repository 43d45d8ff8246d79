//! Computes the functions of one window. A task's rows are spooled, and each function reads them at its own pace.

use super::function::{Function, Reader};
use super::places::Places;
use crate::data::{Batch, Column, Field, Name, Result};
use crate::steps::{Downstream, Names, Spool, Task, Transform, Worker};

/// So many functions share a spool of their arguments, so that none reads past many columns to get at its own.
const FUNCTIONS_TO_A_SPOOL: usize = 64;

#[derive(Debug, Hash)]
pub struct Reducer {
    pub starts: Name,
    /// The sort key, which is equal in rows that tie.
    pub peers: Name,
    pub functions: Vec<(Field, Function)>,
}

impl Transform for Reducer {
    fn reads(&self) -> Vec<Name> {
        let args = self.functions.iter().flat_map(|(_, function)| function.reads());
        args.chain([self.starts.clone(), self.peers.clone()]).collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.functions.iter().map(|(field, _)| field.column.clone()).collect()
    }

    fn adds_rows(&self) -> bool {
        false
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        let reads = |functions: &[(Field, Function)]| functions.iter().flat_map(|(_, own)| own.reads()).collect();
        let arguments = self.functions.chunks(FUNCTIONS_TO_A_SPOOL).map(|own| (reads(own), Spool::default())).collect();
        Box::new(Windowing { window: self, rows: Spool::default(), arguments, last_key: Vec::new() })
    }
}

struct Windowing<'a> {
    window: &'a Reducer,
    /// Here `peers` no longer holds the key, but whether it differs from the row's before.
    rows: Spool,
    arguments: Vec<(Names, Spool)>,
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
        let task = out.task();
        let memory = task.memory / 2;
        for (names, spool) in self.arguments.iter_mut().filter(|(names, _)| !names.is_empty()) {
            let columns = names.iter().map(|name| (name.clone(), batch.column(name).clone()));
            let memory = memory / self.window.functions.len().div_ceil(FUNCTIONS_TO_A_SPOOL);
            spool
                .push(&Batch::from_columns(batch.rows(), columns), &mut Task { memory, tally: task.tally, ..*task })?;
        }
        let batch = batch.with(peers.clone(), Column::Bool(differs));
        self.rows.push(&batch, &mut Task { memory, tally: task.tally, ..*task })
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Reducer { starts, peers, functions } = self.window;
        let rows = std::mem::take(&mut self.rows);
        let arguments = std::mem::take(&mut self.arguments);
        let mut places = Places::new(&rows, starts, peers);
        let mut readers: Vec<Reader> = Vec::new();
        for (functions, (_, spool)) in functions.chunks(FUNCTIONS_TO_A_SPOOL).zip(&arguments) {
            readers.extend(functions.iter().map(|(field, function)| function.reader(spool, field.ty)));
        }
        for batch in rows.batches() {
            let mut batch = batch?;
            let places = (0..batch.rows()).map(|_| places.advance()).collect::<Result<Vec<_>>>()?;
            for ((field, _), read) in functions.iter().zip(&mut readers) {
                batch = batch.with(field.column.clone(), read(&places)?);
            }
            out.emit(batch)?;
        }
        Ok(())
    }
}
