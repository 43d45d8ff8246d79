//! Signatures that the engine is written against. Each moves to its own file as it is built.
#![allow(unused_variables)]

use crate::data::{Column, Result, Tally};

/// The field that says where a record is: its file's index in the cell, times 2^44, plus its offset. A number.
pub const POSITION: &str = "#position";

/// Remembers what was found out about files, so that checking a graph again costs only a look at their metadata.
#[derive(Debug, Default)]
pub struct Catalog {}

/// Files of one format, ready to be cut and scanned.
#[derive(Debug)]
pub struct Source {}

/// Whole records of one file, with the context needed to read them.
pub struct Split {
    /// Which of the source's files.
    pub file: usize,
    /// Roughly how much of `Source::stored_bytes` it stands for, for progress.
    pub stored_bytes: u64,
}

/// One file's splits, in order. Taking one may do real work, such as decompressing it.
pub type Feed<'a> = Box<dyn Iterator<Item = Result<Split>> + Send + 'a>;

impl Source {
    pub fn file_count(&self) -> usize {
        todo!()
    }

    /// What messages call a file.
    pub fn file_name(&self, file: usize) -> &str {
        todo!()
    }

    /// The size of all files as stored, or `None` for a pipe.
    pub fn stored_bytes(&self) -> Option<u64> {
        todo!()
    }

    /// Cuts a file at the first record boundary at or after each multiple of `split_bytes` of its decoded content.
    pub fn feed(&self, file: usize, split_bytes: u64) -> Result<Feed<'_>> {
        todo!()
    }

    /// Emits a split's records a block at a time: how many, and a column for each of `fields`.
    pub fn scan(
        &self,
        split: &Split,
        fields: &[String],
        tally: &mut Tally,
        emit: &mut dyn FnMut(usize, Vec<Column>, &mut Tally) -> Result<()>,
    ) -> Result<()> {
        todo!()
    }
}
