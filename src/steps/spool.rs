//! Rows that a reducer must hold back, however many there are.

use super::Task;
use crate::data::{Batch, Column, Name, Result, Type, row};
use crate::store::SpillFile;

/// A queue of batches with the same columns, which moves to disk when it outgrows its task's memory.
#[derive(Default)]
pub struct Spool {
    columns: Vec<(Name, Type)>,
    file: Option<SpillFile>,
    /// The start, size and row count of each batch on disk. They come before those in memory.
    spilled: Vec<(u64, usize, usize)>,
    held: Vec<Batch>,
    held_bytes: usize,
    rows: usize,
}

impl Spool {
    /// What a batch costs besides its values, which matters when batches have few rows.
    const COLUMN_OVERHEAD: usize = 200;

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, batch: &Batch, task: &mut Task) -> Result<()> {
        self.rows += batch.rows();
        self.held_bytes += batch.memory() + Self::COLUMN_OVERHEAD * (1 + batch.columns().len());
        self.held.push(batch.detached());
        if self.held_bytes > task.memory / 2 { self.spill(task) } else { Ok(()) }
    }

    fn spill(&mut self, task: &mut Task) -> Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(SpillFile::create()?),
        };
        self.columns = self.held[0].columns().iter().map(|(name, column)| (name.clone(), column.ty())).collect();
        self.held_bytes = 0;
        for batch in self.held.drain(..) {
            let mut bytes = Vec::new();
            for (name, _) in &self.columns {
                let column = batch.column(name);
                (0..batch.rows()).for_each(|index| row::encode(column, index, &mut bytes));
            }
            task.tally.counts.spilled_bytes += bytes.len() as u64;
            self.spilled.push((file.append(&bytes)?, bytes.len(), batch.rows()));
        }
        Ok(())
    }

    /// The batches, in the order they were pushed. They can be read any number of times.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        let from_disk = self.file.iter().flat_map(|file| self.spilled.iter().map(|place| self.load(file, *place)));
        from_disk.chain(self.held.iter().cloned().map(Ok))
    }

    fn load(&self, file: &SpillFile, (start, size, rows): (u64, usize, usize)) -> Result<Batch> {
        let mut bytes = vec![0; size];
        file.read(start, &mut bytes)?;
        let mut input = &bytes[..];
        let columns = self.columns.iter().map(|(name, ty)| {
            let mut column = Column::empty(*ty);
            (0..rows).for_each(|_| row::decode(&mut input, &mut column));
            (name.clone(), column)
        });
        Ok(Batch::from_columns(rows, columns))
    }
}
