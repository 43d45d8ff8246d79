//! Standard input and named pipes, made readable more than once by keeping what they gave in an unnamed file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::SpooledTempFile;

/// This much is kept even by a reader that expects to be the last, for the rare graph that takes another pass.
const ALWAYS_KEPT: u64 = 256 << 20;
const KEPT_IN_MEMORY: usize = 4 << 20;

/// A pipe belongs to the process, so all its readers must share one.
static PIPES: Mutex<BTreeMap<Option<PathBuf>, Arc<Pipe>>> = Mutex::new(BTreeMap::new());

pub struct Pipe(Mutex<State>);

struct State {
    live: Box<dyn Read + Send>,
    /// How many bytes `live` has given.
    taken: u64,
    spool: SpooledTempFile,
    kept: u64,
}

impl Pipe {
    /// Standard input if there is no path.
    pub fn at(path: Option<&Path>) -> io::Result<Arc<Self>> {
        let mut pipes = PIPES.lock();
        let key = path.map(Path::to_owned);
        if let Some(pipe) = pipes.get(&key) {
            return Ok(pipe.clone());
        }
        let live: Box<dyn Read + Send> = match path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let state = State { live, taken: 0, spool: SpooledTempFile::new(KEPT_IN_MEMORY), kept: 0 };
        Ok(pipes.entry(key).or_insert(Arc::new(Self(Mutex::new(state)))).clone())
    }

    pub fn read_at(&self, at: u64, into: &mut [u8], keep: bool) -> io::Result<usize> {
        let state = &mut *self.0.lock();
        while state.taken < at {
            if state.take(into, true)? == 0 {
                return Ok(0);
            }
        }
        if at < state.kept {
            state.spool.seek(SeekFrom::Start(at))?;
            state.spool.read(into)
        } else if at == state.taken {
            state.take(into, keep)
        } else {
            Err(io::Error::other("this question reads it twice, and a pipe this long cannot be: save it to a file"))
        }
    }
}

impl State {
    fn take(&mut self, into: &mut [u8], keep: bool) -> io::Result<usize> {
        let count = self.live.read(into)?;
        if self.kept == self.taken && (keep || self.kept < ALWAYS_KEPT) {
            self.spool.seek(SeekFrom::Start(self.kept))?;
            self.spool.write_all(&into[..count])?;
            self.kept += count as u64;
        }
        self.taken += count as u64;
        Ok(count)
    }
}
