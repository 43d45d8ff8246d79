//! What must be remembered of the files that are closed, so that they may be compressed or deleted.
//!
//! It is stored as a line of JSON, then the hashes of the latest message ids, oldest first, in 16 little-endian bytes each.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::event::{Identity, Position};
use crate::data::{Error, Result};
use crate::store::WholeFile;

const VERSION: u32 = 1;
const REMEMBERED_IDS: usize = 1_000_000;

/// By name.
pub type Topics = BTreeMap<String, TopicProgress>;

/// How much of a Kafka topic is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TopicProgress {
    id: Option<String>,
    /// For each partition, the offset to read next. The header keeps these apart, where every version looks for them.
    #[serde(skip)]
    pub offsets: BTreeMap<i32, i64>,
    /// For each partition, the time of the last stored message.
    pub produced: BTreeMap<i32, String>,
}

impl TopicProgress {
    /// Whether the topic that has this id now is known to be another of the same name.
    pub fn is_of_another_topic(&self, id: Option<&str>) -> bool {
        self.id.as_deref().zip(id).is_some_and(|(own, id)| own != id)
    }

    pub fn advance(&mut self, position: Position) {
        if self.is_of_another_topic(position.topic_id.as_deref()) {
            *self = Self::default();
        }
        self.id = position.topic_id;
        self.offsets.insert(position.partition, position.offset.saturating_add(1));
        self.produced.insert(position.partition, position.produced);
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    next_file: u64,
    ids: usize,
    offsets: BTreeMap<String, BTreeMap<i32, i64>>,
    #[serde(default, skip_serializing_if = "Topics::is_empty")]
    topics: Topics,
}

#[derive(Default)]
pub struct Checkpoint {
    /// The number of the first file that a saved checkpoint does not cover.
    pub next_file: u64,
    pub topics: Topics,
    ids: HashSet<u128, foldhash::fast::RandomState>,
    ids_by_age: VecDeque<u128>,
}

impl Checkpoint {
    /// An empty one if there is no file.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self { next_file: 1, ..Self::default() }),
            read => read.map_err(|cause| Error::file("read", path, cause))?,
        };
        let damaged = || {
            Error::file("read", path, "it is damaged")
                .with_help("delete it, and it is rebuilt from the uncompressed event files")
        };
        let (header, ids) = bytes.split_at(memchr::memchr(b'\n', &bytes).ok_or_else(damaged)? + 1);
        let header: serde_json::Value = serde_json::from_slice(header).map_err(|_| damaged())?;
        if header["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(Error::file("read", path, "it is from a newer Felucca").with_help("upgrade Felucca"));
        }
        let header: Header = serde_json::from_value(header).map_err(|_| damaged())?;
        let (ids, rest) = ids.as_chunks();
        if ids.len() != header.ids || !rest.is_empty() {
            return Err(damaged());
        }
        let ids_by_age: VecDeque<u128> = ids.iter().copied().map(u128::from_le_bytes).collect();
        let ids = ids_by_age.iter().copied().collect();
        let mut topics = header.topics;
        for (name, offsets) in header.offsets {
            topics.entry(name).or_default().offsets = offsets;
        }
        Ok(Self { next_file: header.next_file, topics, ids, ids_by_age })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let next_file = self.next_file;
        let ids = self.ids_by_age.len();
        let offsets = self.topics.iter().map(|(name, topic)| (name.clone(), topic.offsets.clone())).collect();
        let header = Header { version: VERSION, next_file, ids, offsets, topics: self.topics.clone() };
        let mut bytes = serde_json::to_vec(&header).expect("it is plain data");
        bytes.push(b'\n');
        bytes.extend(self.ids_by_age.iter().flat_map(|id| id.to_le_bytes()));
        WholeFile::save(path, &bytes)
    }

    pub fn has_message(&self, id: u128) -> bool {
        self.ids.contains(&id)
    }

    pub fn remember(&mut self, identity: Identity) {
        match identity {
            Identity::Kafka(position) => self.topics.entry(position.topic.clone()).or_default().advance(position),
            Identity::Message(id) => self.remember_among_latest(id, REMEMBERED_IDS),
        }
    }

    fn remember_among_latest(&mut self, id: u128, most: usize) {
        if !self.ids.insert(id) {
            return;
        }
        if self.ids_by_age.len() >= most
            && let Some(oldest) = self.ids_by_age.pop_front()
        {
            self.ids.remove(&oldest);
        }
        self.ids_by_age.push_back(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_that_was_made_again_starts_with_no_offsets() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checkpoint");
        let after = |partition, offset, id: Option<&str>| {
            let mut checkpoint = Checkpoint::load(&path).unwrap();
            let topic_id = id.map(String::from);
            let position = Position { topic: "t".into(), partition, offset, produced: String::new(), topic_id };
            checkpoint.remember(Identity::Kafka(position));
            checkpoint.save(&path).unwrap();
            Vec::from_iter(Checkpoint::load(&path).unwrap().topics["t"].offsets.clone())
        };
        assert_eq!(after(0, 6, None), [(0, 7)]);
        assert_eq!(after(1, 2, Some("old")), [(0, 7), (1, 3)]);
        assert_eq!(after(1, 0, Some("new")), [(1, 1)]);
    }

    #[test]
    fn only_the_oldest_ids_are_forgotten() {
        let mut checkpoint = Checkpoint::default();
        [1, 2, 2, 3, 4, 4].into_iter().for_each(|id| checkpoint.remember_among_latest(id, 3));
        assert_eq!([1, 2, 3, 4].map(|id| checkpoint.has_message(id)), [false, true, true, true]);
    }
}
