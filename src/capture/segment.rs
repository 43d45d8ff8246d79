//! The bodies of Segment's HTTP tracking API, checked and turned into lines.

use std::borrow::Cow;

use hyper::StatusCode;
use jiff::{SignedDuration, Timestamp};
use serde_json::value::RawValue;

use super::event::{self, Event, Identity, Members, POSITION_KEY, raw};

/// The calls, which are also the types of event. Each has its initial for a short route.
const CALLS: [&str; 7] = ["track", "page", "screen", "identify", "group", "alias", BATCH];
const BATCH: &str = "batch";
/// A batch of past events, whose times are taken as they are.
const IMPORT: &str = "import";
/// A smaller difference between two clocks may be nothing but the time on the way.
const LEAST_SKEW: SignedDuration = SignedDuration::from_mins(1);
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
    CALLS.into_iter().find(|call| call[..1] == *name).or(CALLS.into_iter().chain([IMPORT]).find(|call| *call == name))
}

#[derive(Default)]
pub struct Received {
    pub events: Vec<Event>,
    /// Why each of a batch's other events is left out.
    pub rejected: Vec<String>,
}

/// What the events of one request share.
struct Delivery<'a> {
    context: Members<'a>,
    sent: Option<Timestamp>,
    received: Timestamp,
    /// `received`, as it is stored.
    received_text: String,
    corrects_clocks: bool,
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

    /// A client does not send a refused batch again, so a batch is refused only if none of its events is sound.
    pub fn events(&self, call: &str, received: Timestamp) -> Result<Received, Refusal> {
        let mut delivery = Delivery {
            context: Members::new(),
            sent: time(&self.0, "sentAt"),
            received,
            received_text: format!("{received:.3}"),
            corrects_clocks: call != IMPORT,
        };
        if ![BATCH, IMPORT].contains(&call) {
            return Ok(Received { events: vec![complete(self.1, Some(call), &delivery)?], rejected: Vec::new() });
        }
        let batch = self.0.get(BATCH).and_then(|batch| serde_json::from_str::<Vec<&RawValue>>(batch.get()).ok());
        let batch = batch.ok_or_else(|| Refusal::malformed("`batch` must be a list of events"))?;
        let context = self.0.get("context").and_then(|context| event::members(context.get().as_bytes()).ok());
        delivery.context = context.unwrap_or_default();
        let mut events = Vec::new();
        let mut refusals = Vec::new();
        let mut stored = 0;
        for (number, json) in (1..).zip(batch) {
            match complete(json.get().as_bytes(), None, &delivery) {
                Ok(event) => {
                    stored += event.line.len();
                    events.push(event);
                }
                Err(Refusal(status, why)) => {
                    refusals.push(Refusal(status, format!("event {number} of the batch: {why}")))
                }
            }
            if stored > LARGEST_STORED_BATCH {
                return Err(Refusal::too_large("the batch, with its context in each event,", LARGEST_STORED_BATCH));
            }
        }
        if events.is_empty() && !refusals.is_empty() {
            return Err(refusals.swap_remove(0));
        }
        Ok(Received { events, rejected: refusals.into_iter().map(|Refusal(_, why)| why).collect() })
    }
}

impl Delivery<'_> {
    /// The event's time on our clock, if its sender's is wrong. An event that some server has had before is as it was
    /// corrected there.
    fn corrected_time(&self, event: &Members) -> Option<Timestamp> {
        let has = |key| scalar(event, key).is_some();
        if !self.corrects_clocks || has("receivedAt") || has("timestamp") && has("originalTimestamp") {
            return None;
        }
        let skew = self.received.duration_since(self.sent.or_else(|| time(event, "sentAt"))?);
        let own = time(event, "timestamp").or_else(|| time(event, "originalTimestamp"));
        own.filter(|_| skew.abs() >= LEAST_SKEW)?.checked_add(skew).ok()
    }
}

fn time(members: &Members, key: &str) -> Option<Timestamp> {
    text(members, key)?.parse().ok()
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
fn complete(json: &[u8], call: Option<&str>, delivery: &Delivery) -> Result<Event, Refusal> {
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
    if !delivery.context.is_empty() {
        let own = event.get("context").and_then(|own| event::shallow_members(own.get().as_bytes()).ok());
        let mut merged = delivery.context.clone();
        merged.extend(own.unwrap_or_default());
        let merged = raw(&merged);
        event.insert("context".into(), merged);
    }
    let id = scalar(&event, "messageId").cloned().unwrap_or_else(|| raw(&format!("{:032x}", fastrand::u128(..))));
    let now = &delivery.received_text;
    let mut time =
        scalar(&event, "timestamp").or(scalar(&event, "originalTimestamp")).cloned().unwrap_or_else(|| raw(now));
    if let Some(corrected) = delivery.corrected_time(&event) {
        event.insert("originalTimestamp".into(), std::mem::replace(&mut time, raw(&format!("{corrected:.3}"))));
    }
    let identity = Identity::of_message(&id);
    let added = [("type", raw(&kind)), ("messageId", id), ("timestamp", time), ("receivedAt", raw(now))];
    event.extend(added.map(|(key, value)| (key.into(), value)));
    event.retain(|key, _| key != "writeKey" && key != POSITION_KEY);
    Ok(Event::new(identity, &event))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: &str = "2026-01-05T10:00:00.000Z";

    /// Those that are stored, and then why any others are not.
    fn lines(call: &str, body: &str) -> Result<Vec<String>, Refusal> {
        let received = Body::parse(body.as_bytes())?.events(call, NOW.parse().unwrap())?;
        Ok(received.events.into_iter().map(|event| event.line.replace(NOW, "NOW")).chain(received.rejected).collect())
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
    fn a_bad_event_is_left_out_of_its_batch_and_named() {
        let found = lines("batch", r#"{"batch":[{"userId":"u","event":"e"},{"event":"e"},7]}"#).unwrap();
        assert!(found[0].contains(r#""userId":"u""#), "{found:?}");
        assert_eq!(found[1], "event 2 of the batch: it needs a `userId` or an `anonymousId`");
        assert!(found[2].starts_with("event 3 of the batch: not a JSON object"), "{found:?}");
    }

    #[test]
    fn only_a_wrong_clock_is_corrected() {
        let stored = |call, sent: &str, times: &str| {
            let body = format!(r#"{{"sentAt":"{sent}","batch":[{{"userId":"u","event":"e",{times}}}]}}"#);
            let event: serde_json::Value = serde_json::from_str(&lines(call, &body).unwrap()[0]).unwrap();
            ["timestamp", "originalTimestamp"].map(|key| event[key].as_str().unwrap_or_default().to_owned())
        };
        let old = "2001-01-01T00:00:00Z";
        let soon_after = "2001-01-01T01:00:05+01:00";
        for key in ["timestamp", "originalTimestamp"] {
            assert_eq!(stored("batch", soon_after, &format!(r#""{key}":"{old}""#)), ["2026-01-05T09:59:55.000Z", old]);
        }
        let own = format!(r#""timestamp":"{old}""#);
        assert_eq!(stored("batch", "2026-01-05T09:59:58Z", &own), [old, ""]);
        assert_eq!(stored("batch", "soon", &own), [old, ""]);
        assert_eq!(stored("import", soon_after, &own), [old, ""]);
        assert_eq!(stored("batch", soon_after, &format!(r#"{own},"receivedAt":"{old}""#)), [old, ""]);
    }

    #[test]
    fn a_shared_context_cannot_multiply_without_bound() {
        let events = [r#"{"userId":1,"event":1}"#; 100].join(",");
        let body = format!(r#"{{"context":{{"a":"{}"}},"batch":[{events}]}}"#, "x".repeat(100_000));
        assert_eq!(lines("batch", &body).unwrap_err().0, StatusCode::PAYLOAD_TOO_LARGE);
    }
}
