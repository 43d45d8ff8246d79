//! `cassandra://HOST/KEYSPACE/TABLE`.

use std::fmt;
use std::str::FromStr;

use crate::data::{Error, Result};
use crate::store::cluster_url::{self, Host};

#[derive(Clone, Debug)]
pub struct TableAddress {
    url: String,
    pub(super) hosts: Vec<Host>,
    pub(super) keyspace: String,
    pub(super) table: String,
}

impl TableAddress {
    pub fn is_url(path: &str) -> bool {
        cluster_url::has_scheme(path, "cassandra")
    }
}

impl FromStr for TableAddress {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let form = "cassandra://HOST[:PORT]/KEYSPACE/TABLE";
        let (hosts, [keyspace, table]) = cluster_url::parse(url, form, "~/.cassandra/credentials, as for cqlsh")?;
        Ok(Self { url: url.into(), hosts, keyspace, table })
    }
}

impl fmt::Display for TableAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.url)
    }
}
