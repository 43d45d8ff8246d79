//! The thread that owns the folder. Whatever arrives during one sync of the disk shares the next.

use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::Warn;
use super::event::Event;
use super::folder::Folder;
use crate::data::{Error, Result};

/// Senders wait once this many have not been written yet.
const QUEUED: usize = 128;

#[derive(Clone)]
pub struct Writer(mpsc::Sender<(Vec<Event>, oneshot::Sender<Result<()>>)>);

impl Writer {
    /// The thread closes the folder and ends once every writer is dropped.
    pub fn start(mut folder: Folder, warn: Warn) -> (Self, JoinHandle<Result<()>>) {
        let (sender, mut queue) = mpsc::channel(QUEUED);
        let writer = Self(sender);
        let thread = std::thread::spawn(move || {
            let mut group = Vec::new();
            let mut last_error = None;
            while queue.blocking_recv_many(&mut group, QUEUED) > 0 {
                let (events, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
                let result = folder.append(events.into_iter().flatten().collect());
                let error = result.clone().err();
                // A full disk is worth one warning, not one for each request.
                error.iter().filter(|_| error != last_error).for_each(|error| warn(&error.to_string()));
                last_error = error;
                replies.into_iter().for_each(|reply| _ = reply.send(result.clone()));
            }
            folder.close_file()
        });
        (writer, thread)
    }

    /// Ends when the events are on disk.
    pub async fn store(&self, events: Vec<Event>) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send((events, reply)).await;
        answer.await.unwrap_or_else(|_| Err(Error::cancelled()))
    }

    /// Never ends. It lets yesterday's file be closed although no event comes.
    pub async fn tick(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(60)).await;
            _ = self.store(Vec::new()).await;
        }
    }
}
