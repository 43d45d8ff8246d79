//! The bodies of Segment's HTTP tracking API, checked and turned into lines.

use std::borrow::Cow;

use hyper::StatusCode;
use serde_json::value::RawValue;

use super::event::{self, Event, Identity, Members, POSITION_KEY, raw};

/// The calls, which are also the types of event. Each has its initial for a short route.
const CALLS: [&str; 7] = ["track", "page", "screen", "identify", "group", "alias", BATCH];
const BATCH: &str = "batch";
/// Segment's own limit, so its clients keep to it.
const LARGEST_EVENT: usize = 32 << 10;
/// A batch's `context` is copied into each event, so a small body could otherwise fill the memory.
const LARGEST_STORED_BATCH: usize = 8 << 20;

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn malformed(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    pub fn too_large(what: &str, limit: usize) -> Self {
        Self(StatusCode::PAYLOAD_TOO_LARGE, format!("{what} is larger than {} KiB", limit >> 10))
    }
}

pub fn call_at(path: &str) -> Option<&'static str> {
    let name = path.strip_prefix("/v1/")?.trim_end_matches('/');
    CALLS.into_iter().find(|call| *call == name || call[..1] == *name)
}

pub struct Body<'a>(Members<'a>, &'a [u8]);

impl<'a> Body<'a> {
    pub fn parse(json: &'a [u8]) -> Result<Self, Refusal> {
        let members = event::shallow_members(json);
        Ok(Self(members.map_err(|cause| Refusal::malformed(format!("the body is not a JSON object: {cause}")))?, json))
    }

    pub fn write_key(&self) -> Option<String> {
        text(&self.0, "writeKey")
    }

    /// All of its events, or none. `now` is when they were received.
    pub fn events(&self, call: &str, now: &str) -> Result<Vec<Event>, Refusal> {
        if call != BATCH {
            return Ok(vec![complete(self.1, Some(call), &Members::new(), now)?]);
        }
        let batch = self.0.get(BATCH).and_then(|batch| serde_json::from_str::<Vec<&RawValue>>(batch.get()).ok());
        let batch = batch.ok_or_else(|| Refusal::malformed("`batch` must be a list of events"))?;
        let context = self.0.get("context").and_then(|context| event::members(context.get().as_bytes()).ok());
        let context = context.unwrap_or_default();
        let mut stored = 0;
        let one = |(index, json): (usize, &RawValue)| {
            let event = complete(json.get().as_bytes(), None, &context, now).map_err(|Refusal(status, message)| {
                Refusal(status, format!("event {} of the batch: {message}", index + 1))
            })?;
            stored += event.line.len();
            if stored > LARGEST_STORED_BATCH {
                return Err(Refusal::too_large("the batch, with its context in each event,", LARGEST_STORED_BATCH));
            }
            Ok(event)
        };
        batch.into_iter().enumerate().map(one).collect()
    }
}

fn text(members: &Members, key: &str) -> Option<String> {
    serde_json::from_str(members.get(key)?.get()).ok()
}

/// A member, if it is a number or text that is not empty.
fn scalar<'m, 'a>(members: &'m Members<'a>, key: &str) -> Option<&'m Cow<'a, RawValue>> {
    let is_scalar = |json: &str| json != "\"\"" && json.starts_with(|first: char| "\"-0123456789".contains(first));
    members.get(key).filter(|value| is_scalar(value.get()))
}

/// Checks one event, and adds what the sender may leave out.
fn complete(json: &[u8], call: Option<&str>, shared_context: &Members, now: &str) -> Result<Event, Refusal> {
    if json.len() > LARGEST_EVENT {
        return Err(Refusal::too_large("the event", LARGEST_EVENT));
    }
    let mut event = event::members(json).map_err(|cause| Refusal::malformed(format!("not a JSON object: {cause}")))?;
    let kind = call.map(String::from).or_else(|| text(&event, "type")).unwrap_or("track".into());
    if kind == BATCH || !CALLS.contains(&kind.as_str()) {
        return Err(Refusal::malformed(format!("`type` must be one of {}", CALLS[..CALLS.len() - 1].join(", "))));
    }
    if scalar(&event, "userId").or(scalar(&event, "anonymousId")).is_none() {
        return Err(Refusal::malformed("it needs a `userId` or an `anonymousId`"));
    }
    if kind == "track" && scalar(&event, "event").is_none() {
        return Err(Refusal::malformed("a `track` call needs an `event`"));
    }
    if !shared_context.is_empty() {
        let own = event.get("context").and_then(|own| event::shallow_members(own.get().as_bytes()).ok());
        let mut merged = shared_context.clone();
        merged.extend(own.unwrap_or_default());
        let merged = raw(&merged);
        event.insert("context".into(), merged);
    }
    let id = scalar(&event, "messageId").cloned().unwrap_or_else(|| raw(&format!("{:032x}", fastrand::u128(..))));
    let time = scalar(&event, "timestamp").or(scalar(&event, "originalTimestamp")).cloned().unwrap_or_else(|| raw(now));
    let identity = Identity::of_message(&id);
    let added = [("type", raw(&kind)), ("messageId", id), ("timestamp", time), ("receivedAt", raw(now))];
    event.extend(added.map(|(key, value)| (key.into(), value)));
    event.retain(|key, _| key != "writeKey" && key != POSITION_KEY);
    Ok(Event::new(identity, &event))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(call: &str, body: &str) -> Result<Vec<String>, Refusal> {
        Ok(Body::parse(body.as_bytes())?.events(call, "NOW")?.into_iter().map(|event| event.line).collect())
    }

    #[test]
    fn an_event_keeps_its_values_and_loses_the_key() {
        let body = "{\"messageId\":\"m\",\"userId\":12345678901234567890123,\"writeKey\":\"k\",\"_kafka\":1,\
                    \"properties\":{\r\n\"price\":1.50,\"a\":\"b\\nc\"\n}}";
        let line = r#"{"timestamp":"NOW","type":"page","userId":12345678901234567890123,"messageId":"m","properties":{"price":1.50,"a":"b\nc"},"receivedAt":"NOW"}"#;
        assert_eq!(lines("page", body).unwrap(), [format!("{line}\n")]);
    }

    #[test]
    fn an_event_overrides_the_context_of_its_batch() {
        let body = r#"{"context":{"a":1,"b":1},"batch":[{"userId":"u","event":"e","context":{"b":2}}]}"#;
        assert!(lines("batch", body).unwrap()[0].contains(r#""context":{"a":1,"b":2}"#));
    }

    #[test]
    fn a_shared_context_cannot_multiply_without_bound() {
        let events = [r#"{"userId":1,"event":1}"#; 100].join(",");
        let body = format!(r#"{{"context":{{"a":"{}"}},"batch":[{events}]}}"#, "x".repeat(100_000));
        assert_eq!(lines("batch", &body).unwrap_err().0, StatusCode::PAYLOAD_TOO_LARGE);
    }
}
