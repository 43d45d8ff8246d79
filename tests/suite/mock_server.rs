//! A scripted HTTP server on loopback, and a workspace in which the program can reach nothing else.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use crate::workspace::Workspace;

pub const ROWS: &str = "id,who\n1,ana\n2,bo\n";
/// Every secret of these tests has this in it.
const SECRET: &str = "sesame";

pub fn reply(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} -\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

/// The range of a file that a request asks for, or else all of it.
pub fn ranged(request: &str, headers: &str, file: &str) -> String {
    let asked = request.lines().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
    let Some((first, last)) = asked else { return reply(200, headers, file) };
    let first: usize = first.parse().unwrap();
    let last = last.parse::<usize>().unwrap().min(file.len() - 1);
    reply(206, &format!("{headers}content-range: bytes {first}-{last}/{}\r\n", file.len()), &file[first..=last])
}

pub struct MockServer {
    pub url: String,
    /// Each request so far: its head, and after an empty line its body.
    requests: Arc<Mutex<Vec<String>>>,
    pub workspace: Workspace,
    /// `URL` in a value stands for this server's.
    variables: Vec<(&'static str, &'static str)>,
}

fn receive(stream: &mut BufReader<TcpStream>) -> String {
    let head = Vec::from_iter(stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    _ = stream.read_exact(&mut body);
    format!("{}\n\n{}", head.join("\n"), String::from_utf8_lossy(&body))
}

impl MockServer {
    /// `answer` gets a request, and those that came before it. `URL` in a header of its reply stands for this server's.
    pub fn new(answer: impl Fn(&str, &[String]) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let shared = Arc::new((requests.clone(), answer, format!(": {url}")));
        let serve = move |stream: TcpStream| {
            let shared = shared.clone();
            std::thread::spawn(move || {
                let (seen, answer, url) = &*shared;
                let mut stream = BufReader::new(stream);
                let request = receive(&mut stream);
                let mut seen = seen.lock().unwrap();
                let reply = answer(&request, &seen).replace(": URL", url);
                seen.push(request);
                drop(seen);
                _ = stream.get_mut().write_all(reply.as_bytes());
            });
        };
        std::thread::spawn(move || listener.incoming().map(Result::unwrap).for_each(serve));
        let variables = vec![
            ("https_proxy", "URL"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("NO_GCE_CHECK", "true"),
            ("AZURE_POD_IDENTITY_AUTHORITY_HOST", "URL"),
            ("PATH", ""),
        ];
        Self { url, requests, workspace: Workspace::with(&[("a.csv", ROWS)]), variables }
    }

    pub fn with(mut self, variables: &[(&'static str, &'static str)]) -> Self {
        self.variables.extend(variables);
        self
    }

    pub fn with_file(self, name: &str, text: &str) -> Self {
        self.workspace.write(name, text.replace("URL", &self.url));
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let args = Vec::from_iter(args.iter().map(|arg| self.filled(arg)));
        let mut command = self.workspace.command(&Vec::from_iter(args.iter().map(String::as_str)));
        command.env_clear().envs(["HOME", "USERPROFILE"].map(|name| (name, self.workspace.path(""))));
        command.env("APPDATA", self.workspace.path(".config"));
        // Windows has no sockets without the first, and no temporary files without the second.
        command.envs(["SystemRoot", "TMP"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(self.variables.iter().map(|(name, value)| (name, self.filled(value))));
        command
    }

    fn filled(&self, text: &str) -> String {
        text.replace("URL", &self.url).replace("HOST", &self.url["http://".len()..])
    }

    /// The exit status and all that was printed, in which there is never a secret.
    pub fn run(&self, args: &[&str]) -> (Option<i32>, String) {
        let output = self.command(args).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!printed.contains(SECRET), "{printed}");
        (output.status.code(), printed)
    }

    #[track_caller]
    pub fn reads(&self, url: &str) {
        assert_eq!(self.run(&["read", url]), (Some(0), ROWS.into()), "{:#?}", self.requests());
    }

    #[track_caller]
    pub fn refuses(&self, url: &str, words: &str) {
        let (status, message) = self.run(&["read", url]);
        assert!(status != Some(0) && message.contains(words), "{message}");
    }

    /// Runs a notebook that copies `a.csv` to a URL.
    pub fn write_to(&self, url: &str) -> (Option<i32>, String) {
        let write = format!("{{ id = 'b', op = 'write', from = 'a', path = '{}' }}", self.filled(url));
        self.workspace
            .write("n.felucca", format!("felucca = 1\ncell = [{{ id = 'a', op = 'read', path = 'a.csv' }}, {write}]"));
        self.run(&["run", "n.felucca"])
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// How many requests have had these words in them.
    pub fn count(&self, words: &str) -> usize {
        self.requests().iter().filter(|request| request.contains(words)).count()
    }
}
