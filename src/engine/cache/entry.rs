//! One task's output as a cache file: a header, then each segment.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::folder::{Folder, Key};
use crate::data::{Counts, Tally};
use crate::engine::pipeline::TaskOutput;
use crate::steps::ShuffleStore;

#[derive(Serialize, Deserialize)]
struct Header {
    /// For each shuffle and each of its segments, where the partitions end.
    ends: Vec<Vec<Vec<usize>>>,
    rows: Vec<usize>,
    tally: Tally,
}

pub fn save(folder: &Folder, key: Key, output: &TaskOutput) {
    let ends = output.segments.iter().map(|segments| segments.iter().map(|segment| segment.ends().into()).collect());
    let mut header = Header { ends: ends.collect(), rows: output.rows.clone(), tally: output.tally.clone() };
    // These say what one run did, not what the lines were.
    header.tally.counts = Counts { bytes_read: 0, spilled_bytes: 0, retries: 0, ..header.tally.counts };
    let Ok(header) = postcard::to_stdvec(&header) else { return };
    let mut segments = output.segments.iter().flatten();
    let size = header.len() + segments.clone().map(|segment| segment.size()).sum::<usize>();
    folder.write(key, size as u64, |frames| {
        frames.put(&header)?;
        segments.try_for_each(|segment| frames.put(&segment.bytes(0..segment.size()).map_err(io::Error::other)?))
    });
}

pub fn load(folder: &Folder, key: Key, store: &ShuffleStore) -> Option<TaskOutput> {
    let mut frames = folder.read(key)?;
    let Header { ends, rows, mut tally } = postcard::from_bytes(&frames.take()?).ok()?;
    let mut segment = |ends| store.keep(frames.take()?, ends, &mut tally).ok().map(Arc::new);
    let segments = ends.into_iter().map(|shuffle| shuffle.into_iter().map(&mut segment).collect());
    Some(TaskOutput { segments: segments.collect::<Option<_>>()?, rows, tally })
}
