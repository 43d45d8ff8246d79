//! What `--on` says when it cannot work. `.ci/spark` tests it against Spark itself.

use std::net::TcpListener;

use crate::workspace::Workspace;

const EVENTS: (&str, &str) = ("a.csv", "user,time\nana,2026-01-05\n");

#[test]
#[cfg_attr(windows, ignore = "Windows cannot be the driver")]
fn without_spark_it_says_what_to_install_and_runs_nothing_here() {
    let workspace = Workspace::with(&[EVENTS]);
    let mut command = workspace.command(&["query", "SEGMENT *", "a.csv", "--on", "local[2]"]);
    let output = command.env("SPARK_HOME", workspace.path("nowhere")).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pip install pyspark"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can send its own binary")]
fn a_master_that_does_not_answer_is_named() {
    let master = format!("spark://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let said = Workspace::with(&[EVENTS]).failure(1, &["read", "a.csv", "--on", &master]);
    assert!(said.contains(&format!("no Spark master answers at {master}")), "{said}");
}

#[test]
fn a_setting_that_spark_would_ignore_is_refused() {
    let args = ["read", "a.csv", "--on", "local", "--spark-conf", "executor.memory=4g"];
    assert!(Workspace::with(&[EVENTS]).failure(2, &args).contains("spark.executor.memory=4g"));
}
