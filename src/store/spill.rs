//! Scratch space on disk. The file has no name, so the system frees it however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use parking_lot::Mutex;

use crate::data::{Batch, Column, Error, Name, Result, Type, row};
use crate::platform::TEMPORARY_FOLDER_VARIABLE;

#[derive(Debug)]
pub struct SpillFile(Mutex<File>);

impl SpillFile {
    pub fn create() -> Result<Self> {
        tempfile::tempfile().map(|file| Self(Mutex::new(file))).map_err(failure)
    }

    fn with<T>(&self, action: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        action(&mut self.0.lock()).map_err(failure)
    }

    /// Returns where the bytes start.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        self.with(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes).map(|()| start)
        })
    }

    pub fn read(&self, start: u64, into: &mut [u8]) -> Result<()> {
        self.with(|file| file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(into)))
    }
}

/// Batches with the same columns, on disk.
#[derive(Default)]
pub struct SpilledBatches {
    file: Option<SpillFile>,
    columns: Vec<(Name, Type)>,
    /// The start, size and row count of each.
    places: Vec<(u64, usize, usize)>,
}

impl SpilledBatches {
    /// Returns how many bytes it wrote.
    pub fn push(&mut self, batch: &Batch) -> Result<usize> {
        let file = match &self.file {
            Some(file) => file,
            None => {
                self.columns = batch.columns().iter().map(|(name, column)| (name.clone(), column.ty())).collect();
                self.file.insert(SpillFile::create()?)
            }
        };
        let mut bytes = Vec::new();
        for column in self.columns.iter().map(|(name, _)| batch.column(name)) {
            (0..batch.rows()).for_each(|index| row::encode(column, index, &mut bytes));
        }
        self.places.push((file.append(&bytes)?, bytes.len(), batch.rows()));
        Ok(bytes.len())
    }

    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        self.file.iter().flat_map(|file| self.places.iter().map(|place| self.load(file, *place)))
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn get(&self, index: usize) -> Option<Result<Batch>> {
        Some(self.load(self.file.as_ref()?, *self.places.get(index)?))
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

fn failure(cause: io::Error) -> Error {
    Error::file("spill to", std::env::temp_dir(), cause)
        .with_help(format!("set {TEMPORARY_FOLDER_VARIABLE} to a folder with more room"))
}
