//! Writing files. The client cannot go on with one after a failure, so each is kept on disk until all of it has been sent.

use std::io::{self, Write};

use hdfs_native::{HdfsError, WriteOptions};

use super::cluster::{Cluster, Outcome, wait};
use crate::data::{Cancel, Result};
use crate::store::SpillFile;
use crate::store::backend::renamed_draft::{FileSystem, NewFile};

const PIECE: u64 = 1 << 20;
/// Closing a file often waits half a second for the DataNodes' reports, which many small partitions would multiply.
const FILES_AT_ONCE: usize = 16;

impl Cluster {
    fn wait_for_uploads(&self, leaving: usize) -> Result<()> {
        let mut uploads = self.uploads.lock();
        let awaited = uploads.len().saturating_sub(leaving);
        let joined = uploads.drain(..awaited).map(|upload| upload.join());
        let outcomes = Vec::from_iter(joined.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
        outcomes.into_iter().collect()
    }
}

impl FileSystem for Cluster {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        let upload = Upload { cluster: self.clone(), path: format!("/{path}"), kept: SpillFile::create()?, size: 0 };
        // An empty file shows at once whether the user may write there.
        self.retried(|| upload.send())?;
        Ok(Box::new(upload))
    }

    fn finish(&self) -> Result<()> {
        self.wait_for_uploads(0)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        wait(self.client.rename(&format!("/{from}"), &format!("/{to}"), true)).map_err(|cause| self.explain(cause))
    }

    fn remove(&self, path: &str) -> Result<()> {
        _ = self.finish();
        let path = format!("/{path}");
        self.ask(|| self.client.delete(&path, true)).map(drop)
    }
}

struct Upload {
    cluster: Cluster,
    path: String,
    kept: SpillFile,
    size: u64,
}

impl Upload {
    fn send(&self) -> Outcome<()> {
        let mut writer = wait(self.cluster.client.create(&self.path, WriteOptions::default().overwrite(true)))?;
        for start in (0..self.size).step_by(PIECE as usize) {
            let mut piece = vec![0; PIECE.min(self.size - start) as usize];
            self.kept.read(start, &mut piece).map_err(|error| HdfsError::OperationFailed(error.to_string()))?;
            wait(writer.write_bytes(piece.into()))?;
        }
        wait(writer.close())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.kept.append(bytes).map_err(io::Error::other)?;
        self.size += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Upload {
    fn close(self: Box<Self>) -> Result<()> {
        self.cluster.wait_for_uploads(FILES_AT_ONCE - 1)?;
        let uploads = self.cluster.uploads.clone();
        let cancel = Cancel::current();
        uploads.lock().push_back(std::thread::spawn(move || {
            let _current = cancel.enter();
            self.cluster.retried(|| self.send())
        }));
        Ok(())
    }
}
