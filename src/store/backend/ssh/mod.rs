//! Files on a server, through the system's `ssh` and its SFTP subsystem. No path ever reaches a shell.

mod address;
mod connection;
mod file;
mod folders;
mod sftp;

use super::growing::ServerStore;

pub static SSH: ServerStore<address::Destination> = ServerStore { parse: address::parse };
