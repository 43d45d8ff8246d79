//! Reaching into text that holds JSON. Values are cut out, not parsed, so numbers keep every digit.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{Bytes32, Column, Result, Span, Tally, Texts, Type};
use crate::expr::{Expr, Kernel};

impl Expr {
    /// The member `key` of JSON text, or an element by its position from 0. A warning names it by `label` if no row has it.
    pub fn member(self, key: &str, label: &str) -> Self {
        let absent = format!("no record has `{label}`");
        Self::kernel(Member { key: key.into(), absent }, vec![self], Type::Text).folded()
    }
}

#[derive(Debug, Hash)]
struct Member {
    key: String,
    absent: String,
}

impl Kernel for Member {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let texts = args[0].texts();
        let mut members = texts.emptied();
        let mut any = false;
        for (span, json) in texts.spans().iter().zip(texts.iter_onward()) {
            match json.and_then(|(onward, len)| Some((onward, Scanner::within(onward, len).find(&self.key)?))) {
                Some((json, value)) => {
                    any = true;
                    push_value(&mut members, *span, json, value);
                }
                None => members.push_span(Span::NULL),
            }
        }
        tally.warn_unless(any, &self.absent);
        Ok(Column::Text(members))
    }
}

/// Adds the value at `value` in `json`, which lies at `span`. A string loses its quotes and escapes.
#[inline]
fn push_value(out: &mut Texts, span: Span, json: &[u8], value: Range<usize>) {
    match &json[value.clone()] {
        b"null" => out.push_span(Span::NULL),
        [b'"', inner @ .., b'"'] => match unescaped(&json[value.clone()], inner) {
            Some(text) => out.push(Some(text.as_bytes())),
            None => out.push_span(span.part(value.start + 1, value.end - 1)),
        },
        _ => out.push_span(span.part(value.start, value.end)),
    }
}

/// `None` if the string has no escapes, or broken ones, and so stands as it is written.
#[inline]
fn unescaped(quoted: &[u8], inner: &[u8]) -> Option<String> {
    if inner.contains(&b'\\') { serde_json::from_slice(quoted).ok() } else { None }
}

#[inline]
fn find(json: &[u8], key: &str) -> Option<Range<usize>> {
    Scanner::within(json, json.len()).find(key)
}

/// From each list of `{"key": …, "value": …}`, the value for `key`. Of a value that is an object with a member for
/// each type, the one that is not null. Parquet's lists of such pairs come as objects, which do as well.
pub fn attributes(lists: &Texts, key: &str) -> Column {
    let within = |outer: &Range<usize>, inner: Range<usize>| outer.start + inner.start..outer.start + inner.end;
    let value_in = |json: &[u8]| {
        let is_wanted = |pair: &Range<usize>| {
            let name = find(&json[pair.clone()], "key").map(|name| &json[within(pair, name)]);
            matches!(name, Some([b'"', name @ .., b'"']) if name == key.as_bytes())
        };
        let mut scanner = Scanner::within(json, json.len());
        let value = match scanner.next()? {
            b'[' => {
                let pair = scanner.elements().find(is_wanted)?;
                within(&pair, find(&json[pair.clone()], "value")?)
            }
            _ => find(json, key)?,
        };
        let mut typed = Scanner { at: value.start, ..Scanner::within(json, json.len()) };
        if typed.next()? != b'{' {
            return Some(value);
        }
        loop {
            typed.value().and_then(|_| typed.next())?;
            let member = typed.value()?;
            if &json[member.clone()] != b"null" {
                return Some(member);
            }
            typed.next().filter(|byte| *byte == b',')?;
        }
    };
    let mut values = lists.emptied();
    for (span, json) in lists.spans().iter().zip(lists.iter()) {
        match json.and_then(|json| Some((json, value_in(json)?))) {
            Some((json, value)) => push_value(&mut values, *span, json, value),
            None => values.push_span(Span::NULL),
        }
    }
    Column::Text(values)
}

/// How many elements a JSON list has.
pub fn length(json: &[u8]) -> Option<usize> {
    let mut scanner = Scanner::within(json, json.len());
    (scanner.next()? == b'[').then(|| scanner.elements().count())
}

struct Scanner<'a> {
    json: &'a [u8],
    /// The same, and whatever follows it, so that whole windows can be loaded.
    onward: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    fn within(onward: &'a [u8], len: usize) -> Self {
        Self { json: &onward[..len], onward, at: 0 }
    }

    #[inline]
    fn find(mut self, key: &str) -> Option<Range<usize>> {
        match self.next()? {
            b'{' => self.last_member(key),
            b'[' => {
                let position: isize = key.parse().ok()?;
                let skipped =
                    if position < 0 { length(self.json)?.checked_add_signed(position)? } else { position as usize };
                self.elements().nth(skipped)
            }
            _ => None,
        }
    }

    /// Moves to the first byte for which `test` sets a bit, and gives it.
    #[inline(always)]
    fn seek(&mut self, test: impl Fn(Bytes32) -> u32) -> Option<u8> {
        while self.at < self.json.len() {
            let found = test(Bytes32::of(&self.onward[self.at..]));
            self.at += found.trailing_zeros() as usize;
            if found != 0 {
                break;
            }
        }
        self.json.get(self.at).copied()
    }

    /// The next byte that is not white space.
    #[inline]
    fn next(&mut self) -> Option<u8> {
        loop {
            let byte = *self.json.get(self.at)?;
            self.at += 1;
            if !byte.is_ascii_whitespace() {
                return Some(byte);
            }
        }
    }

    #[inline]
    fn last_member(&mut self, wanted: &str) -> Option<Range<usize>> {
        let mut found = None;
        loop {
            let key = &self.json[self.value()?];
            let ([b'"', name @ .., b'"'], Some(b':')) = (key, self.next()) else { return None };
            let value = self.value()?;
            // Most names are ruled out by their first byte.
            let may_be_escaped =
                name.len() > wanted.len() && (name[0] == b'\\' || wanted.as_bytes().starts_with(&name[..1]));
            if name == wanted.as_bytes() || may_be_escaped && unescaped(key, name).is_some_and(|name| name == wanted) {
                found = Some(value);
            }
            match self.next()? {
                b',' => {}
                b'}' => return found,
                _ => return None,
            }
        }
    }

    fn elements(mut self) -> impl Iterator<Item = Range<usize>> {
        let mut more = true;
        std::iter::from_fn(move || {
            let element = if more { self.value()? } else { return None };
            more = self.next()? == b',';
            Some(element)
        })
    }

    /// Moves past one value, and says where it was.
    #[inline(always)]
    fn value(&mut self) -> Option<Range<usize>> {
        let first = self.next()?;
        let start = self.at - 1;
        match first {
            b'"' => self.end_string()?,
            b'{' | b'[' => self.end_nested()?,
            b'}' | b']' | b',' => return None,
            _ => {
                _ = self
                    .seek(|bytes| bytes.equal(b',') | bytes.equal(b'}') | bytes.equal(b']') | bytes.between(0, b' '))?
            }
        }
        Some(start..self.at)
    }

    #[inline(always)]
    fn end_string(&mut self) -> Option<()> {
        loop {
            let byte = self.seek(|bytes| bytes.equal(b'"') | bytes.equal(b'\\'))?;
            self.at += 1 + usize::from(byte == b'\\');
            if byte == b'"' {
                return Some(());
            }
        }
    }

    fn end_nested(&mut self) -> Option<()> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.next()? {
                b'"' => self.end_string()?,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        Some(())
    }
}
