//! The records inside JSON envelopes. Each also has the members that come before it in the objects around it.

use serde::{Deserialize, Serialize};

use super::escapes::unescape;
use super::json::Elements;
use super::rows::Rows;
use crate::logs::framing::{Marks, RecordPath, Token, Walk};

/// A larger member of an envelope is data of its own, and is not repeated for each record.
const LONGEST_MEMBER: usize = 16 << 10;
const MOST_MEMBERS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub path: RecordPath,
    /// Whether the envelope's members are shown without being named.
    pub lists_members: bool,
    members: Vec<Member>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Member {
    depth: usize,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Envelope {
    /// As it is at the first record of `bytes`, and where that is.
    pub fn at_first_record(bytes: &[u8], path: RecordPath, lists_members: bool) -> Option<(Self, usize)> {
        let mut members = Vec::new();
        let start = Walk::from_outside(bytes, &path).find_map(|token| match token {
            Token::Record(record, _) => Some(record.start),
            other => {
                update(&mut members, &other, bytes);
                None
            }
        })?;
        Some((Self { path, lists_members, members }, start))
    }

    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let mut members = self.members.clone();
        let mut elements = Elements::new(bytes, marks);
        let mut walk = Walk::among_records(bytes, &self.path);
        for token in &mut walk {
            update(&mut members, &token, bytes);
            match token {
                Token::Record(record, closed) => {
                    for Member { key, value, .. } in &members {
                        let slot = if self.lists_members { rows.key(key) } else { Some(rows.slot(key)) };
                        slot.into_iter().for_each(|slot| rows.set_with(slot, |out| out.extend_from_slice(value)));
                    }
                    elements.scan(record, closed, rows);
                }
                Token::Stray(text) => {
                    let key = self.path.keys().next().unwrap_or_default();
                    rows.reject_line(text, &format!("it has no list of records under `{key}`, as the others have"));
                }
                Token::Restart => rows.tally.count(1, "list", "of records cut off: some may be missing", None),
                Token::Member { .. } | Token::Left(_) => {}
            }
        }
        rows.count_opened(walk.depth as i64 - self.path.steps.len() as i64);
    }

    /// Takes in the members that hold for the records after a block.
    pub fn pass(&mut self, bytes: &[u8]) {
        Walk::among_records(bytes, &self.path).for_each(|token| update(&mut self.members, &token, bytes));
    }
}

fn update(members: &mut Vec<Member>, token: &Token, bytes: &[u8]) {
    match token {
        Token::Member { depth, key, value } if value.len() <= LONGEST_MEMBER && members.len() < MOST_MEMBERS => {
            let mut text = Vec::new();
            match &bytes[value.clone()] {
                b"null" => return,
                [b'"', inside @ .., b'"'] => unescape(inside, &mut text),
                other => text.extend_from_slice(other),
            }
            let value = String::from_utf8_lossy(&text).into_owned().into_bytes();
            members.push(Member { depth: *depth, key: bytes[key.clone()].into(), value });
        }
        Token::Left(depth) => members.retain(|member| member.depth <= *depth),
        Token::Stray(_) | Token::Restart => members.clear(),
        Token::Member { .. } | Token::Record(..) => {}
    }
}
