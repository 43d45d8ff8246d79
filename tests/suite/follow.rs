//! `--follow` keeps up with files as they grow, rotate and are truncated.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::cache::{append, compress, events};
use crate::workspace::Workspace;

struct Following {
    child: Child,
    lines: Receiver<String>,
}

impl Following {
    fn start(workspace: &Workspace, args: &[&str]) -> Self {
        let mut child =
            workspace.command(args).arg("--follow").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let out = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || out.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    #[track_caller]
    fn line(&self) -> String {
        self.lines.recv_timeout(Duration::from_mins(1)).expect("it prints another line")
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn each_row_is_printed_once() {
    let line = |n: u32| format!("192.0.2.1 - - [05/Jan/2026:10:00:00 +0000] \"GET /{n} HTTP/1.1\" 200 {n}{n}\n");
    let second = line(2);
    let fourth = line(4);
    let (half, rest) = second.split_at(second.len() - 2);
    let workspace = Workspace::with(&[("a.log", &(line(1) + half))]);
    let following = Following::start(&workspace, &["read", "a.log*", "--fields", "bytes"]);
    assert_eq!([following.line(), following.line()], ["bytes", "11"]);
    append(&workspace, "a.log", rest);
    assert_eq!(following.line(), "22");
    append(&workspace, "a.log", &line(3));
    fs::rename(workspace.path("a.log"), workspace.path("a.log.1")).unwrap();
    workspace.write("a.log", fourth);
    assert_eq!([following.line(), following.line()], ["33", "44"]);
    compress(&workspace, "a.log.1", "a.log.1.gz");
    workspace.write("a.log", line(5));
    assert_eq!(following.line(), "55");
}

#[test]
fn an_aggregate_is_printed_again_as_files_change() {
    let workspace = Workspace::with(&[("logs/a.log", &events(0..3))]);
    let following = Following::start(&workspace, &["query", "SELECT count(*) AS n FROM logs", "logs"]);
    let reaches = |count: &str| while following.line() != count {};
    reaches("3");
    append(&workspace, "logs/a.log", &events(3..5));
    reaches("5");
    compress(&workspace, "logs/a.log", "logs/a.log.1.gz");
    workspace.write("logs/b.log", events(5..9));
    reaches("9");
}

#[test]
fn a_late_key_brings_a_new_header() {
    let log = events(0..20_000).replace(r#""n":15000"#, r#""n":15000,"late":1"#);
    let workspace = Workspace::with(&[("a.log", &log)]);
    let following = Following::start(&workspace, &["read", "a.log", "--where", "n > 19998"]);
    assert_eq!(following.line(), "time,user,event,n,late");
    assert!(following.line().ends_with(",19999,"));
    append(&workspace, "a.log", &events(20_000..20_001).replace('}', r#","later":2}"#));
    assert_eq!(following.line(), "time,user,event,n,late,later");
    assert!(following.line().ends_with(",20000,,2"));
}

#[test]
fn a_pipe_cannot_be_followed() {
    assert!(Workspace::with(&[]).failure(2, &["read", "-", "--follow"]).contains("--follow needs files"));
}

#[test]
fn a_failed_refresh_prints_no_row_twice() {
    let workspace = Workspace::with(&[("logs/a.log", &events(0..1))]);
    let following = Following::start(&workspace, &["read", "logs", "--fields", "n", "--strict"]);
    assert_eq!([following.line(), following.line()], ["n", "0"]);
    workspace.write("logs/b.log", events(7..9) + "{broken\n");
    append(&workspace, "logs/a.log", &events(1..2));
    std::thread::sleep(Duration::from_secs(1));
    fs::remove_file(workspace.path("logs/b.log")).unwrap();
    assert_eq!(following.line(), "1");
    append(&workspace, "logs/a.log", &events(2..3));
    assert_eq!(following.line(), "2");
}

#[test]
fn a_stack_trace_that_is_written_in_parts_is_one_row() {
    let workspace = Workspace::with(&[("a.log", "2026-01-05 10:00:00 INFO started\n")]);
    let following =
        Following::start(&workspace, &["read", "a.log", "--fields", "regex_replace(message, '\\s+', ' ') AS m"]);
    assert_eq!([following.line(), following.line()], ["m", "started"]);
    append(&workspace, "a.log", "2026-01-05 10:00:01 ERROR failed\n\tat a\n");
    std::thread::sleep(Duration::from_millis(500));
    append(&workspace, "a.log", "\tat b\n");
    assert_eq!(following.line(), "failed at a at b");
}
