//! Starting `spark-submit`, watching it, and saying what to do when it fails.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener, TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::Spark;
use super::job::{Job, Schedule};
use crate::data::{Error, Result};
use crate::engine::Control;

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
    check_master(&spark.master)?;
    let folder = tempfile::Builder::new().prefix("felucca-spark-").tempdir();
    let folder = folder.map_err(|cause| Error::file("write to", std::env::temp_dir(), cause))?;
    let (folder, total) = (folder.path(), schedule.stages.iter().map(|stage| stage.tasks as u64).sum());
    let log = prepare(folder, job, schedule).map_err(|cause| Error::file("prepare Spark's job in", folder, cause))?;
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
    File::open(folder.join("result"))
        .map_err(|_| failure(&String::from_utf8_lossy(&fs::read(folder.join("log")).unwrap_or_default())))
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
    fs::write(folder.join("plan.json"), serde_json::to_vec(schedule)?)?;
    fs::write(folder.join("felucca-job"), postcard::to_stdvec(job).map_err(std::io::Error::other)?)?;
    let binary = std::env::var_os("FELUCCA_WORKER").map_or_else(std::env::current_exe, |path| Ok(path.into()))?;
    fs::copy(binary, folder.join("felucca-worker"))?;
    File::create(folder.join("log"))
}

fn start(spark: &Spark, folder: &Path, log: File) -> Result<Submitted> {
    let in_home = |home| PathBuf::from(home).join("bin/spark-submit");
    let program = std::env::var_os("SPARK_HOME").map_or("spark-submit".into(), in_home);
    let mut command = Command::new(&program);
    command.args(["--master", &spark.master, "--deploy-mode", "client"]);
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
    /// The driver script connects to this, is never answered, and stops its Spark context once it closes.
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

/// Finds the cause among Spark's messages. The driver script marks those that it knows.
fn failure(log: &str) -> Error {
    let marked = |tag: &str| {
        let marks = log.split(&format!("RuntimeError: <felucca-{tag}>")).skip(1).last();
        marks.and_then(|rest| rest.split_once("</felucca>")).map(|(inside, _)| inside)
    };
    if let Some(error) = marked("failure").and_then(|json| serde_json::from_str::<Error>(json).ok()) {
        let is_about_a_path = error.help.is_none() && error.message.starts_with("cannot ");
        return if is_about_a_path {
            error.with_help("Spark's workers must see every path as this machine does, or use s3://")
        } else {
            error
        };
    }
    if let Some(cause) = marked("unstartable") {
        return Error::run(format!("Spark's workers cannot start this binary: {cause}")).with_help(
            "build this version for their platform with `cargo build --release --no-default-features`, and name it in FELUCCA_WORKER",
        );
    }
    if let Some(cause) = marked("crash") {
        return Error::run(format!("a task died on Spark's workers with {cause}"))
            .with_help("if they lack memory, lower --memory");
    }
    let is_telling =
        |line: &&str| !line.starts_with(char::is_whitespace) && (line.contains("Error") || line.contains("Exception"));
    let cause = log.lines().find(is_telling).or(log.lines().last()).unwrap_or("it gave no reason");
    Error::run(format!("Spark failed: {cause}"))
}
