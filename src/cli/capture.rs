//! `felucca capture`.

use std::path::PathBuf;

use super::{flags, messages, results, session};
use crate::capture::{self, EventSource, Listener};
use crate::data::Result;

/// Receive events into a folder of JSON-lines files, until interrupted
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("origin").required(true))]
pub struct Capture {
    /// Serve Segment's HTTP tracking API here, as in 127.0.0.1:8080
    #[arg(long, value_name = "ADDRESS", group = "origin")]
    listen: Option<String>,
    /// The write key that requests must carry. Any address but loopback needs one
    #[arg(long, conflicts_with = "from")]
    key: Option<String>,
    /// Copy a Kafka topic. For TLS or a login, set FELUCCA_KAFKA_CONFIG to a client properties file
    #[arg(long, value_name = "kafka://HOST/TOPIC", group = "origin")]
    from: Option<String>,
    /// The folder, which is made if need be
    #[arg(long, value_name = "FOLDER")]
    into: PathBuf,
    /// Start a new file once one is this large
    #[arg(long, value_name = "SIZE", default_value = "64MB", value_parser = flags::size)]
    file_size: usize,
}

impl Capture {
    pub fn run(self) -> Result<()> {
        let origin = match self.listen {
            Some(address) => EventSource::Http(Listener::bind(&address, self.key)?),
            None => EventSource::Kafka(self.from.unwrap_or_default().parse()?),
        };
        let capture = capture::Capture::open(&self.into, self.file_size as u64)?;
        // Asking sets the handler up, which must come before anyone learns the URL.
        if let (EventSource::Http(listener), false) = (&origin, session::was_interrupted()) {
            results::print(format!("{}\n", listener.url()).as_bytes())?;
        }
        capture.run(origin, session::was_interrupted, messages::warning)
    }
}
