//! A file that is sent in one request once it is whole. Such a request can be tried again, and an append could not.

use std::fs::File;
use std::io::{self, Write};

use super::renamed_draft::NewFile;
use crate::data::{Error, Result};
use crate::store::draft::Draft;

pub struct Spooled<F> {
    copy: File,
    send: F,
}

impl<F: FnOnce(&File) -> Result<()>> Spooled<F> {
    pub fn new(send: F) -> Result<Self> {
        let failed = |cause| Error::run(format!("cannot make a temporary file: {cause}"));
        Ok(Self { copy: tempfile::tempfile().map_err(failed)?, send })
    }
}

impl<F> Write for Spooled<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.copy.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnOnce(&File) -> Result<()> + Send> NewFile for Spooled<F> {
    fn close(self: Box<Self>) -> Result<()> {
        (self.send)(&self.copy)
    }
}

impl<F: FnOnce(&File) -> Result<()> + Send> Draft for Spooled<F> {
    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.close()
    }
}
