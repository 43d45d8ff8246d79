//! Starting `spark-submit`, watching it, and saying what to do when it fails.

use std::env::consts::OS;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::Spark;
use super::job::Job;
use super::schedule::Schedule;
use crate::data::{Error, Result};
use crate::engine::Control;
use crate::platform;

const DRIVER: &str = include_str!("../../assets/spark/driver.py");
const POLL: Duration = Duration::from_millis(50);
const CONNECT_WITHIN: Duration = Duration::from_secs(3);
/// How long a cancelled job has to leave the cluster by itself.
const STOP_WITHIN: Duration = Duration::from_secs(15);

#[derive(serde::Deserialize)]
struct Status {
    page: Option<String>,
    done: u64,
}

/// Runs the job, and opens the frames that it returned.
pub fn run(spark: &Spark, job: &Job, schedule: &Schedule, control: &Control) -> Result<File> {
    check_settings(&spark.settings)?;
    let worker = worker(&spark.master, OS, std::env::var_os("FELUCCA_WORKER"))?;
    check_master(&spark.master)?;
    let folder = platform::private_temporary_folder("felucca-spark-");
    let folder = folder.map_err(|cause| Error::file("write to", std::env::temp_dir(), cause))?;
    let folder = folder.path();
    let total = schedule.shares.len() as u64;
    let log = prepare(folder, job, schedule).map_err(|cause| Error::file("prepare Spark's job in", folder, cause))?;
    let copied = fs::copy(&worker, folder.join("felucca-worker"));
    copied.map_err(|cause| Error::file("copy the workers' binary", &worker, cause))?;
    let mut submitted = start(spark, folder, log)?;
    while submitted.is_running() {
        control.cancel.check()?;
        let status = fs::read(folder.join("status.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(Status { page, done }) = status {
            control.set_progress(done, total);
            page.into_iter().for_each(|page| _ = control.page.set(page));
        }
        std::thread::sleep(POLL);
    }
    control.cancel.check()?;
    File::open(folder.join("result")).map_err(|_| failure(&folder.join("log")))
}

/// Spark would pass over any other key with a warning that nobody sees.
fn check_settings(settings: &[String]) -> Result<()> {
    let wrong = settings.iter().find(|setting| !setting.starts_with("spark.") || !setting.contains('='));
    // The value may be a secret.
    match wrong.and_then(|setting| setting.split('=').next()) {
        Some(key) => Err(Error::usage(format!("`{key}` is no setting of Spark's"))
            .with_help("write it as in spark.executor.memory=4g")),
        None => Ok(()),
    }
}

/// Spark itself would try a standalone master for a minute.
fn check_master(master: &str) -> Result<()> {
    let Some(hosts) = master.strip_prefix("spark://") else { return Ok(()) };
    let mut addresses = hosts.split(',').filter_map(|host| host.to_socket_addrs().ok()).flatten();
    if addresses.any(|address| TcpStream::connect_timeout(&address, CONNECT_WITHIN).is_ok()) {
        return Ok(());
    }
    Err(Error::run(format!("no Spark master answers at {master}"))
        .with_help("check that it is running, and use the spark://HOST:PORT address at the top of its web page"))
}

/// Writes the job's files, and gives the one that Spark's messages go to.
fn prepare(folder: &Path, job: &Job, schedule: &Schedule) -> std::io::Result<File> {
    fs::write(folder.join("driver.py"), DRIVER)?;
    fs::write(folder.join("schedule.json"), serde_json::to_vec(schedule)?)?;
    fs::write(folder.join("felucca-job"), postcard::to_stdvec(job).map_err(std::io::Error::other)?)?;
    File::create(folder.join("log"))
}

/// The binary that the executors run, for a driver on `system`. A cluster's machines are taken to run Linux.
fn worker(master: &str, system: &str, named: Option<OsString>) -> Result<PathBuf> {
    match (system, named) {
        ("windows", _) => Err(Error::usage("Spark's workers cannot follow the paths of a driver on Windows")
            .with_help("run this command with Felucca for Linux: in WSL, or on one of the cluster's machines")),
        (_, Some(named)) => Ok(named.into()),
        _ if system == "linux" || master.starts_with("local") => {
            std::env::current_exe().map_err(|cause| Error::file("find", "this program", cause))
        }
        _ => Err(Error::usage("Spark's workers need a binary of Felucca for their own system")
            .with_help("set FELUCCA_WORKER to this version's binary for Linux")),
    }
}

fn start(spark: &Spark, folder: &Path, log: File) -> Result<Submitted> {
    let in_home = |home| PathBuf::from(home).join("bin/spark-submit");
    let program = std::env::var_os("SPARK_HOME").map_or("spark-submit".into(), in_home);
    let mut command = platform::command(&program);
    command.args(["--master", &spark.master, "--deploy-mode", "client", "--conf", "spark.app.name=Felucca"]);
    command.args(spark.settings.iter().flat_map(|setting| ["--conf", setting]));
    let listening =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| Ok((socket.local_addr()?.port(), socket)));
    let (port, lifeline) = listening.map_err(|cause| Error::run(format!("cannot listen on loopback: {cause}")))?;
    command.arg(folder.join("driver.py")).arg(folder).arg(port.to_string()).stdin(Stdio::null());
    let started = log.try_clone().and_then(|errors| command.stdout(log).stderr(errors).spawn());
    started.map(|child| Submitted { child, lifeline: Some(lifeline) }).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::run(format!("Spark is not installed: there is no {}", program.display()))
            .with_help("install it with `pip install pyspark`, which needs Java 17, or set SPARK_HOME"),
        _ => Error::file("start", &program, cause),
    })
}

/// A running `spark-submit`, which is ended when this is dropped.
struct Submitted {
    child: Child,
    /// The driver script connects to this, is never answered, and ends once it closes.
    lifeline: Option<TcpListener>,
}

impl Submitted {
    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Submitted {
    fn drop(&mut self) {
        drop(self.lifeline.take());
        let asked = Instant::now();
        while self.is_running() && asked.elapsed() < STOP_WITHIN {
            std::thread::sleep(POLL);
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Finds the cause among Spark's messages, and keeps them.
fn failure(log: &Path) -> Error {
    let text = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
    let is_telling =
        |line: &&str| !line.starts_with(char::is_whitespace) && (line.contains("Error") || line.contains("Exception"));
    // What ended the script follows its traceback, if it got as far as to have one.
    let ending = text.rsplit_once("\nTraceback (most recent call last):").map_or(&*text, |(_, ending)| ending);
    let is_wrapper = |line: &&str| line.starts_with("py4j.protocol.Py4JJavaError");
    let mut telling = ending.lines().filter(is_telling).filter(|line| !is_wrapper(line));
    let cause = telling.next().or(text.lines().last()).unwrap_or("it gave no reason");
    let error = Error::run(format!("Spark failed: {:.500}", cause.trim_start_matches([':', ' '])));
    let keep = || -> std::io::Result<PathBuf> {
        let (mut file, path) = tempfile::Builder::new().prefix("felucca-spark-").suffix(".log").tempfile()?.keep()?;
        file.write_all(text.as_bytes()).map(|()| path)
    };
    match keep() {
        Ok(path) => error.with_help(format!("all its messages are in {}", path.display())),
        Err(_) => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_is_never_sent_a_binary_for_another_system() {
        let named = || Some("felucca-linux".into());
        let own = std::env::current_exe().unwrap();
        assert_eq!(worker("yarn", "linux", None).unwrap(), own);
        assert_eq!(worker("local[2]", "macos", None).unwrap(), own);
        assert_eq!(worker("yarn", "macos", named()).unwrap(), Path::new("felucca-linux"));
        assert!(worker("yarn", "macos", None).unwrap_err().to_string().contains("FELUCCA_WORKER"));
        assert!(worker("yarn", "windows", named()).unwrap_err().to_string().contains("WSL"));
    }
}
