//! `felucca capture --listen`, as its clients see it. Kafka and Segment's own client are in `tests/peers/`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use flate2::write::GzEncoder;

use crate::workspace::Workspace;

const PAY: &str = r#"{"messageId":"m1","userId":"ana","event":"pay","timestamp":"2026-01-05T10:00:00Z"}"#;
const LISTEN: [&str; 5] = ["capture", "--listen", "127.0.0.1:0", "--into", "events"];

/// It is killed when dropped.
struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(workspace: &Workspace, flags: &[&str]) -> Self {
        let mut child = workspace.command(&LISTEN).args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        Self { child, address: url.trim().strip_prefix("http://").unwrap().into() }
    }

    fn post(&self, call: &str, headers: &str, body: impl AsRef<[u8]>) -> u16 {
        status(&send(&self.address, &format!("POST /v1/{call}"), headers, body.as_ref()).unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn send(address: &str, request: &str, headers: &str, body: &[u8]) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    let head = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    Ok(answer)
}

fn status(answer: &str) -> u16 {
    answer.split(' ').nth(1).map_or(0, |status| status.parse().unwrap())
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn stored(workspace: &Workspace, fields: &str) -> Vec<String> {
    workspace.output(&["read", "events", "--strict", "--fields", fields]).lines().skip(1).map(String::from).collect()
}

fn event_files(workspace: &Workspace) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(workspace.path("events")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")).collect()
}

#[test]
fn every_call_is_read_back_with_its_roles() {
    let workspace = Workspace::with(&[]);
    let server = Server::start(&workspace, &[]);
    assert_eq!(server.post("page", "", r#"{"anonymousId":"d1","name":"Home"}"#), 200);
    assert_eq!(server.post("identify", "", "{\n  \"anonymousId\": \"d1\",\n  \"userId\": \"ana\"\n}"), 200);
    assert_eq!(server.post("batch", "Content-Encoding: gzip\r\n", gzip(&format!(r#"{{"batch":[{PAY},{PAY}]}}"#))), 200);
    assert_eq!(stored(&workspace, "user,event,time IS NULL"), ["d1,page,false", "ana,identify,false", "ana,pay,false"]);

    let preflight = send(&server.address, "OPTIONS /v1/t", "Access-Control-Request-Headers: x-own\r\n", b"").unwrap();
    assert_eq!(status(&preflight), 200);
    assert!(preflight.contains("allow-origin: *") && preflight.contains("allow-headers: x-own"), "{preflight}");
}

#[test]
fn a_bad_request_gets_its_status_and_stores_nothing() {
    let workspace = Workspace::with(&[]);
    let server = Server::start(&workspace, &[]);
    let with = |value: String| format!(r#"{{"userId":"a","event":"e","properties":{value}}}"#);
    let huge = with(format!("\"{}\"", "x".repeat(2 << 20)));
    let packed = "Content-Encoding: gzip\r\n";
    let cases: [(&str, &str, Vec<u8>, u16); 13] = [
        ("track", "", r#"{"userId":"#.into(), 400),
        ("track", "", b"{\"userId\":\"\xff\",\"event\":\"e\"}".into(), 400),
        ("track", "", r#"{"userId":"","event":"e"}"#.into(), 400),
        ("track", "", r#"{"userId":"a"}"#.into(), 400),
        ("track", "", with("[".repeat(200) + &"]".repeat(200)).into(), 400),
        ("batch", "", r#"{"batch":[7]}"#.into(), 400),
        ("batch", "", PAY.into(), 400),
        ("track", packed, PAY.into(), 400),
        ("track", "", with(format!("\"{}\"", "x".repeat(40_000))).into(), 413),
        ("batch", packed, gzip(&huge), 413),
        ("batch", "", huge.into(), 413),
        ("track", "Content-Encoding: br\r\n", PAY.into(), 415),
        ("trak", "", PAY.into(), 404),
    ];
    for (index, (call, headers, body, expected)) in cases.into_iter().enumerate() {
        assert_eq!(server.post(call, headers, body), expected, "case {index}");
    }
    assert_eq!(status(&send(&server.address, "GET /v1/track", "", b"").unwrap()), 405);

    let mut stalled = TcpStream::connect(&server.address).unwrap();
    stalled.write_all(b"POST /v1/track HTTP/1.1\r\nContent-Length: 99\r\n\r\n{").unwrap();
    assert_eq!(server.post("track", "", PAY), 200);
    let mut answer = [0; 12];
    stalled.read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 408");
    assert_eq!(stored(&workspace, "messageId"), ["m1"]);
}

#[test]
fn the_key_may_be_in_the_header_or_the_body_and_is_never_stored() {
    let workspace = Workspace::with(&[]);
    let server = Server::start(&workspace, &["--key", "example"]);
    let keyed = |key: &str| format!(r#"{{"userId":"a","event":"e","writeKey":"{key}"}}"#);
    assert_eq!(
        [PAY, "{", &keyed("exampl"), &keyed("example")].map(|body| server.post("track", "", body)),
        [401, 401, 401, 200]
    );
    assert_eq!(server.post("track", "Authorization: Basic d3Jvbmc6\r\n", PAY), 401);
    assert_eq!(server.post("track", "Authorization: Basic ZXhhbXBsZTo=\r\n", PAY), 200);
    let text = fs::read_to_string(&event_files(&workspace)[0]).unwrap();
    assert_eq!((text.lines().count(), text.contains("example")), (2, false));
}

#[test]
fn it_refuses_to_start_in_the_open_or_beside_another() {
    let workspace = Workspace::with(&[]);
    assert!(workspace.failure(2, &["capture", "--listen", "0.0.0.0:0", "--into", "events"]).contains("--key"));
    let _server = Server::start(&workspace, &[]);
    assert!(workspace.failure(1, &LISTEN).contains("another capture"));
}

#[test]
fn files_may_be_deleted_under_it() {
    let workspace = Workspace::with(&[]);
    let server = Server::start(&workspace, &[]);
    assert_eq!(server.post("track", "", PAY), 200);
    let is_deleted = fs::remove_file(&event_files(&workspace)[0]).is_ok();
    assert_eq!(is_deleted, cfg!(unix));
    assert_eq!(server.post("track", "", PAY.replace("m1", "m2")), 200);
    drop(server);
    assert_eq!(Server::start(&workspace, &[]).post("track", "", PAY), 200);
    assert_eq!(stored(&workspace, "messageId"), ["m1", "m2"][usize::from(is_deleted)..]);
}

/// The sample's checkpoint remembers `m1`, whose file is gone. Its open file has `m2`, and half of `m3`.
#[test]
fn a_folder_of_version_1_is_carried_on() {
    let workspace = Workspace::with(&[]);
    let checkpoint: &[u8] = include_bytes!("../stored/capture-1/_capture.checkpoint");
    workspace.write("events/_capture.checkpoint", checkpoint);
    workspace.write(
        "events/events-000002-20260105.jsonl",
        include_bytes!("../stored/capture-1/events-000002-20260105.jsonl"),
    );
    let server = Server::start(&workspace, &[]);
    for id in ["m1", "m2", "m3"] {
        assert_eq!(server.post("track", "", PAY.replace("m1", id)), 200);
    }
    assert_eq!(stored(&workspace, "messageId"), ["m2", "m3"]);
    drop(server);

    workspace.write("events/_capture.checkpoint", "{\"version\":2}\n");
    assert!(workspace.failure(1, &LISTEN).contains("newer Felucca"));
    workspace.write("events/_capture.checkpoint", &checkpoint[..checkpoint.len() - 1]);
    assert!(workspace.failure(1, &LISTEN).contains("damaged"));
}

/// As a real client does, it sends a batch again until it is acknowledged. Small files make some kills hit a rotation.
#[test]
fn no_acknowledged_event_is_lost_or_doubled_by_a_hundred_kills() {
    const BATCH: usize = 5;
    let batch = |number: usize| {
        let events = (0..BATCH).map(|index| PAY.replace("m1", &format!("m{}", number * BATCH + index)));
        format!(r#"{{"batch":[{}]}}"#, Vec::from_iter(events).join(","))
    };
    let workspace = Workspace::with(&[]);
    let mut random = fastrand::Rng::with_seed(8);
    let mut acknowledged = 0;
    for _ in 0..100 {
        let server = Server::start(&workspace, &["--file-size", "2KB"]);
        let address = server.address.clone();
        let (progress, answers) = mpsc::channel();
        let client = std::thread::spawn(move || {
            let is_stored = |number| {
                send(&address, "POST /v1/batch", "", batch(number).as_bytes())
                    .is_ok_and(|answer| status(&answer) == 200)
            };
            (acknowledged..).take_while(|number| is_stored(*number)).inspect(|_| _ = progress.send(())).count()
        });
        answers.iter().take(random.usize(..4)).for_each(drop);
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        drop(server);
        acknowledged += client.join().unwrap();
    }
    assert!(acknowledged > 100 && event_files(&workspace).len() > 20);
    assert_eq!(Server::start(&workspace, &[]).post("batch", "", batch(acknowledged)), 200);

    let ids = stored(&workspace, "messageId");
    let expected: BTreeSet<String> = (0..(acknowledged + 1) * BATCH).map(|id| format!("m{id}")).collect();
    assert_eq!(ids.len(), expected.len());
    assert_eq!(BTreeSet::from_iter(ids), expected);
}
