//! A web server's URL, taken apart.

use std::ops::Range;

use url::Url;

use crate::data::{Error, Result};
use crate::store::backend::web::{Client, Reply, Request, decoded, encoded_path};
use crate::store::url_secrets;

#[derive(Clone)]
pub struct Address {
    /// With no password, and with a stand-in for each secret of its query.
    pub url: Url,
}

impl Address {
    /// The URL is not repeated in an error, since a password may have been typed into it.
    pub fn parse(text: &str) -> Result<Self> {
        let url = Url::parse(&url_secrets::hide(text));
        Ok(Self { url: url.map_err(|cause| Error::usage(format!("an HTTP URL is not valid: {cause}")))? })
    }

    /// As a `Tree` has it.
    pub fn path(&self) -> String {
        decoded(&self.url.path()[1..])
    }

    /// Another path on the same server, with the same query, since a signature may cover a whole folder.
    pub fn at(&self, path: &str) -> Self {
        let mut url = self.url.clone();
        url.set_path(&encoded_path(&format!("/{path}")).replace("%3D", "="));
        Self { url }
    }

    /// For messages, and for the `source` of its rows. It has no query.
    pub fn name(&self) -> String {
        format!("{}/{}", &self.url[..url::Position::BeforePath], self.path())
    }

    /// The reply, and the URL that redirects led to.
    pub fn send(&self, mut request: Request) -> Result<(Reply, Url)> {
        let mut url = self.url.clone();
        _ = url.set_username("");
        if let Some(query) = self.url.query() {
            url.set_query(Some(&url_secrets::revealed_query(query)?));
        }
        request.url = url.into();
        Client::default().follow(&request.header("accept-encoding", "identity"), &decoded(self.url.username()))
    }

    /// Of the whole file, unless there is a range.
    pub fn get(&self, range: Option<&Range<u64>>) -> Result<(Reply, Url)> {
        self.send(range.into_iter().fold(Request::get("").streamed(), Request::range))
    }

    pub fn explain(&self, refusal: &Reply) -> Error {
        let host = self.url.host_str().unwrap_or_default();
        refusal.refusal(&match refusal.status {
            401 => format!("check the user and password for {host}, in ~/.netrc or in the URL"),
            403 if self.url.query().is_some() => "check that the URL's signature is whole, and has not expired".into(),
            403 => format!("check what {host} allows, and the user and password in ~/.netrc or in the URL"),
            _ => "check the URL".into(),
        })
    }
}
