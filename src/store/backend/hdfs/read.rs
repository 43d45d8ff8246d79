//! Reading ranges of a file from its DataNodes.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use hdfs_native::file::FileReader;
use parking_lot::Mutex;

use super::cluster::{Cluster, Outcome, entry};
use crate::data::Result;
use crate::store::backend::growing::{OpenFile, Reading, Server};
use crate::store::runtime::RUNTIME;

impl Server for Cluster {
    fn open(&self, path: &str) -> Result<Box<dyn OpenFile>> {
        let file = HdfsFile { cluster: self.clone(), path: format!("/{path}"), opened: Mutex::default() };
        file.read(&[])?;
        Ok(Box::new(file))
    }
}

struct HdfsFile {
    cluster: Cluster,
    path: String,
    /// Its blocks, which never change but may move or go, and its time. After a failure it is opened again.
    opened: Mutex<Option<(Arc<FileReader>, Option<SystemTime>)>>,
}

impl HdfsFile {
    async fn try_read(&self, ranges: &[Range<u64>]) -> Outcome<Reading> {
        let client = &self.cluster.client;
        let opened = self.opened.lock().clone();
        let (reader, modified) = match opened {
            Some(opened) => opened,
            None => (client.read(&self.path).await?.into(), entry(&client.get_file_info(&self.path).await?).modified),
        };
        *self.opened.lock() = Some((reader.clone(), modified));
        let size = reader.file_length() as u64;
        let start_reading = |range: &Range<u64>| {
            let reader = reader.clone();
            let Range { start, end } = range.start as usize..range.end as usize;
            RUNTIME.spawn(async move { reader.read_range(start, end - start).await })
        };
        let within = ranges.iter().take_while(|range| range.end <= size).filter(|range| !range.is_empty());
        let mut bytes = Vec::new();
        for read in Vec::from_iter(within.map(start_reading)) {
            let read = read.await.map_err(io::Error::other)?.inspect_err(|_| *self.opened.lock() = None);
            bytes.extend_from_slice(&read?);
        }
        Ok(Reading { bytes, size, modified })
    }
}

impl OpenFile for HdfsFile {
    fn read(&self, ranges: &[Range<u64>]) -> Result<Reading> {
        self.cluster.ask(|| self.try_read(ranges))
    }
}
