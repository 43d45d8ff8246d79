//! Scratch space on disk. The file has no name, so the system frees it however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use crate::data::{Error, Result};

#[derive(Debug)]
pub struct SpillFile(Mutex<File>);

impl SpillFile {
    pub fn create() -> Result<Self> {
        tempfile::tempfile().map(|file| Self(Mutex::new(file))).map_err(failure)
    }

    fn with<T>(&self, action: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        action(&mut self.0.lock().expect("no panic happens under this lock")).map_err(failure)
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

fn failure(cause: io::Error) -> Error {
    Error::file("spill to", std::env::temp_dir(), cause).with_help("set TMPDIR to a folder with more room")
}
