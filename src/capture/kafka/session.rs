//! One stretch of reading a topic whose id and partitions stay the same.
//!
//! The client retries, rewinds and follows a topic that was made again without a word, so all of that is checked here.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{StreamExt, TryStreamExt, stream};
use krafka::admin::{DescribeTopicsOptions, TopicDescription};
use krafka::consumer::{AutoOffsetReset, Consumer, IsolationLevel};
use krafka::{ConsumerRecord, Kafka, KrafkaError, TimestampType};

use super::message::produced;
use crate::capture::Warn;
use crate::capture::checkpoint::TopicProgress;
use crate::data::{Error, Result};
use crate::store::kafka::Topic;

const FETCHED_BYTES: i32 = 8 << 20;
const FETCHED_BYTES_OF_PARTITION: i32 = 1 << 20;
const LONGEST_POLL: Duration = Duration::from_millis(500);
/// How soon a new partition, or the loss of the cluster, is noticed.
const CHECK_INTERVAL: Duration = Duration::from_secs(3);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
const LOOKUPS_AT_ONCE: usize = 16;
/// A partition that has given no answer in this time is taken to be refused.
const FIRST_FETCH_TIMEOUT: Duration = Duration::from_secs(8);
/// A new session reads the credentials again, and shows whether they still allow fetching.
const LONGEST_SESSION: Duration = Duration::from_mins(5);

pub enum Stop {
    /// Trying again may help.
    Passing(Error),
    Lasting(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Passing(error)
    }
}

/// How far this process has read, which is past the last stored line where tombstones or transaction markers follow it.
#[derive(Default)]
pub struct Passed {
    id: Option<String>,
    offsets: BTreeMap<i32, i64>,
}

pub struct Session<'a> {
    topic: &'a Topic,
    kafka: Kafka,
    consumer: Consumer,
    /// As Kafka's tools print it. Before Kafka 2.8 topics have none.
    pub id: Option<String>,
    partitions: Vec<i32>,
    /// For each partition, the least offset that may come next.
    expected: BTreeMap<i32, i64>,
    /// The offset and time of each partition's last stored message, which is fetched again to see that it is the same.
    last_stored: BTreeMap<i32, (i64, String)>,
    started: Instant,
    checked: Instant,
    pub has_worked: bool,
}

impl<'a> Session<'a> {
    pub async fn connect(topic: &'a Topic) -> Result<Self> {
        let kafka = topic.connect(false).await?;
        let description = describe(topic, &kafka).await?;
        let consumer = kafka
            .consumer_without_group()
            .isolation_level(IsolationLevel::ReadCommitted)
            .auto_offset_reset(AutoOffsetReset::None)
            .enable_auto_commit(false)
            .metrics_push(false)
            .fetch_max_bytes(FETCHED_BYTES)
            .max_partition_fetch_bytes(FETCHED_BYTES_OF_PARTITION)
            .max_poll_records(-1)
            .max_buffered_records(0);
        Ok(Self {
            consumer: consumer.build().await.map_err(|cause| topic.failure("read", cause))?,
            topic,
            kafka,
            id: id_text(description.topic_id),
            partitions: description.partitions.iter().map(|partition| partition.partition).collect(),
            expected: BTreeMap::new(),
            last_stored: BTreeMap::new(),
            started: Instant::now(),
            checked: Instant::now(),
            has_worked: false,
        })
    }

    /// Goes to where the folder left off.
    pub async fn seek(&mut self, stored: &TopicProgress, passed: &mut Passed, warn: Warn) -> Result<(), Stop> {
        let topic = self.topic;
        let name = &topic.name;
        let failed = |cause| topic.failure("read", cause);
        let nothing = TopicProgress::default();
        let is_another = stored.is_of_another_topic(self.id.as_deref());
        if passed.id != self.id {
            if is_another || passed.id.is_some() {
                warn(&format!("the topic `{name}` was deleted and made again: the new one is copied from its start"));
            }
            *passed = Passed { id: self.id.clone(), offsets: BTreeMap::new() };
        }
        let is_first_copy = stored.offsets.is_empty() && passed.offsets.is_empty();
        let stored = if is_another { &nothing } else { stored };
        if let Some(gone) = stored.offsets.keys().find(|partition| !self.partitions.contains(partition)) {
            return Err(self.diverged(*gone, "is gone"));
        }
        self.consumer.assign(name, self.partitions.clone()).await.map_err(failed)?;
        let asked = self.partitions.iter().map(|partition| self.consumer.fetch_watermarks(name, *partition));
        let watermarks: Vec<_> = stream::iter(asked).buffered(LOOKUPS_AT_ONCE).try_collect().await.map_err(failed)?;
        for (&partition, (earliest, end)) in self.partitions.iter().zip(watermarks) {
            let next = stored.offsets.get(&partition).copied().unwrap_or(0);
            if next > end {
                return Err(
                    self.diverged(partition, &format!("ends before offset {next}, which the folder has reached"))
                );
            }
            let unread = passed.offsets.entry(partition).or_default();
            *unread = next.max(*unread);
            if *unread < earliest && !is_first_copy {
                let offsets = format!("offsets {unread} to {}", earliest - 1);
                warn(&format!("Kafka deleted {offsets} of partition {partition} of `{name}` before they were copied"));
            }
            *unread = earliest.max(*unread);
            let mut start = next.max(earliest);
            if let Some(time) = stored.produced.get(&partition).filter(|_| next > earliest) {
                start -= 1;
                self.last_stored.insert(partition, (start, time.clone()));
            }
            self.expected.insert(partition, start);
            self.consumer.seek(name, partition, start).await.map_err(failed)?;
        }
        self.started = Instant::now();
        Ok(())
    }

    /// Call it only when all that was fetched is stored.
    pub async fn note_positions(&self, passed: &mut Passed) {
        for (partition, offset) in &mut passed.offsets {
            *offset = self.consumer.position(&self.topic.name, *partition).await.unwrap_or(0).max(*offset);
        }
    }

    /// The next messages, perhaps none. `None` if it takes a new session to go on.
    pub async fn fetch(&mut self) -> Result<Option<Vec<ConsumerRecord>>, Stop> {
        if self.checked.elapsed() >= CHECK_INTERVAL && !self.is_current().await? {
            return Ok(None);
        }
        let topic = self.topic;
        let mut records = match self.consumer.poll(LONGEST_POLL).await {
            // An offset is out of range, and seeking again says why.
            Err(KrafkaError::NoOffset { .. }) if self.has_worked => return Ok(None),
            polled => polled.map_err(|cause| topic.failure("read", cause))?,
        };
        if records.is_empty() {
            return Ok(Some(records));
        }
        // The id that the client has in its cache is the one that it fetched by.
        let known =
            self.consumer.fetch_metadata(Some(&topic.name)).await.map_err(|cause| topic.failure("read", cause))?;
        if known.topics.first().and_then(|known| id_text(known.topic_id)) != self.id {
            return Ok(None);
        }
        let mut known_already = Vec::new();
        for run in records.chunk_by(|one, next| one.partition == next.partition) {
            let first = &run[0];
            let expected = self.expected.insert(first.partition, run[run.len() - 1].offset + 1);
            if expected > Some(first.offset) {
                return Err(self.diverged(first.partition, &format!("was cut back to offset {}", first.offset)));
            }
            if let Some((offset, time)) = self.last_stored.remove(&first.partition)
                && offset == first.offset
            {
                // Compaction changes the times that the client sees where the broker is what sets them.
                if first.timestamp_type == TimestampType::CreateTime && produced(first).to_string() != time {
                    let change = format!("has another message at offset {offset} than the folder has");
                    return Err(self.diverged(first.partition, &change));
                }
                known_already.push((first.partition, offset));
            }
        }
        records.retain(|record| !known_already.contains(&(record.partition, record.offset)));
        Ok(Some(records))
    }

    async fn is_current(&mut self) -> Result<bool> {
        let now = describe(self.topic, &self.kafka).await?;
        if id_text(now.topic_id) != self.id || now.partitions.len() != self.partitions.len() {
            return Ok(false);
        }
        let unanswered = self.consumer.lag().await.into_iter().filter(|(_, lag)| lag.high_watermark.is_none());
        let leaderless = now.partitions.iter().find(|partition| partition.leader.is_none());
        let of = |partition| format!("partition {partition} of `{}`", self.topic.name);
        match (leaderless, unanswered.map(|(place, _)| place.partition).min()) {
            (Some(leaderless), _) => return Err(Error::run(format!("{} has no leader", of(leaderless.partition)))),
            (_, Some(partition)) if self.started.elapsed() >= FIRST_FETCH_TIMEOUT => {
                let error = Error::run(format!("Kafka does not give {}", of(partition)));
                return Err(error.with_help("check that the cluster's ACLs allow this user to read the topic"));
            }
            (_, unanswered) => self.has_worked |= unanswered.is_none(),
        }
        self.checked = Instant::now();
        Ok(self.started.elapsed() < LONGEST_SESSION)
    }

    fn diverged(&self, partition: i32, how: &str) -> Stop {
        let error = Error::run(format!("partition {partition} of `{}` {how}", self.topic.name));
        Stop::Lasting(error.with_help("the topic was made again or has lost messages: capture it into another folder"))
    }
}

async fn describe(topic: &Topic, kafka: &Kafka) -> Result<TopicDescription> {
    let options = DescribeTopicsOptions::default().timeout(LOOKUP_TIMEOUT);
    let described = kafka.admin().describe_topics([&topic.name], options).await;
    let missing = || Err(KrafkaError::unknown_topic(&topic.name));
    match described.and_then(|mut topics| topics.remove(&topic.name).unwrap_or_else(missing)) {
        Ok(description) => Ok(description),
        Err(cause) => Err(topic.lookup_failure(kafka, cause).await),
    }
}

fn id_text(id: [u8; 16]) -> Option<String> {
    (id != [0; 16]).then(|| URL_SAFE_NO_PAD.encode(id))
}
