//! HDFS through its REST interface. A file's id serves as its tag, since HDFS only ever appends to a file.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use ureq::http::Method;

use super::renamed_draft::{self, FileSystem, NewFile};
use super::spooled::Spooled;
use super::tree::{self, Tree, whole_seconds};
use super::web::streamed::{Ranges, Streamed, changed};
use super::web::{Body, Client, Reply, Request, encoded_path, variable};
use super::{DraftKind, Entry, FileVersion, Listed, ReadAt, Store};
use crate::data::{Error, Result};
use crate::store::draft::Draft;

pub struct WebHdfs;

#[derive(Clone)]
struct Server {
    /// The URL up to its path, as it was written.
    root: String,
    endpoint: String,
    /// The one in the URL, if any.
    user: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    path_suffix: String,
    #[serde(rename = "type")]
    kind: String,
    length: u64,
    modification_time: i64,
    file_id: Option<u64>,
}

fn not_webhdfs() -> Error {
    Error::run("the reply is not WebHDFS's").with_help("give the name node's HTTP port, which is usually 9870")
}

fn entry_of(status: &Value) -> Result<Entry> {
    let Status { path_suffix, kind, length, modification_time, file_id } =
        Status::deserialize(status).map_err(|_| not_webhdfs())?;
    Ok(Entry {
        name: path_suffix,
        is_folder: kind == "DIRECTORY",
        size: length,
        modified: whole_seconds(modification_time / 1000),
        etag: Some(file_id.map_or_else(|| format!("at {modification_time}"), |id| id.to_string())),
    })
}

fn explain(refusal: &Reply) -> Error {
    refusal.refusal(match (refusal.status, refusal.code().as_deref().unwrap_or_default()) {
        (_, "StandbyException") => "this name node is on standby: name the active one",
        (_, "SafeModeException") => "the name node is in safe mode: try again later",
        (401, _) | (_, "InvalidToken") => "put a valid delegation token in WEBHDFS_DELEGATION_TOKEN",
        (_, "AccessControlException") => "check what the user is allowed, or name another in HADOOP_USER_NAME",
        _ => "check the path, and that the port is the name node's HTTP port",
    })
}

impl Server {
    /// The server of a URL, and the path on it.
    fn of(url: &str) -> Result<(Self, &str)> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        if host.is_empty() || user.contains(':') || path.split('/').any(|name| name == "." || name == "..") {
            return Err(Error::usage(format!(
                "write the URL as {scheme}://HOST:PORT/PATH, with no password, `.` or `..`"
            )));
        }
        let (protocol, port) = if scheme.eq_ignore_ascii_case("swebhdfs") { ("https", 9871) } else { ("http", 9870) };
        let has_port = host.rsplit_once(':').is_some_and(|(_, port)| !port.contains(']'));
        let host = if has_port { host.to_owned() } else { format!("{host}:{port}") };
        let endpoint = format!("{protocol}://{host}/webhdfs/v1");
        Ok((
            Self { root: format!("{scheme}://{authority}"), endpoint, user: user.into() },
            path.trim_start_matches('/'),
        ))
    }

    fn request<'a>(&self, method: Method, path: &str, operation: &str) -> Request<'a> {
        let request = Request::new(method, format!("{}/{}", self.endpoint, encoded_path(path))).query("op", operation);
        if let Some(token) = variable("WEBHDFS_DELEGATION_TOKEN") {
            return request.query("delegation", &token);
        }
        let usual = || ["HADOOP_USER_NAME", "USER", "LOGNAME", "USERNAME"].into_iter().find_map(variable);
        request.query_if("user.name", Some(self.user.clone()).filter(|it| !it.is_empty()).or_else(usual).as_deref())
    }

    /// `None` if there is no such file.
    fn ask(&self, request: &Request) -> Result<Option<Reply>> {
        let (reply, _) = Client::default().follow(request, &self.user)?;
        match reply.code().as_deref() {
            _ if reply.is_success() => Ok(Some(reply)),
            Some("FileNotFoundException") => Ok(None),
            _ => Err(explain(&reply)),
        }
    }

    fn json(&self, path: &str, operation: &str) -> Result<Option<Value>> {
        let reply = self.ask(&self.request(Method::GET, path, operation))?;
        reply.map(|reply| reply.json().ok_or_else(not_webhdfs)).transpose()
    }

    /// The name node is not sent the bytes: it only says which data node takes them.
    fn upload(&self, path: &str, content: Option<&File>) -> Result<()> {
        let request = self.request(Method::PUT, path, "CREATE").query("overwrite", "true");
        let reply = self.ask(&request.query("noredirect", "true"))?;
        let place = reply.and_then(|reply| Some(reply.json::<Value>()?["Location"].as_str()?.to_owned()));
        let request = Request::new(Method::PUT, place.ok_or_else(not_webhdfs)?);
        let request = request.header("content-type", "application/octet-stream");
        let reply = self.ask(&content.into_iter().fold(request, Request::file))?;
        reply.map(drop).ok_or_else(|| Error::run("it was removed while it was being written"))
    }
}

impl Tree for Server {
    fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.root)
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        self.json(path, "GETFILESTATUS")?.map(|json| entry_of(&json["FileStatus"])).transpose()
    }

    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let Some(json) = self.json(folder, "LISTSTATUS")? else { return Ok(None) };
        let statuses = json["FileStatuses"]["FileStatus"].as_array().ok_or_else(not_webhdfs)?;
        let children = statuses.iter().take(most).map(entry_of).collect::<Result<Vec<_>>>()?;
        // A file is listed as its own child, with no name.
        Ok(Some(children).filter(|children| children.iter().all(|child| !child.name.is_empty())))
    }
}

impl FileSystem for Server {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        let (server, own_path) = (self.clone(), path.to_owned());
        let spooled = Spooled::new(move |file| server.upload(&own_path, Some(file)))?;
        // A data node that refuses a long file hangs up before its answer can be read, so an empty one goes first.
        self.upload(path, None)?;
        Ok(Box::new(spooled))
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let request = self.request(Method::PUT, from, "RENAME").query("destination", &format!("/{to}"));
        let reply = self.ask(&request.query("renameoptions", "OVERWRITE"))?;
        // A gateway that does not know the option says so only in its reply's body.
        let is_done = reply.is_some_and(|reply| reply.json::<Value>().is_none_or(|json| json["boolean"] != false));
        if is_done { Ok(()) } else { Err(Error::run("the server did not move the finished file into place")) }
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.ask(&self.request(Method::DELETE, path, "DELETE").query("recursive", "true")).map(drop)
    }
}

impl Store for WebHdfs {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        let each = urls.iter().map(|url| Server::of(url).and_then(|(server, path)| tree::list(&server, path)));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let (server, path) = Server::of(folder)?;
        server.children(path.trim_end_matches('/'), most).map_err(|cause| Error::file("list", folder, cause))
    }

    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let url = file.path.to_string_lossy();
        let (server, path) = Server::of(&url).map_err(io::Error::other)?;
        Ok(Arc::new(Streamed::new(file.size, OpenFile { server, path: path.into(), version: file.clone() })))
    }

    fn create(&self, url: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        let url = url.to_string_lossy();
        let (server, path) = Server::of(&url)?;
        renamed_draft::create(server, path, kind)
    }
}

struct OpenFile {
    server: Server,
    path: String,
    version: FileVersion,
}

impl Ranges for OpenFile {
    /// A read cannot name a version, so the file is looked at again once the data node has opened it.
    fn open(&self, range: &Range<u64>) -> Result<Body> {
        let request = self.server.request(Method::GET, &self.path, "OPEN").query("offset", &range.start.to_string());
        let reply = self.server.ask(&request.query("length", &(range.end - range.start).to_string()).streamed());
        self.confirm()?;
        Ok(reply?.ok_or_else(changed)?.into_body())
    }

    fn confirm(&self) -> Result<()> {
        let listed = &self.version;
        let now = self.server.entry(&self.path)?.filter(|now| now.etag == listed.etag && now.size >= listed.size);
        now.map(drop).ok_or_else(changed)
    }
}
