//! Rows as JSON messages, in one transaction.
//!
//! An open transaction holds up the topic's readers. So the rows wait on disk, and it starts once the last has come.

use std::time::Duration;

use krafka::producer::TransactionalProducer;
use krafka::{Compression, Kafka, KrafkaError, Record};

use super::Topic;
use crate::data::{Batch, Field, Name, Result, Zone, fingerprint};
use crate::store::export::JsonEncoder;
use crate::store::runtime::{RUNTIME, wait_for};
use crate::store::{Destination, LineEncoder, Sink, SpilledBatches};

/// Well under the 1 MB that a broker takes by default.
const BATCH_BYTES: usize = 256 << 10;
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(8);
const ABORT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct TopicOutput {
    pub topic: Topic,
    pub fields: Vec<Field>,
    /// The column of the messages' keys, which is text.
    pub key: Option<Name>,
    pub zone: Zone,
    /// What tells this output from others to the same topic, and is the same when it is run again.
    pub identity: u128,
}

impl Destination for TopicOutput {
    fn name(&self) -> String {
        self.topic.url()
    }

    fn open(&self) -> Result<Box<dyn Sink>> {
        let kafka = wait_for(async {
            let topic = &self.topic;
            let kafka = topic.connect(true).await?;
            let probe = kafka.producer().idempotent(false).metrics_push(false).max_block(LOOKUP_TIMEOUT).build().await;
            match probe.map_err(|cause| topic.failure("write to", cause))?.partitions_for(&topic.name).await {
                Ok(_) => Ok(kafka),
                Err(cause) => Err(topic.lookup_failure(&kafka, cause).await),
            }
        })?;
        Ok(Box::new(Producing { output: self.clone(), kafka, rows: SpilledBatches::default(), bytes: 0, open: None }))
    }
}

struct Producing {
    output: TopicOutput,
    kafka: Kafka,
    rows: SpilledBatches,
    bytes: usize,
    /// Set while a transaction is open.
    open: Option<TransactionalProducer>,
}

impl Producing {
    /// Taking the id of a run that crashed aborts what that left open, so readers need not wait for its timeout.
    async fn begin(&self) -> Result<TransactionalProducer> {
        let topic = &self.output.topic;
        let properties = topic.properties()?;
        // Two cells with one id would fence each other off.
        let prefix = properties.get(&["transactional.id"]).unwrap_or("felucca");
        let id =
            format!("{prefix}-{:032x}", fingerprint((sysinfo::System::host_name(), self.output.identity, &topic.name)));
        let timeout = match properties.get(&["transaction.timeout.ms"]).map(str::parse) {
            Some(Ok(milliseconds)) => Duration::from_millis(milliseconds),
            Some(Err(_)) => return Err(properties.error("`transaction.timeout.ms` must be a whole number")),
            // Time enough at 200 KB a second, up to the most that a broker allows by default.
            None => Duration::from_secs(60 + self.bytes as u64 / 200_000).min(Duration::from_mins(15)),
        };
        let builder = self.kafka.producer().compression(Compression::Lz4).batch_size(BATCH_BYTES).metrics_push(false);
        let producer = builder.transaction_timeout(timeout).build_transactional(id).await;
        producer
            .and_then(|producer| producer.begin().map(|()| producer))
            .map_err(|cause| topic.failure("write to", cause))
    }

    /// Ends when the brokers have them all.
    async fn send(&self, producer: &TransactionalProducer, batch: &Batch, lines: &[u8]) -> Result<(), KrafkaError> {
        let keys = self.output.key.as_ref().map(|key| batch.column(key).texts());
        let mut deliveries = Vec::with_capacity(batch.rows());
        for (row, line) in lines.split(|byte| *byte == b'\n').take(batch.rows()).enumerate() {
            let mut record = Record::new(&self.output.topic.name, line.to_vec());
            if let Some(key) = keys.and_then(|keys| keys.get(row)) {
                record = record.key(key.to_vec());
            }
            deliveries.push(producer.enqueue(record).await?);
        }
        producer.flush().await?;
        for delivery in deliveries {
            _ = delivery.await?;
        }
        Ok(())
    }
}

impl Sink for Producing {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.bytes += self.rows.push(batch)?;
        self.bytes += batch.rows() * self.output.fields.iter().map(|field| field.name.len()).sum::<usize>();
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.open = Some(wait_for(self.begin())?);
        let producer = self.open.as_ref().expect("it was just set");
        let encoder = JsonEncoder::new(&self.output.fields, &self.output.zone);
        for batch in self.rows.batches() {
            let batch = batch?;
            let lines = encoder.lines(&batch);
            let failed = |cause| self.output.topic.failure("write to", cause);
            wait_for(async { self.send(producer, &batch, &lines).await.map_err(failed) })?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let producer = self.open.as_ref().expect("a sink finishes before it commits");
        // An interrupt must not leave it unknown whether the rows were committed.
        RUNTIME.block_on(producer.commit()).map_err(|cause| {
            let help = "the topic has all of the rows or none: look before you run this again";
            self.output.topic.failure("commit to", cause).with_help(help)
        })?;
        self.open = None;
        Ok(())
    }
}

impl Drop for Producing {
    /// If the abort fails, the broker makes it at the transaction's timeout.
    fn drop(&mut self) {
        if let Some(producer) = self.open.take() {
            _ = RUNTIME.block_on(async move { tokio::time::timeout(ABORT_TIMEOUT, producer.abort()).await });
        }
    }
}
