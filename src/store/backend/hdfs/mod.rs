//! HDFS by its own protocol, with the configuration and the user that Hadoop's tools would take.

mod cluster;
mod read;
mod write;

use super::growing::ServerStore;

pub static HDFS: ServerStore<cluster::Cluster> = ServerStore { parse: cluster::parse };
