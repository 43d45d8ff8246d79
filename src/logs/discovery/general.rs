//! The two readings that need no format of their own, a table and a time with a message, and which of them is better.

use super::head::Head;
use super::layouts::{Attempt, Layouts};
use crate::data::{Looks, Result, find_clock, find_time};
use crate::logs::record::{Kind, LeadingTime, Messages, Spaced, Syntax, is_level};

/// Those that are worth having. If both are, the table is the better.
pub struct GeneralReadings {
    pub table: Option<Attempt>,
    pub messages: Option<Attempt>,
    /// Whether the table has separators and a header, and so can be no other format.
    pub is_clear_table: bool,
}

impl GeneralReadings {
    pub fn of(layouts: &Layouts) -> Result<Self> {
        let Layouts { head, formats, .. } = *layouts;
        if head.looks_like_json() || head.is_binary() {
            return Ok(Self { table: None, messages: None, is_clear_table: false });
        }
        let table = if head.is_payload { None } else { layouts.attempt(formats.named("csv")?, false)? };
        if let Some(Attempt { layout, trial, .. }) = &table
            && let Syntax::Delimited(found) = &layout.stack.syntax
            && found.columns.len() > 1
        {
            let is_clear_table = is_header(&found.header) && (trial.reads_most() || layouts.is_named_as_table());
            if is_clear_table || layouts.is_named_as_table() {
                return Ok(Self { table, messages: None, is_clear_table });
            }
        }
        let messages = layouts.attempt(formats.named("application")?, false)?;
        let table = table.filter(|table| match messages.as_ref().map(|messages| &messages.layout.stack.syntax) {
            Some(Syntax::Messages(messages)) => beats_messages(table, messages, head),
            // Words between spaces are a table only if none of them is part of a time.
            _ => {
                has_header(table)
                    || is_delimited(table)
                    || find_time(&head.bytes[..head.bytes.len().min(4096)]).is_none()
            }
        });
        Ok(Self { table, messages, is_clear_table: false })
    }
}

/// A log's first line may pass for a header, but it has a time in it.
fn is_header(text: &[u8]) -> bool {
    !text.is_empty() && find_time(text).is_none() && find_clock(text).is_none()
}

fn has_header(table: &Attempt) -> bool {
    matches!(&table.layout.stack.syntax, Syntax::Spaced(Spaced { kind: Kind::Padded { header, .. }, .. }) if is_header(header))
}

fn is_delimited(table: &Attempt) -> bool {
    matches!(table.layout.stack.syntax, Syntax::Delimited(_))
}

/// With no header, a table must be even, keep each time in one cell, and have no levels.
fn beats_messages(table: &Attempt, messages: &Messages, head: &Head) -> bool {
    let Attempt { trial, layout, .. } = table;
    let mut above_table = head.bytes.split(|byte| *byte == b'\n').take(layout.skipped as usize);
    if above_table.any(|line| messages.time_in(line).is_some_and(|time| time.start == 0)) {
        return false;
    }
    if matches!(&layout.stack.syntax, Syntax::Delimited(found) if !found.header.is_empty() && !is_header(&found.header))
    {
        return false;
    }
    let fields = trial.sample(head, layout).fields;
    if has_header(table) && trial.rejected == 0 {
        let runs_on =
            |value: &String| find_time(value.as_bytes()).is_some_and(|time| time.start == 0 && time.end < value.len());
        return !fields.first().is_some_and(|first| first.commonest.iter().any(runs_on));
    }
    let values = || fields.iter().flat_map(|field| &field.commonest);
    let time = head.whole_lines().split(|byte| *byte == b'\n').find_map(|line| Some(&line[messages.time_in(line)?]));
    let is_time =
        |value: &String| messages.stamp != LeadingTime::Dated || find_time(value.as_bytes()) == Some(0..value.len());
    let keeps_times = values().any(|value| Some(value.len()) == time.map(<[u8]>::len) && is_time(value));
    let mut commonest = fields.iter().flat_map(|field| field.commonest.first());
    let has_levels = messages.has_levels || commonest.any(|value| is_level(value.as_bytes()));
    let is_numbers = 2 * fields.iter().filter(|field| field.reading.looks != Looks::Words).count() > fields.len() + 1;
    let is_sound = match messages.stamp {
        _ if is_delimited(table) => keeps_times || messages.stamp == LeadingTime::Clock,
        LeadingTime::Epoch => values().all(|value| !value.contains(' ')),
        _ => keeps_times && is_numbers,
    };
    is_sound && !has_levels && fields.len() > 1 && trial.rejected <= trial.records / 20
}
