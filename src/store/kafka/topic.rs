//! A topic's address, connecting to its cluster, and saying why that failed.

use std::str::FromStr;
use std::time::Duration;

use krafka::admin::ListTopicsOptions;
use krafka::error::ErrorCode;
use krafka::{Kafka, KrafkaError};

use super::properties::{self, Properties};
use super::{mock_relay, security};
use crate::data::{Error, Result};
use crate::store::cluster_url::{self, Host};

const USUAL_PORT: u16 = 9092;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For the first answer, from whichever broker gives it.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(12);

#[derive(Clone, Debug)]
pub struct Topic {
    brokers: Vec<Host>,
    pub name: String,
}

impl FromStr for Topic {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let logins = format!("a client properties file, and set {} to its path", properties::VARIABLE);
        let (brokers, [name]) = cluster_url::parse(url, "kafka://HOST[:PORT]/TOPIC", &logins)?;
        Ok(Self { brokers, name })
    }
}

impl Topic {
    pub fn is_url(path: &str) -> bool {
        cluster_url::has_scheme(path, "kafka")
    }

    fn brokers(&self) -> String {
        Vec::from_iter(self.brokers.iter().map(|host| host.address(USUAL_PORT))).join(",")
    }

    pub(super) fn url(&self) -> String {
        format!("kafka://{}/{}", self.brokers(), self.name)
    }

    pub(super) fn properties(&self) -> Result<Properties> {
        Properties::of(&self.brokers)
    }

    /// `may_create` lets a cluster that makes topics on first use make this one.
    pub async fn connect(&self, may_create: bool) -> Result<Kafka> {
        let properties = self.properties()?;
        let security = security::configured(&properties)?;
        let builder = || {
            Kafka::builder(self.brokers())
                .client_id(properties.get(&["client.id"]).unwrap_or("felucca"))
                .security(security.clone())
                .connect_timeout(CONNECT_TIMEOUT)
                .allow_auto_create_topics(may_create)
        };
        let connecting = async {
            match builder().connect().await {
                Err(cause) if mock_relay::may_help(&cause) => {
                    builder().proxy(mock_relay::proxy().await?).connect().await.or(Err(cause))
                }
                connected => connected,
            }
        };
        let connected = tokio::time::timeout(FIRST_ANSWER_TIMEOUT, connecting).await;
        connected.unwrap_or_else(|_| Err(KrafkaError::timeout("connecting"))).map_err(|cause| {
            let file = properties.place();
            let text = cause.to_string();
            let help = match cause {
                KrafkaError::Config { .. } => format!("check {file}"),
                _ if text.contains("invalid peer certificate") => {
                    format!("use the host name on the broker's certificate, and set `ssl.ca.location` in {file}")
                }
                _ if text.contains("Certificate") => {
                    format!("set `ssl.certificate.location` and `ssl.key.location` in {file}")
                }
                KrafkaError::Auth { .. } if !text.contains("TLS") => {
                    format!("check the user name, the password and `sasl.mechanism` in {file}")
                }
                _ => format!("check the host and the port; for TLS or a login, set `security.protocol` in {file}"),
            };
            self.failure("connect to", cause).with_help(help)
        })
    }

    pub fn failure(&self, verb: &str, cause: KrafkaError) -> Error {
        let error = Error::run(format!("cannot {verb} {}: {cause}", self.url()));
        match cause {
            KrafkaError::Broker { code: ErrorCode::TopicAuthorizationFailed, .. } => {
                error.with_help("the cluster's ACLs must allow this user to use the topic")
            }
            KrafkaError::Broker { code: ErrorCode::TransactionalIdAuthorizationFailed, .. } => {
                error.with_help("allow the ids that start with `felucca-`, or set `transactional.id` to another prefix")
            }
            _ => error,
        }
    }

    /// As `failure`, but for a missing topic it suggests another.
    pub async fn lookup_failure(&self, kafka: &Kafka, cause: KrafkaError) -> Error {
        match cause {
            KrafkaError::UnknownTopic { .. } | KrafkaError::Broker { code: ErrorCode::UnknownTopicOrPartition, .. } => {
                let options = ListTopicsOptions::default().timeout(CONNECT_TIMEOUT);
                let topics = kafka.admin().list_topics(options).await.unwrap_or_default();
                let others = topics.iter().map(String::as_str).filter(|name| *name != self.name);
                Error::run(format!("Kafka has no topic `{}`", self.name)).suggesting(&self.name, others)
            }
            cause => self.failure("look up", cause),
        }
    }
}
