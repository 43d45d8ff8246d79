//! Receiving events, by HTTP or from Kafka, into a folder of JSON-lines files that `read` understands.
//!
//! The event files are the only record of what was received: a line holds its own `messageId` or Kafka offset. So no
//! crash can come between storing an event and noting that it was stored.

mod checkpoint;
mod event;
mod folder;
mod http;
mod kafka;
mod segment;
mod writer;

use std::path::Path;
use std::time::Duration;

pub use http::Listener;

use self::folder::Folder;
use self::writer::Writer;
use crate::data::{Error, Result};
use crate::store::kafka::Topic;

pub enum EventSource {
    Http(Listener),
    Kafka(Topic),
}

/// Says something to the user while capture goes on.
pub type Warn = fn(&str);

/// A folder that is locked, repaired and ready for events.
pub struct Capture(Folder);

impl Capture {
    /// A file is closed once it holds `file_size` bytes.
    pub fn open(folder: &Path, file_size: u64) -> Result<Self> {
        Folder::open(folder, file_size).map(Self)
    }

    /// Runs until it fails or `should_stop`.
    pub fn run(self, origin: EventSource, should_stop: fn() -> bool, warn: Warn) -> Result<()> {
        let runtime = tokio::runtime::Runtime::new().map_err(|cause| Error::run(format!("cannot start: {cause}")))?;
        let mut topics = self.0.topics().clone();
        let (writer, writing) = Writer::start(self.0, warn);
        let received = runtime.block_on(async move {
            let receiving = async {
                match origin {
                    EventSource::Http(listener) => listener.serve(writer.clone(), warn).await,
                    EventSource::Kafka(topic) => {
                        let stored = topics.remove(&topic.name).unwrap_or_default();
                        kafka::consume(&topic, &writer, stored, warn).await
                    }
                }
            };
            tokio::select! {
                result = receiving => result,
                () = writer.tick() => Ok(()),
                () = stopped(should_stop) => Ok(()),
            }
        });
        // Dropping the connections drops the last writers, which ends the thread.
        drop(runtime);
        writing.join().expect("the writer does not panic").and(received)
    }
}

async fn stopped(should_stop: fn() -> bool) {
    while !should_stop() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
