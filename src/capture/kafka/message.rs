//! Messages as the lines that are stored.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use krafka::ConsumerRecord;

use crate::capture::event::{self, Event, Identity, Members, POSITION_KEY, Position, raw};
use crate::data::Zone;

pub fn produced(record: &ConsumerRecord) -> Timestamp {
    Zone::timestamp(record.timestamp.saturating_mul(1000))
}

/// An event for each run of messages from one partition. A tombstone makes no line.
pub fn events(records: &[ConsumerRecord], topic_id: Option<&str>) -> Vec<Event> {
    let event = |run: &[ConsumerRecord]| {
        let mut position = Position {
            topic: run[0].topic.to_string(),
            partition: run[0].partition,
            offset: 0,
            produced: String::new(),
            topic_id: topic_id.map(String::from),
        };
        let mut lines = String::new();
        let mut last_time = None;
        for record in run {
            let Some(value) = &record.value else { continue };
            position.offset = record.offset;
            if last_time.replace(record.timestamp) != Some(record.timestamp) {
                position.produced.clear();
                _ = write!(position.produced, "{}", produced(record));
            }
            let mut members = members_of(value);
            members.insert(POSITION_KEY.into(), raw(&position));
            event::write_line(&members, &mut lines);
        }
        (!lines.is_empty()).then_some(Event { identity: Identity::Kafka(position), line: lines })
    };
    records.chunk_by(|one, next| one.partition == next.partition).filter_map(event).collect()
}

/// A message that is no JSON object is kept under `text` or `base64`.
fn members_of(value: &[u8]) -> Members<'_> {
    event::members(value).unwrap_or_else(|_| match str::from_utf8(value) {
        Ok(text) => Members::from([("text".into(), raw(text))]),
        Err(_) => Members::from([("base64".into(), raw(&STANDARD.encode(value)))]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_is_a_line_that_holds_its_own_place() {
        let values: [Option<&[u8]>; 4] = [
            Some(b"{\"n\": [1,\n2], \"a\\\"\": 1, \"event\": \"pay\", \"_kafka\": 0}"),
            Some(b"[1]"),
            Some(b"\xff"),
            None,
        ];
        let record = |(offset, value): (i64, Option<&'static [u8]>)| {
            ConsumerRecord::new("t", 2, offset, None, value.map(Into::into))
        };
        let events = events(&Vec::from_iter((7..).zip(values).map(record)), Some("x"));
        let place = |offset| {
            format!(
                r#""_kafka":{{"topic":"t","partition":2,"offset":{offset},"produced":"1970-01-01T00:00:00Z","topic_id":"x"}}"#
            )
        };
        let lines = [
            format!(r#"{{"event":"pay",{},"a\"":1,"n":[1,2]}}"#, place(7)),
            format!(r#"{{{},"text":"[1]"}}"#, place(8)),
            format!(r#"{{{},"base64":"/w=="}}"#, place(9)),
        ];
        assert_eq!(events[0].line, lines.join("\n") + "\n");
        assert!(matches!(&events[0].identity, Identity::Kafka(last) if last.offset == 9));
    }
}
