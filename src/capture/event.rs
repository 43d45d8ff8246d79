//! One stored line, and what tells it from every other.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use twox_hash::XxHash3_128;

/// A JSON object whose values stay as they were written, so that no digit of a long number is lost.
pub type Members<'a> = BTreeMap<Cow<'a, str>, Cow<'a, RawValue>>;

/// The key that holds a `Position`. No sender can set it.
pub const POSITION_KEY: &str = "_kafka";
/// These come first in a line, and so in a table of the events.
const LEADING_KEYS: [&str; 5] = ["timestamp", "type", "event", "userId", "anonymousId"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    /// The time that Kafka has for the message.
    pub produced: String,
    /// It tells the topic from an earlier one of the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic_id: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Identity {
    /// A hash of the `messageId`.
    Message(u128),
    Kafka(Position),
}

impl Identity {
    pub fn of_message(id: &RawValue) -> Self {
        let text = serde_json::from_str::<String>(id.get()).unwrap_or_else(|_| id.get().into());
        Self::Message(XxHash3_128::oneshot(text.as_bytes()))
    }

    /// `None` for a line that capture did not write.
    pub fn of_line(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Stored<'a> {
            #[serde(rename = "_kafka")]
            position: Option<Position>,
            #[serde(rename = "messageId", borrow)]
            id: Option<&'a RawValue>,
        }
        let Stored { position, id } = serde_json::from_slice(line).ok()?;
        position.map(Self::Kafka).or(id.map(Self::of_message))
    }
}

pub struct Event {
    pub identity: Identity,
    /// With its line break. From Kafka it is several lines of one partition, and `identity` is that of the last.
    pub line: String,
}

impl Event {
    pub fn new(identity: Identity, members: &Members) -> Self {
        let mut line = String::new();
        write_line(members, &mut line);
        Self { identity, line }
    }
}

pub fn write_line(members: &Members, out: &mut String) {
    let leading = LEADING_KEYS.iter().filter_map(|key| members.get_key_value(*key));
    let others = members.iter().filter(|(key, _)| !LEADING_KEYS.contains(&key.as_ref()));
    out.push('{');
    for (index, (key, value)) in leading.chain(others).enumerate() {
        out.push_str(if index == 0 { "" } else { "," });
        if key.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
            out.extend(["\"", key, "\":"]);
        } else {
            out.extend([raw(key).get(), ":"]);
        }
        match memchr::memchr2(b'\n', b'\r', value.get().as_bytes()) {
            // In valid JSON a line break can only be white space.
            Some(_) => out.extend(value.get().split(['\n', '\r'])),
            None => out.push_str(value.get()),
        }
    }
    out.push_str("}\n");
}

pub fn raw(value: &(impl Serialize + ?Sized)) -> Cow<'static, RawValue> {
    Cow::Owned(serde_json::value::to_raw_value(value).expect("its keys are text"))
}

/// The members of an object, unless it nests too deeply for `read`.
pub fn members(json: &[u8]) -> serde_json::Result<Members<'_>> {
    const DEEPEST: usize = 127;
    if memchr::memchr2_iter(b'{', b'[', json).count() > DEEPEST {
        // Unlike a raw value, a parsed one is held to serde_json's limit, which is the same.
        serde_json::from_slice::<serde_json::Value>(json)?;
    }
    shallow_members(json)
}

pub fn shallow_members(json: &[u8]) -> serde_json::Result<Members<'_>> {
    /// A bare `Cow` would always be copied.
    #[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
    let borrowed: BTreeMap<Key, &RawValue> = serde_json::from_slice(json)?;
    Ok(borrowed.into_iter().map(|(key, value)| (key.0, Cow::Borrowed(value))).collect())
}
