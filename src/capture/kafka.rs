//! Copying a Kafka topic into the folder. It joins no consumer group: each line holds its own offset.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rskafka::BackoffConfig;
use rskafka::client::error::{Error as KafkaError, ProtocolError};
use rskafka::client::partition::{OffsetAt, PartitionClient, UnknownTopicHandling};
use rskafka::client::{Client, ClientBuilder};
use rskafka::record::RecordAndOffset;
use tokio::time::{sleep, timeout};

use super::Warn;
use super::checkpoint::Offsets;
use super::event::{self, Event, Identity, Members, POSITION_KEY, Position, raw};
use super::writer::Writer;
use crate::data::{Error, Result, Zone};

const FETCHED_BYTES: i32 = 4 << 20;
const IDLE_PAUSE: Duration = Duration::from_millis(200);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(30);
/// How soon a partition that is added to the topic is found.
const PARTITIONS_LAST: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq)]
pub struct Topic {
    brokers: Vec<String>,
    name: String,
}

impl FromStr for Topic {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        if url.contains('@') {
            return Err(Error::usage("a Kafka broker that needs a login is not supported"));
        }
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        };
        let parts = url.strip_prefix("kafka://").and_then(|rest| rest.split_once('/'));
        let Some((hosts, name)) = parts.filter(|(hosts, name)| !hosts.split(',').any(str::is_empty) && is_name(name))
        else {
            return Err(
                Error::usage(format!("`{url}` is not a Kafka topic")).with_help("write kafka://HOST[:PORT]/TOPIC")
            );
        };
        let with_port =
            |host: &str| if host.contains(':') && !host.ends_with(']') { host.into() } else { format!("{host}:9092") };
        Ok(Self { brokers: hosts.split(',').map(with_port).collect(), name: name.into() })
    }
}

impl Topic {
    /// A broker that cannot be reached at the start is an error. Later on it is waited for.
    pub(super) async fn consume(&self, writer: &Writer, mut offsets: Offsets, warn: Warn) -> Result<()> {
        let mut consumer = Consumer { topic: self, next: offsets.remove(&self.name).unwrap_or_default(), warn };
        let mut partitions = self.partitions().await?;
        let mut is_failing = false;
        loop {
            let copied = match consumer.copy_batch(&partitions, writer).await {
                Err(Stop::Rewound(error)) => return Err(error),
                Err(Stop::Passing(error)) => Err(error),
                Ok(()) => Ok(()),
            };
            if let Err(error) = &copied {
                if !is_failing {
                    warn(&format!("{error}; trying again"));
                }
                sleep(RETRY_PAUSE).await;
            }
            is_failing = copied.is_err();
            // New connections find new partitions, and replace any that would never answer again.
            partitions = self.partitions().await.unwrap_or(partitions);
        }
    }

    async fn partitions(&self) -> Result<Vec<PartitionClient>> {
        let client = self.connect().await?;
        let topics = self.ask(client.list_topics()).await?;
        let Some(topic) = topics.iter().find(|topic| topic.name == self.name) else {
            let error = Error::run(format!("Kafka has no topic `{}`", self.name));
            return Err(error.suggesting(&self.name, topics.iter().map(|topic| topic.name.as_str())));
        };
        let mut partitions = Vec::new();
        for partition in &topic.partitions {
            partitions
                .push(self.ask(client.partition_client(&self.name, *partition, UnknownTopicHandling::Retry)).await?);
        }
        Ok(partitions)
    }

    async fn connect(&self) -> Result<Client> {
        let backoff = BackoffConfig {
            max_backoff: Duration::from_secs(1),
            deadline: Some(Duration::from_secs(3)),
            ..BackoffConfig::default()
        };
        self.ask(ClientBuilder::new(self.brokers.clone()).client_id("felucca").backoff_config(backoff).build()).await
    }

    async fn ask<T>(&self, request: impl Future<Output = Result<T, KafkaError>>) -> Result<T> {
        let answer = timeout(PATIENCE, request).await.unwrap_or(Err(KafkaError::Timeout));
        answer.map_err(|cause| Error::run(format!("cannot read from Kafka at {}: {cause}", self.brokers.join(", "))))
    }
}

enum Stop {
    /// Trying again may help.
    Passing(Error),
    /// The topic no longer has the offsets that the folder has, so it is not the one that was being copied.
    Rewound(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Passing(error)
    }
}

struct Consumer<'a> {
    topic: &'a Topic,
    /// For each partition, the offset to read next.
    next: BTreeMap<i32, i64>,
    warn: Warn,
}

impl Consumer<'_> {
    async fn copy_batch(&mut self, partitions: &[PartitionClient], writer: &Writer) -> Result<(), Stop> {
        let start = Instant::now();
        while start.elapsed() < PARTITIONS_LAST {
            let mut is_idle = true;
            for partition in partitions {
                let records = self.fetch(partition).await?;
                let Some(last) = records.last().map(|record| record.offset) else { continue };
                let events = records.into_iter().filter_map(|record| event_of(partition, record));
                writer.store(events.collect()).await?;
                self.next.insert(partition.partition(), last + 1);
                is_idle = false;
            }
            if is_idle {
                sleep(IDLE_PAUSE).await;
            }
        }
        Ok(())
    }

    async fn fetch(&mut self, client: &PartitionClient) -> Result<Vec<RecordAndOffset>, Stop> {
        let topic = self.topic;
        let partition = client.partition();
        let stored = self.next.get(&partition).copied();
        let fetch = async {
            match client.fetch_records(stored.unwrap_or(0), 0..FETCHED_BYTES, 0).await {
                Err(KafkaError::ServerError { protocol_error: ProtocolError::OffsetOutOfRange, .. }) => Ok(None),
                fetched => fetched.map(|(records, _)| Some(records)),
            }
        };
        if let Some(records) = topic.ask(fetch).await? {
            return Ok(records);
        }
        let place = format!("partition {partition} of `{}`", topic.name);
        let earliest = topic.ask(client.get_offset(OffsetAt::Earliest)).await?;
        match stored {
            Some(next) if next >= earliest => {
                let error = Error::run(format!("{place} ends before offset {next}, which the folder has reached"));
                return Err(Stop::Rewound(
                    error.with_help("if the topic was made anew, capture it into another folder"),
                ));
            }
            Some(next) => {
                (self.warn)(&format!(
                    "Kafka deleted offsets {next} to {} of {place} before they were copied",
                    earliest - 1
                ));
            }
            None => {}
        }
        self.next.insert(partition, earliest);
        Ok(Vec::new())
    }
}

/// A message that is no JSON object is kept under `text` or `base64`. A tombstone is no event.
fn event_of(client: &PartitionClient, RecordAndOffset { record, offset }: RecordAndOffset) -> Option<Event> {
    let value = record.value?;
    let mut members = event::members(&value).unwrap_or_else(|_| match str::from_utf8(&value) {
        Ok(text) => Members::from([("text".into(), raw(text))]),
        Err(_) => Members::from([("base64".into(), raw(&STANDARD.encode(&value)))]),
    });
    let produced = Zone::timestamp(record.timestamp.timestamp_micros()).to_string();
    let position = Position { topic: client.topic().into(), partition: client.partition(), offset, produced };
    members.insert(POSITION_KEY.into(), raw(&position));
    Some(Event::new(Identity::Kafka(position), &members))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_brokers_and_a_topic() {
        let brokers = ["a:9092", "b:1", "[::1]:9092"].map(String::from).into();
        assert_eq!("kafka://a,b:1,[::1]/web.events".parse(), Ok(Topic { brokers, name: "web.events".into() }));
        for url in ["a/events", "kafka://a", "kafka://a/", "kafka:///events", "kafka://a/b/c", "kafka://me:secret@a/b"]
        {
            assert!(!url.parse::<Topic>().unwrap_err().to_string().contains("secret"), "{url}");
        }
    }
}
