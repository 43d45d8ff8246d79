//! Kafka topics: reaching one, and writing rows to it. `capture` is what reads them.

mod mock_relay;
mod properties;
mod security;
mod sink;
mod topic;

pub use sink::TopicOutput;
pub use topic::Topic;
