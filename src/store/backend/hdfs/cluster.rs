//! Finding a cluster, asking its NameNode, and listing its folders.

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use parking_lot::Mutex;

use crate::data::{Cancel, Error, Result};
use crate::store::backend::Entry;
use crate::store::backend::retry::{POLL, USUAL_ATTEMPTS, gives_up, with_backoff};
use crate::store::backend::tree::{self, Tree};
use crate::store::runtime::RUNTIME;

const USUAL_PORT: u16 = 8020;
/// Longer than Hadoop takes to fail over. The client itself would wait for ever for a DataNode that hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(180);

static CLIENTS: LazyLock<Mutex<HashMap<String, Client>>> = LazyLock::new(Mutex::default);

pub type Outcome<T> = hdfs_native::Result<T>;

#[derive(Clone)]
pub struct Cluster {
    /// `HOST:PORT`, a name service, or nothing for `fs.defaultFS`.
    name: String,
    pub client: Client,
    /// The files of one draft that are on their way, oldest first.
    pub uploads: Arc<Mutex<VecDeque<JoinHandle<Result<()>>>>>,
}

pub fn parse(url: &str) -> Result<(Cluster, String)> {
    let (name, path) = tree::authority_and_path(url);
    // The URL is not repeated, since a password may have been typed into it.
    if name.contains('@') {
        return Err(Error::usage("an hdfs:// URL cannot name a user").with_help("set HADOOP_USER_NAME instead"));
    }
    let mut clients = CLIENTS.lock();
    let client = match clients.get(name) {
        Some(client) => client.clone(),
        None => client(name).map_err(|cause| {
            let help = "write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR to the folder that holds core-site.xml";
            Error::run(format!("cannot tell which HDFS this is: {cause}")).with_help(help)
        })?,
    };
    clients.insert(name.into(), client.clone());
    Ok((Cluster { name: name.into(), client, uploads: Arc::default() }, path))
}

fn client(name: &str) -> Outcome<Client> {
    let builder = || ClientBuilder::new().with_io_runtime(RUNTIME.handle().clone());
    // With one NameNode there is none to fail over to, and a wrong address should not take minutes to tell.
    let alone = |address: String| {
        let settings = [("dfs.client.failover.max.attempts", "0"), ("ipc.client.connect.timeout", "10000")];
        builder().with_url(format!("hdfs://{address}")).with_config(settings).build()
    };
    match name.rsplit_once(':') {
        _ if name.is_empty() => builder().build(),
        Some((_, port)) if !port.ends_with(']') => alone(name.into()),
        _ => builder().with_url(format!("hdfs://{name}")).build().or_else(|_| alone(format!("{name}:{USUAL_PORT}"))),
    }
}

pub fn wait<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let asked = Instant::now();
    let mut work = Box::pin(work);
    RUNTIME.block_on(async {
        while asked.elapsed() < LONGEST_WAIT && !gives_up(asked.elapsed()) {
            if let Ok(outcome) = tokio::time::timeout(POLL, &mut work).await {
                return outcome;
            }
        }
        Err(io::Error::from(ErrorKind::TimedOut).into())
    })
}

fn may_pass<T>(outcome: &Outcome<T>) -> bool {
    match outcome {
        Err(HdfsError::IOError(cause)) => cause.kind() != ErrorKind::TimedOut,
        Err(HdfsError::DataTransferError(_) | HdfsError::ChecksumError | HdfsError::BlocksNotFound(_)) => true,
        Err(HdfsError::RPCError(class, _)) => {
            class.ends_with("RetriableException") || class.ends_with("NotReplicatedYetException")
        }
        _ => false,
    }
}

fn if_there<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(HdfsError::FileNotFound(_)) => Ok(None),
        // This is how a NameNode says that a path leads through a file.
        Err(HdfsError::PermissionDenied(message)) if message.contains("is not a directory") => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub fn entry(status: &FileStatus) -> Entry {
    Entry {
        name: status.path.rsplit('/').next().unwrap_or_default().into(),
        is_folder: status.isdir,
        size: status.length as u64,
        modified: SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(status.modification_time)),
        etag: None,
    }
}

impl Cluster {
    /// For work that may be done twice.
    pub fn retried<T>(&self, work: impl FnMut() -> Outcome<T>) -> Result<T> {
        with_backoff(USUAL_ATTEMPTS, work, may_pass).map_err(|cause| self.explain(cause))
    }

    pub fn ask<T, Request: Future<Output = Outcome<T>>>(&self, request: impl Fn() -> Request) -> Result<T> {
        self.retried(|| wait(request()))
    }

    pub fn explain(&self, cause: HdfsError) -> Error {
        // A Java stack trace follows the first line.
        let first_line = |message: &str| message.lines().next().unwrap_or_default().replace(char::is_control, " ");
        match cause {
            HdfsError::PermissionDenied(message) => {
                Error::run(first_line(&message)).with_help("HADOOP_USER_NAME, or a Kerberos ticket, chooses the user")
            }
            HdfsError::RPCError(_, message) | HdfsError::FatalRPCError(_, message) => Error::run(first_line(&message)),
            HdfsError::IOError(_) if let Err(cancelled) = Cancel::current().check() => cancelled,
            HdfsError::IOError(cause) => {
                let name = if self.name.is_empty() { "fs.defaultFS" } else { &self.name };
                Error::run(format!("cannot reach HDFS at {name}: {cause}"))
                    .with_help(format!("it needs the NameNode's RPC port, often {USUAL_PORT}, and the DataNodes"))
            }
            cause => Error::run(first_line(&cause.to_string())),
        }
    }
}

impl Tree for Cluster {
    fn url(&self, path: &str) -> String {
        format!("hdfs://{}/{path}", self.name)
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let path = format!("/{path}");
        Ok(self.ask(|| async { if_there(self.client.get_file_info(&path).await) })?.as_ref().map(entry))
    }

    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let folder = format!("/{folder}");
        let list = || async {
            let statuses = self.client.list_status_iter(&folder, false);
            let mut entries = Vec::new();
            while entries.len() < most
                && let Some(status) = statuses.next().await.transpose()?
            {
                // A file is listed as itself.
                if status.path == folder {
                    return Err(HdfsError::FileNotFound(status.path));
                }
                entries.push(entry(&status));
            }
            Ok(entries)
        };
        self.ask(|| async { if_there(list().await) })
    }
}
