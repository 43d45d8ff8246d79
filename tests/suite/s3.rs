//! S3's bad days, played by a scripted server on loopback. `.ci/s3` tests the good ones against a real store.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::workspace::Workspace;

const OBJECT: &str = "id,who\n1,ana\n2,bo\n";
const SECRETS: [&str; 4] = ["the-key-id", "the-secret", "the-token", "X-Amz-Signature"];

fn reply(status: u16, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\netag: \"v1\"\r\n{headers}content-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Real stores quote the request too.
fn refusal(status: u16, code: &str, request: &str) -> String {
    reply(status, "", &format!("<Error><Code>{code}</Code><Message>{request}</Message></Error>"))
}

struct Store {
    endpoint: String,
    /// The head of each request so far.
    requests: Arc<Mutex<Vec<String>>>,
    workspace: Workspace,
}

impl Store {
    /// `answer` gets a request's head, and how many came before it.
    fn new(answer: fn(&str, usize) -> String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let seen = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
                let head: Vec<String> =
                    stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
                let head = head.join("\n");
                let mut seen = seen.lock().unwrap();
                _ = stream.get_mut().write_all(answer(&head, seen.len()).as_bytes());
                seen.push(head);
            }
        });
        let profile = "[work]\naws_access_key_id = the-key-id\naws_secret_access_key = the-secret\naws_session_token = the-token\n";
        Self { endpoint, requests, workspace: Workspace::with(&[(".aws/credentials", profile), ("a.csv", OBJECT)]) }
    }

    /// The exit status and all that was printed, in which there is never a secret.
    fn run(&self, profile: &str, args: &[&str]) -> (Option<i32>, String) {
        let mut command = self.workspace.command(args);
        command.env_clear().env("HOME", self.workspace.path("")).env("AWS_ENDPOINT_URL", &self.endpoint);
        let output = command.env("AWS_PROFILE", profile).env("AWS_MAX_ATTEMPTS", "3").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!SECRETS.iter().any(|secret| printed.contains(secret)), "{printed}");
        (output.status.code(), printed)
    }

    fn read(&self) -> (Option<i32>, String) {
        self.run("work", &["read", "s3://logs/a.csv"])
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

#[test]
fn a_read_outlasts_errors_and_cut_replies_and_finds_its_region() {
    let store = Store::new(|request, before| match before {
        _ if !request.contains("eu-north-1") => reply(301, "x-amz-bucket-region: eu-north-1\r\n", ""),
        2 => refusal(503, "SlowDown", request),
        3 => reply(206, "", OBJECT).replace("2,bo\n", ""),
        _ => reply(200, "", OBJECT),
    });
    assert_eq!(store.read(), (Some(0), OBJECT.into()));
    let is_pinned = |request: &String| request.contains("if-match: \"v1\"") && request.contains("range: bytes=0-17");
    assert!(store.requests()[2..].iter().all(|request| is_pinned(request) && request.contains("Token=the-token")));
}

#[test]
fn a_refusal_is_explained_and_not_retried() {
    let store = Store::new(|request, _| refusal(403, "AccessDenied", request));
    let (status, message) = store.read();
    assert!(status == Some(1) && message.contains("s3://logs/a.csv") && message.contains("AccessDenied"), "{message}");
    assert_eq!(store.requests().len(), 2);

    let store =
        Store::new(|request, before| if before == 0 { reply(200, "", OBJECT) } else { refusal(412, "", request) });
    assert!(store.read().1.contains("replaced while it was being read"));
    assert!(Store::new(|_, _| "nonsense\r\n\r\n".into()).read().1.contains("no answer from 127.0.0.1"));
}

#[test]
fn wrong_settings_are_refused_before_any_request() {
    let store = Store::new(|_, _| String::new());
    store.workspace.write(".aws/config", "[profile office]\nsso_session = x\n");
    let message = |profile, url| store.run(profile, &["read", url]).1;
    assert!(message("wrok", "s3://logs/a").contains("did you mean `work`?"));
    assert!(message("office", "s3://logs/a").contains("`sso_session`, which is not supported"));
    assert!(message("work", "s3://the-key-id:the-secret@logs/a").contains("a bucket's name"));
    assert!(message("work", "s3://logs/../other/a").contains("`..`"));
    assert_eq!(store.requests(), [""; 0]);
}

#[test]
fn an_upload_that_fails_to_complete_is_aborted() {
    const STARTED: &str = "<InitiateMultipartUploadResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">\
                           <UploadId>u1</UploadId></InitiateMultipartUploadResult>";
    let store = Store::new(|request, before| match before {
        0 => reply(200, "", STARTED),
        _ if request.starts_with("POST") => refusal(200, "InternalError", request),
        _ => reply(200, "", ""),
    });
    let cells =
        "[{ id = 'a', op = 'read', path = 'a.csv' }, { id = 'b', op = 'write', from = 'a', path = 's3://logs/b.csv' }]";
    store.workspace.write("n.felucca", format!("felucca = 1\ncell = {cells}\n"));
    let (status, message) = store.run("work", &["run", "n.felucca"]);
    assert!(status == Some(1) && message.contains("InternalError"), "{message}");
    let methods: Vec<String> = store.requests().iter().map(|request| request.split(' ').take(1).collect()).collect();
    assert_eq!(methods, ["POST", "PUT", "POST", "POST", "POST", "DELETE"]);
}
