//! Signatures that the rest of the crate is written against. Each moves to its own file as it is built.
#![allow(unused_variables)]

use super::{DayOrder, DecimalMark, Number, Reading, Zone};

/// Why a text gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// It is not of that type: the value is null, and counted.
    Unfit,
    /// It can be read two ways and the `Reading` is unsettled: the run stops and names the cause.
    Ambiguous,
}

/// Reads a number as people write them.
pub fn read_number(text: &[u8], mark: DecimalMark) -> Result<Number, Unread> {
    todo!()
}

/// Reads times in any spelling. It remembers the last one, since neighbouring lines share most of theirs.
pub struct TimeReader {}

impl TimeReader {
    pub fn new(zone: &Zone, order: DayOrder) -> Self {
        todo!()
    }

    pub fn read(&mut self, text: &[u8]) -> Result<i64, Unread> {
        todo!()
    }

    /// An epoch in any unit, or a date such as 20260105.
    pub fn read_number(&mut self, number: Number) -> Result<i64, Unread> {
        todo!()
    }
}

/// Gathers what a field's values say about how it is to be read.
#[derive(Clone, Debug, Default)]
pub struct Evidence {}

impl Evidence {
    pub fn observe(&mut self, text: &[u8]) {
        todo!()
    }

    /// `usual_mark` is what the file's kind suggests: a comma in a semicolon-separated file.
    pub fn reading(&self, usual_mark: DecimalMark) -> Reading {
        todo!()
    }

    /// Whether it saw values that can be read two ways and nothing that settles them, so that reading on may help.
    pub fn is_unsettled(&self) -> bool {
        todo!()
    }
}

/// Converts between times and local days, remembering the zone's current offset.
pub struct Clock {}

impl Clock {
    pub fn new(zone: &Zone) -> Self {
        todo!()
    }

    /// The wall-clock time, in microseconds since 1970-01-01 00:00 on that clock.
    pub fn local(&mut self, time: i64) -> i64 {
        todo!()
    }

    /// The inverse: the earlier of a time that happens twice, and the time after a gap.
    pub fn absolute(&mut self, local: i64) -> i64 {
        todo!()
    }

    pub fn date(&mut self, time: i64) -> i32 {
        todo!()
    }

    pub fn start_of(&mut self, date: i32) -> i64 {
        todo!()
    }
}

/// Days since 1970-01-01, or `None` if there is no such date.
pub fn days_from_civil(year: i32, month: u8, day: u8) -> Option<i32> {
    todo!()
}
