//! Sessions, which talk only to the hosts in the URL, as cqlsh does; and trying a request again.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scylla::client::PoolSize;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::errors::{DbError, ExecutionError, RequestAttemptError, TranslationError};
use scylla::policies::address_translator::{AddressTranslator, UntranslatedPeer};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::TableAddress;
use super::settings::Settings;
use crate::data::{Error, Result, fingerprint};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// For how long a request is tried again. A node restarts in less.
const PATIENCE: Duration = Duration::from_secs(60);

/// By a hash of the hosts and the settings. A login is slow by design, and one run lists, samples and scans.
static SESSIONS: Mutex<BTreeMap<u128, Arc<Session>>> = Mutex::new(BTreeMap::new());

/// One that has just answered.
pub async fn session(address: &TableAddress) -> Result<Arc<Session>> {
    let settings = Settings::of_user(&address.hosts[0].name)?;
    let hosts = Vec::from_iter(address.hosts.iter().map(|host| host.address(settings.port)));
    let key = fingerprint((&hosts, &settings));
    let known = SESSIONS.lock().get(&key).cloned();
    if let Some(session) = known
        && let Ok(Ok(_)) = timeout(CONNECT_TIMEOUT, session.query_unpaged("SELECT key FROM system.local", ())).await
    {
        return Ok(session);
    }
    let session = Arc::new(connect(address, &hosts, &settings).await?);
    SESSIONS.lock().insert(key, session.clone());
    Ok(session)
}

async fn connect(address: &TableAddress, hosts: &[String], settings: &Settings) -> Result<Session> {
    let failed = |cause: &str| Error::run(format!("cannot connect to {address}: {cause}"));
    let mut builder = SessionBuilder::new()
        .connection_timeout(CONNECT_TIMEOUT)
        .pool_size(PoolSize::PerHost(NonZeroUsize::MIN))
        .disallow_shard_aware_port(true)
        .fetch_schema_metadata(false);
    if let Some((name, password)) = &settings.login {
        builder = builder.user(name, password);
    }
    #[cfg(feature = "cassandra-tls")]
    if let Some(tls) = &settings.tls {
        builder = builder.tls_context(Some(super::tls::client_config(tls, &address.hosts)?));
    }
    let cqlshrc = settings.cqlshrc.display();
    if settings.tls.is_some() && !cfg!(feature = "cassandra-tls") {
        return Err(failed(&format!("{cqlshrc} asks for TLS, which this build lacks for Cassandra"))
            .with_help("install a release package, or build with `--features cassandra-tls`"));
    }
    let nodes = reachable(hosts).await.map_err(|cause| failed(&cause).with_help("check the host and the port"))?;
    let builder = builder.known_nodes_addr(&nodes).address_translator(Arc::new(NamedNodes(nodes)));
    let cause = match timeout(2 * CONNECT_TIMEOUT, builder.build()).await {
        Ok(Ok(session)) => return Ok(session),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it does not answer".into(),
    };
    let log_in =
        format!("set `username` and `password` under [PlainTextAuthProvider] in {}", settings.credentials.display());
    // The driver's error is a chain of six, of which the last says what happened.
    let last = cause.rsplit_once("failed with: ").map_or(&*cause, |(_, last)| last);
    Err(match last {
        _ if last.contains("Authentication is required") => {
            failed("it needs a user name and a password").with_help(log_in)
        }
        _ if last.contains("Authentication failed") => {
            failed("the user name or the password is wrong").with_help(log_in)
        }
        _ if last.to_lowercase().contains("certificate") => {
            failed(last).with_help(format!("check the host name, and the files under [ssl] in {cqlshrc}"))
        }
        _ => failed(last)
            .with_help(format!("check the port, and whether `ssl` under [connection] in {cqlshrc} is right")),
    })
}

/// The addresses of those that take connections, or else why none does.
async fn reachable(hosts: &[String]) -> Result<Vec<SocketAddr>, String> {
    let attempts = hosts.iter().cloned().map(|host| async move {
        let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(&host)).await;
        let stream = stream.unwrap_or_else(|_| Err(std::io::ErrorKind::TimedOut.into()));
        stream.and_then(|stream| stream.peer_addr()).map_err(|cause| format!("{host}: {cause}"))
    });
    let attempts = JoinSet::from_iter(attempts).join_all().await;
    let nodes = Vec::from_iter(attempts.iter().flatten().copied());
    if nodes.is_empty() {
        Err(Vec::from_iter(attempts.into_iter().filter_map(Result::err)).join("; "))
    } else {
        Ok(nodes)
    }
}

/// Sends what is meant for any other node to one of these. Through a tunnel or a container's port, no other is in reach.
struct NamedNodes(Vec<SocketAddr>);

#[async_trait::async_trait]
impl AddressTranslator for NamedNodes {
    async fn translate_address(&self, peer: &UntranslatedPeer) -> Result<SocketAddr, TranslationError> {
        let own = peer.untranslated_address();
        Ok(if self.0.contains(&own) { own } else { self.0[fastrand::usize(..self.0.len())] })
    }
}

/// Repeats a request, which must do no harm if it is made twice, while the cluster is busy or out of reach.
pub async fn retrying<T, F: Future<Output = Result<T, ExecutionError>>>(
    request: impl Fn() -> F,
) -> Result<T, ExecutionError> {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        match request().await {
            Err(cause) if may_pass(&cause) && start.elapsed() < PATIENCE => tokio::time::sleep(pause).await,
            result => return result,
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

fn may_pass(cause: &ExecutionError) -> bool {
    use scylla::errors::PrepareError as Prepare;
    use {DbError as Db, ExecutionError as Execution, RequestAttemptError as Attempt};
    match cause {
        Execution::LastAttemptError(attempt)
        | Execution::PrepareError(Prepare::AllAttemptsFailed { first_attempt: attempt }) => matches!(
            attempt,
            Attempt::BrokenConnectionError(_)
                | Attempt::UnableToAllocStreamId
                | Attempt::DbError(
                    Db::Unavailable { .. }
                        | Db::Overloaded
                        | Db::IsBootstrapping
                        | Db::ReadTimeout { .. }
                        | Db::WriteTimeout { .. }
                        | Db::RateLimitReached { .. }
                        // What a node answers while it shuts down.
                        | Db::ServerError,
                    _
                )
        ),
        Execution::ConnectionPoolError(_)
        | Execution::PrepareError(Prepare::ConnectionPoolError(_))
        | Execution::RequestTimeout(_)
        | Execution::EmptyPlan => true,
        _ => false,
    }
}
