//! Copying a Kafka topic into the folder. It joins no consumer group: each line holds its own offset.

mod message;
mod session;

use std::time::Duration;

use self::session::{Passed, Session, Stop};
use super::Warn;
use super::checkpoint::TopicProgress;
use super::event::Identity;
use super::writer::Writer;
use crate::data::{Error, Result};
use crate::store::kafka::Topic;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// A topic that cannot be reached at the start is an error. Later on it is waited for.
pub async fn consume(topic: &Topic, writer: &Writer, mut stored: TopicProgress, warn: Warn) -> Result<()> {
    let mut passed = Passed::default();
    let mut session = Ok(Session::connect(topic).await?);
    let mut pause = SHORTEST_PAUSE;
    loop {
        let stop = match &mut session {
            Ok(session) => copy(session, writer, &mut stored, &mut passed, warn).await,
            Err(error) => Err(Stop::Passing(Error::clone(error))),
        };
        if session.is_ok_and(|session| session.has_worked) {
            pause = SHORTEST_PAUSE;
        }
        match stop {
            Ok(()) => {}
            Err(Stop::Lasting(error)) => return Err(error),
            Err(Stop::Passing(error)) => {
                // Once as the trouble starts, and once more if it lasts, since the cause may be clearer by then.
                if pause == SHORTEST_PAUSE || pause < LONGEST_PAUSE && 2 * pause >= LONGEST_PAUSE {
                    warn(&format!("{error}; trying again"));
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(2 * pause);
            }
        }
        session = Session::connect(topic).await;
    }
}

/// Ends when a new session is needed. Each batch is stored while the next is fetched.
async fn copy(
    session: &mut Session<'_>,
    writer: &Writer,
    stored: &mut TopicProgress,
    passed: &mut Passed,
    warn: Warn,
) -> Result<(), Stop> {
    session.seek(stored, passed, warn).await?;
    let mut fetched = Vec::new();
    loop {
        let is_all_stored = fetched.is_empty();
        let id = session.id.clone();
        let writer = writer.clone();
        let storing = tokio::spawn(async move {
            let events = message::events(&fetched, id.as_deref());
            let reached = Vec::from_iter(events.iter().map(|event| event.identity.clone()));
            if reached.is_empty() { Ok(reached) } else { writer.store(events).await.map(|()| reached) }
        });
        if is_all_stored {
            session.note_positions(passed).await;
        }
        let next = session.fetch().await;
        for identity in storing.await.expect("storing does not panic")? {
            if let Identity::Kafka(position) = identity {
                stored.advance(position);
            }
        }
        let Some(next) = next? else { return Ok(()) };
        session.has_worked |= !is_all_stored;
        fetched = next;
    }
}
